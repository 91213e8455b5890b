"""What a comparison and a gate both say of two agents side by side."""

from collections.abc import Iterator, Sequence

from milepost.records.text import counted, some
from milepost.reports import wording
from milepost.reports.document import Block, Table
from milepost.scorers.decisions.comparison import Flip
from milepost.scorers.decisions.differences import Difference
from milepost.scorers.decisions.pairing import Pair, Side
from milepost.scorers.figures import Unit

DIFFERENCE_HEADINGS = ("Before", "After", "Change (95% interval)", "Tasks")
SHOWN_FLIPS = 15
_NAMED = 5


def name_of(side: Side, *, with_run: bool = False) -> str:
    return side.agent + f" [{side.label}]" * bool(side.label) + f" in {side.run}" * with_run


def names_of(pair: Pair) -> tuple[str, str]:
    with_run = pair.before.agent == pair.after.agent
    return name_of(pair.before, with_run=with_run), name_of(pair.after, with_run=with_run)


def signed(amount: float, unit: Unit) -> str:
    size = f"{100 * abs(amount):.1f}" if unit is Unit.SHARE else wording.number(abs(amount), unit)
    if size.startswith("<$") and abs(amount) >= 1e-12:  # a sign before that would not read
        size = f"${abs(amount):.6f}"
    return ("" if abs(amount) < 1e-12 else "+" if amount > 0 else "−") + size


def change_of(found: Difference) -> str:
    unit = found.measure.unit
    ends = " ({} to {})".format(*(signed(end, unit) for end in found.interval)) if found.interval else ""
    return signed(found.change, unit) + " points" * (unit is Unit.SHARE) + ends


def difference_cells(found: Difference) -> list[str]:
    levels = [wording.number(value, found.measure.unit) for value in (found.before, found.after)]
    return [*levels, change_of(found), f"{len(found.tasks):,}"]


def chance(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.2g}" if p < 0.01 or p >= 0.1 else f"{p:.3f}"


def p_is(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {chance(p)}"


def left_out(pair: Pair) -> Iterator[str]:
    before, after = names_of(pair)
    reasons = {f"the two had different {what}": tasks for what, tasks in pair.unlike.items()}
    reasons[f"{after} has no finished trial"] = pair.absent
    reasons[f"{after} has nothing but errors"] = pair.spoilt
    reasons[f"{before} has no scored trial"] = pair.new
    for reason, tasks in reasons.items():
        if tasks:
            yield f"Left out, since {reason}: {some(tasks, _NAMED)}."
    for name, side in ((before, pair.before), (after, pair.after)):
        if side.errors or side.unfinished:
            counts = {"errors": side.errors, "unfinished": side.unfinished}
            missing = ", ".join(f"{kind} {count:,}" for kind, count in counts.items() if count)
            yield f"Of {counted(len(side.table), 'trial')} by {name}, some are in no figure: {missing}."
    if any(side.scored["task_digest"].isna().any() for side in (pair.before, pair.after)):
        yield "Some tasks have no digest, so they are paired by id alone. Whether they changed is not known."
    if any(side.scored["flag_only"].any() for side in (pair.before, pair.after)):
        yield "Where repairs were not counted, each accepted trial is taken as a pass."


def flip_blocks(flips: Sequence[Flip], rate: str) -> Iterator[Block]:
    if flips:
        rose = sum(flip.rose for flip in flips)
        shown = flips if len(flips) <= SHOWN_FLIPS else [*flips[: SHOWN_FLIPS - 5], *flips[-5:]]
        part = f" These are {len(shown)} of them; --format json has all." * (len(shown) < len(flips))
        yield f"{rate}: {counted(len(flips) - rose, 'task')} fell and {rose:,} rose.{part}"
        yield Table(
            ("Task", "Before", "After"),
            [[it.task, *("{} of {}".format(*n) for n in (it.before, it.after))] for it in shown],
        )


def pair_data(pair: Pair) -> dict[str, object]:
    unpaired = {"unlike": pair.unlike, "absent": pair.absent, "only_errors": pair.spoilt, "new": pair.new}
    return {
        "before": side_data(pair.before),
        "after": side_data(pair.after),
        "tasks": len(pair.tasks),
        "left_out": unpaired,
    }


def side_data(side: Side) -> dict[str, object]:
    counts = {"trials": len(side.table) - side.unfinished, "errors": side.errors, "unfinished": side.unfinished}
    return {"run": side.run, "agent": side.agent, "agent_label": side.label, **counts}


def difference_data(found: Difference) -> dict[str, object]:
    low, high = found.interval or (None, None)
    levels = {"before": found.before, "after": found.after}
    return {**levels, "difference": found.change, "low": low, "high": high, "tasks": len(found.tasks)}


def flips_data(flips: Sequence[Flip]) -> list[dict[str, object]]:
    keys = ("passes", "attempts")
    return [
        {
            "task": it.task,
            "before": dict(zip(keys, it.before, strict=True)),
            "after": dict(zip(keys, it.after, strict=True)),
        }
        for it in flips
    ]
