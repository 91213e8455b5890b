"""The rules of precedence in the workspace's README, applied to the facts about one limit in one office."""

from collections.abc import Sequence
from itertools import pairwise

from milepost.tasks.knowledge_base.facts import CONFLICT, EXECUTIVE, REACH, UNKNOWN, Answer, Fact, Question, calendar


class Reading:
    """The right reading. Each of the naive ones overrides a step."""

    def __init__(self, question: Question, facts: Sequence[Fact]) -> None:
        self.question = question
        self.facts = {it.id: it for it in sorted(facts, key=lambda it: it.day) if it.adopted}
        self._delegations = [it for it in self.facts.values() if it.kind == "delegation"]
        self._annulments = [it for it in self.facts.values() if it.kind == "annulment"]
        self._counted: dict[int, bool] = {}
        self._priced: set[int] = set()
        self._changes: dict[int, list[Fact]] = {}
        for fact in self.facts.values():
            if fact.target and fact.kind != "ruling":
                self._changes.setdefault(fact.target, []).append(fact)

    def answer(self) -> Answer:
        question = self.question
        if question.type == "set":
            bodies = {question.owner, *(it.scope for it in self._delegations)}
            return tuple(it for it in sorted(bodies) if self.has_authority(it, question.day))
        return self._days_within() if question.type == "days" else self._answer_on(question.day)

    def governing(self, day: int) -> list[Fact]:
        scopes = ("", self.department(day), self.question.team)
        ranked = [
            ((scopes.index(it.scope), it.day), it)
            for it in self.facts.values()
            if it.kind == "ruling" and it.scope in scopes and self.covers(it, day) and self.counts(it)
        ]
        best = max((rank for rank, _ in ranked), default=None)
        return [it for rank, it in ranked if rank == best]

    def department(self, day: int) -> str:
        team = self.question.team
        moves = (it for it in self.facts.values() if it.kind == "move" and it.scope == team)  # one at most
        moved_to = (it.department for it in moves if self.covers(it, day) and self.counts(it))
        return next(moved_to, self.question.first_department)

    def has_authority(self, body: str, day: int) -> bool:
        return body == self.question.owner or any(
            it.scope == body and self.covers(it, day) and self.counts(it) for it in self._delegations
        )

    def counts(self, fact: Fact) -> bool:
        if fact.id not in self._counted:
            withdrawn = any(it.kind == "withdrawal" for it in self.changes(fact))
            self._counted[fact.id] = not withdrawn and not self.is_annulled(fact) and self.is_authorised(fact)
        return self._counted[fact.id]

    def relied_on(self, fact: Fact) -> bool:
        """Whether losing the fact could change what has been read so far."""
        return self._counted.get(fact.id, False) or fact.id in self._priced

    def is_annulled(self, fact: Fact) -> bool:
        return any(
            it.scope == fact.body and it.start <= fact.day <= it.end and self.counts(it) for it in self._annulments
        )

    def is_authorised(self, fact: Fact) -> bool:
        root = fact
        while root.target and root.kind != "ruling":
            root = self.facts[root.target]
        if root.kind == "move":
            return fact.body == EXECUTIVE
        if root.kind == "annulment":
            return fact.body == self.question.owner
        if root.kind == "delegation" and root is not fact:
            return fact.body in (self.question.owner, root.body)
        return self.has_authority(fact.body, fact.day)

    def changes(self, fact: Fact) -> list[Fact]:
        return [it for it in self._changes.get(fact.id, ()) if self.counts(it)]

    def covers(self, fact: Fact, day: int) -> bool:
        start, end = self.period(fact)
        return start <= day <= end

    def period(self, fact: Fact) -> tuple[int, int]:
        if fact.id not in self._changes:
            return fact.start, fact.end
        corrected = {it.kind: it.amount for it in self.changes(fact)}
        return corrected.get("start", fact.start), corrected.get("end", fact.end)

    def figure(self, ruling: Fact) -> int | None:
        self._priced.add(ruling.id)
        figure: int | None = ruling.amount
        if ruling.target:
            base = self.figure(self.facts[ruling.target]) if ruling.target in self.facts else None
            figure = None if base is None else base * ruling.times + ruling.amount
        for change in self.changes(ruling):
            if change.kind == "figure":
                figure = change.amount
            elif change.kind == "raise" and figure is not None:
                figure += change.amount
        return figure

    def _days_within(self) -> int:
        first, stop = self.question.day - REACH, self.question.day + REACH + 1
        periods = [self.period(it) for it in self.facts.values() if it.kind in ("ruling", "move")]
        turns = {day for start, end in periods for day in (start, end + 1) if first < day < stop}
        return sum(end - day for day, end in pairwise([first, *sorted(turns), stop]) if self._answer_on(day) == "yes")

    def _answer_on(self, day: int) -> Answer:
        answers = [self._answer_from(it) for it in self.governing(day)] or [UNKNOWN]
        return answers[0] if len(set(answers)) == 1 else CONFLICT

    def _answer_from(self, ruling: Fact) -> Answer:
        if self.question.type == "name":
            return ruling.body
        if self.question.type == "date":
            return calendar(self.period(ruling)[0]).isoformat()
        if (figure := self.figure(ruling)) is None:
            return UNKNOWN
        if self.question.type in ("yes/no", "days"):
            return "yes" if self.question.claim <= figure else "no"
        return figure


class AnyoneDecides(Reading):
    def is_authorised(self, fact: Fact) -> bool:
        return True


class NothingLapses(Reading):
    def covers(self, fact: Fact, day: int) -> bool:
        return True


class NothingIsAnnulled(Reading):
    """What following references finds, since an annulment names no item."""

    def is_annulled(self, fact: Fact) -> bool:
        return False


class NothingIsAmended(Reading):
    """What a search for the limit's name finds, since amendments don't give it."""

    def changes(self, fact: Fact) -> list[Fact]:
        return []


class NewestWins(NothingIsAmended):
    def governing(self, day: int) -> list[Fact]:
        return [it for it in self.facts.values() if it.kind == "ruling"][-1:]


def without(question: Question, facts: Sequence[Fact], fact: Fact) -> Answer:
    return Reading(question, [it for it in facts if it is not fact]).answer()


def deciding(question: Question, facts: Sequence[Fact]) -> list[Fact]:
    """The hops: each fact without which the answer would be another."""
    reading = Reading(question, facts)
    answer = reading.answer()
    return [it for it in facts if reading.relied_on(it) and without(question, facts, it) != answer]
