"""Services that queue, shed load and retry, as flows of requests. The generator and the replay both run it."""

from math import fsum
from typing import NamedTuple, TypedDict

CORES = 4  # of a replica

State = dict[str, float]
"""Every quantity that a change can touch, by a key such as `cost/cart` or `calls/web>cart`."""


class Estate(TypedDict):
    callees: dict[str, list[str]]  # callers come before those that they call
    pools: dict[str, str]
    peaks: dict[str, float]  # requests a second, at each service that customers call
    jobs: dict[str, float]  # the same, while a job runs
    gates: dict[str, str]  # the quantity that each flag's code scales


class Reading(NamedTuple):
    arrivals: float  # a second, with retries
    cpu: float  # this and the next two are demand over supply
    workers: float
    patience: float  # calls start to time out above 1
    latency: float  # milliseconds
    refused: float  # this and the next are shares of the arrivals
    failed: float
    calls: dict[str, tuple[float, float, float]]  # by callee: attempts a second; the shares that fail, and time out


Readings = dict[str, Reading]
_Sent = dict[tuple[str, str], float]


class Fleet:
    def __init__(self, estate: Estate, state: State) -> None:
        state = dict(state)
        for flag, key in estate["gates"].items():
            state[key] *= state[f"dark/{flag}"] if state.get(f"flag/{flag}") else 1
        self._estate, self._state = estate, state
        self._calls = {
            name: [
                (callee, rate, state[f"timeout/{edge}"], int(state[f"retries/{edge}"]))
                for callee in callees
                if (rate := state[f"calls/{(edge := f'{name}>{callee}')}"] * state[f"share/{edge}"])
            ]
            for name, callees in estate["callees"].items()
        }

    def demand(self, level: float, hour: str | None) -> dict[str, float]:
        """`level` is a share of the peak. `hour` is `morning` or `evening` while jobs of that time run."""
        due = {job: "evening" if self._state[f"evening/{job}"] else "morning" for job in self._estate["jobs"]}
        jobs = {job: rate for job, rate in self._estate["jobs"].items() if due[job] == hour}
        return {name: peak * level for name, peak in self._estate["peaks"].items()} | jobs

    def settle(self, demand: dict[str, float], last: Readings | None) -> Readings:
        """Failures bring retries, and so more failures. That carries over from `last`: a storm outlives its cause."""
        readings = self.step(demand, last)
        for _ in range(2 * any(it.failed for it in readings.values())):
            readings = self.step(demand, readings)
        return readings

    def step(self, demand: dict[str, float], last: Readings | None = None) -> Readings:
        """With no `last`, nothing is shed or retried, so the readings are what the demand asks of each service."""
        arrivals, sent = self._spread(demand, last)
        readings: Readings = {}
        for name in reversed(self._calls):
            readings[name] = self._serve(name, arrivals[name], sent, readings, last[name] if last else None)
        return readings

    def cpu(self, name: str, demand: dict[str, float]) -> float:
        """That one reading of a `step` with no `last`, which is quicker to find."""
        return self._cpu(name, self._spread(demand, None)[0][name])[0]

    def _spread(self, demand: dict[str, float], last: Readings | None) -> tuple[dict[str, float], _Sent]:
        arrivals = dict.fromkeys(self._calls, 0.0) | demand
        sent: _Sent = {}
        for name, calls in self._calls.items():
            was = last[name] if last else None
            admitted = arrivals[name] * (1 - was.refused) if was else arrivals[name]
            for callee, rate, _, retries in calls:
                failing = was.calls[callee][1] if was and callee in was.calls else 0
                sent[name, callee] = attempts = admitted * rate * (_attempts(failing, retries) if failing else 1)
                arrivals[callee] += attempts
        return arrivals, sent

    def _cpu(self, name: str, arrivals: float) -> tuple[float, float]:
        """The strain, and the milliseconds that a request takes of a core."""
        cost = self._state[f"cost/{name}"] * self._state[f"pool/{self._estate['pools'][name]}"]
        return arrivals * cost / (self._state[f"replicas/{name}"] * CORES * 1000), cost

    def _serve(self, name: str, arrivals: float, sent: _Sent, below: Readings, was: Reading | None) -> Reading:
        state = self._state
        cpu, cost = self._cpu(name, arrivals)
        latency = state[f"wait/{name}"] + cost / (1 - (cpu if cpu < 0.99 else 0.99) ** 4)
        served, patience, calls = 1.0, 0.0, {}
        for callee, rate, timeout, retries in self._calls[name]:
            answer = below[callee]
            slowness = 2 * answer.latency / timeout
            patience = slowness if slowness > patience else patience
            failed_before = was.calls[callee][1] if was and callee in was.calls else 0
            failing = late = 0.0
            if answer.failed or slowness > 1 or failed_before:
                late = min(max(slowness - 1, 0) / 2, 0.9)
                failing = _eased(1 - (1 - answer.failed) * (1 - late), failed_before)
                latency += rate * (_attempts(failing, retries) if was else 1) * min(answer.latency, timeout)
                served *= (1 - failing ** (retries + 1)) ** rate
            else:
                latency += rate * answer.latency
            calls[callee] = sent[name, callee], failing, late
        workers = arrivals * latency / 1000 / (state[f"replicas/{name}"] * state[f"workers/{name}"])
        refused = was.refused if was else 0
        if refused or cpu > 1 or workers > 1:
            refused = _eased(1 - 1 / max(cpu, workers, 1), refused)
        return Reading(arrivals, cpu, workers, patience, latency, refused, 1 - (1 - refused) * served, calls)


def _attempts(failing: float, retries: int) -> float:
    return fsum(failing**attempt for attempt in range(retries + 1))


def _eased(share: float, before: float) -> float:
    """Halfway, or the steps would swing between a storm and a lull."""
    eased = (share + before) / 2
    return eased if eased > 1e-4 else 0


def undone(state: State, scales: State, before: State) -> State:
    """Without a change that multiplied some quantities by `scales`, and set others that were `before`."""
    return state | {key: state[key] / factor for key, factor in scales.items()} | before
