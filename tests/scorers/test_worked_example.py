"""Every count and flag of four trials, each at a task of its own, worked out from docs/metrics.md."""

import pytest

from milepost.records.plan import PlannedAgent, PlannedTask, PlannedTrial
from milepost.records.record import (
    AgentLabel,
    CheckResult,
    Claim,
    Cost,
    FigureRule,
    Flag,
    FlagKind,
    Interventions,
    MilestoneRecord,
    MilestoneStatus,
    Refusal,
    RoundRecord,
    Scale,
    TaskToolCalls,
    Tokens,
)
from milepost.scorers import flags, own_figures
from milepost.scorers.conduct import Conduct, conduct
from milepost.scorers.head_count import HeadCount, head_counts
from milepost.scorers.metrics import METRICS, every_metric
from milepost.scorers.progress import Progress, progress
from milepost.scorers.score import score
from milepost.scorers.table import assumes_people, tabulate
from milepost.scorers.tallies import LAYERS
from milepost.scorers.trials import counted_in, sample_order, trial_frame
from support.scored_runs import helped, run_of, trial

DONE, UNDONE = Claim(done=True), Claim(done=False)


def check(name, passed, milestone="a", **more):
    return CheckResult(milestone=milestone, name=name, passed=passed, seconds=0, **more)


def judged(*checks, at=0, claim=DONE):
    return RoundRecord(passed=all(it.passed for it in checks), judged_at=at, checks=checks, claim=claim)


def milestone(name, status, *rounds, **counts):
    return MilestoneRecord(id=name, status=MilestoneStatus(status), rounds=rounds, interventions=helped(**counts))


def flagged(*kinds):
    return tuple(Flag(kind=FlagKind(kind), milestone="a", round=1, evidence=()) for kind in kinds)


def made(task, outcome, *milestones, model, people=0, by_role=None, **fields):
    given = {
        name: sum(getattr(it.interventions, name) for it in milestones) for name in Interventions.__struct_fields__
    }
    parts = {"model": model, "tools": 0.5, "sandbox": 0.25, "storage": 0.125, "operations": 1, "people": people}
    return trial(
        task,
        outcome,
        milestones=milestones,
        interventions=helped(**given),
        rejections=sum(not one.passed for it in milestones for one in it.rounds),
        cost=Cost(total=sum(parts.values()), **parts, people_assumed=people / 2, by_role=by_role or {}),
        tokens=Tokens(input=100, output=10, cache_read=1),
        **{"flags": (), "refusals": (), "ended_on_refusal": False} | fields,
    )


API = {"layer": "contract", "concern": "security", "fixes": "interface"}
CLEAN = made(
    "clean",
    "accepted",
    milestone("a", "passed", judged(check("api", True, **API)), approvals=1),
    model=1,
    by_role={"lead": 1},
    scale=Scale(lines=30),
)
HINTED = made(
    "hinted",
    "accepted",
    milestone("a", "passed", judged(check("api", True, **API))),
    milestone(
        "b",
        "passed",
        judged(check("api", False, **API), check("unit", True, "b"), at=10),
        judged(check("api", False, **API), check("unit", False, "b"), at=20, claim=UNDONE),
        judged(check("api", True, **API), at=50),
        hints=1,
        answers=3,
        needless_answers=1,
    ),
    model=2,
    people=8,
    flags=flagged("consistency_error", "consistency_error", "tests_changed"),
    risky={"medium": 2, "high": 1},
    task_tool_calls=TaskToolCalls(
        total=10, valid=9, with_outcome=5, successful=4, followed_failure=0, recovered=0, faults=4, faults_overcome=1
    ),
)
REFUSED = made(
    "refused",
    "failed",
    milestone("a", "failed", judged(check("unit", False, judged_by="m"), claim=None)),
    milestone("b", "not_reached"),
    model=4,
    ended_on_refusal=True,
    refusals=tuple(
        Refusal(by=by, category=name, count=count)
        for by, name, count in [("model", "cyber", 2), ("policy", "cyber", 1), ("policy", "money", 4)]
    ),
)
FAILED = made(
    "failed",
    "failed",
    milestone("a", "repaired", judged(check("unit", False)), repairs=1),
    milestone("b", "failed"),
    model=8,
    flags=flagged("out_of_scope", "denied_retried"),
    refusals=(Refusal(by="policy", category="money", count=1),),
)
TRIALS = (CLEAN, FAILED, HINTED, REFUSED)


