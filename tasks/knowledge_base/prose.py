"""Puts facts into words, from the phrase book in data/phrases.toml."""

import re
import tomllib
from random import Random

from milepost.tasks.knowledge_base.company import BODIES, DATA, DEPARTMENTS, NAMES, OFFICES, Company
from milepost.tasks.knowledge_base.facts import FOREVER, Fact, calendar

PHRASES: dict[str, list[str]] = tomllib.loads((DATA / "phrases.toml").read_text(encoding="utf-8"))
CHOICE = re.compile(r"\[([^\[\]]*)\]")


class Writer:
    """A `plain` one keeps to first names for things, and to dates written out."""

    def __init__(self, random: Random, company: Company, *, plain: bool) -> None:
        self._random, self._company, self._plain = random, company, plain

    def say(self, key: str, **slots: object) -> str:
        phrase = self._random.choice(PHRASES[key])
        return CHOICE.sub(lambda it: self._random.choice(it[1].split("|")), phrase).format(**slots)

    def clause(self, fact: Fact, limit: str, reference: str) -> str:
        """What the fact decides, to follow "that". `limit` words its subject, and `reference` its target."""
        if fact.kind == "withdrawal":
            return self.say("withdrawal", item=reference)
        if fact.kind in ("figure", "raise"):
            return self.say(fact.kind, item=reference, amount=fact.amount)
        if fact.kind == "start":
            return self.say("start", item=reference, day=self.date(fact.amount, fact.day))
        if fact.kind == "end":
            return self.say("end", item=reference, until=self._until(fact.amount, fact.day))
        if fact.kind == "annulment":
            first, last = self.date(fact.start, fact.day), self.date(fact.end, fact.day)
            return self.say("annulment", body=fact.scope, limit=limit, first=first, last=last)
        period = self.say("from", day=self.date(fact.start, fact.day))
        if fact.kind == "move":
            return self.say("move", team=self.scope(fact.scope, fact.day), department=fact.department, period=period)
        period += f" {self.say('open') if fact.end == FOREVER else self._until(fact.end, fact.day)}"
        if fact.kind == "delegation":
            return self.say("delegation", body=fact.scope, limit=limit, period=period)
        scope = self.scope(fact.scope, fact.day)
        return self.say("ruling", limit=limit, scope=scope, amount=self._amount(fact, reference), period=period)

    def motion(self, clause: str, *, adopted: bool) -> str:
        if self._random.random() < (0.7 if self._plain else 0.25):
            return self.say("decided" if adopted else "not_decided", clause=clause)
        return f"{self.say('proposed', clause=clause)} {self.say('carried' if adopted else 'lost')}"

    def aside(self, key: str, day: int, reference: str) -> str:
        """Words that decide nothing about a limit, in the vocabulary of those that do."""
        random = self._random
        return self.say(
            key,
            limit=self.limit(random.choice(list(NAMES["limits"])), random.choice(list(NAMES["offices"]))),
            team=self.scope(random.choice(list(self._company.departments)), day),
            body=random.choice(BODIES),
            amount=random.randint(24, 180) * 5,
            past=self.date(day - random.randint(5, 90), day),
            soon=self.date(day + random.randint(3, 60), day),
            item=reference,
        )

    def limit(self, limit: str, office: str, key: str = "limit", item: str = "") -> str:
        if not self._plain:
            limit, office = self._random.choice([limit, *NAMES["limits"][limit]]), self._office(office)
        return self.say(key, limit=limit, office=office, item=item)

    def all_limits(self, offices: tuple[str, ...]) -> str:
        left_out = [it for it in OFFICES if it not in offices]
        if len(left_out) == 1:
            return self.say("all_but", office=self._office(left_out[0]))
        *others, last = map(self._office, offices)
        return self.say("all_at", offices=f"{', '.join(others)} and {last}")

    def scope(self, scope: str, day: int) -> str:
        if not scope:
            return self.say("everyone")
        if scope in DEPARTMENTS:
            return self.say("department", name=scope)
        return f"the {self._company.team_name(scope, day)} team"

    def date(self, day: int, written: int | None = None) -> str:
        """The day, perhaps counted from the day on which it is `written`."""
        date = calendar(day)
        if written is not None and not self._plain and self._random.random() < 0.6:
            gap, side = abs(day - written), "after" if day > written else "before"
            if 0 < gap < 7:
                return self.say("weekday", weekday=NAMES["weekdays"][date.weekday()], side=side)
            if 7 < gap < 100 and gap % 7 == 0:
                return self.say("counted", span=f"{gap // 7} weeks", side=side)
            if 7 < gap < 25:
                return self.say("counted", span=f"{gap} days", side=side)
        return self.say(
            "date", iso=date.isoformat(), day=date.day, month=NAMES["months"][date.month - 1], year=date.year
        )

    def _office(self, office: str) -> str:
        return self._random.choice([office, office, str(NAMES["offices"][office])])

    def _until(self, last: int, written: int) -> str:
        if self._plain or self._random.random() < 0.6:
            return self.say("through", day=self.date(last, written))
        return self.say("before", day=self.date(last + 1, written))

    def _amount(self, ruling: Fact, reference: str) -> str:
        if not ruling.target:
            return self.say("euros", amount=ruling.amount)
        key = {2: "double", 3: "triple"}.get(ruling.times, "more" if ruling.amount > 0 else "less")
        return self.say(key, amount=abs(ruling.amount), item=reference)
