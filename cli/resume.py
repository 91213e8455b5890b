"""`milepost resume`."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from milepost.cli import run_options


@click.command("resume")
@click.argument("out", metavar="RUN", type=click.Path(path_type=Path))
@run_options.caps("run")
@run_options.jobs
@run_options.retries
@run_options.cluster
@run_options.requests_per_minute
def command(out: Path, **chosen: Any) -> None:
    """Go on with a run's unfinished trials, and those that ended in an error.

    A limit given here replaces the run's own, and counts what is already spent. Time counts from now.
    """
    from milepost.cli import running
    from milepost.harness.resume import Changes, resume

    caps = run_options.take_caps("run", chosen)
    sys.exit(running.follow(out, partial(resume, out, Changes(caps, **chosen))))
