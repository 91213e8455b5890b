"""The error that a user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Bad usage or input. The message names the file, the field and the remedy."""


def suggest(word: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid word nearest to `word`, or all of them where none is near."""
    by_folded = {choice.casefold(): choice for choice in valid}
    if nearest := get_close_matches(word[:200].casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    return f"Choose from: {', '.join(by_folded.values())}." if by_folded else "There is nothing to choose from."
