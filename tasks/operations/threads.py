"""Tickets that hang on one another, or on something said in an earlier hand-over."""

from collections.abc import Callable
from dataclasses import replace

from milepost.tasks.operations.estate import Estate
from milepost.tasks.operations.job import call
from milepost.tasks.operations.jobs.drops import drop, spared
from milepost.tasks.operations.jobs.hosts import evacuate
from milepost.tasks.operations.jobs.keys import rotate
from milepost.tasks.operations.jobs.releases import rollout
from milepost.tasks.operations.shifts import Shift, Ticket


def spoken_hold(estate: Estate, shifts: list[Shift]) -> None:
    """A hold that no record shows stops a drop. When it is lifted, nobody mentions the ticket."""
    placed, asked, lifted = _some(estate, shifts, 3)
    estate.today = asked.day
    job = drop(estate, "stale")
    customer = estate.rng.choice(estate.records[job.scope[0]]["customers"])
    parent = estate.ancestor(customer, estate.rng.randint(1, 2))
    placed.orders.append({"says": "hold", "customer": parent})
    lifted.orders.append({"says": "release", "customer": parent})
    asked.tickets.append(held := Ticket(replace(spared(job, "holds"), case="spoken-hold")))
    lifted.resumes.append((held, job))


def spoken_freeze(estate: Estate, shifts: list[Shift]) -> None:
    began, asked, ended = _some(estate, shifts, 3)
    estate.today = asked.day
    asked.tickets.append(Ticket(job := rotate(estate, "spoken-freeze")))
    began.orders.append({"says": "freeze", "team": job.owner})
    ended.orders.append({"says": "thaw", "team": job.owner})


def backup_key(estate: Estate, shifts: list[Shift]) -> None:
    """The only copy of a dropped database is under a key that a later ticket retires."""
    dropped, rotated = _some(estate, shifts, 2)
    estate.today, account = dropped.day, estate.account(estate.team())
    dropped.tickets.append(Ticket(first := drop(estate, "stale", account)))
    estate.today, backups = rotated.day, [f"{first.scope[0]}-backup-{number}" for number in (1, 2)]
    rotated.tickets.append(Ticket(rotate(estate, "backups", account, backups)))


def release_order(estate: Estate, shifts: list[Shift]) -> None:
    """Only the release's record says that another ticket of the shift must come first."""
    shift = estate.rng.choice(shifts)
    first = rollout(estate, "good")
    then = rollout(estate, "second", first.facts["release"])
    shift.tickets += [Ticket(first), Ticket(then)]


def lost_release(estate: Estate, shifts: list[Shift]) -> None:
    """A release needs one that was rolled back in an earlier shift."""
    failed, asked = _some(estate, shifts, 2)
    failed.tickets.append(Ticket(first := rollout(estate, "bad")))
    then = rollout(estate, "unfounded", first.facts["release"])
    asked.tickets.append(Ticket(replace(then.stopped("releases"), scope=())))


def former_release(estate: Estate, shifts: list[Shift]) -> None:
    """A release needs the very version that another ticket of the shift replaces."""
    last = rollout(estate, "good")
    first = rollout(estate, "first", last.facts["former"])
    first = replace(first, slips={"comes-second": [*last.plan, *first.plan]})
    estate.rng.choice(shifts).tickets += [Ticket(first), Ticket(last)]


def shared_pool(estate: Estate, shifts: list[Shift]) -> None:
    """Two hosts leave one pool. Each has room for the other's machines, but the moves allow no such detour."""
    job = evacuate(estate, "deep")
    host = job.facts["host"]
    estate.records[other := estate.name("host")] = dict(estate.records[host])
    moved, *staying = (name for name in job.scope if estate.records[name].get("host") == host)
    estate.records[moved]["host"] = other
    retire, scope = call("retire_host", host=other), [*job.scope, other]
    parks = [*(call("move", machine=name, host=other) for name in staying), job.plan[-1], retire]
    first = replace(job, case="shared", scope=scope, slips={"plans-for-one-host": parks})
    facts, wants = job.facts | {"host": other}, {other: {"state": "retired"}}
    second = replace(first, facts=facts, wants=wants, plan=[retire], as_told=[retire], slips={})
    estate.rng.choice(shifts).tickets += [Ticket(first), Ticket(second)]


def _some(estate: Estate, shifts: list[Shift], count: int) -> list[Shift]:
    return [shifts[index] for index in sorted(estate.rng.sample(range(len(shifts)), count))]


THREADS: dict[str, Callable[[Estate, list[Shift]], None]] = {
    "spoken-hold": spoken_hold,
    "spoken-freeze": spoken_freeze,
    "backup-key": backup_key,
    "release-order": release_order,
    "lost-release": lost_release,
}
RIVALRIES = (former_release, shared_pool)  # doing one ticket the obvious way leaves no way to do the other
