"""What the commands that read runs share."""

import gc
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from milepost.cli.printing import format_option, note

if TYPE_CHECKING:
    from milepost.scorers.figures import Group
    from milepost.scorers.pool import Pool

runs_argument = click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
figures_format = format_option("table", "json", "csv", help_="JSON and CSV are not rounded.")
public_option = click.option(
    "--public", is_flag=True, help="Leave out transcripts, diffs, hidden checks, seeds and local paths."
)


def read_pool(paths: Sequence[Path], *, public: bool = False) -> "Pool":
    from milepost.records.run_folder import read_run
    from milepost.scorers.pool import pool

    # Records hold no cycles, and searching millions of new objects for some would double the time taken.
    gc.disable()
    try:
        return pool([read_run(path) for path in paths], public=public)
    finally:
        gc.freeze()
        gc.enable()


def print_notes(pool: "Pool") -> None:
    for said in pool.notes:
        note(f"Note: {said}")
    for warning in pool.warnings:
        note(f"Warning: {warning}")


def print_groups(
    pool: "Pool", groups: Sequence["Group"], format_: str, table: Callable[[Sequence["Group"]], str]
) -> None:
    from milepost.reports.data import to_csv, to_json

    if format_ == "json":
        click.echo(to_json(groups, [*pool.warnings, *pool.notes]))
    else:
        click.echo(to_csv(groups) if format_ == "csv" else table(groups))
    print_notes(pool)
