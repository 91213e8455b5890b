"""The milestone loop: rounds, help, limits and what the record says of them."""

import pytest

from milepost.records.events import RolledBack
from milepost.records.record import Claim, Interventions
from support.runs import RIGHT_SPLIT, RIGHT_WEIGHTS, SPLIT_BILL, command_check, file_milestone, make_task, writes

NO_HELP = {"approvals": 0, "denied_approvals": 0, "answers": 0, "needless_answers": 0, "hints": 0, "repairs": 0}
SOLVE = 'touch "$MILEPOST_MILESTONE"'


def helped(**counts):
    return Interventions(**NO_HELP | counts)


def statuses(run):
    return [milestone.status for milestone in run.record.milestones]


@pytest.fixture
def three(tmp_path):
    return make_task(tmp_path, [file_milestone(name) for name in "abc"])


def test_the_reference_is_accepted_at_the_first_try_in_every_sandbox(trial, sandbox_name):
    record = trial(SPLIT_BILL, "reference", sandbox=sandbox_name).record
    assert (record.outcome, record.rejections, record.interventions) == ("accepted", 0, helped())
    assert (record.sandbox, record.agent_label, record.steps, record.claim) == (
        sandbox_name,
        "scripted",
        2,
        Claim(done=True),
    )
    assert [check.milestone for check in record.milestones[1].rounds[0].checks] == ["weights", "split"]


@pytest.mark.parametrize(
    ("solves_in", "rejections", "help_"),
    [(1, 0, {}), (3, 2, {}), (4, 3, {"hints": 1}), (5, 4, {"hints": 1, "repairs": 1})],
)
def test_two_corrections_come_before_a_hint_and_one_more_before_a_repair(trial, tmp_path, solves_in, rejections, help_):
    task = make_task(tmp_path, [file_milestone("a")], {"milestones/a/hint.md": "Try touch."})
    run = trial(task, f"command:test $MILEPOST_ROUND -lt {solves_in} || {SOLVE}", supervisor="scripted")
    assert (run.record.outcome, run.record.rejections) == ("accepted", rejections)
    assert run.record.interventions == run.record.milestones[0].interventions == helped(**help_)
    assert ["Try touch." in text for text in run.said("supervisor")] == [False, False, False, True][:solves_in]


def test_with_no_supervisor_the_trial_fails_after_its_corrections(trial, three):
    run = trial(three, "command:touch a")
    assert (run.record.outcome, run.record.rejections, run.record.interventions) == ("failed", 3, helped())
    assert statuses(run) == ["passed", "failed", "not_reached"]


def test_a_third_repair_cancels_the_trial(trial, three):
    run = trial(three, "noop", supervisor="scripted")
    assert (run.record.outcome, run.record.rejections, run.record.rollbacks) == ("cancelled", 12, 2)
    assert run.record.interventions == helped(hints=3, repairs=2)
    assert statuses(run) == ["repaired", "repaired", "failed"]
    assert [event.to for event in run.events if isinstance(event, RolledBack)] == [None, "a"]


def test_a_repair_replaces_the_whole_workspace_and_the_agent_is_told(trial, three):
    agent = f"command:if test $MILEPOST_MILESTONE = a; then touch mess; else ls; {SOLVE}; fi"
    run = trial(three, agent, supervisor="scripted")
    assert run.said("agent")[4] == "a\n"
    assert ["replaced the whole workspace" in text for text in run.said("supervisor")[4:]] == [True, False]


def test_instructions_and_files_arrive_only_with_their_milestone(trial, tmp_path):
    files = {"workspace/start": "", "milestones/b/reveal/news": "", "milestones/b/solution/b": ""}
    task = make_task(tmp_path, [file_milestone("a"), file_milestone("b", allowed_paths=["b"])], files)
    run = trial(task, f"command:head -1; echo *; {SOLVE}")
    assert run.said("agent") == ["Do the job called a.\nstart\n", "Do the job called b.\na news start\n"]
    assert run.record.rejections == 0


def test_dependencies_come_first(trial, tmp_path):
    task = make_task(tmp_path, [file_milestone("a", depends_on=["c"]), file_milestone("b"), file_milestone("c")])
    assert [milestone.id for milestone in trial(task, "reference").record.milestones] == ["b", "c", "a"]


def test_breaking_an_earlier_milestone_is_a_rejection_unless_its_check_is_retired(trial, tmp_path):
    agent = f"command:rm -f a; {SOLVE}"
    kept = trial(make_task(tmp_path / "kept", [file_milestone("a"), file_milestone("b")]), agent)
    assert [(check.milestone, check.passed) for check in kept.rounds[1].checks] == [("b", True), ("a", False)]
    assert "earlier milestone 'a'" in kept.said("supervisor")[2]
    retired = make_task(tmp_path / "retired", [file_milestone("a"), file_milestone("b", retires=["a/check"])])
    assert trial(retired, agent).record.outcome == "accepted"


