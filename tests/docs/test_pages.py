"""The docs' links lead somewhere, their example files load, and they speak of the options that there are."""

import re

import pytest

from milepost.harness import rates
from milepost.harness.agents import agent_file
from milepost.harness.policy import load as policy
from milepost.harness.pricing import ServedModel
from milepost.harness.tasks import load, suites
from milepost.records.settings_files import read_settings
from milepost.scorers.decisions import criteria
from support.manual import PAGES, every_command, examples, flags, shell_lines
from support.paths import REPOSITORY

EVERYTHING = "\n".join(PAGES.values())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_between_pages_leads_somewhere():
    links = [(page, *it) for page, text in PAGES.items() for it in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text)]
    assert links
    for page, path, anchor in links:
        target = (REPOSITORY / page).parent / path if path else REPOSITORY / page
        assert target.exists(), f"{page}: {path}"
        assert not anchor or anchor in anchors(target), f"{page}: {path}#{anchor}"


def test_the_readme_leads_to_every_page():
    assert {page for page in PAGES if page.count("/") == 1} <= set(re.findall(r"\((docs/[^)#]*)", PAGES["README.md"]))


@pytest.mark.parametrize(
    ("page", "schema"),
    [
        ("tasks", load.SCHEMA),
        ("running", suites.SCHEMA),
        ("cost", rates.SCHEMA),
        ("policy", policy.SCHEMA),
        ("selecting", criteria.SCHEMA),
        *((page, agent_file.SCHEMA) for page in ("agents", "gateway", "programs")),
    ],
)
def test_the_example_files_are_valid(tmp_path, page, schema):
    (example,) = examples(f"docs/{page}.md", "toml")
    (tmp_path / "example.toml").write_text(example)
    assert read_settings(tmp_path / "example.toml", schema)


def test_every_option_is_in_the_docs():
    told = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", EVERYTHING))
    assert not {(name, flag) for name, command in every_command().items() for flag in flags(command) - told}


def test_every_command_in_the_docs_has_the_options_that_it_is_given():
    """This reaches the commands in running text too, and those that no test can run."""
    commands = every_command()
    lines = [line for page in PAGES for line in shell_lines(page)] + re.findall(r"`(milepost [^`]*)`", EVERYTHING)
    calls = [re.sub(r"""'.*?'|".*?"|\|.*""", "", line).split() for line in lines if line.startswith("milepost ")]
    assert calls
    for words in calls:
        names = [" ".join(words[:3]), " ".join(words[:2] + words[3:4]), " ".join(words[:2]).removesuffix(" --version")]
        command = next(commands[name] for name in names if name in commands)
        assert {word for word in words if re.fullmatch("--?[a-z][a-z-]*", word)} <= flags(command), words


def test_the_hosted_models_in_the_docs_have_a_price():
    names = set(re.findall(r"anthropic/(claude[\w.-]*\w)", EVERYTHING))
    assert names
    for name in names:
        assert not ServedModel(f"anthropic/{name}", "https://api.anthropic.com").price_warnings(rates.load_rates())
