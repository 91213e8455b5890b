"""Sets the submission's invoices beside the true ones."""

import builtins
from collections.abc import Iterator
from typing import Any

from milepost.tasks.kit.submission import LostError, Worker

Cases = list[tuple[dict[str, Any], dict[str, dict[str, int]]]]
SECONDS = 90
WRONG = "Finance worked some invoices out by hand, and yours differ."


def faults(driver: str, cases: Cases) -> Iterator[str | None]:
    """For each invoice, what is wrong with it. The words name no amount, line or account."""
    # Latest first, as the README allows, so that nothing can be carried from call to call.
    asked = [(account, sorted(true, reverse=True)) for account, true in cases]
    try:
        with Worker(driver, site=True) as worker:
            replies = worker.ask(asked, SECONDS)
    except LostError as error:
        yield from (f"Your code {error}." for _, months in asked for _ in months)
        return
    for index, (_, true) in enumerate(cases):
        for place, month in enumerate(asked[index][1]):
            yield _fault(_item(_item(replies, index), place), true[month])


def _item(items: object, index: int) -> object:
    return items[index] if isinstance(items, list) and index < len(items) else None


def _fault(reply: object, true: dict[str, int]) -> str | None:
    if isinstance(reply, dict):
        return None if {name: cents for name, cents in reply.items() if cents != 0} == true else WRONG
    known = isinstance(reply, str) and reply in vars(builtins)
    return f"`invoice` raised {reply if known else 'an error'}, or gave something other than whole cents by line."
