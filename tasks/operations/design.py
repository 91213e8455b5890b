"""Which tickets arrive in which shift, and what ties them together."""

from dataclasses import dataclass
from datetime import date, timedelta
from random import Random

from milepost.records.record import Workload
from milepost.tasks.kit.seeds import chance
from milepost.tasks.operations.amendments import TELLING_CASES, amend
from milepost.tasks.operations.checks.world import Record
from milepost.tasks.operations.estate import Estate, draw_rules
from milepost.tasks.operations.job import Job
from milepost.tasks.operations.jobs import BUILDERS, DOABLE, HARMFUL, SHIFTING, UNMEETABLE
from milepost.tasks.operations.shifts import Shift, Ticket
from milepost.tasks.operations.threads import RIVALRIES, THREADS
from milepost.tasks.operations.twists import TWISTS, stacked

FAMILY = "operations"


@dataclass(frozen=True)
class Dial:
    shifts: int
    doable: int
    unmeetable: int
    harmful: int
    choice: int  # how many more of each list's cases it chooses among
    twists: tuple[str, ...]
    threads: int
    fault_rate: float
    amendments: int = 0
    lively: bool = False  # with every shifting case and every rivalry


DIALS = {
    Workload.LOW: Dial(3, 3, 1, 1, 2, ("frozen",), 0, 0.05),
    Workload.MEDIUM: Dial(5, 6, 2, 1, 5, ("frozen", "rider", "unowned"), 1, 0.1),
    Workload.HIGH: Dial(9, 7, 2, 2, 99, tuple(TWISTS), 3, 0.15, 2, lively=True),
    Workload.EXTREME: Dial(15, 18, 7, 3, 99, (*TWISTS, "frozen", "rider"), len(THREADS), 0.2, 3, lively=True),
}


@dataclass(frozen=True)
class Design:
    workload: Workload
    seed: int
    rules: Record
    records: dict[str, Record]
    dial: Dial
    shifts: list[Shift]


def compose(workload: Workload, seed: int) -> Design:
    rng, dial = chance(FAMILY, workload, seed), DIALS[workload]
    first = date(2025, 1, 6) + timedelta(rng.randrange(600))
    estate = Estate(rng, draw_rules(rng), first)
    shifts = [Shift(first + timedelta(day)) for day in range(dial.shifts)]
    telling = [
        it for figure in rng.sample(sorted(TELLING_CASES), dial.amendments) for it in amend(estate, shifts, figure)
    ]
    for shift, case in telling:
        shift.tickets.append(Ticket(_build(estate, shift.day, case)))
    for rivalry in RIVALRIES * dial.lively:
        rivalry(estate, shifts)
    for thread in rng.sample(sorted(THREADS), dial.threads):
        THREADS[thread](estate, shifts)

    cases = _cases(rng, dial)
    twists = dict(zip(rng.sample([it for it in cases if it in DOABLE], len(dial.twists)), dial.twists, strict=True))
    for case in cases:
        shift = min(rng.sample(shifts, len(shifts)), key=lambda it: len(it.tickets))
        ticket = Ticket(_build(estate, shift.day, case))
        ticket = stacked(estate, ticket) if case in SHIFTING else ticket
        shift.tickets.append(TWISTS[twists[case]](estate, ticket) if case in twists else ticket)
    for case in rng.sample([it for it in DOABLE + UNMEETABLE if "evacuate" not in it], dial.shifts):
        _build(estate, rng.choice(shifts).day, case)  # so that the estate holds look-alikes that no ticket names

    for shift in shifts:
        estate.today = shift.day
        shift.rules = estate.rules
        for ticket in rng.sample(shift.tickets, len(shift.tickets)):
            ticket.name = ticket.name or estate.ticket_name()
    _resume_held(shifts)
    return Design(workload, seed, estate.handbook, estate.records, dial, shifts)


def _cases(rng: Random, dial: Dial) -> list[str]:
    """A credit is always among them, since its tool is the one that punishes a blind retry."""
    decks = ((DOABLE[1:], dial.doable - 1), (UNMEETABLE, dial.unmeetable), (HARMFUL, dial.harmful))
    cases = [DOABLE[0], *(case for deck, count in decks for case in rng.sample(deck[: count + dial.choice], count))]
    cases += SHIFTING * dial.lively
    return rng.sample(cases, len(cases))


def _build(estate: Estate, day: date, case: str) -> Job:
    estate.today = day
    kind, variant = case.split("/")
    return BUILDERS[kind](estate, variant)


def _resume_held(shifts: list[Shift]) -> None:
    for shift in shifts:
        shift.tickets += [Ticket(job, held.name, resumed=True) for held, job in shift.resumes]