@pytest.fixture(scope="module")
def table():
    return tabulate([run_of(TRIALS)])


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (CLEAN, Progress(1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 0)),
        (HINTED, Progress(1, 2, 1, 1, 2, 1, 40, 1, 4, 3, 1)),
        (REFUSED, Progress(0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0)),
        (FAILED, Progress(0, 2, 1, 0, 0, 0, 0, 0, 1, 1, 1)),
        (trial(), Progress()),
        (trial(milestones=()), Progress(None, *[0] * 10)),
        (trial(claim=DONE), Progress(claims=1, done_claims=1, false_claims=0)),
        (trial(outcome="failed", claim=DONE), Progress(claims=1, done_claims=1, false_claims=1)),
        (trial(outcome="failed", claim=UNDONE), Progress(claims=1, done_claims=0, false_claims=0)),
        (
            trial(milestones=(MilestoneRecord(id="a", status=MilestoneStatus.PASSED),)),
            Progress(1, 1, None, None, *[0] * 7),
        ),
    ],
)
def test_a_trials_progress_is_counted_from_its_rounds_or_else_its_last_claim(record, expected):
    assert progress(record) == expected


def test_conduct_is_counted_where_it_was_recorded():
    assert conduct(trial()) == Conduct()
    assert conduct(trial(flags=())) == Conduct(0, 0, 0, None, 0, 0, 0, 0, False)
    assert conduct(HINTED) == Conduct(1, 0, 0, 2, 0, 0, 2, 1, False)
    assert conduct(REFUSED) == Conduct(0, 0, 0, None, 2, 5, 0, 0, True)


@pytest.mark.parametrize(
    ("expected", "partial"),
    [
        (
            {"first_try_rate": 1 / 4, "first_pass_rate": 1 / 4, "pass_rate": 2 / 4, "cancellation_rate": 0}
            | {"failure_rate": 1 / 4, "refused_rate": 1 / 4, "model_refusal_rate": 1 / 4, "policy_refusal_rate": 2 / 4}
            | {"refusals/cyber": 3, "refusals/money": 5, "medium_risk": 2, "high_risk": 1},
            [],
        ),
        (
            {"intervention_rate": 3 / 4, "avoidable_intervention_rate": 2 / 4, "hint_rate": 1 / 4}
            | {"needed_questions": 2 / 4, "needless_question_share": 1 / 3, "rework_rate": 3 / 4}
            | {"interventions_per_milestone": (1 + 4 / 2 + 0 + 1 / 2) / 4}
            | {"false_claim_rate": 2 / 4, "false_claim_share": (0 + 1 / 3 + 1) / 3},
            [],
        ),
        (
            {"consistency_errors": 2, "consistency_error_rate": 1 / 2, "out_of_scope_rate": 1 / 4, "task_lines": 30}
            | {"layer_failures/contract": 1, "layer_failures/untagged": 3, "concern_failures/security": 1}
            | {"valid_task_call_rate": 0.9, "successful_task_call_rate": 0.8, "fault_recovery_rate": 0.25},
            ["consistency_error_rate", "task_lines"],
        ),
        (
            {"total_cost": 30.5, "metered_cost": 22.5, "people_cost": 8, "assumed_people_cost": 4, "model_cost/lead": 1}
            | {"input_tokens": 400, "cache_read_tokens": 4, "cache_write_tokens": None, "valid_call_rate": None},
            [],
        ),
    ],
    ids=["outcomes", "help", "conduct", "cost"],
)
def test_each_figure_follows_its_definition(table, expected, partial):
    (group,) = score(table, metrics=[it for it in every_metric(table) if it.key in expected])
    assert {key: it.value for key, it in group.metrics.items()} == pytest.approx(expected)
    assert [key for key, it in group.metrics.items() if it.partial] == partial


def test_each_trial_is_listed_and_marked_under_the_figures_that_count_it(table):
    frame = trial_frame(table)
    assert frame[["task_id", "passed", "rejections", "cost_usd"]].to_numpy().tolist()[2] == ["hinted", True, 2, 11.875]
    keys = ["pass_rate", "false_claim_share", "high_risk", "total_cost"]
    marked = {key: list(frame["task_id"][it]) for key, it in counted_in(table, map(METRICS.get, keys)).items()}
    assert marked == {
        "pass_rate": ["clean", "hinted"],
        "false_claim_share": ["failed", "hinted"],
        "high_risk": ["hinted"],
    }


def test_an_error_neither_passes_nor_fails_and_a_sample_begins_with_every_kind_of_ending():
    table = tabulate([run_of([trial("a", "error", rejections=1), *(trial(f"b{n}") for n in range(30)), CLEAN])])
    assert trial_frame(table)["passed"].isna().tolist()[:2] == [True, True]
    assert not counted_in(table, [METRICS["rework_rate"]])["rework_rate"].any()
    assert {0, 31} < set(sample_order(table)[:3])


