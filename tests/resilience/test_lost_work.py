"""What a kill destroys is paid for, and costs the agent nothing that could change its result."""

import threading

import pytest

from milepost.records.record import Outcome
from support.processes import logged, running, wait_until
from support.provider import KEY, RATES, Provider, Say, call, submit
from support.runs import Finished, file_milestone, make_task

LLM = "llm:openai/scripted,max_output=1000,retries=0"


def never():
    return Say("Never.", gate=threading.Event())


@pytest.fixture
def options(quick_sandbox, tmp_path):
    (tmp_path / "rates.toml").write_text(RATES)
    return ["--sandbox", quick_sandbox, "--out", tmp_path / "run", "--rates", tmp_path / "rates.toml"]


@pytest.fixture
def run(tmp_path):
    return Finished(None, tmp_path / "run")


@pytest.mark.parametrize("provider_name", ["openai", "anthropic"])
def test_two_kills_leave_the_conversation_and_every_limit_as_at_the_last_submission(
    milepost, options, run, tmp_path, provider_name
):
    answers = [{"match": [["colour"]], "reply": "Blue."}]
    milestones = [file_milestone("a"), file_milestone("b", questions=1)]
    task = make_task(tmp_path / "task", milestones, answers=answers, limits={"steps": 5})
    first = [call("bash", command="touch a; echo $((6 * 7))th-thought"), submit()]
    ask, doomed = call("ask", question="Which colour?"), call("bash", command="echo doomed-thought")
    reworded = call("ask", question="What colour should it be?")
    script = [*first, ask, doomed, never(), ask, never(), reworded, call("bash", command="touch b"), submit()]
    with Provider(*script) as provider:
        for command in (["run", task, "--agent", LLM.replace("openai", provider_name), *options], ["resume", run.out]):
            with running(*command, env=provider.env):
                assert provider.holding.acquire(timeout=120)
        assert not [file for file in run.out.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]
        assert milepost("resume", run.out, env=provider.env).returncode == 0
    told = provider.sent()
    assert ("42th-thought" in told, "doomed-thought" in told, told.count("job called a")) == (True, False, 1)
    assert "Blue." in told
    record = run.record
    assert (record.outcome, record.interruptions, record.steps) == (Outcome.ACCEPTED, 2, 8)
    assert (record.interventions.answers, record.interventions.needless_answers) == (1, 0)
    assert record.cost.at_least < provider.billed.usd + record.cost.people < record.cost.at_most
    assert not (run.folder / "memory").exists()
    assert milepost("audit", run.out).returncode == 0


def test_a_pause_in_the_middle_of_a_reply_keeps_the_calls_that_took_effect(milepost, options, run, tmp_path):
    task = make_task(tmp_path / "task", [file_milestone("a")])
    calls = (("ask", {"question": "Ready?"}), ("bash", {"command": "sleep 600"}), ("bash", {"command": "true"}))
    with Provider(Say("", calls), call("bash", command="touch a"), submit()) as provider:
        with running("run", task, "--agent", LLM, *options, env=provider.env) as process:
            wait_until(lambda: logged(run.out, '"intervened"'), process)
            process.terminate()
            assert process.wait(60) == 3
        assert milepost("resume", run.out, env=provider.env).returncode == 0
    assert "nothing to add" in provider.sent()
    assert "Not run to its end" in provider.sent()


def test_a_programs_home_goes_back_to_the_same_moment_as_its_workspace(milepost, options, run, tmp_path):
    task = make_task(tmp_path / "task", [file_milestone(name) for name in "abc"])
    agent = (
        "command:mkdir -p ~/.notes; echo $MILEPOST_MILESTONE | tee -a ~/.notes/seen >> seen; cmp seen ~/.notes/seen "
        "|| exit; if [ -f b ] && ! grep -q interrupted; then milepost-agent ask Ready; sleep 600; fi; "
        "touch $MILEPOST_MILESTONE; cat ~/.notes/seen"
    )
    with running("run", task, "--agent", agent, *options) as process:
        wait_until(lambda: logged(run.out, '"intervened"'), process)
    assert len(list(run.out.glob("trials/*/memory/*"))) == 4  # the last two listings, and a file for each
    assert milepost("resume", run.out).returncode == 0
    assert (run.record.rejections, run.said("agent")[-1]) == (0, "a\nb\nc\n")


PLUG_IN = """
class Counter:
    uses_model = False
    def __init__(self):
        self.seen = []
    def work(self, current, bench):
        bench.run("true")
        self.seen.append(current.milestone)
        bench.run("touch " + current.milestone)
        bench.transcribe("agent", " ".join(self.seen))
        if self.seen == ["a", "b"] and "interrupted" not in current.message:
            bench.ask("Ready?")
            bench.run("sleep 600")
    def save_state(self):
        return STATE
    def load_state(self, state):
        self.seen = state
"""


def test_a_plug_in_gets_back_the_state_that_it_saved(milepost, options, run, tmp_path):
    (tmp_path / "mine.py").write_text(PLUG_IN.replace("STATE", "self.seen"))
    task = make_task(tmp_path / "task", [file_milestone(name) for name in "abc"])
    with running("run", task, "--agent", "python:mine:Counter", *options, cwd=tmp_path) as process:
        wait_until(lambda: logged(run.out, '"intervened"'), process)
    assert milepost("resume", run.out).returncode == 0
    assert run.said("agent")[-1] == "a b c"


def test_a_plug_in_that_cannot_save_its_state_is_judged_all_the_same(milepost, options, run, tmp_path):
    (tmp_path / "mine.py").write_text(PLUG_IN.replace("STATE", "{1, 2}"))
    task = make_task(tmp_path / "task", [file_milestone("a")])
    done = milepost("run", task, "--agent", "python:mine:Counter", *options, cwd=tmp_path)
    assert (run.record.outcome, "save_state failed" in done.stderr) == (Outcome.ACCEPTED, True)


def test_work_from_before_a_supervisor_stepped_in_outlasts_a_kill(milepost, options, run, tmp_path):
    task = make_task(tmp_path / "task", [file_milestone("a")])
    (tmp_path / "policy.toml").write_text('schema_version = 1\nhold_on = ["loop"]\n')
    options += ["--policy", tmp_path / "policy.toml"]
    again = call("bash", command="touch a")
    with Provider(respond=lambda body: hinted(body, again)) as provider:
        with running("run", task, "--agent", f"{LLM},max_repeats=5", *options, env=provider.env):
            assert provider.holding.acquire(timeout=120)
        provider.script.append(submit())
        assert milepost("resume", run.out, env=provider.env).returncode == 0
    assert (run.record.outcome, run.record.rejections, run.record.interventions.hints) == (Outcome.ACCEPTED, 0, 1)
    assert "touch a" in provider.sent()


def hinted(body, otherwise):
    return never() if "A hint from" in str(body["messages"]) else otherwise
