"""Chooses a day's changes: some that together bring one service down, among many that do not."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from random import Random

from milepost.tasks.incident import changes as levers
from milepost.tasks.incident.changes import Change, Lever, Site
from milepost.tasks.incident.checks.fleet import Estate, Readings, State
from milepost.tasks.incident.strain import DOOMED, MORNING, SAFE, Resource, above, at_peak, below, worst

_AIMS = (1.24, 1.4)  # the least and the most strain on the bottleneck
_MOST_FACTOR = 9  # by which a change multiplies what it touches
_MOST_NEW = {"cpu": 5, "workers": 2}  # causes in one day. Few changes bear on workers alone


@dataclass(frozen=True)
class Draft:
    """The estate with some of the day's changes."""

    estate: Estate
    state: State
    in_force: tuple[Change, ...]
    today: tuple[Change, ...] = ()

    def after(self, changes: Sequence[Change]) -> "Draft":
        state = self.state
        for change in changes:
            state = change.applied(state)
        gates = self.estate["gates"] | dict(change.gate for change in changes if change.gate)
        knobs = {change.knob for change in changes if change.knob}
        kept = (change for change in self.in_force if change.knob not in knobs)
        return Draft({**self.estate, "gates": gates}, state, (*kept, *changes), (*self.today, *changes))

    def allows(self, changes: Sequence[Change]) -> bool:
        """Only replicas are set again, and not twice in a day."""
        taken = {it.knob for it in self.in_force if it.knob and not it.knob.endswith("/replicas")}
        return bool(changes) and not any(
            it.knob and it.knob in taken | {each.knob for each in self.today} for it in changes
        )

    def strain(self, resource: Resource) -> float:
        return resource.strain(self.estate, self.state)

    def strain_without(self, resource: Resource) -> list[tuple[Change, float]]:
        """For each change in force that could bear on it."""
        felt = (change for change in self.in_force if resource.may_feel(self.estate, change))
        return [(change, resource.strain(self.estate, change.undone(self.state))) for change in felt]


@dataclass(frozen=True)
class Plot:
    draft: Draft
    bottleneck: str
    causes: tuple[Change, ...]
    borderline: tuple[Change, ...]


def plots(random: Random, start: Draft, faults: int, decoys: int, idle: int) -> Iterator[Plot]:
    """As many as can be found in some tries. Each has exactly `faults` causes, of which some may be old."""
    now, aim = at_peak(start.estate, start.state), random.uniform(*_AIMS)
    inner = [name for name in now if name not in start.estate["peaks"] and name not in start.estate["jobs"]]
    old = Counter(resource for change in start.in_force for resource in change.burdens or ())
    candidates = []
    for service, kind in product(inner, ("cpu", "workers")):
        new, headroom = faults - old[service, kind], aim / getattr(now[service], kind)
        if 0 < new <= _MOST_NEW[kind] and (aim / SAFE) ** new / 1.05 <= headroom <= _MOST_FACTOR**new:
            candidates += [(service, kind, new)] * (3 if new < faults else 1)  # old causes are the harder to find
    for service, kind, new in random.choices(candidates, k=min(20, 3 * len(candidates))):
        target = Resource(start.estate, service, kind)
        if (draft := _brought_down(random, start, target, aim, new)) and _judged(draft, target, faults):
            draft = _cluttered(random, draft, target, decoys, idle)
            if plot := _judged(draft, target, faults):
                yield plot


def weighed(draft: Draft) -> Draft:
    """Notes, once for each change, the resources for which it might be a cause on a later day."""
    now = at_peak(draft.estate, draft.state)

    def burdens(change: Change) -> tuple[tuple[str, str], ...]:
        less = at_peak(draft.estate, change.undone(draft.state)) if change.scales or change.before else now
        resources = product(now, ("cpu", "workers"))
        return tuple(
            (name, kind) for name, kind in resources if 0 < getattr(less[name], kind) * 1.45 < getattr(now[name], kind)
        )

    noted = (replace(it, burdens=burdens(it)) if it.burdens is None and it.id else it for it in draft.in_force)
    return replace(draft, in_force=tuple(noted))


