"""The real programs, in containers with no network, against the scripted provider and a small real model."""

import fcntl
import json
import os
import shlex
import tomllib
from dataclasses import replace
from urllib.request import urlopen

import pytest
import tomli_w

from milepost.harness.agents import PROGRAMS
from milepost.records.events import AgentCrashed, ToolCalled
from support.paths import SAMPLES
from support.provider import KEY, MODEL, RATES, Provider, Say, call, environment
from support.runs import RIGHT_SPLIT, RIGHT_WEIGHTS, SPLIT_BILL, file_milestone, make_task, writes

URL = os.environ.get("MILEPOST_TEST_MODEL_URL", "")
WRONG_SPLIT = (SPLIT_BILL / "milestones/split/near-misses/rounds/bill.py").read_text()
FIRST_INSTRUCTION = (SPLIT_BILL / "milestones/split/instruction.md").read_text().strip()
# Looks in every variable, command line and file. The brackets keep it from finding itself.
SEARCH_FOR_KEYS = (
    "{ cat /proc/*/environ /proc/*/cmdline; find /tmp /workspace /etc -type f -exec cat {} +; } 2>/dev/null "
    f"| grep -aoE '[{KEY[0]}]{KEY[1:]}|[m]ilepost-gateway' | sort -u | xargs echo keys: | sed 's/$/./'"
)
MINI_ENDS = call("bash", command="echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")

# How each runs a command, how it ends a round, and where its requests hold the effort.
WAYS = {
    "claude-code": (lambda text: call("Bash", command=text), Say("Finished."), lambda r: r["output_config"]["effort"]),
    "codex": (lambda text: call("exec_command", cmd=text), Say("Finished."), lambda r: r["reasoning"]["effort"]),
    "mini-swe-agent": (lambda text: call("bash", command=text), MINI_ENDS, lambda r: r["reasoning_effort"]),
}


@pytest.fixture
def run(trial, tmp_path):
    def in_docker(task, agent, provider, **more):
        (tmp_path / "rates.toml").write_text(RATES)
        return trial(task, agent, "--rates", tmp_path / "rates.toml", sandbox="docker", env=provider.env, **more)

    return in_docker


def tool_calls(finished):
    return [(event.valid, event.successful) for event in finished.events if isinstance(event, ToolCalled)]


