"""What `compare`, `gate` and `select` share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from milepost.cli.printing import format_option, print_json

if TYPE_CHECKING:
    from milepost.reports.document import Block

decision_format = format_option("table", "markdown", "json", help_="JSON is not rounded.")


def agent_option(meaning: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option("--agent", "-a", "agents", metavar="NAME", multiple=True, help=meaning)


def print_decision(blocks: Iterable["Block"], data: Mapping[str, object], notes: Sequence[str], format_: str) -> None:
    from milepost.reports.document import Bullets, to_markdown, to_text

    if format_ == "json":
        print_json({**data, "notes": notes})
    else:
        click.echo((to_markdown if format_ == "markdown" else to_text)([*blocks, Bullets(notes)]).rstrip())