def _brought_down(random: Random, draft: Draft, target: Resource, aim: float, count: int) -> Draft | None:
    near, strain = _near(draft.estate, target), draft.strain(target)
    for _ in range(10 * count):
        lever, site = _pick(random, draft, near)
        trial = lever(site, 2)
        if not (0 < len(trial) <= count and (trial[0].gate or target.may_feel(draft.estate, trial[0]))):
            continue
        wanted = (aim / strain) ** (len(trial) / count)
        gain = draft.after(trial).strain(target) / strain - 1  # from doubling
        if gain < 0.25 or (factor := 1 + (wanted - 1) / gain) > _MOST_FACTOR:
            continue
        changes = lever(site, factor)
        if not draft.allows(changes):
            continue
        busier = draft.after(changes)
        if 0.92 < (more := busier.strain(target)) / strain / wanted < 1.15 and worst(_relieved(busier, target)) <= SAFE:
            draft, strain, count = busier, more, count - len(changes)
            if not count:
                return draft
    return None


def _cluttered(random: Random, draft: Draft, target: Resource, decoys: int, idle: int) -> Draft:
    """Decoys have real effects, mostly near the bottleneck. Some will be causes on a later day."""
    near, everywhere = _near(draft.estate, target), list(draft.estate["callees"])
    strained = {name for name, it in at_peak(draft.estate, draft.state).items() if max(it.cpu, it.workers) > 0.7}
    strain, goal = draft.strain(target), len(draft.today) + decoys
    for _ in range(4 * decoys):
        lever, site = _pick(random, draft, random.choice((near, near, everywhere)))
        changes = lever(site, random.uniform(*random.choice(((1.5, 1.9), (1.5, 1.9), (0.6, 0.8)))))
        if len(draft.today) + len(changes) <= goal and draft.allows(changes):
            readings = at_peak((busier := draft.after(changes)).estate, busier.state)
            calm = all(max(it.cpu, it.workers) <= 0.7 for name, it in readings.items() if name not in strained)
            if calm and 0.97 < busier.strain(target) / strain < 1.08:
                draft = busier
    while len(draft.today) < goal + idle:
        lever = random.choice(
            (levers.idle_release,) * 6 + (levers.flagged_code, levers.more_retries, levers.other_sampling)
        )
        spot = _site(random, draft, random.choice((near, everywhere)), on_a_call=lever is levers.more_retries)
        if spot and draft.allows(changes := lever(spot, 1)) and len(draft.today) + len(changes) <= goal + idle:
            draft = draft.after(changes)
    return draft


def _judged(draft: Draft, target: Resource, faults: int) -> Plot | None:
    """None unless the bottleneck and the causes are beyond doubt."""
    estate, state = draft.estate, draft.state

    if draft.strain(target) < DOOMED + 0.1 or worst(_relieved(draft, target)) > SAFE:
        return None
    doubtful = [change for change, strain in draft.strain_without(target) if strain < DOOMED]
    causes = tuple(change for change in doubtful if worst(at_peak(estate, change.undone(state))) <= SAFE)
    if len(causes) != faults or worst(at_peak(estate, state, MORNING, "morning")) > SAFE:
        return None
    if target.kind == "workers" and any(
        target.strain(estate, _tripled(state, it)) < DOOMED for it in below(estate, target.service)
    ):
        return None
    return Plot(draft, target.service, causes, tuple(change for change in doubtful if change not in causes))


def _relieved(draft: Draft, target: Resource) -> Readings:
    """With replicas to spare at the bottleneck, so that any other shortage shows."""
    return at_peak(draft.estate, _tripled(draft.state, target.service))


def _tripled(state: State, service: str) -> State:
    return state | {f"replicas/{service}": 3 * state[f"replicas/{service}"]}


def _near(estate: Estate, target: Resource) -> list[str]:
    """The bottleneck, all that call it by any path, and those that it calls."""
    return [*above(estate, [target.service]), target.service, *estate["callees"][target.service]]


def _pick(random: Random, draft: Draft, among: list[str]) -> tuple[Lever, Site]:
    """Any other change to a job that is not running, or to calls that are not made, would show nowhere."""
    while not (site := _site(random, draft, among, on_a_call=random.random() < 0.6)):
        pass
    if site.service in draft.estate["jobs"]:
        return levers.evening_job, replace(site, callee=None)
    if site.callee and not draft.state[f"share/{site.edge}"]:
        return levers.new_route, site
    return random.choice(levers.ON_A_CALL if site.callee else levers.AT_A_SERVICE), site


def _site(random: Random, draft: Draft, among: list[str], on_a_call: bool) -> Site | None:
    service = random.choice(among)
    callees = draft.estate["callees"][service]
    site = Site(draft.estate, draft.state, service, None, random)
    if not on_a_call:
        return site
    nearby = [callee for callee in callees if callee in among]
    return (
        replace(site, callee=random.choice(nearby if nearby and random.random() < 0.75 else callees))
        if callees
        else None
    )
