"""What `milepost compare` prints."""

from collections.abc import Iterator, Sequence

import pandas as pd

from milepost.records.text import counted
from milepost.reports.decisions import pairs
from milepost.reports.document import Block, Bullets, Heading, Table
from milepost.reports.sections import name_of
from milepost.scorers.decisions.comparison import POWER, Comparison, Finding, Verdict
from milepost.scorers.decisions.significance import LEVEL

_VERDICTS = {Verdict.BETTER: "better", Verdict.WORSE: "worse", Verdict.TOO_CLOSE: "too close"}
_FRAGILE = "errors and unfinished trials could undo it"
_NOISE = "a busier machine could explain it"
_COLUMNS = (
    *("first", "second", "metric", "before", "after", "difference", "low", "high", "tasks"),
    *("p", "p_adjusted", "p_families", "verdict", "reason"),
)
METHOD = (
    "Tasks are paired, and each counts once. Intervals and tests are for more tasks like these, from the same "
    f"families. Each p is two-sided, and adjusted by Holm's method for all the figures here; {LEVEL:g} or less decides."
)


def blocks(comparisons: Sequence[Comparison]) -> Iterator[Block]:
    for one in comparisons:
        before, after = pairs.names_of(one.pair)
        yield Heading(f"{after} against {before}")
        yield " ".join(answer(one))
        rows = [
            [name_of(key), *pairs.difference_cells(it.difference), pairs.chance(it.p_adjusted), _VERDICTS[it.verdict]]
            for key, it in one.findings.items()
        ]
        yield Table(("Figure", *pairs.DIFFERENCE_HEADINGS, "p", "Verdict"), rows)
        if one.headline:
            yield from pairs.flip_blocks(one.flips, name_of(one.headline.difference.measure.key))
        unjudged = [f"{name_of(key)} is not compared: {why}." for key, why in one.unjudged.items() if one.pair.tasks]
        unjudged += [f"{name_of(key)} differs, but {why}." for key, it in one.findings.items() if (why := _doubt(it))]
        yield Bullets([*unjudged, *pairs.left_out(one.pair)])
    yield METHOD


def answer(one: Comparison) -> Iterator[str]:
    before, after = pairs.names_of(one.pair)
    if not (headline := one.headline):
        yield "Their pass rates can't be compared: " + next(iter(one.unjudged.values())) + "."
        return
    found = headline.difference
    result = f"{name_of(found.measure.key).lower()}, {pairs.change_of(found)} on {counted(len(found.tasks), 'task')}"
    if headline.verdict is not Verdict.TOO_CLOSE:
        yield f"{after} is {_VERDICTS[headline.verdict]} than {before}: {result}."
        if headline.p_families is not None and headline.p_families > LEVEL:
            yield "That holds for these task families. Too few families show it to say so of other kinds of work"
            yield f"(with each family as one unit, {pairs.p_is(headline.p_families)})."
    elif headline.fragile:
        yield f"Too close to call: {result}, but errors and unfinished trials could undo that. Run them again."
    elif one.more_tasks and one.more_trials:
        more = f"{counted(one.more_tasks, 'more task')} ({counted(one.more_trials, 'trial')} between them)"
        yield f"Too close to call: {result}."
        yield f"If the difference is as seen, about {more} would settle it, with a chance of {POWER:.0%}."
        if headline.p <= LEVEL:
            yield f"Tested alone, as in a report, it counts ({pairs.p_is(headline.p)}). Here it is one of several."
    else:
        yield f"Too close to call: {result}. With no difference seen, more trials can only narrow the interval."


def data(comparisons: Sequence[Comparison]) -> dict[str, object]:
    return {"comparisons": [_data(one) for one in comparisons]}


def frame(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    rows = [
        {"first": before, "second": after, "metric": key, **figure}
        for one in comparisons
        for before, after in [pairs.names_of(one.pair)]
        for key, figure in _figures(one).items()
    ]
    return pd.DataFrame(rows, columns=pd.Index(_COLUMNS))


def _doubt(found: Finding) -> str | None:
    return _FRAGILE if found.fragile else _NOISE if found.is_noise else None


def _figures(one: Comparison) -> dict[str, dict[str, object]]:
    judged = {
        key: pairs.difference_data(it.difference)
        | {"p": it.p, "p_adjusted": it.p_adjusted, "p_families": it.p_families, "verdict": it.verdict.value}
        | ({"reason": why} if (why := _doubt(it)) else {})
        for key, it in one.findings.items()
    }
    return judged | {key: {"difference": None, "reason": why} for key, why in one.unjudged.items()}


def _data(one: Comparison) -> dict[str, object]:
    return pairs.pair_data(one.pair) | {
        "headline": one.headline and one.headline.difference.measure.key,
        "verdict": one.headline and one.headline.verdict,
        "more_tasks": one.more_tasks,
        "more_trials": one.more_trials,
        "metrics": _figures(one),
        "flipped": pairs.flips_data(one.flips),
    }
