"""The error that a user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Bad usage or input. The message names the file, the field and the remedy."""


def nearest(word: str, valid: Iterable[str]) -> str | None:
    """The valid word that `word` may be a slip for."""
    by_folded = {choice.casefold(): choice for choice in valid}
    return next((by_folded[it] for it in get_close_matches(word[:200].casefold(), by_folded, n=1)), None)


def suggest(word: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid word nearest to `word`, or all of them where none is near."""
    choices = list({choice.casefold(): choice for choice in valid}.values())
    if meant := nearest(word, choices):
        return f"Did you mean '{meant}'?"
    return f"Choose from: {', '.join(choices)}." if choices else "There is nothing to choose from."
