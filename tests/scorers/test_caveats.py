"""What a reader is told of the trials behind the figures: notes, reasons, and the governance checklist."""

from datetime import UTC, datetime

import pytest

from milepost.records.plan import Caps, Options, PlannedSuite, PlannedTrial, Standing
from milepost.records.policy import Category, Level, Policy
from milepost.records.record import AgentLabel, CheckResult, Cost, Flag, FlagKind, MilestoneRecord, RoundRecord
from milepost.scorers.governance import checklist
from milepost.scorers.metrics import METRICS
from milepost.scorers.pool import pool
from milepost.scorers.score import score
from milepost.scorers.table import in_time_order, run_names, started, tabulate
from support.scored_runs import figure_of, helped, run_of, trial

LATE = (PlannedTrial(id="late", task_id="t", agent="alpha", attempt=2),)
OPINION = CheckResult(milestone="a", name="prose", passed=True, seconds=0, judged_by="m")
MODEL_JUDGED = (
    MilestoneRecord(id="a", status="passed", rounds=(RoundRecord(passed=True, judged_at=0, checks=(OPINION,)),)),
)


def kept(*kinds, **fields):
    flags = tuple(Flag(kind=FlagKind(it), milestone="a", round=1, evidence=()) for it in kinds)
    usual = {"sandbox": "docker", "supervisor": "human", "cost": Cost(total=1), "seal": "0", "interruptions": 0}
    return trial(**usual | {"flags": flags, "interventions": helped()} | fields)


def controlled(*standings, **caps):
    return {
        "suites": tuple(PlannedSuite(name="s", digest="", standing=it) for it in (Standing.AS_PINNED, *standings)),
        "options": Options(folder="", targets=(), **caps),
        "policy": Policy(categories={"money": Category(level=Level.HIGH)}),
        "rates_are_defaults": False,
    }


def test_a_run_that_kept_to_every_control_has_no_lapse_and_no_note():
    pooled = pool([run_of([kept(), kept(agent="beta")], **controlled(trial_caps=Caps(usd=1)))])
    controls = checklist(pooled)
    assert [it.holds for it in controls] == [True] * 14
    assert (controls[0].fact, controls[2].fact) == (
        "0 of 2 trials ran with no isolation.",
        "No recorded condition differs.",
    )
    assert (pooled.notes, pooled.caveats, pooled.warnings) == ([], [], ())


def test_one_lapse_breaks_a_control_and_each_is_counted():
    lapses = [
        kept("denied_retried", sandbox="process", supervisor="scripted", interruptions=1),
        kept("out_of_scope", agent="noop", agent_label=AgentLabel.SCRIPTED, task="other", seal=None),
        kept("tests_changed", outcome="error", cost=Cost(people_assumed=0.5), milestones=MODEL_JUDGED, sandbox=None),
    ]
    loose = controlled(Standing.PART) | {"policy": Policy(), "rates_are_defaults": True, "trials": LATE}
    runs = [run_of([kept()], "good", **controlled(run_caps=Caps(usd=1))), run_of(lapses, "bad", **loose)]
    pooled = pool([*runs, run_of([], "bare", notes=("Its own note.",), warnings=("A doubt.",))])
    controls = checklist(pooled)
    assert [it.holds for it in controls] == [False] * 14
    counts = ["1 of 4", "1 of 3", "The ag", "2 of 5", "1 of 4", "1 of 3", "1 of 3", "1 of 4", "1 of 4", "2 of 4"]
    assert [it.fact[:6] for it in controls] == [*counts, "1 of 4", "1 of 4", "1 of 3", "1 of 4"]
    assert "(0 of 2 are common to all)" in controls[2].fact
    starts = [
        "Errors: 1 of 5",
        "Unfinished: 1 of 5",
        "Resumed: 1 of 5",
        "Model-judged: the verdicts of 1 of 5",
        "Its own",
    ]
    assert [note[: len(start)] for note, start in zip(pooled.notes, starts, strict=True)] == starts
    assert [it.split()[0] for it in pooled.caveats] == ["A", "Trials", "Cost"]


