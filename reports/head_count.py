"""What `run` and `resume` print as they end."""

from milepost.records.run_folder import Run
from milepost.records.text import printable
from milepost.reports import wording
from milepost.reports.grid import Column, grid, room_beside
from milepost.scorers.figures import Unit
from milepost.scorers.head_count import HeadCount, head_counts

_LEAST_NAME_WIDTH = 12


def summary_table(run: Run) -> str:
    counts = head_counts(run)
    columns = [
        Column("passed unaided", [f"{it.passed_unaided} of {it.scored}" for it in counts]),
        Column("passed", [f"{it.passed} of {it.scored}" for it in counts]),
        Column("errors", [str(it.errors) for it in counts]),
        Column("unfinished", [str(it.unfinished) for it in counts]),
        Column("cost", list(map(_cost, counts))),
    ]
    labels = [f" [{it.label}]" if it.label else "" for it in counts]
    room = max(room_beside(columns) - max(map(len, labels), default=0), _LEAST_NAME_WIDTH)
    names = wording.short_names([printable(it.agent) for it in counts], room)
    lines = [grid([Column("agent", [name + label for name, label in zip(names, labels, strict=True)])], columns), ""]
    lines.append("These are counts of trials. `milepost score` gives rates with their intervals.")
    if any(it.assumes_people for it in counts):
        lines.append("Cost includes assumed human time for scripted interventions.")
    return "\n".join(lines)


def _cost(count: HeadCount) -> str:
    amount = wording.number(count.usd_at_least, Unit.USD)
    return amount if count.cost_is_known else f"at least {amount}" if count.usd_at_least >= 0.01 else "n/a"
