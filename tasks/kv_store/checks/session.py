"""One store on one simulated disk, driven in step with the model."""

import errno
from collections.abc import Callable
from typing import Any

from milepost.tasks.kit.verdict import RejectedError
from milepost.tasks.kv_store.checks.disk import Disk
from milepost.tasks.kv_store.checks.model import ANYTHING, READS, Call, Model, Refusal
from milepost.tasks.kv_store.checks.plan import Plan
from milepost.tasks.kv_store.checks.remote import Outcome, Remote


class Session:
    """`topic` completes the sentence "While testing …" in feedback."""

    def __init__(self, remote: Remote, plan: Plan, topic: str) -> None:
        self.remote = remote
        self.plan = plan
        self.topic = topic
        self.random = plan.random(topic)
        self.disk = Disk()
        self.model = Model(plan.rules, clock=self.random.randrange(1_700_000_000_000, 1_900_000_000_000))
        self.alternative: Model | None = None  # what the store may hold instead, after an interrupted call
        self.watch: Callable[[Call, str], None] | None = None  # hears of each disk method that a call uses
        self._recent: list[str] = []

    def has(self, mechanism: str) -> bool:
        return mechanism in self.plan.built

    def open(self, **options: Any) -> None:
        self._recent.append("open")
        errors, text = self._run([("Store", (), options)])[0]
        if errors is not None:
            raise self.rejection(f"importing or opening the store raised {text}")

    def call(self, name: str, /, *arguments: Any, **options: Any) -> Any:
        """Makes a call and judges it. Returns the model's result, or None if the disk was allowed to fail it."""
        call = (name, arguments, options)
        expected, after = self.model.run(call)
        outcome = self._run([call])[0]
        self._recent.append(name)
        if name not in READS and self._disk_errors().intersection(outcome[0] or ()):
            self._recent[-1] += " (failed)"
            return None
        if fault := _fault(call, expected, outcome):
            raise self.rejection(fault)
        self.model = after
        if name == "compact" and self.disk.used() > self.model.space_allowed():
            raise self.rejection("the files took more space after `compact` than is allowed")
        return expected

    def require_refusal(self, error: str, call: Call) -> None:
        """For a call that the model would allow."""
        self._recent.append(call[0])
        if fault := _fault(call, Refusal({error}), self._run([call])[0]):
            raise self.rejection(fault)

    def wait(self, milliseconds: int) -> None:
        self._recent.append("time passes")
        self.model = self.model.at_clock(self.model.clock + milliseconds)

    def set_clock_back(self, milliseconds: int) -> None:
        # A store need only remember the time of its last write. After this one, all correct stores agree on the time.
        self.call("put", "tick", self.random.randbytes(8).hex().encode() + b"|%d" % self.random.getrandbits(64))
        self._recent.append("clock set back")
        self.model = self.model.at_clock(self.model.clock - milliseconds)

    def lose_power(self) -> None:
        self._recent.append("power cut")
        self.disk = self.disk.after_power_cut()

    def power_cut(self, new_process: bool = False) -> None:
        """Drops all that was not synced, opens the store again and audits it."""
        self.lose_power()
        if new_process:
            self.remote.restart()
        self.open()
        self.audit()

    def audit(self) -> None:
        """Reads all that the store holds, which settles whether the model or its alternative is the true one."""
        alternative = self.alternative
        models = [self.model] if alternative is None else [self.model, alternative]
        calls = self._all_reads(models)
        outcomes = self._run(calls)
        faults = []
        for model in models:
            found = (_fault(call, model.run(call)[0], outcome) for call, outcome in zip(calls, outcomes, strict=True))
            if not (fault := next(filter(None, found), None)):
                self.model, self.alternative = model, None
                return
            faults.append(fault)
        if alternative is None:
            raise self.rejection(faults[0])
        raise self.rejection(
            f"the store held neither what it did before that call nor what it would after: {faults[0]}"
        )

    def require_compressed(self) -> None:
        if 2 * self.disk.used() > sum(len(value) for value, _ in self.model.entries.values()):
            raise self.rejection("values that compress well took more than half their size on disk")

    def rejection(self, fault: str) -> RejectedError:
        return RejectedError(
            f"While testing {self.topic}, {fault}. The last steps were: {', '.join(self._recent[-8:])}."
        )

    def _run(self, calls: list[Call]) -> list[Outcome]:
        watch = self.watch
        return self.remote.run(calls, self.disk, self.model.clock, watch and (lambda method: watch(calls[0], method)))

    def _disk_errors(self) -> set[str]:
        if self.disk.read_only:
            return {"PermissionError"}
        return set() if self.disk.capacity is None else {f"errno {errno.ENOSPC}"}

    def _all_reads(self, models: list[Model]) -> list[Call]:
        keys = sorted({key for model in models for key in model.writes})
        views: list[dict[str, str]] = [{}, *({"at": name} for name in sorted({n for m in models for n in m.saved}))]
        calls: list[Call] = [("keys", (), view) for view in views]
        calls += [("get", (key,), view) for view in views for key in keys]
        for mechanism, name in (("expiry", "ttl"), ("versions", "version")):
            calls += [(name, (key,), {}) for key in keys if self.has(mechanism)]
        calls += [("snapshots", (), {})] if self.has("snapshots") else []
        calls += [("scan", (), {})] if self.has("scans") else []
        for index, field in sorted({(name, field) for model in models for name, (field, _) in model.indexes.items()}):
            rows = [value.split(b"|") for model in models for value, _ in model.entries.values()]
            terms = {b"red", *(row[field] for row in rows if field < len(row))}
            calls += [("find", (index, term), {}) for term in sorted(terms)]
        return calls


def _fault(call: Call, expected: object, outcome: Outcome) -> str | None:
    errors, result = outcome
    name = f"`{call[0]}`" + (f" (with {', '.join(call[2])})" if call[2] else "")
    if isinstance(expected, Refusal):
        if errors is None:
            return f"{name} returned where it should have raised"
        return None if expected.errors.intersection(errors) else f"{name} raised the wrong kind of error, {result}"
    if errors is not None:
        return f"{name} raised {result}"
    return None if expected is ANYTHING or result == expected else f"{name} returned the wrong result"
