"""The course of a release day: its traffic, its changes, and where each change shows."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import pairwise

from milepost.tasks.incident.changes import Change
from milepost.tasks.incident.checks.fleet import Estate, Reading, State
from milepost.tasks.incident.strain import at_peak

# Times are minutes after midnight.
FIRST_DAY = date(2025, 1, 7)
STEP = 10
DAY = range(6 * 60, 22 * 60, STEP)
NIGHT, ROTATION, EVENING = 5 * 60, 9 * 60, 18 * 60
_TRAFFIC = (
    (6, 0.25),
    (10, 0.45),
    (16.5, 0.56),
    (18.8, 1),
    (19.4, 1),
    (22, 0.45),
)  # by the hour, as a share of the peak
_PLAIN, _FAINT = 0.15, 0.03  # changes in a metric: one that stands out of the noise, and one that may be cited


def day_of(number: int) -> str:
    return (FIRST_DAY + timedelta(weeks=number)).isoformat()


def stamp(day: int, minute: int) -> str:
    return f"{day_of(day)} {minute // 60:02}:{minute % 60:02}"


def traffic(minute: int) -> tuple[float, str | None]:
    """The level, and which jobs are running."""
    hour = minute / 60
    (start, low), (end, high) = next(pair for pair in pairwise(_TRAFFIC) if hour <= pair[1][0])
    jobs = "morning" if 8 <= hour < 9 else "evening" if 18 <= hour < 20 else None
    return low + (high - low) * (hour - start) / (end - start), jobs


def states(morning: State, changes: Sequence[Change]) -> dict[int, State]:
    """The state after each minute in which something ships."""
    after = {}
    for change in changes:
        after[change.minute] = morning = change.applied(morning)
    return after


def onset(estate: Estate, morning: State, changes: Sequence[Change], cause: Change) -> tuple[int, list[str]]:
    """When a change of that day first shows, and in which services, the clearest first: none, if it is faint."""
    waker = f"flag/{cause.gate[0]}" if cause.gate else None
    trigger = next(it for it in changes if (it.knob == waker if waker else it.id == cause.id))
    state = states(morning, changes)[trigger.minute]
    minute = EVENING if any(key.startswith("evening/") for key in cause.after) else trigger.minute
    level, jobs = traffic(minute)
    after, before = (at_peak(estate, each, level, jobs) for each in (state, cause.undone(state)))
    shifts = sorted(((_shift(before[name], after[name]), name) for name in after), reverse=True)
    return minute, [name for shift, name in shifts if shift >= _FAINT] if shifts[0][0] >= _PLAIN else []


def _shift(before: Reading, after: Reading) -> float:
    pairs = zip(*((it.arrivals, it.cpu, it.workers, it.latency) for it in (before, after)), strict=True)
    return max(abs(new - old) / max(old, new) if old or new else 0 for old, new in pairs)
