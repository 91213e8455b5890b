"""Composes a task: the company, its cases, and what is true of them at each milestone."""

from dataclasses import dataclass
from itertools import product
from random import Random
from typing import Literal, NamedTuple

from milepost.records.record import Workload
from milepost.tasks.kit.seeds import chance
from milepost.tasks.knowledge_base.cases import Case
from milepost.tasks.knowledge_base.company import NAMES, Company, found_company
from milepost.tasks.knowledge_base.facts import (
    ARCHIVE_CLOSES,
    CONFLICT,
    REACH,
    UNKNOWN,
    Answer,
    AnswerType,
    Question,
    Subject,
)
from milepost.tasks.knowledge_base.shared import SharedFacts

FAMILY = "knowledge-base"
DAYS_A_MILESTONE = 60
SHARED_TRIES = 40
Work = Literal["questions", "page", "corrections", "examples"]
WORK: dict[str, Work] = {"Q": "questions", "P": "page", "C": "corrections", "E": "examples"}


class Dial(NamedTuple):
    documents: int
    hops: int
    look_alikes: int  # for each question
    batch: int
    teams: int
    reorganised: int  # how many teams move, and how many are renamed
    tool_changes: int
    milestones: str  # keys of WORK

    @property
    def most_citations(self) -> int:
        return self.hops + 5

    @property
    def is_plain(self) -> bool:
        """Whether documents name things directly, and feedback says which answer is wrong."""
        return self.hops == 1

    @property
    def is_interwoven(self) -> bool:
        """Whether decisions span cases, subjects go unnamed, old documents turn up late, and days are counted."""
        return self.hops >= 5


DIALS = {
    Workload.LOW: Dial(30, 1, 1, 4, 5, 0, 0, "QPC"),
    Workload.MEDIUM: Dial(150, 3, 2, 5, 8, 3, 2, "QPEQC"),
    Workload.HIGH: Dial(700, 6, 3, 7, 12, 7, 4, "QQPCQECPQC"),
    Workload.EXTREME: Dial(2000, 8, 4, 10, 16, 12, 5, "QQPCQECPQCQPCQC"),
}


class Truth(NamedTuple):
    """One question or row of a page, as things stand at one milestone."""

    asked_at: int
    label: str
    case: Case
    answer: Answer
    evidence: tuple[int, ...]  # what must be cited
    hops: tuple[int, ...]
    wrong: Answer  # what a reader says who misses a hop, or the latest correction
    is_due: bool  # new or changed at this milestone


class Stage(NamedTuple):
    number: int
    work: Work
    truths: list[Truth]

    @property
    def id(self) -> str:
        return f"{self.number:02}-{self.work}"


@dataclass(frozen=True)
class Design:
    workload: Workload
    seed: int
    dial: Dial
    company: Company
    stages: list[Stage]
    unasked: list[Subject]

    @property
    def cases(self) -> list[Case]:
        return [it.case for it in self.stages[-1].truths]

    def random(self, purpose: str) -> Random:
        return chance(f"{FAMILY}/{purpose}", self.workload, self.seed)


def days_of(number: int) -> range:
    """The dates of the documents that arrive with a milestone."""
    return range(ARCHIVE_CLOSES + (number - 1) * DAYS_A_MILESTONE, ARCHIVE_CLOSES + number * DAYS_A_MILESTONE)


def compose(workload: Workload, seed: int) -> Design:
    random, dial = chance(FAMILY, workload, seed), DIALS[workload]
    company = found_company(random, dial.teams, dial.reorganised)
    if dial.is_interwoven:
        SharedFacts(random, company).lay_down()
    subjects = list(product(NAMES["limits"], NAMES["offices"]))
    random.shuffle(subjects)
    stages: list[Stage] = []
    truths: list[Truth] = []
    for number, work in enumerate((WORK[it] for it in dial.milestones), start=1):
        truths = [it._replace(is_due=False) for it in truths]
        if work == "corrections":
            truths = _corrected(random, dial, company, truths, days_of(number))
        for place, (answer_type, outcome) in enumerate(_batch(random, dial, work), start=1):
            case = _grow(random, dial, company, subjects.pop(), answer_type, outcome)
            truths.append(_truth(number, f"{'Q' if work == 'questions' else 'R'}{place}", case))
        stages.append(Stage(number, work, truths))
    return Design(workload, seed, dial, company, stages, subjects)


