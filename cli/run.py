"""`milepost run`."""

import sys
from functools import partial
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
    help="llm:PROVIDER/MODEL, team:PROVIDER/MODEL, claude-code:MODEL, codex:MODEL, mini-swe-agent:MODEL, "
    "command:SHELL, python:MODULE:CLASS, FILE.toml, manual, replay:RUN, reference, noop or simulated:skill=P. "
    "Repeatable.",
)
@click.option("--out", metavar="RUN", required=True, type=click.Path(path_type=Path), help="The run folder to write.")
@click.option(
    "-k", "--attempts", default=1, type=click.IntRange(1, 10_000), metavar="N", help="Trials of each task and agent."
)
@run_options.workloads
@run_options.seeds
@run_options.jobs
@run_options.retries
@run_options.cluster
@click.option(
    "--supervisor",
    default="scripted",
    show_default=True,
    type=click.Choice(run_options.SUPERVISORS, case_sensitive=False),
    help="none gives no hints or repairs; human waits for `milepost review`.",
)
@run_options.sandbox
@run_options.network
@click.option("--policy", metavar="FILE", type=click.Path(path_type=Path), help="Risk rules, checkpoints and warnings.")
@click.option("--rates", metavar="FILE", type=click.Path(path_type=Path), help="Your own rates and model prices.")
@click.option(
    "--budget", "budget_usd", metavar="USD", type=run_options.Positive(), help="A trial's planned cost. Stops nothing."
)
@click.option(
    "--budget-from", metavar="RUN", type=click.Path(path_type=Path), help="Plan on what each task cost in that run."
)
@run_options.caps("run")
@run_options.caps("trial")
@run_options.requests_per_minute
@click.option("--dry-run", is_flag=True, help="Check keys, prices, images and disk, and print the budget.")
def command(
    targets: tuple[str, ...], workloads: tuple[str, ...], seeds: tuple[int, ...], dry_run: bool, **chosen: Any
) -> None:
    """Run agents on tasks, and record every trial.

    Exits 0 whether the agents pass or fail, and 3 if the run paused or any trial ended in an error. A dry run exits 1
    if any of its checks fails.
    """
    from milepost.cli import running
    from milepost.harness.run import run
    from milepost.harness.settings import Settings

    caps: dict[str, Any] = {f"{scope}_caps": run_options.take_caps(scope, chosen) for scope in ("run", "trial")}
    selection = run_options.selection(targets, workloads, seeds, chosen.pop("network"))
    given = {name: value for name, value in chosen.items() if value is not None}
    settings = Settings(selection, command=("milepost", *sys.argv[1:]), **caps, **given)
    sys.exit(running.rehearse(settings) if dry_run else running.follow(settings.out, partial(run, settings)))
