"""The loop's decisions, with stand-ins for the agent, its workspace and the checks."""

from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from milepost.harness import messages
from milepost.harness.checks.examiner import Examination
from milepost.harness.checks.judge import Submission, Verdict
from milepost.harness.checks.protocol import Finding
from milepost.harness.errors import BrokenTaskError, SteppedInError
from milepost.harness.place import Place
from milepost.harness.review import Review, write_up
from milepost.harness.sandboxes.sandbox import RefusedError
from milepost.harness.supervisors.protocol import Decision, Hold
from milepost.harness.supervisors.scripted import HandsOff, Scripted
from milepost.harness.tasks.spec import CheckSpec, Limits, Reviews, TaskSpec
from milepost.harness.tasks.task import Check, Milestone, Solution, Task
from milepost.harness.trial import Trial
from milepost.records import events as e
from milepost.records.events import Act, HoldReason
from milepost.records.record import MilestoneStatus, Outcome
from milepost.records.workspaces.tree import TOOL_STATE, Entry, Kind

FILE = Entry(Kind.FILE, "1")
CHECK = Check("a", CheckSpec(name="unit", kind="command"), {})
OUT_OF_STEPS = e.TrialEnded(outcome=Outcome.FAILED, reason="out of steps")


def task_of(names, unsolved="", **spec):
    milestones = tuple(
        Milestone(
            it, f"Do {it}.", None, None, {}, (CHECK,), Solution("", {} if it in unsolved else {it: FILE}), *[{}] * 3
        )
        for it in names
    )
    return Task(TaskSpec(schema_version=1, id="t", milestones=(), **spec), None, "", {}, milestones)


