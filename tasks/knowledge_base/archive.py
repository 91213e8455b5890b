"""Writes each fact into a document, among other business, and adds documents that decide nothing."""

from collections import Counter
from textwrap import fill
from typing import NamedTuple

from milepost.tasks.kit.files import Files
from milepost.tasks.knowledge_base.company import BODIES, NAMES
from milepost.tasks.knowledge_base.design import Design, days_of
from milepost.tasks.knowledge_base.facts import ARCHIVE_CLOSES, EXECUTIVE, Fact, Subject
from milepost.tasks.knowledge_base.prose import Writer
from milepost.tasks.knowledge_base.strays import stray

BINDING, INFORMAL = ("DR", "MIN", "MEMO"), ("DRAFT", "CHAT", "FAQ")
STRAY_SHARE = 0.3  # of other business
UNNAMED_SHARE = 0.45  # of rulings and delegations
FIRST_STRAY = 10**7  # above the id of any other fact


class Paper(NamedTuple):
    name: str
    series: str
    body: str
    day: int
    items: int
    place: int  # of the item that holds its fact
    filed: int = 0  # as for a fact


class Archive:
    def __init__(self, design: Design) -> None:
        self._design, self._random = design, design.random("archive")
        self._writer = Writer(self._random, design.company, plain=design.dial.is_plain)
        self._numbers = self._random.sample(range(1000, 10_000), 4000)
        self._facts: dict[int, tuple[Fact, Subject | None]] = {
            fact.id: (fact, (case.question.limit, case.question.office)) for case in design.cases for fact in case.facts
        }
        self._facts |= {it.id: (it, None) for it in design.company.shared}
        self._renames = {it.id: team for team, it in design.company.renames.items()}
        self.papers = {
            key: self._paper(it.body, it.day, informal=not it.adopted and self._random.random() < 0.3)._replace(
                filed=it.filed
            )
            for key, (it, _) in self._facts.items()
        }
        self.papers |= {it.id: self._paper(EXECUTIVE, it.day) for it in design.company.renames.values()}
        self._add_fillers()
        self._sittings = Counter((it.body, it.day) for it in self.papers.values())
        self._binding = [it for it in self.papers.values() if it.series in BINDING and not it.filed]
        self._homes = dict(self.papers)  # of strays too, which share their papers
        if design.dial.is_interwoven:
            self._add_strays()
        self._keys = {(it.name, it.place): key for key, it in self._homes.items()}
        self._rulings: dict[str, list[tuple[Paper, Subject]]] = {}  # by limit, and by office
        for key, (fact, subject) in self._facts.items():
            if subject and fact.kind == "ruling" and self._can_be_cited(key):
                for word in subject:
                    self._rulings.setdefault(word, []).append((self._homes[key], subject))

    def documents(self, days: range) -> Files:
        return {f"archive/{it.name}.md": self._text(it) for it in self.papers.values() if max(it.day, it.filed) in days}

    def _add_strays(self) -> None:
        random, design = self._random, self._design
        earlier: list[Fact] = []
        for paper in sorted(self.papers.values(), key=lambda it: it.day):
            for place in range(1, paper.items + 1):
                if place == paper.place or paper.body == EXECUTIVE or paper.day < 100 or random.random() > STRAY_SHARE:
                    continue
                recent = [it for it in earlier[-40:] if it.day < paper.day]
                target = random.choice(recent) if recent and random.random() < 0.5 else None
                fact = stray(random, design.company, FIRST_STRAY + len(self._homes), paper.body, paper.day, target)
                self._facts[fact.id] = fact, random.choice(design.unasked)
                self._homes[fact.id] = paper._replace(place=place)
                if self._can_be_cited(fact.id):
                    earlier.append(fact)

    def _can_be_cited(self, key: int) -> bool:
        return self._facts[key][0].adopted and self._homes[key].series in BINDING and not self._homes[key].filed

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

    def _text(self, paper: Paper) -> str:
        writer = self._writer
        parts = [writer.say(paper.series, name=paper.name, body=paper.body, day=writer.date(paper.day))]
        for place in range(1, paper.items + 1):
            business = self._business(self._keys.get((paper.name, place), 0), paper)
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
        fact, subject = self._facts[key]
        reads_as_adopted = fact.adopted or paper.series in INFORMAL
        reference = ""
        if fact.target:
            target = self._homes.get(fact.target) or self._paper("", 0)  # the latter is lost from the archive
            place = target.place
            may_miss = fact.kind == "withdrawal" and target.items > 1 and fact.id < FIRST_STRAY
            if not reads_as_adopted and may_miss and self._random.random() < 0.6:
                place, reads_as_adopted = place % target.items + 1, True  # what it withdraws is the item next door
            reference = self._reference(target, place)
        return writer.motion(writer.clause(fact, self._subject(fact, subject), reference), adopted=reads_as_adopted)

    def _subject(self, fact: Fact, subject: Subject | None) -> str:
        """The limit and office: by name, or as those of an earlier ruling, in whole or in part."""
        random, writer = self._random, self._writer
        if fact.offices:
            return writer.all_limits(fact.offices)
        if subject is None or fact.kind not in ("ruling", "delegation"):
            return ""
        if self._design.dial.is_interwoven and random.random() < UNNAMED_SHARE:
            earlier = [it for it in self._rulings.get(random.choice(subject), ()) if it[0].day < fact.day]
            same = [it for it in earlier if it[1] == subject]
            if earlier:
                paper, other = random.choice(same if same and random.random() < 0.3 else earlier)
                key = "same_subject" if other == subject else "same_limit" if other[0] == subject[0] else "same_office"
                return writer.limit(*subject, key, self._reference(paper, paper.place))
        return writer.limit(*subject)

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
        is_unique = self._sittings[paper.body, paper.day] == 1 and not paper.filed
        if is_unique and not self._design.dial.is_plain and self._random.random() < 0.5:
            document = writer.say("sitting", body=paper.body, day=writer.date(paper.day))
        return writer.say("item", place=place, ordinal=NAMES["ordinals"][place - 1], document=document)
