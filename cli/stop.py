"""`milepost stop`."""

from pathlib import Path

import click

from milepost.cli.printing import note, note_next


@click.command("stop")
@click.argument("run", metavar="RUN", type=click.Path(path_type=Path))
def command(run: Path) -> None:
    """Halt a run, so that it can be resumed. Returns once its process and sandboxes are gone."""
    from milepost.harness.presence import stop
    from milepost.records.run_folder import read_run

    stopped = stop(run)
    left = len(read_run(run).unfinished)
    note(f"{'Stopped' if stopped else 'It was not running'}. Trials that have not ended: {left}.")
    if left:
        note_next("resume", run)