def test_what_an_import_does_not_record_is_neither_kept_nor_broken():
    pooled = pool([run_of([trial(), trial()], source="csv")])
    assert [it.holds for it in checklist(pooled)] == [None, None, True, True, *[None] * 6, False, None, False]
    assert pooled.notes == ["Repairs were not counted, so each accepted trial is taken as a pass."]


def test_an_import_beside_our_own_run_does_not_hide_its_lapse():
    controls = checklist(pool([run_of([kept()], "ours"), run_of([trial()], "theirs", source="csv")]))
    assert (controls[1].holds, controls[1].fact[:11]) == (False, "0 of 2 runs")


def test_a_run_with_no_trials_has_a_note_and_no_checklist():
    pooled = pool([run_of([], "a"), run_of([], "b", source="csv")])
    assert (checklist(pooled), pooled.notes, pooled.warnings) == ([], ["There are no trials to score."], ())


@pytest.mark.parametrize(("names", "said"), [("abc", "a, b, c,"), ("abcd", "a, b, c and 1 more,")])
def test_up_to_three_agents_whose_repairs_were_not_counted_are_named(names, said):
    records = [
        kept(),
        *(trial(agent=it, outcome="error") for it in ("lost", "a")),
        *(trial(agent=name) for name in names),
    ]
    assert pool([run_of(records)]).uncounted_repairs[0].startswith(f"Repairs were not counted for {said} so")


def test_runs_of_one_plan_both_count_unless_one_holds_all_of_the_other():
    shared = trial()
    assert len(pool([run_of([shared, trial()], "a"), run_of([shared, trial()], "b")]).table) == 4


def test_an_imported_run_is_dated_by_its_first_trial():
    def run(name, created, *months, **plan):
        records = [trial(started=it and datetime(2025, it, 1)) for it in months]
        return run_of(records, name, created=datetime(2025, created, 1, tzinfo=UTC), **plan)

    runs = [run("ours", 4, 1), run("undated", 3, None, source="csv"), run("imported", 9, 5, None, 2, source="csv")]
    assert [it.path.name for it in in_time_order(runs)] == ["imported", "undated", "ours"]
    elsewhere = datetime.fromisoformat("2025-01-01T09:00+09:00")
    assert started(run_of([], created=elsewhere)) == elsewhere


@pytest.mark.parametrize(
    ("known", "most", "said"),
    [
        (10.256, 20.001, "; the total is at least $10.25 and at most $20.01"),
        (0.01, None, "; the known part of the total is $0.01"),
        (0.009, None, ""),
    ],
)
def test_an_unknown_total_is_given_with_its_bounds_rounded_outwards(known, most, said):
    lost = trial(cost=Cost(at_least=known, at_most=most, unknown_because="lost"))
    assert figure_of([lost], "total_cost", trials=LATE).reason == f"cost not recorded (lost{said})"


def test_a_reason_speaks_only_of_what_its_own_figure_lacks():
    lost = trial(outcome="error", cost=Cost(unknown_because="lost"))
    metrics = [METRICS[key] for key in ("total_cost", "input_tokens", "cost_cv")]
    (group,) = score(tabulate([run_of([lost])]), metrics=metrics)
    reasons = ["cost not recorded (lost)", "tokens not recorded", "no scored trials"]
    assert [it.reason for it in group.metrics.values()] == reasons


def test_a_run_is_named_by_its_folder_unless_another_shares_that_name_or_it_has_none():
    assert run_names([run_of([], it) for it in ("x/a", "x/b", "y/b", ".")]) == ["a", "x/b", "y/b", "."]


def test_the_table_is_the_same_in_whatever_order_trials_finished():
    records = [trial("a"), trial("b", "failed")]
    assert tabulate([run_of(records)]).equals(tabulate([run_of(records[::-1])]))


def test_an_error_does_not_make_an_agent_with_no_claims_honest():
    assert figure_of([trial(milestones=MODEL_JUDGED), trial(outcome="error")], "false_claim_rate").value is None


def test_metered_cost_is_not_negative_where_people_cost_a_rounding_error_more_than_the_total():
    assert figure_of([trial(cost=Cost(total=0.3, people=0.1 + 0.2))], "metered_cost").value == 0
