"""The structured facts behind the documents. A day is a number, counted from `EPOCH`."""

from datetime import date, timedelta
from typing import Literal, NamedTuple

EPOCH = date(2022, 1, 1)
ARCHIVE_CLOSES = 1000  # later documents arrive with later milestones
FOREVER = 10**6
REACH = 75  # a question about days covers this many on each side of its own
UNKNOWN, CONFLICT = "unknown", "conflict"
EXECUTIVE = "Executive Office"

Kind = Literal["ruling", "delegation", "annulment", "withdrawal", "figure", "raise", "start", "end", "move"]
AnswerType = Literal["number", "yes/no", "name", "date", "set", "days"]
Answer = int | str | tuple[str, ...]
Subject = tuple[str, str]  # a limit and an office


class Fact(NamedTuple):
    """What one document decides, or only seems to if it is not `adopted`.

    `figure`, `raise`, `start` and `end` correct their `target` by `amount`, which for the last two is a day.
    A ruling with a `target` takes that one's figure, multiplies it by `times` and adds `amount`.
    An annulment withdraws all that the body in its `scope` decided from `start` to `end`.
    """

    id: int
    kind: Kind
    body: str
    day: int
    scope: str = ""  # whom a ruling covers, blank for everyone; the delegate; or the team that moves
    start: int = 0
    end: int = FOREVER
    amount: int = 0
    times: int = 1
    target: int = 0
    department: str = ""  # where a team moves to
    adopted: bool = True
    shared: bool = False  # whether it bears on several cases
    offices: tuple[str, ...] = ()  # where a shared delegation or an annulment applies, to all that its body owns
    filed: int = 0  # for a mislaid document, the day on which it turns up

    @property
    def arrives(self) -> int:
        return max(self.day, self.filed)


class Question(NamedTuple):
    type: AnswerType
    limit: str
    office: str
    owner: str
    team: str
    first_department: str
    day: int
    claim: int  # the amount that a question of type yes/no or days asks about


def calendar(day: int) -> date:
    return EPOCH + timedelta(days=day)
