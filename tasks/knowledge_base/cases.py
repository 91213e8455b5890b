"""Grows the history behind one question: first its hops, then its look-alikes, and later its corrections."""

from collections.abc import Callable
from random import Random

from milepost.tasks.knowledge_base.company import BODIES, DEPARTMENTS, Company
from milepost.tasks.knowledge_base.facts import ARCHIVE_CLOSES, CONFLICT, FOREVER, UNKNOWN, Answer, Fact, Kind, Question
from milepost.tasks.knowledge_base.resolver import Reading, deciding, without

Step = Callable[[Fact], list[Fact]]
"""Given a fact, returns new facts and new versions of old ones, or nothing if it does not fit."""

TRIES = 60
SPARE_HOPS = 2  # how many a correction may add


class Case:
    """The facts about one limit in one office, and the question that is asked of them."""

    def __init__(self, random: Random, company: Company, question: Question, outcome: str) -> None:
        self.question = question
        self._random, self._company = random, company
        self._strangers = [it for it in random.sample(BODIES, len(BODIES)) if it != question.owner]
        self.facts = [it for it in company.shared if company.bears_on(it, question)]
        self.facts.append(self._ruling("", random.randint(5, 60))._replace(start=random.randint(5, 80), end=FOREVER))
        self.facts += self._opening(outcome)
        self.hops = deciding(question, self.facts)
        self.answer = Reading(question, self.facts).answer()

    def answer_missing_a_hop(self) -> Answer:
        """A wrong answer, and a definite one where there is one."""
        answers = [without(self.question, self.facts, it) for it in self.hops]
        return min(answers, key=lambda it: it in (UNKNOWN, CONFLICT))

    def deepen(self, hops: int) -> bool:
        """Each step keeps the answer, and makes it rest on one more fact. Returns whether it got to `hops`."""
        steps: list[Step] = [self._delegated, self._delegated, self._extended, self._backdated, self._reinstated]
        steps += [self._misstated, self._derived, self._outranked]
        if any(it.offices for it in self.facts):
            steps += [self._widely_delegated, self._widely_delegated, self._annulled]
        for _ in range(TRIES):
            if len(self.hops) >= hops or not self.hops:
                break
            fact = self._random.choice(self.hops)
            facts = self._with(self._random.choice(steps)(fact), ARCHIVE_CLOSES) if not fact.shared else []
            if not facts or self._changes_answer(facts):
                continue
            found = deciding(self.question, facts)
            if len(found) > len(self.hops) and not all(it.shared for it in found):
                self.facts, self.hops = facts, found
        return len(self.hops) == hops

    def add_look_alike(self) -> None:
        """Adds what would change the answer, had it been adopted, by the right body, for the right team and days."""
        for _ in range(TRIES):
            fact = self._random.choice([it for it in self.hops if not it.shared])
            threat = self._rival() if self._random.random() < 0.4 else self._change(fact, self._after(fact))
            if self._changes_answer(self._with([threat], ARCHIVE_CLOSES)):
                facts = self._with(self._spoilt(threat), ARCHIVE_CLOSES)
                if facts and not self._changes_answer(facts) and deciding(self.question, facts) == self.hops:
                    self.facts = facts
                    return

    def add_late_change(self, days: range, most_hops: int, *, real: bool) -> bool:
        """Adds a change of the given days, which alters the answer if `real`. Returns whether it found one."""
        for _ in range(TRIES):
            day = self._random.choice(days)
            fact = self._random.choice([it for it in self.facts if it.adopted and not it.shared])
            new = [self._change(fact, day)]
            if fact.day >= day or not self._changes_answer(self._with(new, days.stop)):
                continue
            if not real:
                new = self._spoilt(new[0])
            elif most_hops > 1 and self._random.random() < 0.5:
                new = self._delegated(new[0])
            if all(it.day in days for it in new) and self._take(self._with(new, days.stop), most_hops, real=real):
                return True
        return False

    def add_mislaid(self, days: range, most_hops: int, *, real: bool) -> bool:
        """Adds an old document that turns up in the given days, and alters the answer if `real`."""
        known = {0, *(it.id for it in self.facts)}
        own = [it for it in self.facts if it.adopted and not it.shared]
        unsourced = [it for it in own if it.target not in known]
        for attempt in range(TRIES):
            fact = self._random.choice(unsourced if unsourced and not attempt else own)
            found = self._mislaid(fact)._replace(filed=days.start)
            if self._take(self._with([found], days.start), most_hops, real=real):
                return True
        return False

    def can_bear(self, shared: Fact, most_hops: int) -> bool:
        return self._is_citable(deciding(self.question, [*self.facts, shared]), most_hops)

    def is_changed_by(self, shared: Fact) -> bool:
        return self._changes_answer([*self.facts, shared])

    def add_shared(self, shared: Fact) -> None:
        self.facts = [*self.facts, shared]
        self.hops = deciding(self.question, self.facts)
        self.answer = Reading(self.question, self.facts).answer()

    def _mislaid(self, fact: Fact) -> Fact:
        """The source or the delegation that the fact lacks, or else a delegate's amendment of it."""
        reading = Reading(self.question, self.facts)
        if fact.target and fact.target not in reading.facts:
            return self._ruling(self._other_scope(), fact.day - self._random.randint(5, 120))._replace(id=fact.target)
        if not reading.has_authority(fact.body, fact.day):
            end = fact.day + self._random.randint(-6, 12)
            start = fact.day - self._random.randint(10, 60)
            return Fact(self._company.new_id(), "delegation", self.question.owner, start, fact.body, start, end)
        delegates = [it.scope for it in self.facts if it.kind == "delegation"]
        return self._change(fact, self._after(fact))._replace(body=self._random.choice(delegates or self._strangers))

    def _take(self, facts: list[Fact], most_hops: int, *, real: bool) -> bool:
        if not facts or self._changes_answer(facts) != real:
            return False
        if not self._is_citable(hops := deciding(self.question, facts), most_hops):
            return False
        self.facts, self.hops, self.answer = facts, hops, Reading(self.question, facts).answer()
        return True

    def _is_citable(self, hops: list[Fact], most_hops: int) -> bool:
        return len(hops) <= most_hops + SPARE_HOPS and not all(it.shared for it in hops)

    def _with(self, new: list[Fact], closes: int) -> list[Fact]:
        """The facts with these, or nothing if their order in time would be unclear or impossible."""
        facts = {it.id: it for it in [*self.facts, *new]}
        taken = {it.day for it in self.facts}
        old = {it.id for it in self.facts}
        for fact in new:
            if not 0 < fact.day < closes or not 0 <= fact.start <= fact.end:
                return []
            if fact.id not in old and fact.day in taken:
                return []
            taken.add(fact.day)
        return list(facts.values()) if new else []

    def _changes_answer(self, facts: list[Fact]) -> bool:
        return bool(facts) and Reading(self.question, facts).answer() != self.answer

    def _opening(self, outcome: str) -> list[Fact]:
        question = self.question
        ruling = self._ruling(self._own_scope(), question.day - self._random.randint(-30, 150))
        if question.type == "set":
            return [self._delegation(question.owner, question.day)]
        if question.type == "days":
            return [ruling, self._ruling(self._own_scope(), ruling.day + self._random.randint(10, 90))]
        if outcome == UNKNOWN:
            return [ruling._replace(target=self._company.new_id(), amount=self._difference())]
        if outcome == CONFLICT:
            return [ruling, *self._delegated(self._ruling(ruling.scope, ruling.day))]
        return self._delegated(ruling) if question.type == "name" else [ruling]

    def _delegated(self, fact: Fact) -> list[Fact]:
        """Another body made it, under a delegation."""
        if len(self._unused_bodies()) < 2:
            return []
        # The last, since a delegation that is still being tried out goes to the first.
        delegation = self._delegation(fact.body, fact.day)._replace(scope=self._unused_bodies()[-1])
        return [fact._replace(body=delegation.scope), delegation]

    def _widely_delegated(self, fact: Fact) -> list[Fact]:
        """Another body made it, under a delegation that names no limit."""
        reading = Reading(self.question, self.facts)
        wide = [it for it in self.facts if it.kind == "delegation" and it.shared and reading.covers(it, fact.day)]
        return [fact._replace(body=self._random.choice(wide).scope)] if wide else []

    def _annulled(self, fact: Fact) -> list[Fact]:
        """A delegate's rival or amendment would have won, but fell with all else that it decided in those days."""
        annulments = [it for it in self.facts if it.kind == "annulment"]
        if not annulments:
            return []
        annulment = self._random.choice(annulments)
        day = self._random.randint(annulment.start, annulment.end)
        amends = day > fact.day and self._random.random() < 0.6
        threat = self._change(fact, day) if amends else self._ruling(self._own_scope(), day)
        return [threat._replace(body=annulment.scope)]

    def _extended(self, fact: Fact) -> list[Fact]:
        """It would have lapsed, but was extended."""
        if fact.kind not in ("ruling", "delegation") or fact.end == FOREVER:
            return []
        end = self._random.randint(fact.start, fact.end)
        return [fact._replace(end=end), self._amendment("end", fact, fact.end)]

    def _backdated(self, fact: Fact) -> list[Fact]:
        """It began too late, but was backdated."""
        if fact.kind not in ("ruling", "delegation"):
            return []
        start = self._random.randint(fact.start, min(fact.end, fact.start + 200))
        return [fact._replace(start=start), self._amendment("start", fact, fact.start)]

    def _reinstated(self, fact: Fact) -> list[Fact]:
        """It was withdrawn, and so was the withdrawal."""
        withdrawal = self._amendment("withdrawal", fact)
        return [withdrawal, self._amendment("withdrawal", withdrawal)]

    def _misstated(self, fact: Fact) -> list[Fact]:
        """Its figure was another, and was replaced or raised."""
        if fact.kind != "ruling" or fact.target:
            return []
        step = self._difference()
        if self._random.random() < 0.5 and fact.amount > step:
            return [fact._replace(amount=fact.amount - step), self._amendment("raise", fact, step)]
        return [fact._replace(amount=self._amount()), self._amendment("figure", fact, fact.amount)]

    def _derived(self, fact: Fact) -> list[Fact]:
        """Its figure is worked out from another team's."""
        if fact.kind != "ruling" or fact.target:
            return []
        times = self._random.choice([it for it in (1, 2, 3) if fact.amount % it == 0])
        step = self._difference() * self._random.choice((1, -1)) if times == 1 else 0
        base = self._ruling(self._other_scope(), fact.day - self._random.randint(5, 120))
        base = base._replace(amount=fact.amount // times - step)
        return [fact._replace(target=base.id, times=times, amount=step), base] if base.amount > 0 else []

    def _outranked(self, _: Fact) -> list[Fact]:
        """A rival would have won, but was withdrawn or cut short."""
        rival = self._rival()
        if self._random.random() < 0.5 or rival.start == self.question.day:
            return [rival, self._amendment("withdrawal", rival)]
        return [rival, self._amendment("end", rival, self._random.randint(rival.start, self.question.day - 1))]

    def _spoilt(self, fact: Fact) -> list[Fact]:
        """The fact with one flaw that should make it harmless."""
        flaw = self._random.choice(["not adopted", "no authority", "lapsed", "lapsed", "elsewhere"])
        if flaw == "no authority":
            delegates = [it.scope for it in self.facts if it.kind == "delegation"]
            return [fact._replace(body=self._random.choice(delegates or self._strangers))] * (fact.kind != "delegation")
        if flaw == "lapsed" and (pair := self._delegated(fact)):
            end = fact.day - self._random.randint(1, 12)
            return [pair[0], pair[1]._replace(end=end)]
        if flaw == "elsewhere" and fact.kind == "ruling":
            ended = fact._replace(end=self.question.day - self._random.randint(1, 9))
            return [self._random.choice([ended, fact._replace(scope=self._other_scope())])]
        return [fact._replace(adopted=False)]

    def _change(self, fact: Fact, day: int) -> Fact:
        """The owner's withdrawal or correction."""
        options: list[tuple[Kind, int]] = [("withdrawal", 0)]
        if fact.kind in ("ruling", "delegation"):
            options.append(("end", self._random.randint(fact.start, min(fact.end, fact.start + 200))))
        if fact.kind == "ruling":
            options += [("figure", self._amount()), ("raise", self._difference())]
        kind, amount = self._random.choice(options)
        return self._amendment(kind, fact, amount)._replace(day=day)

    def _rival(self) -> Fact:
        question = self.question
        if question.type == "set" and self._unused_bodies():
            return self._delegation(question.owner, question.day)
        return self._ruling(self._own_scope(), question.day + self._random.randint(-90, 60))

    def _amendment(self, kind: Kind, fact: Fact, amount: int = 0) -> Fact:
        return Fact(self._company.new_id(), kind, self.question.owner, self._after(fact), amount=amount, target=fact.id)

    def _ruling(self, scope: str, day: int) -> Fact:
        random, asked = self._random, self.question.day
        start = min(day + random.randint(-20, 20), asked - random.randint(1, 30))
        end = FOREVER if random.random() < 0.3 else max(asked, day) + random.randint(0, 120)
        return Fact(self._company.new_id(), "ruling", self.question.owner, day, scope, start, end, self._amount())

    def _delegation(self, body: str, covering: int) -> Fact:
        """Always to a body that has no part yet, so that authority never runs in a circle."""
        random = self._random
        day = covering - random.randint(3, 45)
        start, end = random.randint(day, covering), covering + random.randint(0, 60)
        return Fact(self._company.new_id(), "delegation", body, day, self._unused_bodies()[0], start, end)

    def _unused_bodies(self) -> list[str]:
        used = {name for it in self.facts for name in (it.body, it.scope)}
        return [it for it in self._strangers if it not in used]

    def _department(self) -> str:
        return Reading(self.question, self.facts).department(self.question.day)

    def _own_scope(self) -> str:
        return self._random.choice([self.question.team, self._department()])

    def _other_scope(self) -> str:
        own = (self.question.team, self._department())
        return self._random.choice([it for it in [*self._company.departments, *DEPARTMENTS] if it not in own])

    def _after(self, fact: Fact) -> int:
        return fact.day + self._random.randint(2, 90)

    def _amount(self) -> int:
        return self._random.randint(24, 180) * 5

    def _difference(self) -> int:
        return self._random.randint(2, 18) * 5
