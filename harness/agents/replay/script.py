"""Picks out of a recorded round what a replay has to do."""

from dataclasses import dataclass

from milepost.harness.recording import RecordedRound
from milepost.harness.tools.contract import Code
from milepost.records import events as e


@dataclass(frozen=True)
class Program:
    ran: e.CommandRan
    calls: tuple[e.ModelCalled, ...]


_Change = Program | e.CommandRan | e.SolutionApplied | e.Forked | e.Merged | e.TaskToolCalled
Action = _Change | e.Intervened | e.StepTaken | e.AgentCrashed


def actions_of(recorded: RecordedRound) -> list[Action]:
    actions: list[Action] = []
    calls: list[e.ModelCalled] = []
    saved = 0  # how many actions a checkpoint holds the effects of
    settled = 0  # how many came before any program that is still running
    for line in recorded.lines:
        match event := line.event:
            case e.Submitted():
                break
            case e.ModelCalled():
                calls.append(event)
            case e.CommandRan(launched=True):
                # It asks its own questions again. The steps stay, since a served reply takes none.
                actions[settled:] = [each for each in actions[settled:] if not isinstance(each, e.Intervened)]
                actions.append(Program(event, tuple(calls)))
                calls, settled = [], len(actions)
            case e.CommandRan() | e.SolutionApplied() | e.Forked() | e.Merged():
                actions.append(event)
                settled = len(actions)
            case e.TaskToolCalled(launched=False) if event.error != Code.INTERRUPTED:
                actions.append(event)
                settled = len(actions)
            case e.Intervened(required=False) | e.StepTaken() | e.AgentCrashed():
                actions.append(event)
            case e.Checkpointed():
                saved = len(actions)
            case e.TrialResumed():  # what was not saved was lost
                actions[saved:] = [each for each in actions[saved:] if not isinstance(each, _Change)]
                calls, settled = [], len(actions)
    return actions
