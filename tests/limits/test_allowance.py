"""Reserving and settling against a trial's limits and the run's."""

import pytest

from milepost.harness.errors import AgentStoppedError, HarnessError, ProviderError, RunPausedError, SteppedInError
from milepost.harness.limits.allowance import Allowance, Quote
from milepost.harness.limits.ledger import Ledger, Spend, spent_in
from milepost.harness.limits.run_limits import Pause, RunLimits
from milepost.harness.supervisors.protocol import Decision
from milepost.records import events as e
from milepost.records.plan import Caps
from milepost.records.record import Stop, Tokens

NO_CAPS = Caps()
SO_FAR = Spend(usd=1, tokens=100, steps=1)


def allowed(own=NO_CAPS, run=NO_CAPS, spent=SO_FAR):
    return Allowance(RunLimits(run, spent), own, spent, 0)


def quote(wanted=500, least=10, least_for_run=10):
    """A prompt of 100 tokens, and a dollar for every 64 of the reply."""
    return Quote(lambda cap: Spend(cap / 64, 100 + cap, steps=1), wanted, least, least_for_run)


def amounts(spend):
    return spend.usd, spend.tokens, spend.steps, spend.lost


@pytest.mark.parametrize(
    ("more", "passed"),
    [
        (Spend(usd=1, tokens=100, steps=1), None),
        (Spend(usd=1.001), Stop.COST),
        (Spend(tokens=101), Stop.TOKENS),
        (Spend(steps=2), Stop.STEPS),
    ],
)
def test_a_limit_may_be_reached_but_not_passed_by_what_is_spent_and_held(more, passed):
    ledger = Ledger(Caps(usd=3, tokens=300, steps=3), SO_FAR)
    assert ledger.hold(Spend(usd=1, tokens=100, steps=1))
    assert ledger.passed_by(more) is passed
    assert (ledger.hold(more), more in ledger.held) == (passed is None,) * 2


def test_spend_is_read_from_the_events_with_a_lost_reply_at_its_reservation():
    def sent(number, usd, tokens, **more):
        return e.ModelRequested(request=number, model="m", most_usd=usd, most_tokens=tokens, **more)

    def came(number, usd, tokens, **more):
        counted = tokens and Tokens(input=tokens - 1, output=1)
        return e.ModelCalled(request=number, model="m", usd=usd, tokens=counted, seconds=0, **more)

    events = [
        *(sent(1, 900, 9000), came(1, 1, 10), e.StepTaken()),
        *(sent(2, 900, 9000), came(2, 0, 20, used=False)),  # free, and cut off
        *(sent(3, 4, 40), came(3, None, None), e.StepTaken()),  # used, with no usage
        *(sent(4, None, None), came(4, None, None)),
        *(sent(5, 900, 9000), e.ModelDeclined(request=5, detail="")),
        *(sent(6, 900, 9000, oversight=True), came(6, 8, 80)),
        *(sent(7, 16, 160), came(7, None, None, used=False)),
        sent(8, 32, 320),
    ]
    log = [e.LoggedEvent(at=0, event=event) for event in events]
    assert amounts(spent_in(log, for_run=False)) == (5, 70, 2, 0)
    assert amounts(spent_in(log, for_run=True)) == (61, 630, 2, 2)


@pytest.mark.parametrize("whose", ["own", "run"])
@pytest.mark.parametrize(
    ("caps", "dollars", "spend"),
    [(Caps(steps=9, seconds=9), False, False), (Caps(usd=9), True, True), (Caps(tokens=9), False, True)],
)
def test_a_limit_on_either_the_trial_or_the_run_is_a_limit_on_spend(whose, caps, dollars, spend):
    allowance = allowed(**{whose: caps})
    assert (allowance.limits_dollars, allowance.limits_spend) == (dollars, spend)


def test_a_trial_takes_exactly_its_steps():
    allowance = allowed(Caps(steps=3), Caps(steps=3))
    allowance.take_step()
    allowance.take_step()
    assert not allowance.is_over()
    with pytest.raises(AgentStoppedError, match="its limit of 3 steps") as stopped:
        allowance.take_step()
    assert (stopped.value.stop, allowance.is_over()) == (Stop.STEPS, True)
    assert (amounts(allowance.run.ledger.spent), allowance.run.pause) == ((1, 100, 3, 0), None)


@pytest.mark.parametrize("spent", [Spend(steps=1), Spend(tokens=5, steps=1, lost=1)])
def test_running_out_of_steps_is_the_agents_doing_whatever_became_of_its_calls(spent):
    with pytest.raises(AgentStoppedError):
        allowed(Caps(steps=1), spent=spent).require_step()


def test_the_runs_last_step_is_taken_and_the_next_pauses_every_trial():
    allowance = allowed(run=Caps(steps=2, usd=0.5))
    other = Allowance(allowance.run, NO_CAPS, Spend(), 0)
    allowance.take_step()
    with pytest.raises(RunPausedError, match="the run reached its limit of 2 steps"):
        allowance.take_step()
    assert (allowance.run.pause.limit, allowance.run.ledger.spent.steps, other.is_over()) == (Stop.STEPS, 2, True)


@pytest.mark.parametrize("act", [Allowance.take_step, lambda it: it.reserve(quote())])
def test_a_paused_run_allows_nothing_more_and_work_that_met_the_pause_is_not_judged(act):
    allowance = allowed()
    allowance.run.stop("first")
    allowance.run.stop("second", Stop.COST)
    allowance.check_own()
    for call in (act, Allowance.check_own):
        with pytest.raises(RunPausedError, match="first"):
            call(allowance)
    assert allowance.run.pause == Pause("first")