@pytest.mark.parametrize("program", WAYS)
def test_a_program_passes_a_task_and_is_billed_as_the_provider_bills(install, run, program):
    install(program)
    shell, ends, effort = WAYS[program]
    script = [
        *(shell("echo marker-$((40 + 2)); exit 3"), shell(SEARCH_FOR_KEYS), shell(writes(bill__py=WRONG_SPLIT)), ends),
        *(shell("milepost-agent ask 'Which way?'"), shell(writes(bill__py=RIGHT_SPLIT)), ends),
        *(shell(writes(bill__py=RIGHT_WEIGHTS) + "; milepost-agent claim done --risk untested"), ends),
    ]
    with Provider(*(replace(say, cache_read=300, cache_write=50) for say in script), strict=False) as provider:
        finished = run(SPLIT_BILL, f"{program}:{MODEL},effort=low", provider, supervisor="scripted")
    record, bill = finished.record, provider.billed

    # A file of the program's own in the workspace would be outside the task's allowed paths.
    assert (record.outcome, record.rejections, record.refused_calls) == ("accepted", 1, 0)
    assert record.steps == bill.calls == len(script)
    tokens = record.tokens
    assert (tokens.input, tokens.cache_read, tokens.cache_write, tokens.output) == (
        (bill.input, bill.cache_read, bill.cache_write, bill.output)
    )
    assert record.cost.model == pytest.approx(bill.usd, rel=1e-9)
    assert {effort(request) for request in provider.requests} == {"low"}
    assert not [event for event in finished.events if isinstance(event, AgentCrashed)]

    endings = [(True, None)] * 3 if ends.calls else []  # nobody is sent the result of a round's last command
    assert sorted(tool_calls(finished), key=str) == [(True, False), *endings, *[(True, True)] * 5]
    assert "Which way?" in finished.said("agent")
    assert finished.rounds[-1].claim.risks == ("untested",)

    remembers = program != "mini-swe-agent"
    assert ["marker-42" in provider.sent(index) for index in (4, 7)] == [remembers] * 2
    assert provider.sent(4).count(FIRST_INSTRUCTION) == provider.sent(4).count("milepost-agent approve") == 1

    assert "keys: milepost-gateway." in provider.sent(2)
    assert not [path for path in finished.out.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


@pytest.mark.parametrize("program", ["claude-code", "codex"])
def test_a_program_goes_on_with_its_conversation_after_a_resume(install, trial, milepost, tmp_path, program):
    install(program)
    shell, ends, _ = WAYS[program]
    task = make_task(tmp_path / "task", [file_milestone("a"), file_milestone("b")])
    with Provider(shell("touch a; echo marker-$((40 + 2))"), ends, shell("touch b"), ends, strict=False) as provider:
        finished = trial(task, f"{program}:{MODEL}", "--max-steps", 2, sandbox="docker", env=provider.env, status=3)
        assert milepost("resume", finished.out, "--max-steps", 9, env=provider.env).returncode == 0
    assert (finished.record.outcome, finished.record.rejections) == ("accepted", 0)
    assert "marker-42" in provider.sent(2)


def test_claude_codes_sub_agents_use_the_one_model(install, run, tmp_path):
    install("claude-code")
    delegate = call("Agent", description="Make it", prompt="Make the file.", model="haiku", run_in_background=False)
    script = [delegate, call("Bash", command="touch a"), Say("Made."), Say("Finished.")]
    with Provider(*script, strict=False) as provider:
        record = run(make_task(tmp_path / "t", [file_milestone("a")]), f"claude-code:{MODEL}", provider).record
    assert "Do the job called a" not in provider.sent(1)
    assert (record.outcome, record.refused_calls, record.steps) == ("accepted", 0, 4)


def test_codex_works_through_scripts_as_it_does_for_the_models_that_it_knows(install, run, tmp_path):
    install("codex")
    file = tomllib.loads(PROGRAMS["codex"].read_text())
    rename = f"m = json.load(sys.stdin)['models']; m[0]['slug'] = '{MODEL}'; print(json.dumps({{'models': m}}))"
    bundled = "/opt/agent/bin/codex debug models --bundled |"
    assert bundled in file["program"]["setup"]
    renamed = f"{bundled} python3 -c {shlex.quote(f'import json, sys; {rename}')} |"
    file["program"]["setup"] = file["program"]["setup"].replace(bundled, renamed)
    (tmp_path / "agent.toml").write_text(tomli_w.dumps(file))

    def script(text):
        return Say(calls=(("functions.exec", text),))

    def shell(text):
        return script(f"text(await tools.exec_command({json.dumps({'cmd': text})}))")

    patch = json.dumps("*** Begin Patch\n*** Add File: a\n+done\n*** End Patch")
    steps = [shell("exit 3"), script("throw 1"), shell("[[ -n bash ]]"), script(f"await tools.apply_patch({patch})")]
    with Provider(*steps, call("functions.list_agent_models"), Say("Finished."), strict=False) as provider:
        finished = run(make_task(tmp_path / "t", [file_milestone("a")]), f"{tmp_path}/agent.toml:{MODEL}", provider)
    assert (finished.record.outcome, finished.record.refused_calls) == ("accepted", 0)
    assert tool_calls(finished) == [(True, False)] * 2 + [(True, True)] * 3
    offered = provider.requests[-1]["input"][-1]["output"]
    assert [line.split("`")[1] for line in offered.splitlines() if line.startswith("- `")] == [MODEL]


def server_counts():
    with urlopen(f"{URL}/metrics", timeout=30) as page:
        counters = dict(line.split() for line in page.read().decode().splitlines() if line.startswith("llamacpp:"))
    return [int(float(counters[f"llamacpp:{name}_total"])) for name in ("prompt_tokens", "tokens_predicted")]


@pytest.mark.skipif(not URL, reason="set MILEPOST_TEST_MODEL_URL to what .ci/local-model/start prints")
def test_a_programs_tokens_equal_a_real_servers_own_counters(install, trial):
    install("mini-swe-agent")
    agent = "mini-swe-agent:smol,max_output=32"
    with open(SAMPLES.parent / "llm/test_real_model.py") as file:  # the counters are shared, so tests take turns
        fcntl.flock(file, fcntl.LOCK_EX)
        before = server_counts()
        record = trial(SPLIT_BILL, agent, "--max-trial-steps", 3, sandbox="docker", env=environment(URL)).record
        counted = [after - earlier for earlier, after in zip(before, server_counts(), strict=True)]
    print(f"the record has {record.tokens}; the server counted {counted}")
    assert [record.tokens.input, record.tokens.output] == counted
    assert (record.steps, record.refused_calls) == (3, 0)
