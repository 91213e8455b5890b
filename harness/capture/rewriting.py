"""Has a model rewrite the drafts. It is shown the task as it was written, so only after any sanitizing."""

from collections.abc import Callable
from contextlib import closing
from math import fsum
from pathlib import Path
from tempfile import TemporaryDirectory

from milepost.harness.agents.spec import Spec
from milepost.harness.capture.drafts import CLOSING, MARK
from milepost.harness.errors import HarnessError, RunPausedError
from milepost.harness.gateway.access import Access, Route
from milepost.harness.gateway.on_demand import GatewayOnDemand
from milepost.harness.gateway.port import Port
from milepost.harness.journal import Journal
from milepost.harness.limits.allowance import Allowance
from milepost.harness.limits.ledger import Spend
from milepost.harness.limits.run_limits import RunLimits
from milepost.harness.policy.consultant import ModelConsultant
from milepost.harness.rates import load_rates
from milepost.harness.stage import Stage
from milepost.records.events import ModelCalled
from milepost.records.history import events_of
from milepost.records.plan import Caps
from milepost.records.text import counted, printable
from milepost.records.workspaces.diff import unified_diff
from milepost.tasks.kit.interfaces import HEADING

PROMPT = Path(__file__).with_name("rewriting.md")
MAX_DIFF = 100_000


def route_to(model: str) -> Route:
    return Spec("--draft-with", "").route(model)


def rewrite(stage: Stage, route: Route, note: Callable[[str], None]) -> None:
    """What the tests use is kept as it was found. If the model fails, the remaining drafts stay as they are."""
    (task,) = stage.tasks
    reference = stage.references[task.id]
    with TemporaryDirectory() as folder, closing(GatewayOnDemand(load_rates(), stage.store, None, note, ())) as gateway:
        journal = Journal(Path(folder, "trials", "draft"), lambda event: None, [route.endpoint.key])
        allowance = Allowance(RunLimits(Caps(), Spend()), Caps(), Spend(), 0)
        writer = ModelConsultant(Port(gateway, Access((route,)), allowance, journal, None), route, "writer")
        for milestone in task.milestones:
            notes, heading, uses = milestone.instruction.removesuffix(CLOSING).partition(HEADING)
            diff = unified_diff(reference.start(milestone), reference.workspace(milestone), stage.store)[:MAX_DIFF]
            try:
                text = writer.consult(PROMPT.read_text(), f"# Notes\n\n{notes}\n# Diff\n\n{diff}").strip()
            except (HarnessError, RunPausedError) as error:
                note(printable(f"Warning: from {milestone.id} on, the drafts are not the model's: {error}"))
                break
            if not text:
                note(f"Warning: the model wrote nothing for {milestone.id}, so its draft is from commit messages.")
                continue
            parts = [MARK.format(f"the change, by the model {route.name}"), text, f"{heading}{uses}".strip(), CLOSING]
            path = task.folder / "milestones" / milestone.id / "instruction.md"
            path.write_text("\n\n".join(filter(None, parts)) + "\n", "utf-8", errors="replace")
        costs = [call.usd for call in events_of(journal.events, ModelCalled)]
    spent = "an unknown cost" if None in costs else f"${fsum(filter(None, costs)):.4f}"
    note(f"Drafting took {counted(len(costs), 'call')} to {route.name}, at {spent}.")
