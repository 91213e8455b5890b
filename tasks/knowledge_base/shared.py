"""Decisions that bear on several cases at once: wide delegations, annulments, moves, and amendments of them."""

from random import Random

from milepost.tasks.knowledge_base.company import BODIES, DEPARTMENTS, OFFICES, Company
from milepost.tasks.knowledge_base.facts import ARCHIVE_CLOSES, EXECUTIVE, Fact, Kind, Question

WIDE_DELEGATIONS = 2  # by each owner


class SharedFacts:
    def __init__(self, random: Random, company: Company) -> None:
        self._random, self._company = random, company

    def lay_down(self) -> None:
        """Adds those of the first archive. The cases then grow around them."""
        random, shared = self._random, self._company.shared
        for owner in sorted(set(self._company.owners.values())):
            for delegate in random.sample([it for it in BODIES if it != owner], WIDE_DELEGATIONS):
                start = random.randint(300, 600)
                day, end = start - random.randint(0, 20), start + random.randint(150, 260)
                shared.append(self._wide("delegation", owner, day, delegate, start, end))
                if random.random() < 0.7:
                    first = start + random.randint(0, 120)
                    last = first + random.randint(40, 90)
                    shared.append(self._wide("annulment", owner, last + random.randint(5, 140), delegate, first, last))
        for fact in list(shared):
            while fact.day < ARCHIVE_CLOSES - 1 and fact.adopted and random.random() < 0.4:
                fact = self._amendment(fact, random.randint(fact.day + 1, min(fact.day + 200, ARCHIVE_CLOSES - 1)))
                shared.append(self.spoilt(fact) if random.random() < 0.25 else fact)
                fact = shared[-1]

    def late_change(self, question: Question, hop: Fact, day: int) -> Fact | None:
        """Something that may unsettle this hop, or the question's team."""
        random, company = self._random, self._company
        bearing = [it for it in company.shared if it.adopted and company.bears_on(it, question)]
        if any(it.day >= day for it in bearing):
            return None
        chance = random.random()
        if chance < 0.2 and hop.body not in (question.owner, EXECUTIVE) and hop.day < ARCHIVE_CLOSES:
            first, last = hop.day - random.randint(0, 90), min(day - 1, hop.day + random.randint(0, 90))
            return self._wide("annulment", question.owner, day, hop.body, first, last)
        if chance > 0.8 and not any(it.kind == "move" and it.scope == question.team for it in company.shared):
            there = random.choice([it for it in DEPARTMENTS if it != question.first_department])
            start = question.day - random.randint(0, 90)
            return Fact(company.new_id(), "move", EXECUTIVE, day, question.team, start, department=there, shared=True)
        return self._amendment(random.choice(bearing), day) if bearing else None

    def spoilt(self, fact: Fact) -> Fact:
        """Not adopted, or an amendment by a body that has no say in it."""
        if fact.target and self._random.random() < 0.5:
            entitled = {fact.body, *self._company.owners.values()}
            return fact._replace(body=self._random.choice([it for it in BODIES if it not in entitled]))
        return fact._replace(adopted=False)

    def _wide(self, kind: Kind, owner: str, day: int, body: str, start: int, end: int) -> Fact:
        offices = tuple(self._random.sample(OFFICES, self._random.choice([3, len(OFFICES) - 1, len(OFFICES) - 1])))
        return Fact(self._company.new_id(), kind, owner, day, body, start, end, shared=True, offices=offices)

    def _amendment(self, fact: Fact, day: int) -> Fact:
        random = self._random
        shift = random.choice((1, -1)) * random.randint(20, 70)  # never so far that a period ends before it starts
        options: list[tuple[Kind, int]] = [("withdrawal", 0)]
        if fact.kind == "move":
            options += [("start", fact.start + 2 * shift)] * 2
        if fact.kind == "delegation":
            options += [("start", fact.start + shift), ("end", fact.end + shift)]
        kind, amount = random.choice(options)
        return Fact(self._company.new_id(), kind, fact.body, day, amount=amount, target=fact.id, shared=True)
