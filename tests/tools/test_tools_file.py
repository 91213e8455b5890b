"""tools.toml, and the arguments that are checked against it."""

import codecs
import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milepost.harness.agents.llm.prompts import tool_schemas
from milepost.harness.agents.team import prompts as team_prompts
from milepost.harness.tasks.given import given_digest
from milepost.harness.tasks.load import load_task
from milepost.harness.tools.admission import Call, admit
from milepost.harness.tools.load import TAKEN_NAMES
from milepost.records.errors import InputError
from milepost.records.workspaces.store import Store
from support.paths import REPOSITORY
from support.runs import file_milestone, make_task
from support.tools import RELEASE_DESK, task_with, tool


@pytest.fixture
def load(tmp_path):
    return lambda folder: load_task(folder, Store(tmp_path / "objects"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"name": "first"}, "tools[1].name: 'first' is taken by another tool"),
        ({"name": "bash"}, "taken by a built-in tool"),
        ({"name": "two words"}, "tools[1].name: 'two words' is not allowed"),
        ({"permission": "high_risk"}, "high-risk"),
        ({"from_milestone": "z"}, "from_milestone: there is no milestone 'z'"),
        ({"input": {"type": "string"}}, "input.type: arguments have names"),
        ({"input": {"oneOf": [{}]}}, "input.oneOf: not every model API"),
        ({"input": {"properties": {"a": {"pattern": "("}}}}, "input.properties.a.pattern: not JSON Schema"),
        ({"output": {"items": {"$ref": "other.json"}}}, "output: the reference 'other.json' is not within"),
        ({"output": {"$ref": "#/$defs/gone"}}, "the reference '#/$defs/gone' is not within"),
        ({"errors": {"denied": "No."}}, "errors.denied: Milepost gives this error itself"),
        ({"errors": {"a b": "No."}}, "'a b' is not allowed"),
        ({"faults": [{"error": "x", "rate": 1}]}, "faults[0].error: 'x' is not among"),
        ({"errors": {"x": "X."}, "faults": [{"error": "x"}]}, "faults[0]: give either"),
        ({"rate_limit": {"calls": 1, "per": "minute"}}, "rate_limit.per: 'minute' is not allowed"),
    ],
)
def test_a_wrong_tool_is_refused_by_its_field(load, tmp_path, change, message):
    with pytest.raises(InputError, match=rf"tools\.toml: .*{re.escape(message)}"):
        load(task_with(tmp_path, tool("first"), tool("second") | change))


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("tools.toml", "Move it to"),
        ("tools/run.sh", "tools.toml: missing"),
        ("Tools/tools.toml", "Rename it to 'tools'"),
        ("tools/states/rows", "Rename it to 'state'"),
        ("milestones/a/reveal/.milepost-tools/rows", "this name is kept"),
    ],
)
def test_a_misplaced_file_is_refused(load, tmp_path, path, message):
    with pytest.raises(InputError, match=message):
        load(make_task(tmp_path / "task", [file_milestone("a")], {path: ""}))


@pytest.mark.parametrize(
    ("file", "edit", "changes"),
    [
        ("tools.toml", lambda text: codecs.BOM_UTF8 + text.replace(b"\n", b"\r\n"), (False, False)),
        ("tools.toml", lambda text: text.replace(b'"high-risk"', b'"High-Risk"'), (False, False)),
        ("desk.py", lambda text: text + b"# mended\n", (True, False)),
        ("tools.toml", lambda text: text.replace(b"calls = [1]", b"calls = [2]"), (True, False)),
        ("tools.toml", lambda text: text.replace(b"Every customer", b"Everyone"), (True, True)),
        ("state/releases.json", lambda text: text.replace(b"1.0", b"0.9"), (True, True)),
    ],
)
def test_the_digests_follow_what_matters_of_the_tools(load, tmp_path, file, edit, changes):
    path = shutil.copytree(RELEASE_DESK, tmp_path / "task") / "tools" / file
    path.write_bytes(edit(path.read_bytes()))
    before, after = load(RELEASE_DESK), load(tmp_path / "task")
    assert (before.digest != after.digest, given_digest(before) != given_digest(after)) == changes


def test_no_tool_can_take_the_name_of_a_built_in_agents():
    assert {each["name"] for each in (*tool_schemas(), *tool_schemas(team_prompts.__name__))} == TAKEN_NAMES


def test_the_documented_example_loads(load, tmp_path):
    (example,) = re.findall(r"```toml\n(.*?)```", (REPOSITORY / "docs/tools.md").read_text(), re.DOTALL)
    task = load(make_task(tmp_path / "task", [file_milestone("ship")], {"tools/tools.toml": example}))
    assert [each.name for each in task.milestones[0].contracts] == ["promote"]


def test_any_text_is_a_call_that_fits_or_an_error_and_faults_come_at_their_rate(load, tmp_path):
    schema = {"properties": {"n": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "number", "multipleOf": 0.5}}}
    add = tool("add", input=schema, errors={"x": "X."}, faults=[{"error": "x", "rate": 0.25}])
    offered = load(task_with(tmp_path, add)).milestones[0].tools
    values = st.sampled_from(["1.5", "1e999", "9" * 400, "9" * 5000, '"\\ud800"', '"\ud800"', "null"]) | st.text()

    @settings(derandomize=True, max_examples=150, deadline=None, database=None)
    @given(st.text() | values.map('{{"n": {}}}'.format))
    def check(written):
        call = admit(offered, "add", written)
        if isinstance(call, Call):
            assert call.arguments.keys() <= {"n"}
            assert isinstance(call.arguments.get("n", 0), int | float)
        else:
            assert call.text.startswith('{"error":"invalid_arguments"')

    check()
    assert isinstance(admit(offered, "add", '{"n": 1.5}'), Call)
    assert 900 < sum(bool(offered[0].fault_at("t", 1, number)) for number in range(4000)) < 1100
