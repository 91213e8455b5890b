"""A record's counts and costs, from events that are written out here."""

from datetime import UTC, datetime

import pytest
from msgspec.structs import asdict, replace

from milepost.records import events as e
from milepost.records.costs import trial_cost
from milepost.records.events import InterventionKind as Kind
from milepost.records.rates import MachineRates, OperationsRates, PeopleRates, Rates
from milepost.records.record import CheckResult, Claim, Cost, MilestoneStatus, Outcome, Stop, Tokens
from milepost.records.summary import summarize
from support.scored_runs import helped, trial

NOON = datetime(2025, 1, 1, 12, tzinfo=UTC)
STARTED = e.TrialStarted(trial_id="t", started=NOON)
RATES = Rates(
    people=PeopleRates(
        usd_per_hour=120, approval_minutes=1, answer_minutes=3, hint_minutes=10, repair_minutes=45, review_minutes=7
    ),
    machine=MachineRates(sandbox_usd_per_hour=6, storage_usd_per_gb=4),
    operations=OperationsRates(usd_per_trial=0.25),
    tools={"search": 0.5},
)
SOME = Tokens(input=10, output=1)


def logged(events):
    """An event a second."""
    return [e.LoggedEvent(at=at, event=event) for at, event in enumerate(events)]


def record_of(*events, outcome="failed", unmetered=None):
    log = logged([STARTED, *events, e.TrialEnded(outcome=Outcome(outcome))])
    return summarize(trial(), "abc", log, RATES, unmetered_because=unmetered)


def cost_of(*events, unmetered=None):
    return trial_cost(logged(events), RATES, unmetered)


def called(usd=0, tokens=SOME, request=1, **fields):
    return e.ModelCalled(request=request, model="m", tokens=tokens, usd=usd, seconds=0, **fields)


def round_(number):
    return e.RoundStarted(round=number, message="")


def judged(*failing):
    checks = tuple(CheckResult(milestone="a", name=name, passed=False, seconds=0) for name in failing)
    return e.Judged(passed=not failing, checks=checks)


def tool(name="search", valid=True):
    return e.ToolCalled(tool=name, valid=valid, successful=True)


def task_tool(ran):
    return e.TaskToolCalled(tool="search", arguments="{}", valid=True, ran=ran)


def test_each_milestone_gets_its_own_rounds_help_and_times():
    done, undone = Claim(done=True), Claim(done=False)
    record = record_of(
        *(e.MilestoneStarted(milestone="a"), e.Submitted(claim=done), judged("x")),
        *(e.Intervened(kind=Kind.HINT, avoidable=True), e.Submitted(claim=None), judged()),
        e.MilestoneEnded(status=MilestoneStatus.PASSED),
        *(e.MilestoneStarted(milestone="b"), e.Submitted(claim=undone), judged("y", "z")),
        outcome="error",
    )
    assert [(it.status, it.started_at, it.ended_at, it.interventions) for it in record.milestones] == [
        ("passed", 1, 7, helped(hints=1)),
        ("unfinished", 8, None, helped()),
        ("not_reached", None, None, helped()),
    ]
    rounds = [[(one.passed, one.judged_at, one.claim) for one in it.rounds] for it in record.milestones]
    assert rounds == [[(False, 3, done), (True, 6, None)], [(False, 10, undone)], []]
    assert (record.outcome, record.rejections, record.claim, record.failed_checks) == (
        "error",
        2,
        undone,
        ("a/y", "a/z"),
    )
    assert (record.started, record.seconds) == (NOON, 11)


def test_a_trial_that_did_nothing_has_zeros_where_it_counted_and_nothing_else():
    record = record_of()
    assert (record.stopped_by, record.claim, record.failed_checks, record.tool_calls) == (None,) * 4
    assert (record.model_calls, record.tokens) == (
        0,
        Tokens(input=0, output=0, cache_read=0, cache_write=0, reasoning=0),
    )


def test_help_is_counted_by_kind_with_the_avoidable_apart():
    given = [(Kind.APPROVAL, False)] * 2 + [(Kind.APPROVAL, True)] + [(Kind.ANSWER, False), (Kind.ANSWER, True)] * 2
    record = record_of(*(e.Intervened(kind=kind, avoidable=it) for kind, it in [*given, (Kind.REPAIR, True)]))
    assert record.interventions == helped(approvals=3, denied_approvals=1, answers=4, needless_answers=2, repairs=1)


def test_the_first_stop_is_the_one_that_counts():
    stops = (e.AgentStopped(stop=stop, detail="") for stop in (Stop.COST, Stop.STEPS))
    assert record_of(*stops).stopped_by is Stop.COST


