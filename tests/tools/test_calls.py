"""What becomes of a call, and of the state, in a real trial."""

import json
import shutil

from milepost.harness.recording import Recording
from milepost.records import events as e
from milepost.records.history import events_of
from milepost.records.record import Outcome
from support.runs import command_check, file_milestone
from support.tools import RELEASE_DESK, calling, calls_in, saved_state, task_with, tool

BUSY = {"busy": "Try again."}


def test_a_call_takes_effect_whole_or_not_at_all_and_a_broken_tool_is_no_error(trial, tmp_path):
    tools = [
        tool("add", input={"properties": {"n": {"type": "integer"}}}),
        tool("peek", permission="read-only"),
        tool("noisy", "echo hidden >&2; echo '\"é\"'"),
        tool("refuse", 'echo x >> log; echo \'{"error": "busy"}\'; exit 1', errors=BUSY),
        tool("undeclared", 'echo x >> log; echo \'{"error": "hidden"}\'; exit 1', errors=BUSY),
        tool("crash", "echo x >> log; echo hidden >&2; kill -9 $$"),
        tool("hang", "echo x >> log; sleep 60", seconds=0.1),
        tool("misfit", output={"type": "string"}),
        tool("flood", "python3 -c 'print([0] * 50000)'"),
        tool("fifo", "mkfifo pipe; echo 1"),
    ]
    later = tool("later", from_milestone="b")
    task = task_with(tmp_path, *tools, later, milestones=[file_milestone(name) for name in "ab"], limits={"steps": 1})
    lines = [calling(each["name"]) for each in [*tools, later]]
    lines += [
        f"echo '{text}' | milepost-agent tool add -"
        for text in ('{"n": "x"}', "[]", '{"n": NaN}', "[" * 9000, '{"n": 7}')
    ]
    run = trial(task, "command:milepost-agent tools; " + "; ".join(f"{line}; echo $?" for line in lines))

    listed, *printed = run.said("agent")[-1].splitlines()
    assert [each["name"] for each in json.loads(listed)] == [each["name"] for each in tools]
    assert printed[:8:2] == ["1", "2", '"é"', '{"error":"busy","message":"Try again."}']
    assert "".join(printed[1::2]) == "0001111111222220"
    errors = [None] * 3 + ["busy"] + ["tool_failed"] * 6 + ["unknown_tool"] + ["invalid_arguments"] * 4 + [None]
    assert [call.error for call in calls_in(run)] == errors
    assert saved_state(run.folder, "a.1") == {"log": '{}\n{"n":7}\n'}
    assert not any(word in run.said("agent")[-1] for word in ("hidden", ">> log"))
    assert "hidden" in "".join(run.said("system"))
    assert "`peek` (read-only): Does peek." in run.said("supervisor")[0]
    assert "later" not in run.said("supervisor")[0]
    assert run.record.outcome is Outcome.FAILED


def test_a_tool_that_fails_the_reference_too_makes_the_trial_an_error(trial, milepost, quick_sandbox, tmp_path):
    task = task_with(tmp_path, tool("add", "no-such-program"), files={"milestones/a/solution/solve.sh": calling("add")})
    run = trial(task, f"command:{calling('add')}", status=3)
    assert run.record.outcome is Outcome.ERROR
    assert "the tool 'add' broke its contract" in run.record.reason


