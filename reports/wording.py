"""Numbers and names as text."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import floor, log10

from milepost.records.record import BudgetSource
from milepost.records.text import counted, printable
from milepost.scorers.figures import Counts, Figure, Group, Key, Population, Unit

BUDGET_SOURCES: dict[str, str] = {
    BudgetSource.USER: "Budgets were set by whoever started the run.",
    BudgetSource.BASELINE: "Budgets come from a baseline run.",
    BudgetSource.TASK: "Budgets come from the tasks and are uncalibrated: each is its author's guess.",
    BudgetSource.IMPORTED: "Budgets come from the imported results.",
}
HOLDS = {True: "yes", False: "no", None: "not known"}
_TINY = 0.0001
_WIDEST = 10_000  # of an interval's upper end to its lower, as two task families can give
_POPULATIONS = {
    Population.ATTEMPTS: "more attempts at the same task",
    Population.TASKS: "more tasks like these",
    Population.FAMILIES: "more task families like these",
}


def number(value: float, unit: Unit) -> str:
    match unit:
        case Unit.SHARE:
            return _percent(value)
        case Unit.CHANGE:
            return f"{value:+,.1%}" if abs(value) < 10 else f"{value:+,.0%}"
        case Unit.USD:
            return f"<${_TINY}" if 0 < value < _TINY else f"${_amount(value)}"
        case Unit.SECONDS:
            return _duration(value)
        case Unit.COUNT:
            return f"{value:,.0f}"
        case Unit.NUMBER:
            return f"<{_TINY}" if 0 < value < _TINY else _amount(value)


def value(figure: Figure) -> str:
    return "n/a" if figure.value is None else number(figure.value, figure.unit)


def counts(n: Counts) -> str:
    text = f"{counted(n.trials, 'trial')} on {counted(n.tasks, 'task')}"
    text += f" ({n.scored_tasks:,} scored)" * (n.scored_tasks != n.tasks)
    return (
        text
        + f", {counted(n.errors, 'error')}" * bool(n.errors)
        + f", {n.unfinished:,} unfinished" * bool(n.unfinished)
    )


def price(usd: float) -> str:
    """A rate that someone set, in full."""
    return f"${usd:,.2f}" if round(usd, 2) == usd else f"${usd:,.10g}"


def interval(figure: Figure) -> str:
    """Empty where there is none."""
    low, high = (None if end is None else number(end, figure.unit) for end in (figure.low, figure.high))
    if low and high and figure.unit is not Unit.SHARE:
        if low == high:  # a point would claim certainty
            return ""
        if figure.low and figure.high and 0 < figure.low * _WIDEST < figure.high:
            return "too uncertain for an interval"
    if low and high:
        return span(low, high) if figure.unit is Unit.SHARE else f"{low} to {high}"
    if low:
        return f"{low} or more"
    return f"{high} or less" if high else ""


def cell(figure: Figure) -> str:
    text = value(figure) + "*" * figure.partial + "!" * figure.extrapolated
    return f"{text} ({ends})" if (ends := interval(figure)) else text


def about_intervals(groups: Sequence[Group]) -> str:
    populations = dict.fromkeys(_POPULATIONS[group.population] for group in groups)
    return f"Intervals are 95%, for the result on {' or '.join(populations)}."


def span(low: str, high: str) -> str:
    dash = " to " if high.startswith(">") else "–"  # or the two would read as an arrow
    return f"{low.removesuffix('%')}{dash}{high}"


def bounds(figure: Figure) -> str:
    return span(*(number(end, figure.unit) for end in figure.bounds)) if figure.bounds else "n/a"


def key_text(key: Key) -> str:
    return "(none)" if key is None else printable(str(key))


def labelled(name: str, group: Group) -> str:
    return f"{name} [{group.label}]" if group.label else name


def agent_name(group: Group) -> str:
    return key_text(group.keys["agent"])


def shorten(text: str, width: int) -> str:
    """Cuts the middle, since names often differ only in their prefix or their version."""
    if len(text) <= width:
        return text
    head = (width - 1) // 2
    return f"{text[:head]}…{text[len(text) - (width - 1 - head) :]}"


def short_names(names: list[str], width: int) -> list[str]:
    """Shortens each name, and numbers those that would then read the same."""
    short = {name: shorten(name, width) for name in names}
    uses = Counter(short.values())
    for index, name in enumerate(short, 1):
        if uses[short[name]] > 1:
            short[name] = f"{shorten(name, width - len(str(index)) - 2)} #{index}"
    return [short[name] for name in names]


def scale(ranges: Mapping[str, tuple[float, float]]) -> str:
    """A sentence, or nothing if no measure is known."""
    sizes = [f"{name} {f'{least:,.0f} to ' * bool(least < most)}{most:,.0f}" for name, (least, most) in ranges.items()]
    return f"Scale: {'; '.join(sizes)}." if sizes else ""


def _percent(share: float) -> str:
    """Rounding must not turn "nearly" into "all" or "none"."""
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    return f"{share:.0%}" if share in (0, 1) else f"{share:.1%}"


def _amount(value: float) -> str:
    """Two decimals, or two significant digits where that takes more."""
    if not value:
        return "0"
    if value >= 1e9:
        return f"{value:.1e}"
    if value >= 1000:
        return f"{value:,.0f}"
    return f"{value:.2f}" if value >= 0.1 else f"{value:.{1 - floor(log10(value))}f}"


def _duration(seconds: float) -> str:
    if seconds >= 7200:
        return f"{seconds / 3600:,.1f} h"
    return f"{seconds / 60:.1f} min" if seconds >= 120 else f"{seconds:.1f} s"
