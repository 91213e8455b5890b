"""Reads the cells that hold words."""

import re
import unicodedata
from enum import StrEnum
from typing import TypeVar

from milepost.records.errors import suggest
from milepost.records.importers.table.columns import MAX_NAME
from milepost.records.importers.table.numbers import CellError
from milepost.records.record import Outcome

Choice = TypeVar("Choice", bound=StrEnum)

_BLANKS = frozenset({"", "n/a", "#n/a", "na", "<na>", "null", "none", "unknown", "-", "–", "—"})
_OUTCOME_WORDS = {
    Outcome.ACCEPTED: "accepted pass passed true t yes y success succeeded resolved solved",
    Outcome.FAILED: "failed fail failure false f no n unresolved unsolved rejected",
    Outcome.CANCELLED: "cancelled canceled",
    Outcome.ERROR: "error errored",
}
_OUTCOMES = {word: outcome for outcome, words in _OUTCOME_WORDS.items() for word in words.split()}


def is_blank(cell: str) -> bool:
    return cell.casefold() in _BLANKS


def read_name(cell: str) -> str:
    if not cell:
        raise CellError("is blank. Fill it in on every row, or remove the line if it is not a trial.")
    if len(cell) > MAX_NAME:
        raise CellError(f"is longer than {MAX_NAME} characters. Shorten it.")
    if "\n" in cell or "\r" in cell:
        raise CellError("runs over several lines. Look for a stray quote.")
    return unicodedata.normalize("NFC", cell)


def read_outcome(cell: str) -> Outcome:
    if flag := re.fullmatch(r"([01])(?:[.,]0+)?", cell):
        return Outcome.ACCEPTED if flag[1] == "1" else Outcome.FAILED
    if outcome := _OUTCOMES.get(cell.casefold()):
        return outcome
    if is_blank(cell):
        raise CellError("gives no outcome. Write 'failed' if the agent did not finish, or 'error' if the set-up broke.")
    if re.fullmatch(r"[-+0-9.,% ]+", cell):
        raise CellError("is a score, not an outcome. Decide what counts as a pass, and give a column of 1 and 0.")
    raise CellError(f"is not an outcome. {suggest(cell, Outcome)} True/false, pass/fail and 1/0 also do.")


def read_choice(cell: str, choices: type[Choice], field: str) -> Choice:
    try:
        return choices(cell.casefold())
    except ValueError:
        remedy = f"To leave the column out, add --map {field}="
        raise CellError(f"is not a known {field}. {suggest(cell, choices)} {remedy}") from None
