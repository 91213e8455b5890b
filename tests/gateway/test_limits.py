"""No limit is passed, however many calls are made at once."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from milepost.harness.errors import AgentStoppedError, HarnessError, RunPausedError
from milepost.records import events as e
from milepost.records.plan import Caps
from milepost.records.record import Stop
from support.model_requests import PATHS
from support.provider import Provider, Say

# A token a byte is the most that any tokenizer makes.
DENSEST = {"count": lambda text: len(text.encode()), "strict": False, "window": 10**6}


def stop_of(trial):
    with pytest.raises(AgentStoppedError) as stopped:
        trial.allowance.check()
    return stopped.value.stop


@pytest.mark.parametrize("seed", range(12))
def test_parallel_calls_never_pass_a_limit_of_the_trial_or_the_run(open_run, seed):
    dice = random.Random(seed)
    field, amount = [("usd", 0.9), ("tokens", 200_000), ("steps", 30)][seed % 3]
    run_caps, trial_caps = Caps(**{field: amount}), Caps(**{field: amount // 3 if field != "usd" else amount / 3})

    def respond(body):
        return Say("Done.", output_tokens=dice.choice([5, 300, 1500]), cache_write=10**6, seconds=dice.random() / 200)

    def spend_all(number):
        own, trial, text = random.Random(number), run.trials[number % len(run.trials)], f"trial {number % 4} "
        while not trial.allowance.is_over():
            text += "x" * own.randrange(1500)
            cap = own.choice([None, 400, 2000])
            api = own.choice(list(PATHS))
            trial.post(api, text, cap=cap or (2000 if api == "messages" else None), stream=own.random() < 0.5)

    with Provider(respond=respond, **DENSEST) as provider:
        run = open_run(provider, run_caps)
        for _ in range(2 if seed % 2 else 4):  # two trials stop at their own limits, and four at the run's
            assert run.trial(trial_caps, max_output=3000).url
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(spend_all, range(16)))
        costs = [trial.cost.model for trial in run.trials]

    def used(bill):
        return getattr(bill, {"steps": "calls"}.get(field, field))

    own = [
        used(provider.billed_for(lambda body, n=n: any(f"trial {k} " in str(body) for k in range(n, 4, len(costs)))))
        for n in range(len(costs))
    ]
    assert max(own) <= getattr(trial_caps, field)
    assert amount * 0.45 < used(provider.billed) <= amount
    assert sum(costs) == pytest.approx(provider.billed.usd)
    assert (run.limits.pause is None) == (len(costs) == 2)
    assert provider.most_in_flight > 1


@pytest.mark.parametrize(("caps", "stop"), [(Caps(usd=0.02), Stop.COST), (Caps(tokens=2200), Stop.TOKENS)])
@pytest.mark.parametrize("stream", [False, True])
def test_a_reply_that_our_cap_cut_short_is_paid_for_but_never_acted_on(open_run, api, caps, stop, stream):
    with Provider(Say("Fits."), Say("rm -rf " * 50, output_tokens=5000), strict=False) as provider:
        trial = open_run(provider).trial(caps)
        assert trial.post(api, cap=8000, stream=stream).status_code == 200
        cut = trial.post(api, cap=8000, stream=stream)
    assert (cut.status_code, "rm -rf" in cut.text, stop_of(trial)) == (402, False, stop)
    assert trial.cost.model == pytest.approx(provider.billed.usd)
    assert trial.cost.retries == pytest.approx(provider.answers[1].bill.usd)
    assert provider.billed.usd <= (caps.usd or 1)
    assert provider.billed.tokens <= (caps.tokens or 10**6)


def test_the_runs_limit_cutting_a_reply_short_is_a_pause_and_costs_the_trial_no_step(open_run):
    with Provider(Say("Long.", output_tokens=5000), strict=False) as provider:
        trial = open_run(provider, Caps(usd=0.02)).trial()
        trial.post(cap=8000)
    with pytest.raises(RunPausedError):
        trial.allowance.check_own()
    assert (trial.run.limits.pause.limit, trial.events(e.StepTaken)) == (Stop.COST, [])


def test_a_request_goes_unchanged_where_nothing_limits_it_and_gets_a_cap_where_something_does(open_run):
    with Provider(respond=lambda body: Say("Done."), strict=False) as provider:
        run = open_run(provider)
        run.trial().post("responses", cap=None)
        run.trial(Caps(usd=100)).post("responses", cap=None)
    assert [request.get("max_output_tokens") for request in provider.requests] == [None, 32_000]


def test_a_long_conversation_reserves_near_its_true_size(open_run):
    history = [{"role": "user", "content": "word " * 20_000}]
    with Provider(respond=lambda body: Say("Done."), strict=False) as provider:
        trial = open_run(provider).trial(Caps(usd=100))
        trial.post(messages=history)
        trial.post(messages=[*history, {"role": "assistant", "content": "Done."}, {"role": "user", "content": "More."}])
    first, second = (request.most_tokens for request in trial.events(e.ModelRequested))
    assert first > 100_000
    assert provider.prompt_tokens[1] + 1000 < second < provider.prompt_tokens[1] + 2500


def test_a_response_that_the_provider_holds_is_reserved_for_too(open_run):
    with Provider(respond=lambda body: Say("Done."), strict=False) as provider:
        trial = open_run(provider).trial(Caps(usd=100))
        earlier = trial.post("responses", "word " * 20_000).json()["id"]
        assert trial.post("responses", previous_response_id=earlier).status_code == 200
    assert trial.events(e.ModelRequested)[1].most_tokens > provider.prompt_tokens[1] > 25_000


def test_a_server_that_adds_a_long_prompt_of_its_own_is_found_out_by_the_first_call(open_run):
    heavy = Say("Done.", usage={"prompt_tokens": 50_000, "completion_tokens": 10}, seconds=0.05)
    with Provider(respond=lambda body: heavy, strict=False) as provider:
        run = open_run(provider, Caps(usd=0.7))
        trials = [run.trial() for _ in range(8)]
        threads = [threading.Thread(target=trial.post) for trial in trials if trial.url]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert sum(trial.cost.model for trial in trials) == pytest.approx(provider.billed.usd)
    assert 0.4 < provider.billed.usd <= 0.7
    assert "counted more tokens" in run.notes[0]


def test_under_a_dollar_limit_a_call_with_no_price_or_no_bound_is_refused(open_run):
    pdf = {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "AAAA"}}
    with Provider() as provider:
        trial = open_run(provider).trial(Caps(usd=100))
        assert "no price" in trial.post(service_tier="priority").text
        assert "can't be bounded" in trial.post("messages", [pdf]).text
    assert not provider.requests


def test_a_limit_with_no_room_for_the_first_call_is_an_error_that_names_the_amount(open_run):
    with Provider() as provider:
        trial = open_run(provider).trial(Caps(tokens=60_000))
        trial.post(text="word " * 16_000)
    with pytest.raises(HarnessError, match=r"before its first call.*could use 8\d,\d{3}"):
        trial.allowance.check()