def test_a_trial_that_has_no_room_left_ends_even_in_a_paused_run():
    allowance = allowed(Caps(tokens=105))
    allowance.run.stop("paused")
    with pytest.raises(AgentStoppedError):
        allowance.reserve(quote())


def test_a_trial_can_pause_the_run():
    allowance = allowed()
    assert str(allowance.pause_run("no credit")) == allowance.run.pause.reason == "no credit"


def test_the_first_halt_stands_and_only_a_supervisors_is_lifted():
    allowance = allowed()
    with pytest.raises(SteppedInError), allowance.awaiting_oversight():
        raise SteppedInError(Decision(e.Act.HINT))
    assert allowance.is_over()
    allowance.lift()
    assert not allowance.is_over()
    first = allowance.halt(HarnessError("first"))
    assert allowance.halt(HarnessError("second")) is first
    allowance.lift()
    with pytest.raises(HarnessError, match="first"):
        allowance.reserve(quote())


def test_a_halted_trial_is_not_kept_waiting_for_room():
    allowance = allowed(Caps(tokens=700))
    allowance.reserve(quote())
    allowance.halt(HarnessError())
    with pytest.raises(HarnessError):
        allowance.reserve(quote())


@pytest.mark.parametrize("whose", ["own", "run"])
def test_a_call_waits_while_another_holds_the_room_and_goes_once_that_is_settled(whose):
    allowance = allowed(**{whose: Caps(tokens=1000)})
    first = allowance.reserve(quote())
    assert (first.max_output, first.most.tokens, first.lowered_by) == (500, 600, None)
    assert allowance.reserve(quote()) is None
    allowance.settle(first, Spend(tokens=350))
    assert allowance.reserve(quote()).max_output == 1000 - 100 - 350 - 100


@pytest.mark.parametrize(
    ("own", "run", "cap", "stop", "by_the_run"),
    [
        (Caps(tokens=699), NO_CAPS, 499, Stop.TOKENS, False),
        (Caps(tokens=210), NO_CAPS, 10, Stop.TOKENS, False),
        (Caps(usd=3), Caps(tokens=400), 128, Stop.COST, False),
        (Caps(usd=3), Caps(tokens=300), 100, Stop.TOKENS, True),
        (Caps(usd=3, tokens=327), NO_CAPS, 127, Stop.TOKENS, False),
        (Caps(usd=3, tokens=328), NO_CAPS, 128, Stop.COST, False),
    ],
)
def test_the_cap_is_lowered_to_the_longest_reply_that_fits_the_tightest_limit(own, run, cap, stop, by_the_run):
    allowance = allowed(own, run)
    reservation = allowance.reserve(quote())
    ledger, limit = reservation.lowered_by
    assert (reservation.max_output, reservation.most.tokens) == (cap, 100 + cap)
    assert (limit, ledger is allowance.run.ledger) == (stop, by_the_run)


@pytest.mark.parametrize(
    ("caps", "wanted", "stop", "said"),
    [
        (Caps(usd=3, tokens=209), 500, Stop.TOKENS, "209 tokens: 100 are used, and the next call could use 110"),
        (Caps(tokens=204), 5, Stop.TOKENS, "204 tokens: 100 are used, and the next call could use 105"),
        (Caps(usd=1.1), 500, Stop.COST, "$1.1: $1.0000 is spent, and the next call could cost $0.1562"),
    ],
)
def test_a_trial_with_no_room_for_a_useful_reply_is_stopped_and_pauses_no_run(caps, wanted, stop, said):
    allowance = allowed(caps, caps)
    with pytest.raises(AgentStoppedError) as stopped:
        allowance.reserve(quote(wanted))
    assert (stopped.value.stop, str(stopped.value)) == (stop, f"the agent reached its limit of {said}")
    assert allowance.run.pause is None


def test_the_run_pauses_for_a_reply_that_the_trial_alone_would_have_tried():
    assert allowed(own=Caps(tokens=250)).reserve(quote(least_for_run=51)).max_output == 50
    with pytest.raises(RunPausedError, match="could use 151"):
        allowed(run=Caps(tokens=250)).reserve(quote(least_for_run=51))


@pytest.mark.parametrize(
    ("spent", "error", "said"),
    [(Spend(tokens=100, lost=1), ProviderError, "replies that were lost"), (Spend(), HarnessError, "its first call")],
)
def test_a_limit_that_says_nothing_of_the_agent_is_an_error(spent, error, said):
    with pytest.raises(error, match=said):
        allowed(Caps(tokens=105), spent=spent).reserve(quote())


@pytest.mark.parametrize("stop", [Stop.COST, Stop.TOKENS])
def test_a_limit_that_cut_a_reply_short_says_so(stop):
    assert Ledger(Caps(usd=2, tokens=200), SO_FAR).describe(stop).endswith(", and a reply did not fit in the rest")


def test_a_reservation_allows_for_what_other_workers_have_spent(monkeypatch):
    allowance = allowed(run=Caps(tokens=1000))
    ledger = allowance.run.ledger
    monkeypatch.setattr(ledger, "refresh", lambda: setattr(ledger, "spent", Spend(tokens=800)))
    assert allowance.reserve(quote()).max_output == 100


def test_a_call_waits_if_another_worker_took_the_room_first(monkeypatch):
    allowance = allowed()
    monkeypatch.setattr(allowance.run.ledger, "hold", lambda amount: False)
    assert allowance.reserve(quote()) is None
