"""`milepost clean`."""

import sys
from pathlib import Path

import click

from milepost.cli import run_options
from milepost.cli.printing import note


@click.command("clean")
@click.argument("run", metavar="RUN", type=click.Path(path_type=Path))
@run_options.cluster
def command(run: Path, cluster: str | None) -> None:
    """Remove the containers and temporary files that a killed run left. Its results stay.

    Exits 3 if some may be left, as when the engine does not answer.
    """
    from milepost.harness.clean import clean

    swept = clean(run, cluster, note)
    note(f"Removed: containers {swept.containers}, temporary folders {swept.folders}, stray files {swept.files}.")
    for doubt in swept.doubts:
        note(f"Some containers may be left: {doubt}")
    sys.exit(3 if swept.doubts else 0)