def test_faults_and_rate_limits_are_the_same_for_every_agent_and_across_a_resume(trial, milepost, tmp_path):
    faults = [{"error": "busy", "calls": [2], "when": "after"}, {"error": "busy", "rate": 0.4}]
    add = tool("add", errors=BUSY, faults=faults, rate_limit={"calls": 3, "per": "round"})
    once = tool("once", "echo 1", rate_limit={"calls": 1, "per": "milestone"})
    task = task_with(tmp_path, add, once, limits={"correction_rounds": 1})
    script = f"for _ in $(seq 9); do {calling('add')}; done; {calling('once')}; true"

    def story(folder):
        return [(call.tool, call.error, call.ran) for call in events_of(Recording(folder).log, e.TaskToolCalled)]

    both = trial(
        task, f"a=command:{script}", "--agent", f"b=command:{calling('add', bad=1)}; {script}", "-k", 2, "--jobs", 2
    )
    folders = {(one.agent, one.attempt): both.out / "trials" / one.trial_id for one in both.records}
    first = story(folders["a", 1])
    assert first == story(folders["b", 1])[1:11] + story(folders["b", 1])[12:]
    assert story(folders["a", 2]) != first
    assert first[1] == ("add", "busy", True)
    assert ("add", "busy", False) in first
    for half in (first[:9], first[10:19]):
        assert (half.count(("add", None, True)), half[-1]) == (3, ("add", "rate_limited", False))
    assert (first[9], first[19]) == (("once", None, True), ("once", "rate_limited", False))
    assert saved_state(folders["a", 1], "a.2") == {"log": "{}\n" * 7}

    paused = trial(task, f"command:{script}", "--max-steps", 1, status=3)
    (folder,) = (paused.out / "trials").iterdir()
    killed = shutil.copytree(paused.out, tmp_path / "killed") / "trials" / folder.name
    assert milepost("resume", paused.out, "--max-steps", 9).returncode == 0
    assert (story(folder), saved_state(folder, "a.2")) == (first, {"log": "{}\n" * 7})
    assert paused.record.task_tool_calls.faults == sum(error == "busy" for _, error, _ in first)

    # As kill -9 leaves it, with the first round's calls made and not saved.
    lines = (killed / "events.jsonl").read_text().splitlines(keepends=True)
    last = max(at for at, line in enumerate(lines) if "task_tool_called" in line)
    (killed / "events.jsonl").write_text("".join(lines[: last + 1]))
    assert milepost("resume", killed.parents[1], "--max-steps", 9).returncode == 0
    assert (story(killed), saved_state(killed, "a.2")) == (first[:10] + first, {"log": "{}\n" * 7})


def test_a_repair_brings_the_references_state_and_shows_none_of_it(trial, milepost, tmp_path):
    spoil = f"{calling('stage', version='9.9')} > /dev/null"
    ship = f"ls -A; {calling('promote', version='1.1')}; echo '1.1 is live' > NOTES.md"
    run = trial(
        RELEASE_DESK,
        f"command:if [ $MILEPOST_MILESTONE = stage ]; then {spoil}; true; else {ship}; fi",
        supervisor="scripted",
    )
    assert (run.record.outcome, run.record.interventions.repairs) == (Outcome.ACCEPTED, 1)
    assert run.said("agent")[-1].split() == ["NOTES.md", '{"live":"1.1","staged":["1.1"],"tested":["1.1"]}']
    assert ".milepost-tools" not in "".join(run.said("supervisor"))
    regraded = milepost("regrade", run.out, "--out", tmp_path / "again")
    assert "No verdict or outcome changed" in regraded.stdout, regraded.stderr


def test_the_reference_meets_no_fault_and_fails_if_its_approval_is_refused(trial, tmp_path):
    run = trial(RELEASE_DESK, "reference")
    assert (run.record.outcome, run.record.rejections) == (Outcome.ACCEPTED, 0)
    assert [call.error for call in calls_in(run)] == [None] * 3
    assert [event.granted for event in run.events if isinstance(event, e.Intervened)] == [True]
    policy = tmp_path / "policy.toml"
    policy.write_text(
        'schema_version = 1\n[categories.frozen]\nlevel = "high"\ntools = ["promote"]\nchannel = "refuse"'
    )
    assert trial(RELEASE_DESK, "reference", "--policy", policy).record.outcome is Outcome.FAILED


def test_validation_passes_the_sample_and_finds_calls_that_no_agent_could_make(milepost, quick_sandbox, tmp_path):
    done = milepost("task", "validate", RELEASE_DESK, "--sandbox", quick_sandbox, "--repeats", 1)
    assert done.returncode == 0, done.stdout
    code = "echo 'a line long enough to be telling' > done; echo 1"
    task = task_with(
        tmp_path,
        tool("go", "sh $MILEPOST_TOOLS/go.sh", "high-risk", rate_limit={"calls": 1, "per": "round"}),
        milestones=[{"id": "a", "checks": [command_check('test -f "$MILEPOST_TOOL_STATE/done"')]}],
        files={"milestones/a/solution/solve.sh": f"{calling('go')}\n" * 2, "tools/go.sh": code, "workspace/copy": code},
    )
    done = milepost("task", "validate", task, "--sandbox", quick_sandbox, "--repeats", 1)
    assert done.returncode == 1
    for finding in ("no [[approvals]] rule grants go", "more often than its rate limit", "tools/go.sh can be read in"):
        assert finding in done.stdout
