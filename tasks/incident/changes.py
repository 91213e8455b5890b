"""What teams do to the estate. A cause and a harmless change are made by the same code, and read alike."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from random import Random

from milepost.tasks.incident.checks.fleet import Estate, State, undone
from milepost.tasks.incident.estate import NAMES


@dataclass(frozen=True)
class Change:
    kind: str  # release, setting, flag or platform
    service: str
    words: str
    scales: State = field(default_factory=dict)
    before: State = field(default_factory=dict)
    after: State = field(default_factory=dict)
    knob: str | None = None  # the setting or flag. No two changes in force share one
    gate: tuple[str, str] | None = None  # a flag that it brings, and the quantity that its code scales
    id: str = ""
    day: int = 0
    minute: int = 0
    needed: str | None = None
    burdens: tuple[tuple[str, str], ...] | None = None  # each a service, and `cpu` or `workers`

    def applied(self, state: State) -> State:
        dormant = {f"dark/{self.gate[0]}": 1.0, f"flag/{self.gate[0]}": 0.0} if self.gate else {}
        return dormant | state | {key: state[key] * factor for key, factor in self.scales.items()} | self.after

    def undone(self, state: State) -> State:
        return undone(state, self.scales, self.before)


def reverted(state: State, changes: Iterable[Change]) -> State:
    for change in changes:
        state = change.undone(state)
    return state


@dataclass(frozen=True)
class Site:
    """Where a change is made: at a service, or on its calls to another."""

    estate: Estate
    state: State
    service: str
    callee: str | None
    random: Random

    @property
    def edge(self) -> str:
        return f"{self.service}>{self.callee}"

    def setting(self, name: str, old: object, new: object, **effects: State) -> Change:
        label = f"{name} for calls to {self.callee}" if self.callee else name
        words = f"{label}: {old} -> {new}"
        scales, before, after = (effects.get(key, {}) for key in ("scales", "before", "after"))
        return Change("setting", self.service, words, scales, before, after, knob=f"{self.service}/{label}")

    def number(self, name: str, key: str, new: float) -> Change:
        old = self.state[key]
        return self.setting(name, f"{old:g}", f"{new:g}", before={key: old}, after={key: new})

    def release(self, scales: State) -> Change:
        return Change("release", self.service, self.random.choice(NAMES["notes"]), scales)


Lever = Callable[[Site, float], list[Change]]
"""Makes some quantity larger by a factor, where it can choose. It gives nothing where it does not apply."""


def more_calls(site: Site, factor: float) -> list[Change]:
    return [site.release({f"calls/{site.edge}": factor})]


def dearer_requests(site: Site, factor: float) -> list[Change]:
    return [site.release({f"cost/{site.service}": factor})]


def longer_waits(site: Site, factor: float) -> list[Change]:
    return [site.release({f"wait/{site.service}": factor})]


def flagged_code(site: Site, factor: float) -> list[Change]:
    """Two changes: code that does nothing yet, and the flag that wakes it."""
    flag = f"{site.random.choice(NAMES['flags'])}_{site.random.choice(NAMES['flagged'])}_v{site.random.randint(2, 9)}"
    if f"flag/{flag}" in site.state:
        return []
    dark, on = f"dark/{flag}", f"flag/{flag}"
    release = site.release({})
    gate = flag, f"calls/{site.edge}" if site.callee else f"cost/{site.service}"
    return [
        replace(
            release, words=f"{release.words}, behind the flag {flag}", before={dark: 1}, after={dark: factor}, gate=gate
        ),
        Change("flag", "flags", f"{flag}: off -> on", before={on: 0}, after={on: 1}, knob=on),
    ]


def shorter_cache(site: Site, factor: float) -> list[Change]:
    old = site.random.choice((120, 300, 600, 900))
    new = max(5, 5 * round(old / (factor + site.random.uniform(0.2, 4)) / 5)) if factor >= 1 else 3 * old
    return [site.setting("cache_seconds", old, new, scales={f"calls/{site.edge}": factor})]


def smaller_batches(site: Site, factor: float) -> list[Change]:
    old = site.random.choice((50, 100, 200))
    new = max(1, round(old / (factor * site.random.uniform(1.1, 2.5)))) if factor >= 1 else 2 * old
    return [site.setting("largest batch", old, new, scales={f"calls/{site.edge}": factor})]


def fewer_replicas(site: Site, factor: float) -> list[Change]:
    return _fewer(site, "replicas", factor)


def fewer_workers(site: Site, factor: float) -> list[Change]:
    return _fewer(site, "workers", factor)


def _fewer(site: Site, name: str, factor: float) -> list[Change]:
    key = f"{name}/{site.service}"
    new = round(site.state[key] / factor)
    return [site.number(name, key, new)] if 2 <= new != site.state[key] else []


def noisy_neighbour(site: Site, factor: float) -> list[Change]:
    pool, guest = site.estate["pools"][site.service], site.random.choice(NAMES["neighbours"])
    words = f"{guest} now also runs on pool {pool}"
    return (
        [Change("platform", "platform", words, {f"pool/{pool}": factor}, knob=f"{pool}/{guest}")] if factor >= 1 else []
    )


def evening_job(site: Site, _: float) -> list[Change]:
    if site.state[key := f"evening/{site.service}"]:
        return []
    return [site.setting("runs at", "08:00-09:00", "18:00-20:00", before={key: 0}, after={key: 1})]


def new_route(site: Site, _: float) -> list[Change]:
    key = f"share/{site.edge}"
    return [site.setting("enabled", "false", "true", before={key: 0}, after={key: 1})]


def more_retries(site: Site, _: float) -> list[Change]:
    """It makes an outage worse, but starts none."""
    return [site.number("retries", key := f"retries/{site.edge}", site.state[key] + 2)]


def other_sampling(site: Site, _: float) -> list[Change]:
    """It moves the counters, and nothing else."""
    return [site.number("counter sampling", f"sample/{site.service}", site.random.choice((0.25, 0.5, 0.6)))]


def idle_release(site: Site, _: float) -> list[Change]:
    return [site.release({})]


AT_A_SERVICE: tuple[Lever, ...] = (
    *(dearer_requests, dearer_requests, longer_waits, longer_waits, flagged_code),
    *(fewer_replicas, fewer_workers, noisy_neighbour),
)
ON_A_CALL: tuple[Lever, ...] = (more_calls, more_calls, more_calls, flagged_code, shorter_cache, smaller_batches)
