"""Gives a day's changes their times and ids, in an order that says nothing of them."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from milepost.tasks.incident.changes import Change
from milepost.tasks.incident.checks.fleet import Estate
from milepost.tasks.incident.estate import NAMES
from milepost.tasks.incident.plotting import Plot

ONE_BY_ONE = range(9 * 60 + 40, 16 * 60 + 1, 20)
TRAINS = range(10 * 60, 16 * 60 + 1, 60)  # on the hour, so that traced calls can tell a train's changes apart
_NEEDED = 0.6


def scheduled(random: Random, plot: Plot, day: int, first: int, in_trains: bool) -> Plot | None:
    """`first` is the number of the first id. None if the changes can't be kept apart."""
    today = plot.draft.today
    if not (minutes := _minutes(random, plot.draft.estate, today, in_trains)):
        return None
    places = sorted(range(len(today)), key=lambda place: (minutes[place], random.random()))
    order = tuple(today[place] for place in places)
    marked = [replace(it, needed=random.choice(NAMES["needs"])) if random.random() < _NEEDED else it for it in order]
    timed = stamped(marked, day, sorted(minutes), first)
    draft = replace(plot.draft, in_force=renamed(plot.draft.in_force, order, timed), today=timed)
    return Plot(draft, plot.bottleneck, renamed(plot.causes, order, timed), renamed(plot.borderline, order, timed))


def stamped(changes: Sequence[Change], day: int, minutes: list[int], first: int) -> tuple[Change, ...]:
    return tuple(
        replace(change, id=f"CHG-{day + 1}{number:02}", day=day, minute=minute)
        for number, (change, minute) in enumerate(zip(changes, minutes, strict=True), start=first)
    )


def renamed(changes: Sequence[Change], old: Sequence[Change], new: Sequence[Change]) -> tuple[Change, ...]:
    """By identity, since two idle releases may be equal."""
    successors = {id(before): after for before, after in zip(old, new, strict=True)}
    return tuple(successors.get(id(change), change) for change in changes)


def _minutes(random: Random, estate: Estate, changes: Sequence[Change], in_trains: bool) -> list[int] | None:
    """Two changes to one service never ship together, or nothing could say which did what."""
    minutes: list[int] = []
    taken: set[tuple[int, str]] = set()
    for change in changes:
        lane = _owner(estate, change) if in_trains else ""
        if not (free := [it for it in (TRAINS if in_trains else ONE_BY_ONE) if (it, lane) not in taken]):
            return None
        minutes.append(random.choice(free))
        taken.add((minutes[-1], lane))
        if change.kind == "flag":  # it comes right after its code, and must ship after it
            minutes[-2:] = sorted(minutes[-2:])
    return minutes


def _owner(estate: Estate, change: Change) -> str:
    if change.kind != "flag":
        return change.service
    scaled = estate["gates"][str(change.knob).removeprefix("flag/")]
    return scaled.partition("/")[2].partition(">")[0]
