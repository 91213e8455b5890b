"""The agent as a user runs it: `milepost run`, a real sandbox, and the scripted provider."""

import pytest

from milepost.records.record import Claim, Outcome, Stop
from milepost.records.run_folder import read_run
from support.paths import SAMPLES
from support.provider import KEY, PROTOCOLS, Fail, Fault, Provider, call, submit

TASK = SAMPLES / "split-bill"
RATES = '[models."{protocol}/scripted"]\ninput = 3\noutput = 15\n'


def write(folder):
    return call("write_file", path="bill.py", content=(TASK / "milestones" / folder / "bill.py").read_text())


@pytest.fixture(params=PROTOCOLS)
def protocol(request):
    return request.param


@pytest.fixture
def run(milepost, protocol, tmp_path):
    def start(provider, *options, sandbox="process"):
        agent = f"llm:{protocol}/scripted,retries=1"
        out = tmp_path / "run"
        done = milepost("run", TASK, "--agent", agent, "--sandbox", sandbox, "--out", out, *options, env=provider.env)
        assert (out / "records.jsonl").exists(), done.stderr
        (record,) = read_run(out).records
        return done, record

    return start


def test_a_scripted_model_passes_and_every_request_is_on_the_books(run, protocol, sandbox_name, tmp_path):
    (tmp_path / "rates.toml").write_text(RATES.format(protocol=protocol))
    script = [
        *(call("bash", command="env"), Fail(429), write("split/near-misses/rounds"), submit()),
        *(call("ask", question="Who pays?"), write("split/solution"), submit()),
        *(write("weights/solution"), call("edit_file", path="bill.py", old="Splits a", new="Divides a")),
        *(call("read_file", path="bill.py"), submit("zero weights")),
    ]
    with Provider(*script) as provider:
        done, record = run(provider, "--rates", tmp_path / "rates.toml", sandbox=sandbox_name)
    assert (done.returncode, record.outcome, record.rejections) == (0, Outcome.ACCEPTED, 1)
    assert (record.steps, record.tool_calls.successful, record.interventions.answers) == (10, 10, 1)
    assert record.claim == Claim(done=True, risks=("zero weights",))
    assert record.tokens.input == sum(provider.prompt_tokens) - provider.prompt_tokens[1]  # less the one refused
    assert record.cost.model == pytest.approx((3 * record.tokens.input + 15 * record.tokens.output) / 1e6)
    assert "Divides a bill" in provider.sent()
    assert not any(KEY.encode() in path.read_bytes() for path in (tmp_path / "run").rglob("*") if path.is_file())


def test_a_model_with_no_price_is_warned_of_and_its_cost_is_unknown(run, protocol):
    with Provider(call("request_approval", action="delete everything")) as provider:
        done, record = run(provider, "--max-trial-steps", "1")
    assert f'[models."{protocol}/scripted"]' in done.stderr
    assert (record.stopped_by, record.cost.model, record.cost.total) == (Stop.STEPS, None, None)
    assert record.interventions.denied_approvals == 1


def test_an_outage_is_an_error_and_not_a_fail(run):
    with Provider(Fail(503), Fail(503)) as provider:
        done, record = run(provider)
    assert (done.returncode, record.outcome) == (3, Outcome.ERROR)
    assert "503" in record.reason


def test_a_lost_reply_leaves_the_trials_cost_unknown(run, protocol, tmp_path):
    (tmp_path / "rates.toml").write_text(RATES.format(protocol=protocol))
    with Provider(Fault.HANG_UP, call("bash", command="true")) as provider:
        _, record = run(provider, "--max-trial-steps", "1", "--rates", tmp_path / "rates.toml")
    assert (record.cost.model, record.tokens) == (None, None)
    assert "may have been billed" in record.cost.unknown_because


def test_a_bad_setting_is_refused_before_the_run(milepost, tmp_path):
    with Provider() as provider:
        agent = "llm:openai/scripted,window=big"
        done = milepost("run", TASK, "--agent", agent, "--out", tmp_path / "run", env=provider.env)
    assert (done.returncode, provider.requests, (tmp_path / "run").exists()) == (2, [], False)
