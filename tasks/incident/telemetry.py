"""Runs a release day, and writes down what the platform would have kept of it."""

import csv
import io
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt
from random import Random

from milepost.tasks.incident.changes import Change
from milepost.tasks.incident.checks.fleet import Fleet, Reading, State
from milepost.tasks.incident.checks.remedy import OBJECTIVE
from milepost.tasks.incident.design import Design, Incident
from milepost.tasks.incident.estate import NAMES
from milepost.tasks.incident.timeline import DAY, STEP, stamp, states, traffic
from milepost.tasks.kit.files import Files

_KEPT = range(7 * 60, 21 * 60)  # by each pool's own clock, so that the ends of its rows don't give its skew away
_TRACED = 1000  # one call in so many
_JITTER = 0.02


@dataclass(frozen=True)
class Telemetry:
    files: Files
    loudest: str  # of the victims
    outage: tuple[int, int]  # its first and last minute


class _Recorder:
    def __init__(self, design: Design, incident: Incident) -> None:
        self._random = design.chance(f"telemetry/{incident.day}")
        self._incident, self._estate = incident, incident.plot.draft.estate
        self._skews = {name: design.skews[pool] for name, pool in self._estate["pools"].items()}
        self._stamps = {minute: stamp(incident.day, minute) for minute in _KEPT}
        self._metrics: list[str] = []
        self._logs: dict[str, list[str]] = defaultdict(list)
        self._calls: dict[tuple[int, str, str], float] = defaultdict(float)
        self._noise: Counter[str] = Counter()
        self._failing: list[int] = []

    def record(self) -> Telemetry:
        incident, random = self._incident, self._random
        due = states(incident.morning, incident.plot.draft.today)
        state, readings = incident.morning, None
        fleet = Fleet(self._estate, state)
        for minute in DAY:
            if minute in due:
                fleet = Fleet(self._estate, state := due[minute])
            for change in (change for change in incident.plot.draft.today if change.minute == minute):
                self._log_change(change, [change.service])
            if minute == incident.rotation.minute:
                self._log_change(incident.rotation, list(self._skews))
            demand = {name: rate * _near_one(random) for name, rate in fleet.demand(*traffic(minute)).items()}
            readings = fleet.settle(demand, readings)
            for name, reading in readings.items():
                self._measure(minute, name, reading, state)
            for name in random.sample(list(readings), 1 + len(readings) // 20):
                self._log(minute, name, random.choice(NAMES["grumbles"]))
        del self._noise[incident.plot.bottleneck]
        return Telemetry(self._files(state), self._noise.most_common(1)[0][0], (self._failing[0], self._failing[-1]))

    def _measure(self, minute: int, name: str, reading: Reading, state: State) -> None:
        random, arrivals = self._random, reading.arrivals
        for callee, (attempts, _, _) in reading.calls.items():
            self._calls[minute // 60, name, callee] += attempts * STEP * 60 / _TRACED
        if reading.failed > OBJECTIVE:
            self._failing.append(minute)
        if not (arrivals and (time := self._stamps.get(minute + self._skews[name]))):
            return
        counted = arrivals * state[f"sample/{name}"] * _near_one(random)
        cpu, busy = (100 * min(share * _near_one(random), 1) for share in (reading.cpu, reading.workers))
        errors, mean = counted * (reading.failed + random.random() / 2000), reading.latency * _near_one(random)
        self._metrics.append(f"{time},{name},{counted:.1f},{errors:.2f},{cpu:.1f},{busy:.1f},{mean:.1f}\n")
        for count, line in _complaints(name, reading, state):
            self._noise[name] += count
            self._log(minute, name, f"{line} (repeated {count} times)")

    def _log_change(self, change: Change, services: list[str]) -> None:
        words = f"INFO {'started' if change.kind == 'release' else 'reloaded'} with {change.id}"
        for name in services:
            if name in self._skews:
                self._log(change.minute, name, words, within=1)

    def _log(self, minute: int, name: str, words: str, within: int = STEP) -> None:
        if time := self._stamps.get(minute + self._skews[name] + self._random.randrange(within)):
            self._logs[self._estate["pools"][name]].append(f"{time}:{self._random.randrange(60):02} {name} {words}\n")

    def _files(self, state: State) -> Files:
        day = self._incident.day
        calls = (
            f"{stamp(day, hour * 60)},{caller},{callee},{max(0, round(self._random.gauss(count, sqrt(count))))}\n"
            for (hour, caller, callee), count in sorted(self._calls.items())
            if count
        )
        header = "time,service,requests_per_s,errors_per_s,cpu_percent,busy_workers_percent,mean_ms\n"
        return {
            "changes.csv": _change_log(self._incident),
            "settings.json": _settings(self._incident, state),
            "metrics.csv": header + "".join(sorted(self._metrics)),
            "traced-calls.csv": "hour,caller,callee,calls\n" + "".join(calls),
            **{f"logs/{pool}.log": "".join(sorted(lines)) for pool, lines in sorted(self._logs.items())},
        }


def telemetry(design: Design, incident: Incident) -> Telemetry:
    return _Recorder(design, incident).record()


def _near_one(random: Random) -> float:
    return 1 + _JITTER * (2 * random.random() - 1)


def _complaints(name: str, reading: Reading, state: State) -> Iterator[tuple[int, str]]:
    """A service that is short of CPU says nothing: its load balancer drops the excess."""
    if reading.workers > max(1, reading.cpu):
        yield round(reading.arrivals * reading.refused * STEP * 60), "ERROR no free worker, request refused"
    for callee, (attempts, failing, late) in reading.calls.items():
        if failing > OBJECTIVE:
            how = f"timed out after {state[f'timeout/{name}>{callee}']:g} ms" if late > failing / 2 else "answered 503"
            yield round(attempts * failing * STEP * 60), f"ERROR call to {callee} {how}"


def _change_log(incident: Incident) -> str:
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(["id", "time", "kind", "service", "description", "needed_because"])
    for change in (*incident.overnight, incident.rotation, *incident.plot.draft.today):
        writer.writerow(
            [change.id, stamp(change.day, change.minute), change.kind, change.service, change.words, change.needed]
        )
    return table.getvalue()


def _settings(incident: Incident, state: State) -> str:
    estate = incident.plot.draft.estate

    def call(edge: str) -> dict[str, object]:
        numbers = {"timeout_ms": int(state[f"timeout/{edge}"]), "retries": int(state[f"retries/{edge}"])}
        return {"enabled": bool(state[f"share/{edge}"]), **numbers}

    lines = (
        f" {json.dumps(name)}: "
        + json.dumps(
            {
                "pool": estate["pools"][name],
                "replicas": int(state[f"replicas/{name}"]),
                "workers": int(state[f"workers/{name}"]),
                "calls": {callee: call(f"{name}>{callee}") for callee in sorted(callees)},
            }
        )
        for name, callees in sorted(estate["callees"].items())
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"
