"""Writes each fact into a document, among other business, and adds documents that decide nothing."""

from collections import Counter
from textwrap import fill
from typing import NamedTuple

from milepost.tasks.kit.files import Files
from milepost.tasks.knowledge_base.company import BODIES, EXECUTIVE, NAMES
from milepost.tasks.knowledge_base.design import Design, days_of
from milepost.tasks.knowledge_base.facts import ARCHIVE_CLOSES, Fact, Question
from milepost.tasks.knowledge_base.prose import Writer

BINDING, INFORMAL = ("DR", "MIN", "MEMO"), ("DRAFT", "CHAT", "FAQ")


class Paper(NamedTuple):
    name: str
    series: str
    body: str
    day: int
    items: int
    place: int  # of the item that holds its fact


class Archive:
    def __init__(self, design: Design) -> None:
        self._design, self._random = design, design.random("archive")
        self._writer = Writer(self._random, design.company, plain=design.dial.is_plain)
        self._numbers = self._random.sample(range(1000, 10_000), 4000)
        self._facts: dict[int, tuple[Fact, Question | None]] = {
            fact.id: (fact, case.question) for case in design.cases for fact in case.facts
        }
        self._facts |= {it.id: (it, None) for it in design.company.moves}
        self._renames = {it.id: team for team, it in design.company.renames.items()}
        self.papers = {
            key: self._paper(it.body, it.day, informal=not it.adopted and self._random.random() < 0.3)
            for key, (it, _) in self._facts.items()
        }
        self.papers |= {it.id: self._paper(EXECUTIVE, it.day) for it in design.company.renames.values()}
        self._add_fillers()
        self._sittings = Counter((it.body, it.day) for it in self.papers.values())
        self._binding = [it for it in self.papers.values() if it.series in BINDING]

    def documents(self, days: range) -> Files:
        return {f"archive/{it.name}.md": self._text(key, it) for key, it in self.papers.items() if it.day in days}

    def _add_fillers(self) -> None:
        dial = self._design.dial
        periods = [days_of(it.number) for it in self._design.stages if it.work == "corrections"] * dial.hops
        periods += [range(100, ARCHIVE_CLOSES)] * (dial.documents - len(self.papers) - len(periods))
        for key, days in enumerate(periods, start=1):
            body, day = self._random.choice(BODIES), self._random.choice(days)
            self.papers[-key] = self._paper(body, day, informal=self._random.random() < 0.3)

    def _paper(self, body: str, day: int, *, informal: bool = False) -> Paper:
        series = self._random.choice(INFORMAL if informal else BINDING)
        items = self._random.randint(1, 2) if self._design.dial.is_plain else self._random.randint(2, 4)
        return Paper(f"{series}-{self._numbers.pop()}", series, body, day, items, self._random.randint(1, items))

    def _text(self, key: int, paper: Paper) -> str:
        writer = self._writer
        parts = [writer.say(paper.series, name=paper.name, body=paper.body, day=writer.date(paper.day))]
        for place in range(1, paper.items + 1):
            business = self._business(key, paper) if place == paper.place else self._other_business(paper)
            text = " ".join([*self._remarks(paper), business, *self._remarks(paper)])
            parts.append(fill(f"{place}. {text}", 110, subsequent_indent="   ", break_on_hyphens=False))
        return "\n\n".join(parts) + "\n"

    def _business(self, key: int, paper: Paper) -> str:
        writer = self._writer
        if team := self._renames.get(key):
            clause = writer.say("rename", old=team, new=self._design.company.renames[team].name)
            return writer.motion(clause, adopted=True)
        if key not in self._facts:
            return self._other_business(paper)
        fact, question = self._facts[key]
        reads_as_adopted = fact.adopted or paper.series in INFORMAL
        reference = ""
        if fact.target:
            target = self.papers.get(fact.target) or self._paper("", 0)  # the latter is lost from the archive
            place = target.place
            if not reads_as_adopted and fact.kind == "withdrawal" and target.items > 1 and self._random.random() < 0.6:
                place, reads_as_adopted = place % target.items + 1, True  # what it withdraws is the item next door
            reference = self._reference(target, place)
        return writer.motion(writer.clause(fact, question, reference), adopted=reads_as_adopted)

    def _other_business(self, paper: Paper) -> str:
        clause = self._writer.aside("housekeeping", paper.day, self._earlier_item(paper))
        return self._writer.motion(clause, adopted=self._random.random() < 0.7)

    def _remarks(self, paper: Paper) -> list[str]:
        count = self._random.randint(0, 1)
        return [self._writer.aside("remark", paper.day, self._earlier_item(paper)) for _ in range(count)]

    def _earlier_item(self, paper: Paper) -> str:
        other = self._random.choice(self._binding)
        return self._reference(other, other.place) if other.day < paper.day else "the last agenda"

    def _reference(self, paper: Paper, place: int) -> str:
        writer, document = self._writer, paper.name
        is_unique = self._sittings[paper.body, paper.day] == 1
        if is_unique and not self._design.dial.is_plain and self._random.random() < 0.5:
            document = writer.say("sitting", body=paper.body, day=writer.date(paper.day))
        return writer.say("item", place=place, ordinal=NAMES["ordinals"][place - 1], document=document)
