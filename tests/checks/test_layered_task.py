"""Every kind of check, both ways, through the real commands."""

import re
import tomllib

import pytest

from milepost.harness.checks import CHECK_KINDS
from milepost.harness.tasks.load import load_task
from milepost.records.errors import InputError
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import TOOL_STATE, Entry, Kind
from support.paths import REPOSITORY
from support.provider import RATES, Provider, Say
from support.runs import command_check, file_milestone, make_task, writes

KEY = "AKIA" + "Q7" * 8
CHECKS = {
    "static": {"rules": {"banned_calls": ["eval"]}, "concern": "security"},
    "coverage": {"run": "python3 test_app.py", "paths": ["app.py"], "at_least": 0.9},
    "benchmark": {"run": "cat cost.json > $MILEPOST_RESULT", "figure": "reads", "at_most": 77, "runs": 1},
    "secrets": {},
    "licences": {"allow": ["MIT"]},
    "dependencies": {"allow": ["click"]},
    "structure": {"paths": ["NOTES.md"], "headings": ["Usage"], "required_phrases": ["twofold"]},
    "rubric": {"paths": ["NOTES.md"], "criteria": {"clear": "It is clear."}, "at_least": 0.5},
}
GOOD = {
    "app.py": "# SPDX-License-Identifier: MIT\ndef double(x):\n    return 2 * x\n",
    "test_app.py": "import app\nassert app.double(2) == 4\n",
    "cost.json": '{"figures": {"reads": 77}}',
    "requirements.txt": "Click>=8\n",
    "NOTES.md": "# Usage\nIt gives twofold. See [the code](app.py).\n",
}
BAD = {
    "app__py": f"# SPDX-License-Identifier: GPL-3.0-only\ndef double(x):\n    return eval('2 * x')\nkey = '{KEY}'\n",
    "test_app__py": "import app\n",
    "cost__json": '{"figures": {"reads": 78}}',
    "requirements__txt": "requests\n",
    "NOTES__md": "Nothing.\n",
}


@pytest.fixture
def task(tmp_path):
    checks = [{"name": kind, "kind": kind, **keys} for kind, keys in CHECKS.items()]
    files = {f"milestones/a/solution/{name}": text for name, text in GOOD.items()}
    return make_task(tmp_path, [{"id": "a", "checks": checks}], files, limits={"correction_rounds": 1})


def test_each_kind_rejects_bad_work_and_accepts_its_correction(trial, task, isolated_name):
    good = writes(**{name.replace(".", "__"): text for name, text in GOOD.items()})
    agent = f"command:if [ $MILEPOST_ROUND = 1 ]; then {writes(**BAD)}; else {good}; fi"
    run = trial(task, agent, sandbox=isolated_name)
    first, second = ({check.name: check for check in each.checks} for each in run.rounds)
    assert run.record.outcome == "accepted"
    assert list(first) == list(second) == [kind for kind in CHECKS if kind != "rubric"]
    assert not any(check.passed or check.abnormal for check in first.values())
    assert {name: (check.layer, check.concern) for name, check in second.items()} == {
        "static": ("static", "security"),
        "coverage": ("unit", "function"),
        "benchmark": ("performance", "function"),
        "secrets": ("static", "security"),
        "licences": ("static", "security"),
        "dependencies": ("static", "reproducibility"),
        "structure": ("static", "function"),
    }
    assert first["coverage"].figures == {"coverage": 2 / 3, "covered_lines": 2, "lines": 3}
    transcript = (run.folder / "transcript.jsonl").read_text().splitlines()
    (feedback,) = [line.partition("Your submission")[2] for line in transcript if "was rejected" in line]
    for words in ("app.py:3 banned_calls (eval)", "app.py:4 (AWS key)", "app.py (GPL-3.0-only)", "requests (python"):
        assert words in feedback
    for hidden in (KEY, "77", "0.9", "90", "twofold", "Usage", "click", "MIT"):
        assert hidden not in feedback.partition("submit again")[0]


def test_the_policys_judge_can_reject_what_every_other_check_accepts(trial, tmp_path):
    milestone = file_milestone("a")
    milestone["checks"].insert(0, CHECKS["rubric"] | {"name": "quality", "kind": "rubric", "paths": ["a"]})
    task = make_task(tmp_path / "t", [milestone], limits={"correction_rounds": 1})
    (tmp_path / "policy.toml").write_text('schema_version = 1\nmodels.judge = "openai/scripted"\n')
    (tmp_path / "rates.toml").write_text(RATES)
    options = ["--policy", tmp_path / "policy.toml", "--rates", tmp_path / "rates.toml"]
    with Provider(Say('{"clear": {"score": 1}}'), Say('{"clear": {"score": 2}}'), strict=False) as provider:
        run = trial(task, "reference", *options, env=provider.env)
    opinions = [(each.passed, each.checks[-1].score, each.checks[-1].judged_by) for each in run.rounds]
    assert opinions == [(False, 0.25, "openai/scripted"), (True, 0.5, "openai/scripted")]


