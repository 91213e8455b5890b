"""An item, as a reviewer reads it."""

from datetime import UTC, datetime, timedelta

from milepost.harness.console import show
from milepost.harness.supervisors.human.wire import Brief, Choice, Item, Reply
from milepost.records.text import printable

DIFF_ROWS = 40
TITLES = {"approval": "To be approved", "question": "The agent asks", "hold": "Held", "escalation": "Escalated"}


def one_line(item: Item) -> str:
    waited = timedelta(seconds=round(max((datetime.now(UTC) - item.since).total_seconds(), 0)))
    notes = [f"waiting {waited}", *_approvals(item), *([f"with {item.taken_by}"] if item.taken_by else [])]
    return printable(f"{item.id} {item.kind}, {item.task_id} '{item.milestone}' ({'; '.join(notes)}): {item.summary}")


def show_background(item: Item, brief: Brief, *, whole: bool) -> None:
    """All but what is asked, which comes last so that it is on the screen at the prompt."""
    print(printable(f"=== {item.kind} {item.id}: {item.task_id}, milestone '{item.milestone}', round {item.round} ==="))
    print(printable(f"Agent: {item.agent}"))
    if whole:
        show("Instruction", brief.instruction)
    show("Changes since the milestone began", brief.changes)
    show("Diff", brief.diff, None if whole else DIFF_ROWS, "type diff")
    show("Failures at its last submission", brief.failures)
    show("Its last words", brief.last_words)
    show("Its next step", brief.next_step)
    print(printable(f"Spend: {brief.spend}"))


def asked_title(item: Item) -> str:
    notes = [item.risk or "no rule grades it", *_approvals(item)] if item.kind == "approval" else []
    return printable(TITLES[item.kind] + (f" ({'; '.join(notes)})" if notes else ""))


def receipt(choice: Choice, reply: Reply) -> str:
    return f"Recorded: {choice}, {reply.minutes:.2f} minutes."


def _approvals(item: Item) -> list[str]:
    so_far = f", so far {', '.join(item.granted_by)}" if item.granted_by else ""
    return [f"needs {item.approvers} people{so_far}"] if item.approvers > 1 else []