def _batch(random: Random, dial: Dial, work: Work) -> list[tuple[AnswerType, str]]:
    """The type of each new answer, and whether it is to be unknown or a conflict."""
    plain: tuple[AnswerType, str] = ("number", "")
    if work != "questions":
        return [plain] * (dial.batch - 1) if work == "page" else []
    others: list[tuple[AnswerType, str]] = [plain, ("yes/no", ""), ("date", ""), ("set", ""), ("number", UNKNOWN)]
    if not dial.is_plain:
        others += [plain, plain, ("name", ""), ("number", CONFLICT), ("number", random.choice([UNKNOWN, CONFLICT]))]
    batch: list[tuple[AnswerType, str]] = [plain, ("days", "")] if dial.is_interwoven else [plain]
    batch += random.sample(others, dial.batch - len(batch))
    return random.sample(batch, len(batch))


def _grow(
    random: Random, dial: Dial, company: Company, subject: Subject, answer_type: AnswerType, outcome: str
) -> Case:
    limit, office = subject
    while True:
        team, first = random.choice(list(company.departments.items()))
        day, claim = random.randint(450, 780), random.randint(60, 140) * 5 + 2
        question = Question(answer_type, limit, office, company.owners[limit], team, first, day, claim)
        case = Case(random, company, question, outcome)
        if answer_type == "days" and case.answer in (0, 2 * REACH + 1):
            continue
        if not all(it.shared for it in case.hops) and outcome in ("", case.answer) and case.deepen(dial.hops):
            for _ in range(dial.look_alikes + random.randint(-1, 1)):
                case.add_look_alike()
            return case


def _truth(asked_at: int, label: str, case: Case) -> Truth:
    hops = tuple(it.id for it in case.hops)
    return Truth(asked_at, label, case, case.answer, hops, hops, case.answer_missing_a_hop(), is_due=True)


def _corrected(random: Random, dial: Dial, company: Company, truths: list[Truth], days: range) -> list[Truth]:
    """Changes some answers, and seems to change as many others."""
    wanted = max(2, len(truths) // 5) + random.randint(0, 1)
    changed = feigned = 0
    if dial.is_interwoven:
        for real in (True, True, False):
            _change_shared(random, dial, company, [it.case for it in truths], days, real=real)
    standing = [it for it in random.sample(truths, len(truths)) if it.case.answer == it.answer]
    if dial.is_interwoven:  # one unknown goes first, so that its source may turn up
        first = next((it for it in standing if it.answer == UNKNOWN), None)
        standing.sort(key=lambda it: it is not first)
    for truth in standing:
        mislaid = dial.is_interwoven and (truth.answer == UNKNOWN or random.random() < 0.5)
        add = truth.case.add_mislaid if mislaid else truth.case.add_late_change
        if changed < wanted:
            changed += add(days, dial.hops, real=True)
        elif feigned < wanted:
            feigned += add(days, dial.hops, real=False)
    return [_brought_up_to_date(it) for it in truths]


def _change_shared(random: Random, dial: Dial, company: Company, cases: list[Case], days: range, *, real: bool) -> None:
    """Adds the decision that overturns most answers among those tried, or if not `real`, a spoilt one."""
    shared, tried = SharedFacts(random, company), []
    for case in random.choices(cases, k=SHARED_TRIES):
        if fact := shared.late_change(case.question, random.choice(case.hops), random.choice(days)):
            tried.append((fact, [it for it in cases if company.bears_on(fact, it.question)]))
    for fact, reached in sorted(tried, key=lambda pair: -sum(it.is_changed_by(pair[0]) for it in pair[1])):
        new = fact if real else shared.spoilt(fact)
        if all(it.can_bear(new, dial.hops) for it in reached):
            company.shared.append(new)
            for case in reached:
                case.add_shared(new)
            return


def _brought_up_to_date(old: Truth) -> Truth:
    new = _truth(old.asked_at, old.label, old.case)
    if new.answer != old.answer:
        return new._replace(wrong=old.answer)
    # An answer that stands may keep its evidence or have it renewed.
    return new._replace(evidence=tuple(it for it in old.evidence if it in new.hops), is_due=False)
