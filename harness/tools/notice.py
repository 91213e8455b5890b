"""Tells an agent of the tools that it has."""

from collections.abc import Sequence
from pathlib import Path

from milepost.harness.tools.contract import Contract, as_json

OPENING = Path(__file__).with_name("notice.md")


def notice(contracts: Sequence[Contract]) -> str:
    return "\n\n".join([OPENING.read_text(encoding="utf-8").strip(), *map(_describe, contracts)])


def _describe(contract: Contract) -> str:
    limit = contract.rate_limit
    facts = {
        "Side effects": contract.side_effects,
        "Input": as_json(contract.input),
        "Output": as_json(contract.output),
        **{f"Error `{code}`": meaning for code, meaning in contract.errors.items()},
        "Limits": f"{contract.seconds:g} seconds a call" + (f"; calls a {limit.per}: {limit.calls}" if limit else ""),
    }
    heading = f"`{contract.name}` ({contract.permission}): {contract.description}"
    return "\n".join([heading, *(f"- {label}: {fact}" for label, fact in facts.items())])
