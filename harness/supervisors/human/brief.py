"""What a reviewer is shown of a trial."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress

import msgspec

from milepost.harness import messages
from milepost.harness.console import inert
from milepost.harness.errors import HarnessError
from milepost.harness.limits.ledger import spent_in
from milepost.harness.sandboxes.sandbox import Sandbox
from milepost.harness.supervisors.human.wire import Brief
from milepost.harness.supervisors.post import Post
from milepost.harness.tasks.task import Milestone
from milepost.records import events as e
from milepost.records.costs import trial_cost
from milepost.records.history import in_force, of_last_milestone
from milepost.records.run_folder import TRANSCRIPT_FILE
from milepost.records.workspaces.diff import list_changes, unified_diff
from milepost.records.workspaces.tree import Tree

MAX_WORDS = 1500  # characters of any one thing that is only background
MAX_INSTRUCTION = 100_000
LAST_ENTRIES = 50


def write_brief(
    post: Post, milestone: Milestone, asked: str, next_step: str, forks: Sequence[Sandbox]
) -> tuple[Brief, Tree]:
    """Gives the agent's files too. The sandboxes must be held."""
    log = in_force(post.journal.events)
    recent, start = of_last_milestone(log), post.workspace.at_milestone_start
    try:
        files, changes = post.workspace.with_tool_state(post.workspace.sandbox.freeze()), []
    except HarnessError as error:
        files, changes = post.workspace.latest, [f"The workspace can't be read ({error}). As it was last saved:"]
    changes.append(list_changes(start, files) or "none")
    diffs = [unified_diff(start, files, post.store)]
    for fork in forks:
        with suppress(HarnessError):  # its worker has finished
            if listed := list_changes(files, copy := post.workspace.with_tool_state(fork.freeze())):
                changes += ["In a team worker's copy, not yet merged:", listed]
                diffs += ["##### In a team worker's copy", unified_diff(files, copy, post.store)]
    brief = Brief(
        asked=inert(asked),
        instruction=inert(messages.instruction(milestone), MAX_INSTRUCTION),
        changes=inert("\n".join(changes)),
        diff="\n".join(filter(None, diffs)),
        failures=inert("\n".join(_failures(recent)), 4 * MAX_WORDS),
        spend=_spend(post, log),
        last_words=inert("\n".join(_last_words(post, recent, asked)), MAX_WORDS),
        next_step=inert(next_step, MAX_WORDS),
    )
    return brief, files


def _failures(recent: Sequence[e.Event]) -> Iterator[str]:
    for judged in [event for event in recent if isinstance(event, e.Judged)][-1:]:
        for check in judged.checks:
            if not check.passed:
                yield f"{check.milestone}/{check.name} {check.abnormal or 'failed'}. {check.feedback or ''}".strip()
        for title, paths in (
            ("Out of scope", judged.out_of_scope),
            ("Tests changed", judged.tests_changed),
            ("Not given to the checks", judged.left_out),
        ):
            if paths:
                yield f"{title}: {', '.join(paths)}"


def _spend(post: Post, log: Sequence[e.LoggedEvent]) -> str:
    heading, cost, spent = post.heading, trial_cost(log, post.rates, None), spent_in(log, for_run=False)

    def of(limit: float | None, form: str = "{:,.0f}") -> str:
        return f" of {form.format(limit)}" if limit else ""

    total = f"at least ${cost.at_least:,.2f}" if cost.total is None else f"${cost.total:,.2f}"
    return "; ".join(
        [
            total + of(heading.budget.usd if heading.budget else None, "a budget of ${:,.2f}"),
            "model " + ("n/a" if cost.model is None else f"${cost.model:,.2f}") + of(heading.cost_limit, "${:,.2f}"),
            f"{spent.tokens:,}{of(heading.token_limit)} tokens",
            f"{spent.steps:,}{of(heading.step_limit)} steps",
            f"{post.allowance.clock.seconds:,.0f}{of(heading.seconds_limit)} seconds",
        ]
    )


def _last_words(post: Post, recent: Sequence[e.Event], asked: str) -> Iterator[str]:
    with (post.journal.folder / TRANSCRIPT_FILE).open("rb") as file:
        whole = [line for line in deque(file, LAST_ENTRIES) if line.endswith(b"\n")]
    entries = (msgspec.json.decode(line, type=e.TranscriptEntry) for line in whole)
    said = [entry.text.strip() for entry in entries if entry.role == "agent" and entry.text != asked]
    yield from list(filter(None, said))[-1:]
    for submitted in [event for event in recent if isinstance(event, e.Submitted)][-1:]:
        if claim := submitted.claim:
            risks = f" Unverified: {'; '.join(claim.risks)}" if claim.risks else ""
            yield f"[It last submitted its work as {'done' if claim.done else 'not done'}.{risks}]"
