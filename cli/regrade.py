"""`milepost regrade`."""

import sys
from pathlib import Path
from typing import Any

import click

from milepost.cli import run_options
from milepost.cli.printing import format_option, note, note_next


@click.command("regrade")
@click.argument("source", metavar="RUN", type=click.Path(path_type=Path))
@click.argument("targets", metavar="[SUITE|FAMILY|FOLDER...]", nargs=-1)
@click.option("--out", metavar="NEW", required=True, type=click.Path(path_type=Path), help="The run folder to write.")
@click.option("--sandbox", type=click.Choice(run_options.SANDBOXES, False), help="[default: the run's]")
@run_options.jobs
@format_option("text", "json")
def command(format_: str, **chosen: Any) -> None:
    """Judge a run's stored submissions by corrected checks, into a new run, and print what changed.

    The tasks are read again from where the run found them, unless you name others with the same ids.
    Exits 3 if any trial of the new run is an error or has not ended.
    """
    from milepost.harness.regrade.changes import CHANGES_FILE, as_text
    from milepost.harness.regrade.run import Request, regrade
    from milepost.records.record import Outcome
    from milepost.records.run_folder import read_run

    request = Request(command=("milepost", *sys.argv[1:]), **chosen)
    with run_options.interruptible(f"Interrupted. Remove {request.out}, and regrade again."):
        changes = regrade(request, note)
    click.echo(
        (request.out / CHANGES_FILE).read_text(encoding="utf-8").strip() if format_ == "json" else as_text(changes)
    )
    new = read_run(request.out)
    incomplete = bool(new.unfinished) or any(record.outcome is Outcome.ERROR for record in new.records)
    note_next("score", request.out)
    sys.exit(3 if incomplete else 0)