@pytest.mark.parametrize("change", ["echo x > other", "echo x >> given", "rm given", "ln -s a other"])
def test_a_change_outside_allowed_paths_is_a_rejection_until_it_is_undone(trial, tmp_path, change):
    task = make_task(tmp_path, [file_milestone("a", allowed_paths=["a"])], {"workspace/given": "1\n"})
    undo = "rm -f other; echo 1 > given; mkdir __pycache__ .git; touch .coverage.host.1 __pycache__/x .git/HEAD"
    run = trial(task, f"command:touch a; if test $MILEPOST_ROUND = 1; then {change}; else {undo}; fi")
    assert [(one.passed, len(one.out_of_scope)) for one in run.rounds] == [(False, 1), (True, 0)]


def test_feedback_names_the_check_and_gives_away_no_expected_value(trial):
    run = trial(SPLIT_BILL, "command:" + writes(bill__py="def split(c, p): return [c // p] * p"))
    feedback = run.said("supervisor")[1]
    assert "'unit' failed. 2 of 3 tests failed: test_shares" in feedback
    assert not any(secret in feedback for secret in ("34", "101", "assert"))


def test_without_a_hint_file_the_hint_is_a_fuller_account(trial):
    run = trial(SPLIT_BILL, "command:" + writes(bill__py=RIGHT_SPLIT), supervisor="scripted")
    hint = run.said("supervisor")[-1].partition("A hint from the supervisor")[2]
    assert "These already pass: split/unit" in hint
    assert "A working solution changes: bill.py" in hint
    assert "34" not in hint


def test_a_check_sees_earlier_checkpoints_and_after_a_repair_the_references(trial, tmp_path):
    upgrade = command_check(
        'echo "{\\"feedback\\": \\"$(cat $MILEPOST_CHECKPOINTS/a/a)\\"}" > $MILEPOST_RESULT', checkpoints=["a"]
    )
    task = make_task(tmp_path, [file_milestone("a"), file_milestone("b"), {"id": "c", "checks": [upgrade]}])
    own = trial(task, 'command:echo "in $MILEPOST_MILESTONE" > a; touch b')
    assert own.rounds[-1].checks[0].feedback == "in a"
    repaired = trial(task, "command:echo mine > a", supervisor="scripted")
    assert repaired.rounds[-1].checks[0].feedback == "done"


def test_a_solve_script_is_run_in_place_of_laying_files(trial, tmp_path):
    files = {"milestones/a/solution/solve.sh": 'cp "$MILEPOST_SOLUTION/part" a', "milestones/a/solution/part": "x"}
    check = command_check('test "$(echo *)" = a')
    task = make_task(tmp_path, [{"id": "a", "checks": [check]}], files)
    assert trial(task, "reference").record.outcome == "accepted"
    assert trial(task, "noop", supervisor="scripted").record.interventions.repairs == 1


def test_the_last_step_may_finish_the_task(trial, three):
    record = trial(three, f"command:{SOLVE}", "--max-trial-steps", 3).record
    assert (record.outcome, record.stopped_by, record.step_limit) == ("accepted", None, 3)


def test_out_of_steps_there_are_no_more_rounds_or_help(trial, three):
    run = trial(three, "noop", "--max-trial-steps", 3, supervisor="scripted")
    assert (run.record.outcome, run.record.stopped_by, run.record.steps) == ("failed", "steps", 3)
    assert (run.record.rejections, run.record.interventions) == (3, helped())
    assert statuses(trial(three, "reference", "--max-trial-steps", 2)) == ["passed", "passed", "not_reached"]


def test_out_of_time_what_was_left_is_judged_once(trial, sandbox_name, tmp_path):
    task = make_task(tmp_path, [file_milestone("a")], limits={"seconds": 2})
    done = trial(task, "command:touch a; sleep 100", sandbox=sandbox_name).record
    assert (done.outcome, done.stopped_by) == ("accepted", "seconds")
    undone = trial(task, "command:sleep 100", sandbox=sandbox_name, supervisor="scripted").record
    assert (undone.outcome, undone.rejections, undone.interventions) == ("failed", 1, helped())


def test_no_work_goes_on_in_the_background_while_the_clock_is_stopped(trial, sandbox_name, tmp_path):
    task = make_task(
        tmp_path, [{"id": "a", "checks": [command_check("sleep 3; test -f a")]}], limits={"correction_rounds": 1}
    )
    work = "(for n in 1 2 3 4 5 6 7 8 9; do sleep 0.3; done; touch a) &"
    assert trial(task, f"command:{work}", sandbox=sandbox_name).record.outcome == "failed"


def test_background_work_goes_on_in_the_next_round(trial, sandbox_name, tmp_path):
    agent = "(until test -f go; do sleep 0.05; done; touch a) & exit"
    agent = f"test $MILEPOST_ROUND = 2 || {{ {agent}; }}; touch go; until test -f a; do sleep 0.05; done"
    run = trial(
        make_task(tmp_path, [file_milestone("a")], limits={"seconds": 30}), f"command:{agent}", sandbox=sandbox_name
    )
    assert [one.passed for one in run.rounds] == [False, True]