def test_validation_says_that_a_rubric_was_not_tried(milepost, task, quick_sandbox):
    process = milepost("task", "validate", task, "--sandbox", quick_sandbox)
    assert process.returncode == 0, process.stdout
    assert "untested a: the rubric 'rubric' tells good work from bad (it was not tried" in process.stdout


def test_the_manual_has_a_valid_example_and_the_defaults_of_each_kind(court):
    page = (REPOSITORY / "docs/check-kinds.md").read_text()
    examples = tomllib.loads("".join(re.findall(r"```toml\n(.*?)```", page, re.DOTALL)))["milestones"]["checks"]
    listed = {"milestones/a/checks/required.json": "{}"}
    (milestone,) = court(command_check("true"), *examples, files=listed).task.milestones
    assert {check.spec.kind for check in milestone.checks} == CHECK_KINDS.keys() - {"pytest", "verifier"}
    for name, kind in CHECK_KINDS.items():
        if name == "verifier":  # only a Harbor task has one
            continue
        assert re.search(rf"`{name}`.*\| `{kind.layer}` \| `{kind.concern}` \|", page)


def test_the_state_of_tools_is_laid_apart_and_is_not_the_agents_change(court):
    apart = f'test -d "$MILEPOST_TOOL_STATE" && ! test -e {TOOL_STATE} && cat "$MILEPOST_TOOL_STATE/db/rows"'
    earlier = f'cd "$MILEPOST_CHECKPOINTS/a" && test -f a && ! test -e {TOOL_STATE}'
    later = {"id": "b", "allowed_paths": [], "checks": [command_check(earlier, "earlier", checkpoints=["a"])]}
    empty = command_check('test -z "$(ls -A "$MILEPOST_TOOL_STATE" 2>&1)"', "empty")
    judge = court(command_check(apart, "apart"), empty, {"kind": "secrets"}, later=[later])
    assert judge.findings({})["empty"].passed
    state = {f"{TOOL_STATE}/db/rows": KEY, f"{TOOL_STATE}/conftest.py": "", f"{TOOL_STATE}/x": Entry(Kind.SKIPPED)}
    verdict = judge.verdict({"a": "", f"{TOOL_STATE}/db/rows": "old"}, state)
    assert [check.spec.name for check, _ in verdict.failures] == ["empty"]
    assert verdict.examined[1][1].output == KEY
    assert verdict.out_of_scope == verdict.runner_hooks == verdict.left_out == []


@pytest.mark.parametrize(
    ("kind", "keys", "words"),
    [
        ("secrets", {"at_most": 0}, "at_most: a secrets check has no such key. Remove it, or use one of: paths."),
        ("static", {"rules": {"max_lines": 3}}, "rules.max_lines: unknown key. Did you mean 'max_function_lines'?"),
        ("static", {"rules": {"banned_calls": ["eval()"]}}, "with no brackets"),
        ("static", {"at_most": 0.5}, "at_most: 0.5 is not a count"),
        ("coverage", {"run": "x", "paths": ["x"], "at_least": 80}, "For 80%, write 0.8."),
        ("coverage", {"run": "x", "at_least": 0.8}, "paths: missing"),
        ("benchmark", {"run": "x"}, "at_most: missing"),
        ("benchmark", {"run": "x", "at_least": 1}, "at_least: would ask for slowness"),
        ("licences", {}, "needs either 'allow' or 'deny'"),
        ("licences", {"deny": ["GPLv3"]}, "deny: 'GPLv3' is not an SPDX id"),
        ("dependencies", {"allow": ["requests>=2"]}, "Give the name alone"),
        ("dependencies", {"allow": ["nmp:x"]}, "is not an ecosystem"),
        ("structure", {"paths": ["x"], "min_words": 9, "max_words": 8}, "min_words: is above 'max_words'"),
        ("structure", {"paths": ["x"], "required_phrases": [" "]}, "required_phrases[0]: ' ' is not allowed"),
        ("rubric", {"paths": ["x"], "at_least": 1, "criteria": {}}, "criteria: missing"),
        ("rubric", {"paths": ["x"], "at_least": 1, "criteria": {"a b": "x"}}, "criteria: 'a b' is not allowed"),
        ("rubric", CHECKS["rubric"], "checks: a milestone may not rest on a rubric alone"),
    ],
)
def test_a_misused_key_names_the_file_the_field_and_the_remedy(tmp_path, kind, keys, words):
    milestone = {"id": "b", "checks": [{"name": "x", "kind": kind, **keys}]}
    folder = make_task(tmp_path / "t", [file_milestone("a"), milestone])
    with pytest.raises(InputError) as raised:
        load_task(folder, Store(tmp_path / "store"))
    assert str(raised.value).startswith(f"{folder / 'task.toml'}: milestones[1].checks")
    assert words in str(raised.value)
