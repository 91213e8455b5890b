"""SPDX licence expressions, and the licence that a text is."""

import re
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path

from packaging.licenses import canonicalize_license_expression

MAX_EXPRESSION = 300
SIGNS = Path(__file__).with_name("licence_signs.toml")


def licence_of(name: str) -> str | None:
    """An SPDX id in the form that is compared, or None if it isn't one.

    A GNU licence's text doesn't say whether later versions apply, so `-only`, `-or-later` and `+` are dropped.
    """
    if not re.fullmatch(r"[A-Za-z0-9.-]{1,100}\+?", name):
        return None
    try:
        return re.sub(r"(-only|-or-later)?\+?$", "", canonicalize_license_expression(name).lower())
    except ValueError:
        return None


def satisfied(expression: str, acceptable: Callable[[str], bool]) -> bool:
    """Whether some choice among its `OR`s leaves only acceptable names. An exception changes nothing."""
    if len(expression) > MAX_EXPRESSION:
        raise ValueError("too long for a licence expression")
    ahead = re.findall(r"[()]|[^\s()]+", expression)[::-1]

    def take(word: str) -> bool:
        return bool(ahead and ahead[-1].upper() == word and ahead.pop())

    def name() -> str:
        if not ahead or ahead[-1].upper() in ("(", ")", "AND", "OR", "WITH"):
            raise ValueError("a name is missing")
        return str(ahead.pop())

    def term() -> bool:
        if take("("):
            inner = choice()
            if not take(")"):
                raise ValueError("a bracket is not closed")
            return inner
        licence = name()
        if take("WITH"):
            name()
        return acceptable(licence)

    def choice() -> bool:
        options = [term()]
        while (both := take("AND")) or take("OR"):
            options.append(options.pop() & term() if both else term())
        return any(options)

    if expression.count("(") > 20:
        raise ValueError("nested too deeply")
    result = choice()
    if ahead:
        raise ValueError("not a licence expression")
    return result


def identify(text: str) -> list[str]:
    """Every licence whose telling phrases are in the text."""
    words = " ".join(re.findall(r"[a-z0-9]+", text.lower()))
    return [
        name
        for name, signs in _signs().items()
        if all(phrase in words for phrase in signs["has"])
        and not any(phrase in words for phrase in signs.get("lacks", ()))
    ]


@cache
def _signs() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(SIGNS.read_text())
