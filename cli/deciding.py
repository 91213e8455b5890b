"""What `compare`, `gate` and `select` share."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from milepost.reports.document import Block

format_option = click.option(
    "--format",
    "format_",
    type=click.Choice(["table", "markdown", "json"]),
    default="table",
    show_default=True,
    help="JSON is not rounded.",
)


def agent_option(meaning: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option("--agent", "-a", "agents", metavar="NAME", multiple=True, help=meaning)


def print_decision(blocks: Iterable["Block"], data: Mapping[str, object], notes: Sequence[str], format_: str) -> None:
    from milepost.reports.document import Bullets, to_markdown, to_text

    if format_ == "json":
        click.echo(json.dumps({"schema_version": 1, **data, "notes": notes}, allow_nan=False))
    else:
        click.echo((to_markdown if format_ == "markdown" else to_text)([*blocks, Bullets(notes)]).rstrip())
