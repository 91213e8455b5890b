"""Limits, budgets and the dry run, as a user meets them."""

import json
import shlex
import threading

import pytest
import tomli_w

from milepost.records import events as e
from milepost.records.history import events_of
from milepost.records.record import BudgetSource, Outcome, Stop
from milepost.records.run_folder import read_events
from support.provider import KEY, RATES, Fail, Provider, Say, call
from support.runs import SPLIT_BILL, file_milestone, make_task
from support.solver import solve

LLM = "llm:openai/scripted,max_output=1000"
CALLER = """
import json, os, urllib.request, urllib.error
def ask(model):
    body = json.dumps({"model": model, "stream": True, "messages": [{"role": "user", "content": os.urandom(8).hex()}]})
    try:
        return urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body.encode()).read()
    except urllib.error.HTTPError as error:
        return error.code
"""


@pytest.fixture
def rates(tmp_path):
    (tmp_path / "rates.toml").write_text(RATES)
    return "--rates", tmp_path / "rates.toml"


@pytest.fixture
def program(tmp_path):
    """An agent file for a Python program in the sandbox, with `ask(model)` to call the gateway."""

    def write(code):
        agent = {"agent": f"command:python3 -c {shlex.quote(CALLER + code)}", "settings": {"model": "openai/scripted"}}
        (tmp_path / "agent.toml").write_text(tomli_w.dumps({"schema_version": 1, **agent}))
        return f"program={tmp_path / 'agent.toml'}"

    return write


def model_spend(out):
    return sum(
        call.usd for trial in (out / "trials").iterdir() for call in events_of(read_events(trial), e.ModelCalled)
    )


def test_sixteen_parallel_trials_stay_under_the_runs_limit_and_go_on_when_it_is_raised(trial, milepost, rates):
    crowded = threading.Event()

    def respond(body):
        if provider.in_flight > 8:
            crowded.set()
        if provider.answers:  # the first call goes alone
            crowded.wait(60)
        return solve(body, output_tokens=600)

    with Provider(respond=respond) as provider:
        run = trial(SPLIT_BILL, LLM, *rates, "-k", 16, "-n", 16, "--max-cost", 0.3, env=provider.env, status=3)
        assert 0.25 < provider.billed.usd <= 0.3
        assert model_spend(run.out) == pytest.approx(provider.billed.usd)
        assert provider.most_in_flight > 8
        assert "--max-cost MORE" in run.process.stderr
        assert all(record.outcome is Outcome.ACCEPTED for record in run.records)

        assert milepost("resume", run.out, env=provider.env).returncode == 3
        assert provider.billed.usd <= 0.3
        assert milepost("resume", run.out, "--max-cost", 5, env=provider.env).returncode == 0
    assert [(record.outcome, record.rejections) for record in run.records] == [(Outcome.ACCEPTED, 0)] * 16
    assert sum(record.cost.model for record in run.records) == pytest.approx(provider.billed.usd)
    assert any(record.interruptions for record in run.records)


@pytest.mark.parametrize(
    ("option", "amount", "outcome", "stop"),
    [
        ("--max-trial-cost", 0.05, Outcome.CANCELLED, Stop.COST),
        ("--max-trial-tokens", 6000, Outcome.FAILED, Stop.TOKENS),
        ("--max-trial-steps", 3, Outcome.FAILED, Stop.STEPS),
    ],
)
def test_a_program_is_ended_at_its_trials_limit_and_what_it_left_is_judged_once(
    trial, program, rates, tmp_path, option, amount, outcome, stop
):
    task = make_task(tmp_path / "task", [file_milestone("a"), file_milestone("b")])
    agent = program("open('a', 'w').close()\nwhile True: ask('scripted')")
    with Provider(respond=lambda body: Say("More.", output_tokens=500), strict=False) as provider:
        record = trial(task, agent, *rates, option, amount, env=provider.env, supervisor="scripted").record
    assert (record.outcome, record.stopped_by, record.crashes) == (outcome, stop, 0)
    assert [milestone.status for milestone in record.milestones] == ["passed", "not_reached"]
    bill = provider.billed
    assert 0 < {Stop.COST: bill.usd, Stop.TOKENS: bill.tokens, Stop.STEPS: bill.calls}[stop] <= amount


@pytest.mark.parametrize("limit", [("--max-steps", 1), ("--max-seconds", 2)])
def test_a_run_pauses_at_its_steps_or_time(trial, tmp_path, limit):
    task = make_task(tmp_path / "task", [file_milestone("a"), file_milestone("b")])
    run = trial(task, "command:test $MILEPOST_MILESTONE = a || sleep 600; touch a", *limit, status=3)
    assert not run.records
    assert f"limit of {limit[1]} " in run.process.stderr


def test_a_program_reaches_only_the_gateway_and_never_sees_the_key(trial, program, rates, tmp_path, isolated_name):
    task = make_task(tmp_path / "task", [file_milestone("a")])
    with Provider(Say("Hello.", cache_read=2), strict=False) as provider:
        code = (
            "print(dict(os.environ), b'Hel' in ask('scripted'), ask('dearer')); open('a', 'w').close()\n"
            f"try: urllib.request.urlopen('{provider.url}/v1/models')\nexcept OSError: print('no way out')"
        )
        run = trial(task, program(code), *rates, env=provider.env, sandbox=isolated_name)
    assert run.said("agent")[-1].endswith("True 403\nno way out\n")
    assert (run.record.model_calls, run.record.refused_calls, run.record.steps) == (1, 1, 1)
    assert run.record.cost.model == pytest.approx(provider.billed.usd)
    assert "refused the model 'dearer'" in run.process.stderr
    assert not any(KEY.encode() in path.read_bytes() for path in run.out.rglob("*") if path.is_file())