class Game:
    """Each move is P for work that passes, F for work that fails, or a supervisor's decision that cuts it short.

    The agent can do no more once its moves are used.
    """

    def __init__(self, moves, task=None, *, supervisor=Scripted, place=None, held=(), **limits):
        task = task or task_of("a")
        self.moves, self.told, self.events, self.place, held = list(moves), [], [], place or Place(), iter(held)
        self.workspace, self.checks, self.reference = Mock(), Mock(), Mock()
        self.workspace.submit.side_effect = lambda milestone, number: Submission(milestone, {}, {}, {})
        self.checks.judge.return_value = Verdict()
        self.reference.start.return_value = {}
        self.reference.workspace.return_value = {"answer": FILE, f"{TOOL_STATE}/state": FILE}
        review = Review(task, self.workspace, self.checks, self.reference, self)
        holds = SimpleNamespace(at_milestone=lambda milestone: next(held, None))
        self.trial = Trial(
            task,
            Limits(**limits),
            self,
            supervisor(task),
            holds,
            self.workspace,
            review,
            self,
            self.place,
            False,
            False,
        )

    def play_round(self, milestone, current):
        self.told.append(current)
        if isinstance(move := self.moves.pop(0), Decision):
            raise SteppedInError(move)
        self.checks.judge.return_value = Verdict([(CHECK, Examination(Finding(passed=move == "P")))])
        self.log(e.Submitted(claim=None))

    def ending(self):
        return None if self.moves else OUT_OF_STEPS

    def log(self, event):
        self.events.append(event)
        self.place.follow(event)

    def play(self):
        self.ended = self.trial.play()
        return self

    def logged(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def rounds(self):
        return " ".join(f"{it.milestone}{it.number}" for it in self.told)

    @property
    def help(self):
        return [it.kind for it in self.logged(e.Intervened)]


@pytest.mark.parametrize(
    ("moves", "limits", "rounds", "statuses", "help_", "outcome"),
    [
        ("PP", {}, "a1 b1", "passed passed", "", "accepted"),
        ("FFPFFFP", {}, "a1 a2 a3 b1 b2 b3 b4", "passed passed", "hint", "accepted"),
        ("FFFFP", {}, "a1 a2 a3 a4 b1", "repaired passed", "hint repair", "accepted"),
        (
            "FFFFF",
            {"correction_rounds": 0, "max_repairs": 1},
            "a1 a2 b1 b2",
            "repaired failed",
            "hint repair hint",
            "cancelled",
        ),
        ("PFFFF", {"supervisor": HandsOff}, "a1 b1 b2 b3", "passed failed", "", "failed"),
        ("P", {}, "a1", "passed", "", "failed"),
        ("F", {}, "a1", "failed", "", "failed"),
        ("FFFF", {}, "a1 a2 a3 a4", "failed", "hint", "failed"),
    ],
)
def test_corrections_a_hint_and_a_repair_come_in_turn_while_the_agent_can_work(
    moves, limits, rounds, statuses, help_, outcome
):
    game = Game(moves, task_of("ab"), **limits).play()
    assert (game.rounds, game.place.ended, game.help) == (rounds, statuses.split(), help_.split())
    assert (game.ended.outcome, game.workspace.checkpoint.call_count) == (outcome, statuses.count("passed"))
    assert [it.passed for it in game.logged(e.Judged)] == [move == "P" for move in moves[: len(game.told)]]
    assert [it.milestone for it in game.logged(e.MilestoneStarted)] == list("ab"[: len(game.place.ended)])
    assert all(it.avoidable for it in game.logged(e.Intervened))


@pytest.mark.parametrize(
    ("decision", "reason"),
    [
        (Decision(Act.CANCEL), "'a' needed a repair, past the limit of 2"),
        (Decision(Act.FAIL), "'a' was rejected in every round"),
        (Decision(Act.FAIL, "It loops."), "It loops."),
        (Decision(Act.CANCEL, "Too dear.", by="ana"), "ana: Too dear."),
        (Decision(Act.CANCEL, by="ana"), "ana: no reason was given"),
    ],
)
def test_a_supervisor_can_end_a_trial_with_nothing_judged(decision, reason):
    game = Game([decision]).play()
    outcome = {Act.CANCEL: "cancelled", Act.FAIL: "failed"}[decision.act]
    assert (game.ended.outcome, game.ended.reason, game.logged(e.Judged)) == (outcome, reason, [])


@pytest.mark.parametrize(
    ("decision", "said", "hints"),
    [
        (Decision(Act.CONTINUE, "Go on."), "Go on.", []),
        (Decision(Act.HINT, "Look left."), "A hint from the supervisor:\nLook left.", ["Look left."]),
        (Decision(Act.ROLL_BACK), messages.ROLLED_BACK, [None]),
        (Decision(Act.ROLL_BACK, "No."), f"{messages.ROLLED_BACK}\n\nA hint from the supervisor:\nNo.", ["No."]),
    ],
)
def test_a_round_that_is_cut_short_begins_again_and_is_no_rejection(decision, said, hints):
    game = Game([decision, "F", decision, "P"]).play()
    assert (game.rounds, [it.passed for it in game.logged(e.Judged)]) == ("a1 a1 a2 a2", [False, True])
    opening = f"{messages.STEPPED_IN}\n\n{said}"
    assert [it.message for it in game.told[1::2]] == [f"{opening}\n\nDo a.", opening]
    assert [it.reply for it in game.logged(e.Intervened)] == hints * 2
    assert game.workspace.roll_back.call_count == 2 * (decision.act is Act.ROLL_BACK)


def test_work_that_passes_and_is_sent_back_takes_another_round_if_the_agent_has_one():
    again = Game("PP", held=[Decision(Act.HINT, "Tidy it.")]).play()
    assert (again.rounds, again.help, again.ended.outcome) == ("a1 a2", ["hint"], "accepted")
    spent = Game("P", held=[Decision(Act.HINT, "Tidy it.")]).play()
    assert (spent.help, spent.ended) == ([], OUT_OF_STEPS)


def test_the_hint_is_the_tasks_own_or_else_names_what_the_reference_changes():
    task = task_of("a")
    hinting = Game("FFFP", replace(task, milestones=(replace(task.milestones[0], hint="Think."),))).play()
    assert (hinting.logged(e.Intervened)[0].reply, hinting.reference.workspace.called) == ("Think.", False)
    assert Game("FFFP").play().logged(e.Intervened)[0].reply.endswith("A working solution changes: answer")


def test_only_the_milestone_right_after_a_repair_is_told_of_it():
    game = Game([Decision(Act.REPAIR), "P", "P"], task_of("abc")).play()
    assert [it.message for it in game.told] == ["Do a.", f"{messages.REPAIR_NOTICE}\n\nDo b.", "Do c."]


@pytest.mark.parametrize("own", [None, {"mended": FILE}])
def test_a_repair_is_the_reference_once_verified_or_a_persons_own_work(own):
    game = Game([Decision(Act.REPAIR, workspace=own)]).play()
    assert (game.ended.outcome, game.logged(e.Intervened)[0].own_work) == ("accepted", bool(own))
    used = (game.checks.vouch_for, game.workspace.roll_back_and_repair, game.workspace.take_repair)
    assert [it.called for it in used] == [not own, not own, bool(own)]


def test_a_resumed_trial_has_its_submission_judged_though_its_agent_can_do_no_more():
    place = Place([MilestoneStatus.PASSED], e.RoundStarted(round=2, message=""), submitted=True)
    game = Game("", task_of("ab"), place=place).play()
    assert (game.told, game.logged(e.MilestoneStarted), game.ended.outcome) == ([], [], "accepted")


@pytest.mark.parametrize("remembers", [False, True])
def test_an_interrupted_agent_is_told_once_of_what_it_has_forgotten(remembers):
    game = Game("FP", task_of("ab"), place=Place([MilestoneStatus.PASSED]))
    game.trial.lost_touch, game.trial.remembers = True, remembers
    first, second = (it.message for it in game.play().told)
    assert ("interrupted" in first, "Do a." in first, "interrupted" in second) == (True, not remembers, False)


def test_a_step_that_cannot_be_set_up_is_the_agents_fail_only_if_the_reference_shows_that_it_can_be():
    def game(earlier, unsolved=""):
        made = Game("P", task_of("abc", unsolved), place=Place([MilestoneStatus.PASSED] * earlier))
        made.workspace.reveal.side_effect = BrokenTaskError("setup failed")
        return made

    assert game(2).play().ended == e.TrialEnded(
        outcome=Outcome.FAILED, reason="on the agent's earlier work, setup failed"
    )
    broken = game(2)
    broken.reference.workspace.side_effect = BrokenTaskError("setup failed")
    for one in (game(0), game(2, unsolved="a"), broken):
        with pytest.raises(BrokenTaskError):
            one.play()


def test_a_workspace_that_cannot_be_read_is_a_rejection():
    game = Game("P")
    game.workspace.submit.side_effect = RefusedError("too many files")
    assert game.play().logged(e.Judged) == [e.Judged(passed=False, checks=(), left_out=("everything: too many files",))]


def test_a_verdict_is_written_up_with_each_checks_output_and_at_most_a_hundred_paths():
    journal, paths = Mock(), [str(number) for number in range(150)]
    examined = [(CHECK, Examination(Finding(passed=True), output)) for output in ("", "words")]
    judged = write_up(Verdict(examined, left_out=paths), "a.1", journal)
    assert (judged.passed, judged.left_out) == (True, tuple(paths[:100]))
    ((name, text),) = (call.args for call in journal.attach.call_args_list)
    assert (name.startswith("checks/a.1/2-"), text) == (True, "words")


@pytest.mark.parametrize(
    ("supervisor", "reason", "rule", "hinted", "act"),
    [
        (Scripted, "loop", "hint", False, "hint"),
        (Scripted, "loop", "hint", True, "fail"),
        (Scripted, "time", "hint", True, "continue"),
        (Scripted, "time", "cancel", True, "cancel"),
        (HandsOff, "loop", "hint", False, "fail"),
        (HandsOff, "time", "hint", False, "continue"),
        (HandsOff, "time", "cancel", False, "cancel"),
    ],
)
def test_a_held_trial_gets_what_the_task_says_short_of_a_hint_that_it_may_not_have(
    supervisor, reason, rule, hinted, act
):
    task = task_of("a", reviews=Reviews(**{reason: rule}))
    assert supervisor(task).review(Hold(HoldReason(reason), "", hinted), task.milestones[0]).act == act