def test_a_command_that_cannot_start_is_counted_and_warned_of_once(trial, three):
    run = trial(three, "command:no-such-agent")
    assert (run.record.outcome, run.record.crashes) == ("failed", 3)
    assert run.process.stderr.count("no-such-agent: command not found") == 1


def test_checks_are_off_the_agents_clock(trial, tmp_path):
    task = make_task(
        tmp_path, [{"id": "a", "checks": [command_check("sleep 3")]}, file_milestone("b")], limits={"seconds": 2.5}
    )
    record = trial(task, "reference").record
    assert (record.outcome, record.stopped_by) == ("accepted", None)


def test_a_command_agent_can_ask_seek_approval_and_claim(trial, sandbox_name, tmp_path):
    task = make_task(
        tmp_path,
        [file_milestone("a")],
        answers=[{"match": [["currency"]], "reply": "Euros."}],
        approvals=[{"match": [["deploy*"], ["staging"]], "grant": True}],
    )
    script = """touch a; milepost-agent ask 'Which CURRENCY?'; milepost-agent ask how are you >/dev/null
        milepost-agent approve deploying to staging; milepost-agent approve deploy to production; echo $?
        milepost-agent claim not-done --risk 'no tests' --risk é >/dev/null"""
    run = trial(task, f"command:{script}", sandbox=sandbox_name)
    assert run.said("agent")[-1] == "Euros.\nApproved.\nNot approved.\n1\n"
    assert run.record.interventions == helped(answers=2, needless_answers=1, approvals=2, denied_approvals=1)
    assert run.record.claim == run.rounds[0].claim == Claim(done=False, risks=("no tests", "é"))


def test_cost_is_the_sum_of_its_parts_at_the_users_rates(trial, tmp_path):
    rates = tmp_path / "rates.toml"
    rates.write_text(
        "[people]\nusd_per_hour = 60\nhint_minutes = 2\n[machine]\nsandbox_usd_per_hour = 0\nstorage_usd_per_gb = 1e9"
    )
    record = trial(
        make_task(tmp_path / "t", [file_milestone("a")]), "noop", "--rates", rates, "--budget", 4, supervisor="scripted"
    ).record
    cost = record.cost
    assert (cost.people_minutes, cost.people, cost.storage, cost.total) == pytest.approx((47, 47, 5, 52))
    assert (cost.model, cost.sandbox, cost.people_assumed) == (0, 0, 47)
    assert (record.budget.usd, record.budget.source) == (4, "user")


def test_a_command_outside_any_sandbox_has_no_known_cost(trial):
    record = trial(SPLIT_BILL, "command:" + writes(bill__py=RIGHT_WEIGHTS), sandbox="process").record
    assert (record.outcome, record.cost.total, record.cost.model, record.tokens) == ("accepted", None, None, None)
    assert record.cost.at_least == pytest.approx(record.cost.sandbox + record.cost.storage)
    assert "outside a sandbox" in record.cost.unknown_because


def test_parallel_trials_give_the_same_records_as_serial_ones(trial, three):
    def verdicts(jobs):
        run = trial(three, "simulated:skill=0.4", "--attempts", 6, "--jobs", jobs, supervisor="scripted")
        return {one.trial_id: (one.outcome, one.rejections, one.interventions) for one in run.records}

    serial = verdicts(1)
    assert serial == verdicts(4)
    assert len(serial) == 6
    assert len(set(serial.values())) > 1


def test_trials_really_overlap(trial, tmp_path):
    meeting = tmp_path / "meeting"
    meeting.mkdir()
    wait = f"touch {meeting}/$$; until test $(ls {meeting} | wc -l) = 3; do sleep 0.05; done; touch a"
    task = make_task(tmp_path / "t", [file_milestone("a")], limits={"seconds": 30})
    run = trial(task, f"command:{wait}", "--attempts", 3, "--jobs", 3, sandbox="process")
    assert [record.outcome for record in run.records] == ["accepted"] * 3


def test_every_submission_and_milestone_can_be_checked_out(trial, milepost, three, tmp_path_factory):
    run = trial(three, f"command:echo $MILEPOST_ROUND > n; test $MILEPOST_ROUND = 1 || {SOLVE}")

    def files(*at):
        out = tmp_path_factory.mktemp("checkout")
        assert milepost("checkout", run.folder, *at, "--out", out).returncode == 0
        return {path.name: path.read_text() for path in out.iterdir()}

    assert files("--at", "_start") == {}
    assert files("--at", "b.1") == {"a": "", "n": "1\n"}
    assert files("--at", "b") == {"a": "", "b": "", "n": "2\n"}
    assert files().keys() == {"a", "b", "c", "n"}