def test_a_program_that_dies_of_a_broken_stream_is_an_error_and_not_a_fail(trial, program, rates, tmp_path):
    task = make_task(tmp_path / "task", [file_milestone("a")])
    with Provider(Say("Fine."), respond=lambda body: Say("One two three.", breaks="hang_up"), strict=False) as provider:
        record = trial(task, program("ask('scripted'); ask('scripted')"), *rates, env=provider.env, status=3).record
    assert (record.outcome, record.rejections) == (Outcome.ERROR, 0)


def test_a_program_that_dies_before_its_model_has_spoken_is_an_error(trial, program, rates, tmp_path):
    task = make_task(tmp_path / "task", [file_milestone("a")])
    with Provider(Fail(400, "unknown parameter"), strict=False) as provider:
        record = trial(task, program("exit(ask('scripted') // 100)"), *rates, env=provider.env, status=3).record
    assert "unknown parameter" in record.reason


def test_a_wrong_key_stops_the_run_with_no_trial_failed_and_a_right_one_goes_on(trial, milepost):
    with Provider(respond=solve) as provider:
        wrong = provider.env | {"OPENAI_API_KEY": "dummy-wrong-key"}
        run = trial(SPLIT_BILL, LLM, "-k", 3, "-n", 1, env=wrong, status=3)
        assert (run.records, len(provider.requests)) == ((), 1)
        assert "Check OPENAI_API_KEY" in run.process.stderr
        assert milepost("resume", run.out, "-n", 3, env=provider.env).returncode == 0
    assert [(record.outcome, record.steps) for record in run.records] == [(Outcome.ACCEPTED, 4)] * 3


@pytest.mark.parametrize(
    ("agent", "priced", "message"),
    [(LLM, False, "A dollar limit needs a price"), (f"{LLM},hosted_tools=web_search", True, "no highest cost")],
)
def test_a_limit_that_could_not_be_kept_is_refused_before_the_run(trial, rates, agent, priced, message):
    with Provider() as provider:
        run = trial(SPLIT_BILL, agent, *rates * priced, "--max-cost", 1, env=provider.env, status=2)
    assert message in run.process.stderr
    assert (provider.requests, list(run.out.iterdir())) == ([], [])


def test_every_part_of_the_cost_comes_from_the_rates_and_reaches_the_score(trial, milepost, tmp_path):
    (tmp_path / "rates.toml").write_text(f"[operations]\nusd_per_trial = 2\n[tools]\nbash = 0.25\n{RATES}")
    script = [call("bash", command="true"), call("submit", done=True), call("bash", command="touch a")]
    with Provider(*script, call("submit", done=True)) as provider:
        task = make_task(tmp_path / "task", [file_milestone("a")])
        run = trial(task, LLM, "--rates", tmp_path / "rates.toml", env=provider.env)
    figures = json.loads(milepost("score", run.out, "--format", "json").stdout)["groups"][0]["metrics"]
    cost = {key.removesuffix("_cost"): figure["value"] for key, figure in figures.items() if key.endswith("_cost")}
    assert (cost["operations"], cost["tools"], cost["model"]) == pytest.approx((2, 0.5, provider.billed.usd))
    assert cost["retries"] == pytest.approx(0.25 + sum(answer.bill.usd for answer in provider.answers[2:]))
    assert cost["total"] == pytest.approx(
        sum(cost[part] for part in ("model", "tools", "sandbox", "storage", "operations", "people"))
    )


def test_budgets_from_a_baseline_are_its_mean_cost_for_the_same_task(trial, milepost, tmp_path):
    known, new = (make_task(tmp_path / name, [file_milestone("a")], id=name) for name in ("known", "new"))
    baseline = trial(known, "old=simulated:skill=0.2", "-k", 4, supervisor="scripted")
    run = trial(known, "noop", new, "--budget-from", baseline.out)
    budgets = {record.task_id: record.budget for record in run.records}
    assert budgets["known"].usd == pytest.approx(sum(record.cost.total for record in baseline.records) / 4)
    assert (budgets["known"].source, budgets["new"]) == (BudgetSource.BASELINE, None)
    assert "no budget" in run.process.stderr

    (known / "milestones/a/instruction.md").write_text("Something else.")
    assert "as they now are" in trial(known, "noop", "--budget-from", baseline.out, status=2).process.stderr


def test_a_dry_run_checks_everything_and_spends_and_writes_nothing(trial, rates):
    with Provider() as provider:
        run = trial(SPLIT_BILL, LLM, *rates, "-k", 4, "--max-trial-cost", 2, "--dry-run", env=provider.env)
        unpriced = trial(SPLIT_BILL, LLM, "--dry-run", env=provider.env, status=1).process.stdout
        wrong = provider.env | {"OPENAI_API_KEY": "dummy-wrong-key"}
        locked_out = trial(SPLIT_BILL, LLM, *rates, "--dry-run", env=wrong, status=1).process.stdout
    lines = run.process.stdout.splitlines()
    assert [line.split()[:2] for line in lines[:4]] == [["ok", name] for name in ("key", "price", "images", "disk")]
    assert "4 trials, budget $1.00" in lines[5]
    assert lines[6] == "Model calls will cost at most $8.00."
    assert (provider.requests, list(run.out.iterdir())) == ([], [])
    assert "FAILED  price" in unpriced
    assert "FAILED  key" in locked_out
