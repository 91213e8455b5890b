"""How commands print: data to stdout, and all else to stderr."""

import json
import shlex
from collections.abc import Callable, Mapping
from typing import Any

import click

from milepost.records.text import printable


def format_option(*formats: str, help_: str | None = None) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The first is the default."""
    choice = click.Choice(formats, case_sensitive=False)
    return click.option("--format", "format_", type=choice, default=formats[0], show_default=True, help=help_)


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def note_next(*words: object) -> None:
    note(f"Next: {shlex.join(['milepost', *map(str, words)])}")


def print_json(data: Mapping[str, object]) -> None:
    click.echo(json.dumps({"schema_version": 1, **data}, allow_nan=False))