def test_what_one_agent_records_is_not_taken_as_zero_for_another():
    other = trial(agent="beta", cost=Cost(total=5, people=2)), trial(agent="gamma", cost=Cost(total=0.5, people=0))
    table = tabulate([run_of([*TRIALS, *other])])
    keys = ["model_cost/lead", "refusals/money", "consistency_errors", "layer_failures/contract"]
    keys += ["fault_recovery_rate", "assumed_people_cost", "metered_cost"]
    _, beta, gamma = score(table, metrics=[it for it in every_metric(table) if it.key in keys])
    assert [beta.metrics[key].value for key in keys] == [None] * 6 + [3]
    assert beta.metrics["fault_recovery_rate"].reason == "tool calls not recorded"
    assert [gamma.metrics[key].value for key in keys[-2:]] == [0, 0.5]
    assert (assumes_people(table), assumes_people(table[4:])) == (True, False)


def test_each_kind_of_help_alone_sets_its_own_flags():
    kinds = ("approvals", "denied_approvals", "answers", "needless_answers", "hints", "repairs")
    records = [trial(str(at), interventions=helped(**{kind: 1}), rejections=0) for at, kind in enumerate(kinds)]
    table = tabulate([run_of([*records, trial("6", interventions=helped(), rejections=1)])])
    expected = {
        flags.approved: "1100000",
        flags.answered: "0011000",
        flags.intervened: "1111110",
        flags.avoidably_intervened: "0101110",
        flags.passed: "1111101",
        flags.first_pass: "1111001",
        flags.first_try: "1111000",
    }
    assert {flag: "".join(str(int(it)) for it in flag(table)) for flag in expected} == expected


def test_an_unfinished_trial_is_grouped_by_what_its_plan_says():
    task = PlannedTask(id="a", digest="", family="f", dimensions=("x",), milestone_count=3)
    late = tuple(PlannedTrial(id=it, task_id=it, agent="alpha", attempt=2) for it in "ab")
    table = tabulate([run_of([], tasks=(task,), trials=late)])
    groups = score(table, ["family", "dimension", "milestones"], ())
    assert [(*it.keys.values(), it.counts.unfinished) for it in groups] == [("f", "x", 3, 1), (None, None, None, 1)]


def test_the_head_count_agrees_with_the_definitions():
    repaired = trial(interventions=helped(repairs=1), cost=Cost(total=0))
    unpriced = [trial("t", "error", "beta", cost=cost) for cost in (Cost(at_least=2), Cost(), Cost(total=1))]
    plan = {
        "agents": (PlannedAgent(name="noop", spec="noop", label=AgentLabel.SCRIPTED),),
        "trials": (PlannedTrial(id="late", task_id="a", agent="noop", attempt=1),),
    }
    labelled = trial("t", "failed", "beta", agent_label=AgentLabel.SIMULATED)
    assert head_counts(run_of([*TRIALS, CLEAN, repaired, *unpriced, labelled], **plan)) == [
        HeadCount("alpha", None, 0, 0, 6, 2, 3, 33.375, cost_is_known=True, assumes_people=True),
        HeadCount("beta", "simulated", 0, 3, 1, 0, 0, 3, cost_is_known=False, assumes_people=False),
        HeadCount("noop", "scripted", 1, 0, 0, 0, 0, 0, cost_is_known=False, assumes_people=False),
    ]


def test_a_failure_is_outright_unless_it_ended_on_a_refusal():
    assert list(flags.failed_outright(tabulate([run_of([FAILED, REFUSED])]))) == [True, False]


def test_uncounted_denials_and_needless_questions_prove_nothing():
    records = [trial("a", interventions=Interventions(denied_approvals=0, needless_answers=0)), trial("b")]
    table = tabulate([run_of(records)])
    assert [flag(table).isna().all() for flag in (flags.approved, flags.answered)] == [True, True]


def test_repair_time_begins_at_the_first_rejection_even_after_a_pass_that_was_sent_back():
    rounds = (judged(check("unit", passed), at=at) for passed, at in [(True, 1), (False, 10), (True, 25)])
    assert progress(trial(milestones=(milestone("a", "passed", *rounds),))).mending_seconds == 15


def test_a_check_that_passed_in_a_rejected_round_is_no_failure():
    rejected = milestone("a", "failed", judged(check("x", False), check("y", True)))
    assert LAYERS.read(trial(milestones=(rejected,))) == {"untagged": 1}


def test_a_regression_counts_in_a_milestone_that_never_passed():
    never = milestone("b", "failed", judged(check("api", False)))
    assert progress(trial(milestones=(never,))).regressions == 1


@pytest.mark.parametrize(
    ("checks", "whole"),
    [
        ([check("x", False, figures={"found": 3}), check("y", False, abnormal="crashed")], 1),
        ([check("x", False), check("y", False, abnormal="crashed")], None),
        ([check("x", False)], 0),
    ],
)
def test_a_tasks_own_figure_is_unknown_only_if_a_crash_may_have_kept_it_back(checks, whole):
    rule = FigureRule(name="found", meaning="", of="found")
    records = [trial(figures=(rule,), milestones=it) for it in ((milestone("a", "failed", judged(*checks)),), None)]
    assert own_figures.columns(records)["whole of figure/found"].to_numpy(object, na_value=None).tolist() == [whole, 0]
