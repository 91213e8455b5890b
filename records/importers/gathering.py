"""Makes one run of what an importer finds: each trial once, under one name for each agent."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from datetime import datetime
from pathlib import Path
from unicodedata import normalize
from urllib.parse import quote

from msgspec.structs import replace

from milepost.records.errors import InputError
from milepost.records.importers.documents import storable
from milepost.records.importers.names import lookalike_notes, mixed_model_warnings
from milepost.records.importers.source import Imported, Source
from milepost.records.plan import PlannedTrial
from milepost.records.record import AgentLabel, Cost, Outcome, Record
from milepost.records.secrets import mask
from milepost.records.text import counted

_LONGEST_REASON = 300
_STAND_INS = ("oracle", "nop")


class Gathering:
    def __init__(self, source: Source, format_name: str) -> None:
        self.source = source
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.shortfalls: dict[Path, int] = {}  # by job: how many trials it planned, and does not name
        self.models: list[tuple[str, str]] = []  # each an agent, and a model that the source gives for it
        self._unnamed: defaultdict[str, set[Path]] = defaultdict(set)
        self._format = format_name
        self._records: dict[Hashable, Record] = {}
        self._unfinished: dict[Hashable, tuple[str, str]] = {}
        self._stated: str | None = None
        self._repeats = 0

    def agent(self, stated: str | None, where: Path, otherwise: str = "") -> str:
        """`stated` is the source's own name for it, if it has one."""
        if not self.source.agent:
            if not stated:
                self.notes.append(f"The source names no agent, so it is called '{otherwise}'. --agent names it.")
            return stated or otherwise
        self._stated = self._stated or stated
        if stated and stated != self._stated:
            raise InputError(
                f"{where}: '{stated}' is a second agent after '{self._stated}', and --agent would merge them. "
                "Leave the option out."
            )
        return self.source.agent.strip()

    def names_no_model(self, agent: str, run: Path) -> None:
        """Nothing shows that two such runs had the same model, unless the user says so with --agent."""
        if not self.source.agent:
            self._unnamed[agent].add(run.resolve())

    def add(self, key: Hashable, record: Record, where: str | Path) -> None:
        """`key` is the same wherever the source repeats this trial."""
        if (first := self._records.setdefault(key, record)) is not record:
            self._repeats += 1
            if first != record:
                raise InputError(
                    f"{where}: the trial of '{record.agent}' at '{record.task_id}' was given before, with another "
                    "result. Import each version as a run of its own."
                )

    def expect(self, key: Hashable, task: str, agent: str) -> None:
        """A trial that was planned. If it is never added, it is unfinished."""
        self._unfinished[key] = task, agent

    def check_headline(self, name: str, stated: float | None, rows: float, *, within: float = 5e-4) -> None:
        """Both are shares."""
        if stated is not None and abs(stated - rows) > within:
            self.warnings.append(
                f"{name}: the source's own figure is {stated:.1%}, but its rows give {rows:.1%}. The rows are used."
            )

    def imported(self) -> Imported:
        if not self._records:
            raise InputError(f"{self.source.paths[0]}: has no finished trial. Check --from, and that the run ended.")
        attempts: Counter[tuple[str, str]] = Counter()

        def numbered(task: str, agent: str) -> tuple[str, str, str, int]:
            task, agent = (normalize("NFC", storable(name)) for name in (task, agent))
            attempts[task, agent] += 1
            return trial_id(task, agent, attempts[task, agent]), task, agent, attempts[task, agent]

        records = []
        for record in self._records.values():
            id_, task, agent, attempt = numbered(record.task_id, record.agent)
            said = {name: (it := getattr(record, name)) and storable(it) for name in ("family", "task_digest")}
            reason = record.reason and mask(storable(record.reason))[:_LONGEST_REASON]
            names = {"trial_id": id_, "task_id": task, "agent": agent, "attempt": attempt, "source": self._format}
            records.append(replace(record, reason=reason, **names, **said))
        missing = [numbered(*names) for key, names in self._unfinished.items() if key not in self._records]
        if self._repeats:
            self.notes.append(f"{counted(self._repeats, 'trial')} stood more than once, and each counts once.")
        if any(record.cost.total is not None for record in records):
            self.notes.append("Cost is the model's alone, as the source priced it.")
        return Imported(
            tuple(records),
            tuple(dict.fromkeys(map(storable, [*self.notes, *lookalike_notes(records)]))),
            warnings=tuple(dict.fromkeys(map(storable, [*self.warnings, *self._pooled()]))),
            unfinished=tuple(PlannedTrial(id=a, task_id=b, agent=c, attempt=d) for a, b, c, d in missing),
            unknown_unfinished=sum(self.shortfalls.values()),
        )

    def _pooled(self) -> Iterator[str]:
        yield from mixed_model_warnings(self.models)
        for agent, runs in self._unnamed.items():
            if len(runs) > 1:
                yield (
                    f"'{agent}' pools {len(runs):,} runs that name no model. Import them with --agent NAME: "
                    "together if they had one model, and otherwise each by itself."
                )


def trial_id(task: str, agent: str, attempt: int) -> str:
    return f"{quote(task, safe='')}+{quote(agent, safe='')}+{attempt}"


def outcome_of(passed: bool) -> Outcome:
    return Outcome.ACCEPTED if passed else Outcome.FAILED


def label_of(agent: str | None) -> AgentLabel | None:
    return AgentLabel.SCRIPTED if agent in _STAND_INS else None


def model_cost(usd: float | None, *, called: bool = False) -> Cost:
    """Harnesses write 0 for a model whose price they don't know."""
    if usd is None or (called and not usd):
        return Cost(unknown_because="the source gives no cost")
    return Cost(total=usd, model=usd)


def reaches_mark(score: float, source: Source, where: str | Path) -> bool:
    if source.pass_at is None and not -1e-6 <= score <= 1 + 1e-6:
        raise InputError(
            f"{where}: has a score of {score:g}, which is not from 0 to 1. Say what passes with --pass-at."
        )
    return score >= (1 if source.pass_at is None else source.pass_at) - 1e-6


def seconds_between(start: datetime | None, end: datetime | None) -> float | None:
    if start is None or end is None or (start.tzinfo is None) != (end.tzinfo is None) or end < start:
        return None
    return (end - start).total_seconds()
