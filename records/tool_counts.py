"""Counts a trial's tool calls."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import asdict

from milepost.records import events as e
from milepost.records.events import LoggedEvent
from milepost.records.history import events_of
from milepost.records.record import TaskToolCalls, ToolCalls


def tool_calls(calls: Sequence[e.ToolCalled]) -> ToolCalls:
    known = [call for call in calls if call.successful is not None]
    by_role = [[call for call in known if call.role == role] for role in {call.role for call in known}]
    after_failure = [second for own in by_role for first, second in pairwise(own) if not first.successful]
    return ToolCalls(
        total=len(calls),
        valid=sum(call.valid for call in calls),
        with_outcome=len(known),
        successful=sum(call.successful is True for call in known),
        followed_failure=len(after_failure),
        recovered=sum(call.successful is True for call in after_failure),
    )


def task_tool_calls(log: Sequence[LoggedEvent]) -> TaskToolCalls | None:
    """An injected fault or an interruption is not the agent's failure, so such a call has no outcome."""
    calls = events_of(log, e.TaskToolCalled)
    if not calls:
        return None
    overcome, open_faults = 0, Counter[str]()
    for line in log:
        match line.event:
            case e.MilestoneStarted():
                open_faults.clear()
            case e.TaskToolCalled(injected=True):
                open_faults[line.event.tool] += 1
            case e.TaskToolCalled(error=None):
                overcome += open_faults.pop(line.event.tool, 0)
    outcomes = [
        e.ToolCalled(
            tool=one.tool,
            valid=one.valid,
            successful=None if one.injected or one.error == "interrupted" else one.error is None,
        )
        for one in calls
    ]
    return TaskToolCalls(
        **asdict(tool_calls(outcomes)), faults=sum(call.injected for call in calls), faults_overcome=overcome
    )