@pytest.mark.parametrize(
    ("outcome", "refused_in", "expected"),
    [("failed", 2, True), ("cancelled", 2, True), ("failed", 1, False), ("accepted", 2, False), ("error", 2, False)],
)
def test_a_trial_ends_on_a_refusal_only_if_it_was_in_the_last_round_and_unaccepted(outcome, refused_in, expected):
    events = [round_(1), round_(2)]
    events.insert(refused_in, e.Refused(by="model", category="cyber"))
    assert record_of(*events, outcome=outcome).ended_on_refusal is expected


def test_tokens_are_the_agents_own_and_a_kind_that_no_reply_gave_is_unknown():
    record = record_of(
        called(tokens=Tokens(input=100, output=20, cache_read=7, cache_write=0), priced_as="list"),
        called(),
        called(oversight=True, priced_as="judge"),
        tool(),
    )
    assert record.tokens == Tokens(input=110, output=21, cache_read=7, cache_write=0, reasoning=None)
    assert (record.model_calls, record.priced_as, record.tool_calls.total) == (2, ("list",), 1)


def test_one_reply_without_usage_or_an_unmetered_agent_leaves_the_tokens_unknown():
    assert record_of(called(), called(tokens=None)).tokens is None
    unmetered = record_of(called(), unmetered="it has a network")
    assert (unmetered.tokens, unmetered.model_calls) == (None, None)


def test_every_part_of_cost_is_priced_at_its_rate():
    cost = cost_of(
        *(STARTED, called(1, role="lead"), called(2, role="coder"), called(4), called(8, oversight=True)),
        *(tool(), tool(valid=False), tool("free"), task_tool(ran=True), task_tool(ran=False), task_tool(ran=False)),
        *(e.HostedToolUsed(tool="search", calls=3), e.SandboxClosed(seconds=1800)),
        e.Checkpointed(name="a", changed_bytes=500_000_000),
        *(e.Intervened(kind=kind, avoidable=False) for kind in Kind),
        e.Reviewed(reason=e.HoldReason.TIME, act=e.Act.CONTINUE),
        *(e.Intervened(kind=Kind.HINT, avoidable=True, by="ana"), e.PersonWorked(seconds=240)),
    )
    parts = {"model": 7, "tools": 2.5, "sandbox": 3, "storage": 2, "operations": 8.25, "people": 140}
    expected = Cost(total=sum(parts.values()), **parts, people_minutes=70, people_assumed=132, retries=0)
    assert cost.by_role == {"coder": 2, "lead": 1}
    assert asdict(cost) | {"by_role": 0} == pytest.approx(asdict(expected) | {"by_role": 0})


def test_retries_are_the_calls_after_a_rejection_and_the_replies_never_used():
    cost = cost_of(
        *(called(64), round_(1), called(1), called(2, used=False), tool()),
        *(round_(2), called(4), called(8, oversight=True), tool(), task_tool(ran=True)),
        *(e.HostedToolUsed(tool="search", calls=1), e.Intervened(kind=Kind.HINT, avoidable=True)),
        *(round_(1), called(16)),
    )
    assert cost.retries == 2 + 4 + 3 * 0.5


def test_a_lost_reply_leaves_the_total_between_what_is_known_and_what_was_reserved():
    sent = (e.ModelRequested(request=n, model="m", most_tokens=1, most_usd=usd) for n, usd in [(1, 100), (2, 5)])
    cost = cost_of(STARTED, *sent, called(1), called(None, None, request=2, unknown_because="lost"))
    assert (cost.total, cost.model, cost.at_least, cost.at_most, cost.unknown_because) == (
        None,
        None,
        1.25,
        6.25,
        "lost",
    )


def test_a_hosted_tool_with_no_price_leaves_no_total_and_no_upper_bound():
    cost = cost_of(called(1), e.HostedToolUsed(tool="search", calls=2), e.HostedToolUsed(tool="fetch", calls=1))
    assert (cost.total, cost.tools, cost.model, cost.at_least, cost.at_most) == (None, None, 1, 2, None)
    assert cost.unknown_because == "no price for the hosted tool fetch"


def test_an_agent_that_could_call_a_model_unseen_has_only_a_lower_bound():
    unknown = {"total": None, "model": None, "retries": None, "at_least": 1.25, "unknown_because": "unseen"}
    assert cost_of(STARTED, called(1), unmetered="unseen") == replace(cost_of(STARTED, called(1)), **unknown)
