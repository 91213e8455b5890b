"""Decides which sheets arrive at each milestone, and what is on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from random import Random

from milepost.records.record import Workload
from milepost.tasks.diagrams.checks.answers import UNKNOWN
from milepost.tasks.diagrams.kinds import KINDS
from milepost.tasks.diagrams.sheets import HIGH, Facts, Notice, Sheet, Table, established
from milepost.tasks.kit import seeds

FAMILY = "diagrams"
CONTRACTOR, SURVEY, AS_BUILT = "CONTRACTOR", "SITE SURVEY", "AS BUILT"
Tables = dict[str, Table]


class Arrival(Enum):
    NEW = "new"
    SURVEY = "survey"  # a second sheet of the revision in force
    REVISION = "revision"
    DRAFT = "draft"
    STALE = "stale"  # a sheet of a revision that has been replaced
    APPROVAL = "approval"  # a survey whose notice approves the draft, and so the draft's own notice


Step = list[tuple[Arrival, str]]


@dataclass(frozen=True)
class Delivery:
    """One milestone."""

    id: str
    step: Step
    sheets: dict[str, Sheet]
    """By file name."""
    tables: Tables
    changed: tuple[str, ...]
    mistakes: dict[str, Tables]
    """By the name of the near miss."""


@dataclass(frozen=True)
class Design:
    workload: Workload
    seed: int
    size: int
    deliveries: tuple[Delivery, ...]


def compose(workload: Workload, seed: int) -> Design:
    chance, size = seeds.chance(FAMILY, workload, seed), list(Workload).index(workload)
    office = _Office(size, chance)
    steps = _steps(size, chance)
    return Design(workload, seed, size, tuple(office.deliver(number, it) for number, it in enumerate(steps, start=1)))


def _steps(size: int, chance: Random) -> list[Step]:
    def each(arrival: Arrival, number: int) -> Step:
        return [(arrival, f"{it}{number}") for it in chance.sample(list(KINDS), len(KINDS))]

    def paired(*rounds: Step) -> list[Step]:
        return [list(it) for it in zip(*rounds, strict=True)]

    steps = paired(each(Arrival.NEW, 1))
    if size == 0:
        return steps[:3]
    if size == 1:
        return [*steps, [*each(Arrival.SURVEY, 1)[:2], each(Arrival.DRAFT, 1)[0]]]
    steps += paired(each(Arrival.NEW, 2), each(Arrival.SURVEY, 1))
    revisions, surveys = each(Arrival.REVISION, 1), each(Arrival.SURVEY, 2)
    steps.append([*revisions[:2], surveys[0], (Arrival.DRAFT, surveys[2][1])])
    steps.append([*revisions[2:], surveys[1], (Arrival.STALE, revisions[0][1])])
    steps.append([(Arrival.APPROVAL, surveys[3][1])])
    if size == 3:
        steps += paired(each(Arrival.NEW, 3))
        steps += paired(each(Arrival.REVISION, 2)[:2], each(Arrival.SURVEY, 3)[:2])
    return steps


def tables_of(sheets: Sequence[Sheet]) -> Tables:
    facts = established(sheets)
    return {drawing: KINDS[drawing[0]].table(it, facts.__getitem__) for drawing, it in facts.items()}


def blurred(sheet: Sheet, chance: Random) -> Sheet:
    blots = KINDS[sheet.drawing[0]].blots(sheet.facts, chance)
    return replace(sheet, facts=sheet.facts | {key: UNKNOWN for blot in blots for key in blot})


class _Office:
    """Issues sheets, and remembers each as it was before anything was blurred."""

    def __init__(self, size: int, chance: Random) -> None:
        self._size, self._chance = size, chance
        self._sheets: list[Sheet] = []
        self._originals: list[Sheet] = []

    def deliver(self, number: int, step: Step) -> Delivery:
        before = tables_of(self._sheets)
        while True:  # until there is work to do: blots can hide all that a sheet changes
            originals = self._chance.sample(
                [self._with_notice(self._original(*it), it[0], step) for it in step], len(step)
            )
            sheets = [blurred(it, self._chance) if self._size else it for it in originals]
            if (tables := tables_of([*self._sheets, *sheets])) != before:
                break
        files = {f"sheet-{place:02}.png": it for place, it in enumerate(sheets, start=len(self._sheets) + 1)}
        every = [*self._sheets, *sheets]
        mistakes = {
            "misread": self._misread(originals, sheets, tables),
            "blurs-guessed": tables_of([*self._sheets, *originals]),
            "newest-sheet-wins": tables_of(
                list({it.drawing: replace(it, draft=False, notice=None) for it in every}.values())
            ),
            "drafts-notice-overlooked": tables_of([replace(it, notice=None) if it.draft else it for it in every]),
        }
        self._sheets += sheets
        self._originals += originals
        changed = tuple(drawing for drawing, it in tables.items() if it != before.get(drawing))
        wrong = {name: it for name, it in mistakes.items() if it != tables}
        return Delivery(f"delivery-{number:02}", step, files, tables, changed, wrong)

    def _original(self, arrival: Arrival, drawing: str) -> Sheet:
        kind = KINDS[drawing[0]]
        issued = [it for it in self._originals if not it.draft and it.origin not in (SURVEY, AS_BUILT)]
        shorthand = self._size >= HIGH
        if arrival is Arrival.NEW:
            earlier = {it.drawing: it.facts for it in issued}
            sheet = Sheet(drawing, "A", kind.invent(int(drawing[1:]), self._size, earlier, self._chance))
            return sheet if drawing[1:] == "1" else replace(sheet, origin=CONTRACTOR, shorthand=shorthand)
        base = [it for it in issued if it.drawing == drawing][0 if arrival is Arrival.STALE else -1]
        revising, facts = arrival in (Arrival.REVISION, Arrival.DRAFT), base.facts
        for _ in range(self._chance.randint(1, 2) + self._size - 1):
            facts = facts | kind.change(facts, revising, self._chance)
        if revising:
            letter = chr(ord(max(it.revision for it in self._originals if it.drawing == drawing)) + 1)
            origin = CONTRACTOR if shorthand else Sheet.origin
            return Sheet(drawing, letter, facts, (), origin, draft=arrival is Arrival.DRAFT, shorthand=shorthand)
        if arrival is Arrival.STALE:
            return Sheet(drawing, base.revision, facts, origin=AS_BUILT)
        return Sheet(drawing, base.revision, facts, kind.recognisable(base.facts, facts), SURVEY, shorthand=shorthand)

    def _with_notice(self, sheet: Sheet, arrival: Arrival, step: Step) -> Sheet:
        if arrival is Arrival.DRAFT and self._size >= HIGH:
            revised = next(drawing for how, drawing in step if how is Arrival.REVISION)  # which gets the stale sheet
            return replace(sheet, notice=Notice(revised, "B", approves=False))
        if arrival is Arrival.APPROVAL:
            draft = next(it for it in self._originals if it.draft)
            return replace(sheet, notice=Notice(draft.drawing, draft.revision, approves=True))
        return sheet

    def _misread(self, originals: list[Sheet], sheets: list[Sheet], tables: Tables) -> Tables:
        """One slip in reading the new sheets."""
        while True:
            place = self._chance.randrange(len(sheets))
            sheet = sheets[place]
            slip: Facts = KINDS[sheet.drawing[0]].change(originals[place].facts, False, self._chance)
            read = [*sheets[:place], replace(sheet, facts=sheet.facts | slip), *sheets[place + 1 :]]
            if (misread := tables_of([*self._sheets, *read])) != tables:
                return misread
