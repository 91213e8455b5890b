"""`milepost run`."""

import shlex
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from milepost.cli import run_options


@click.command("run")
@run_options.targets
@click.option(
    "-a",
    "--agent",
    "agents",
    metavar="[NAME=]SPEC",
    multiple=True,
    required=True,
    help="reference, noop, simulated:skill=P, command:SHELL or llm:PROVIDER/MODEL. Repeatable.",
)
@click.option("--out", metavar="RUN", required=True, type=click.Path(path_type=Path), help="The run folder to write.")
@click.option(
    "-k", "--attempts", default=1, type=click.IntRange(1, 10_000), metavar="N", help="Trials of each task and agent."
)
@run_options.workloads
@run_options.seeds
@run_options.jobs
@click.option(
    "--supervisor",
    default="scripted",
    show_default=True,
    type=click.Choice(run_options.SUPERVISORS, case_sensitive=False),
    help="none gives no hints or repairs.",
)
@run_options.sandbox
@click.option("--rates", metavar="FILE", type=click.Path(path_type=Path), help="Your own rates and model prices.")
@click.option(
    "--budget", "budget_usd", metavar="USD", type=run_options.Positive(), help="A trial's planned cost. Stops nothing."
)
@click.option("--max-steps", metavar="N", type=click.IntRange(1, 10**9), help="Replaces each task's step limit.")
@click.option("--max-seconds", metavar="S", type=run_options.Positive(), help="Replaces each task's time limit.")
def command(targets: tuple[str, ...], workloads: tuple[str, ...], seeds: tuple[int, ...], **chosen: Any) -> None:
    """Run agents on tasks, and record every trial.

    Exits 0 whether the agents pass or fail, and 3 if any trial ended in an error or did not end.
    """
    from milepost.cli.progress import Progress
    from milepost.harness.run import run
    from milepost.harness.settings import Settings

    settings = Settings(run_options.selection(targets, workloads, seeds), command=("milepost", *sys.argv[1:]), **chosen)
    interrupted = f"Interrupted. Any trials that had ended are in {settings.out}."
    with run_options.interruptible(interrupted), closing(Progress()) as progress:
        run(settings, progress)
    sys.exit(_conclude(settings.out))


def _conclude(out: Path) -> int:
    from milepost.records.record import Outcome
    from milepost.records.run_folder import read_run
    from milepost.reports.terminal import summary_table

    finished = read_run(out)
    click.echo(summary_table(finished))
    click.echo(f"Next: {shlex.join(['milepost', 'report', str(out), '--out', str(out / 'report')])}", err=True)
    return 3 if any(record.outcome is Outcome.ERROR for record in finished.records) else 0
