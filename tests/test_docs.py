"""The docs' links lead somewhere, and their example files load."""

import re

import pytest

from milepost.harness import rates
from milepost.harness.agents import agent_file
from milepost.harness.policy import load as policy
from milepost.harness.tasks import load, suites
from milepost.records.settings_files import read_settings
from milepost.scorers.decisions import criteria
from support.paths import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/**/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_between_pages_leads_somewhere():
    links = [
        (page, *link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())
    ]
    assert links
    for page, path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), f"{page.name}: {path}"
        assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"


@pytest.mark.parametrize(
    ("page", "schemas"),
    [
        ("tasks.md", [load.SCHEMA]),
        ("running.md", [suites.SCHEMA]),
        ("cost.md", [rates.SCHEMA]),
        ("policy.md", [policy.SCHEMA]),
        ("selecting.md", [criteria.SCHEMA]),
        *((page, [agent_file.SCHEMA]) for page in ("agents.md", "gateway.md", "programs.md")),
    ],
)
def test_the_example_files_are_valid(tmp_path, page, schemas):
    examples = re.findall(r"```toml\n(.*?)```", (REPOSITORY / "docs" / page).read_text(), re.DOTALL)
    for example, schema in zip(examples, schemas, strict=True):
        (tmp_path / "example.toml").write_text(example)
        assert read_settings(tmp_path / "example.toml", schema)
