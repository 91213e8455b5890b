"""`milepost task`."""

import json
from pathlib import Path

import click

from milepost.cli import capture, run_options, sanitize
from milepost.cli.printing import format_option, note, note_next
from milepost.cli.validating import validate_and_exit


@click.group("task")
def command() -> None:
    """List, start, generate, capture, validate, sanitize and pin tasks."""


@command.command("list")
@format_option("table", "json")
def list_(format_: str) -> None:
    """List the task families and suites."""
    from milepost.harness.tasks.suites import read_suite, shipped_suites
    from milepost.tasks import FAMILIES, load_family

    families = {name: load_family(name) for name in FAMILIES}
    if format_ == "json":
        rows = [
            {"family": name, "workloads": family.WORKLOADS, "dimensions": family.DIMENSIONS, "summary": family.SUMMARY}
            for name, family in families.items()
        ]
        click.echo(json.dumps(rows, indent=2))
        return
    for name, family in families.items():
        click.echo(f"{name}  ({', '.join(family.WORKLOADS)})\n    {family.SUMMARY}")
    click.echo("\nSuites, with their uncalibrated budgets for one attempt by one agent:")
    for suite in sorted(map(read_suite, shipped_suites().values()), key=lambda suite: len(suite.sources)):
        size = f"version {suite.version}, {len(suite.sources)} tasks, ${suite.budget_usd:,.2f}"
        click.echo(f"{suite.name}  ({size})\n    {suite.description}")


@command.command()
@click.argument("suite")
def pin(suite: str) -> None:
    """Print the lines that pin a suite's file to its tasks as they are now."""
    from tempfile import TemporaryDirectory

    from milepost.harness.tasks.targets import Selection, load_tasks
    from milepost.records.errors import InputError
    from milepost.records.workspaces.store import Store

    with TemporaryDirectory(prefix="milepost-") as scratch:
        loaded = load_tasks(Selection([suite]), Path(scratch), Store(Path(scratch, "objects")))
    if not loaded.suites:
        raise InputError(f"{suite}: only a suite can be pinned. Name its file, or a suite of `milepost task list`.")
    (found,) = loaded.suites
    click.echo(f'digest = "{found.digest}"')
    if found.budget_usd is not None:
        click.echo(f"budget_usd = {found.budget_usd:.2f}")


@command.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def new(folder: Path) -> None:
    """Write a small working task to edit."""
    from milepost.harness.tasks.new import start_task

    start_task(folder)
    _suggest_validating(folder)


@command.command()
@click.argument("family")
@click.option("--workload", default="low", show_default=True, type=click.Choice(run_options.WORKLOADS, False))
@click.option("--seed", default=0, show_default=True, metavar="N", type=run_options.SEED)
@click.option("--out", metavar="DIR", required=True, type=click.Path(path_type=Path))
def generate(family: str, workload: str, seed: int, out: Path) -> None:
    """Write one of a family's tasks as a folder."""
    from milepost.harness.tasks.sources import Instance
    from milepost.records.record import Workload

    Instance(family, Workload(workload), seed).generate(out)
    _suggest_validating(out)


@command.command()
@run_options.targets
@run_options.workloads
@run_options.seeds
@run_options.sandbox
@run_options.network
@run_options.jobs
@click.option(
    "--repeats", default=3, show_default=True, metavar="N", type=click.IntRange(1, 100), help="How many must agree."
)
def validate(
    targets: tuple[str, ...],
    workloads: tuple[str, ...],
    seeds: tuple[int, ...],
    sandbox: str,
    network: str | None,
    jobs: int | None,
    repeats: int,
) -> None:
    """Test that right work passes, wrong work fails and nothing leaks.

    Exits 1 if any of that is untrue, and 3 if it could not be tested.
    """
    validate_and_exit(run_options.selection(targets, workloads, seeds, network), sandbox, repeats, jobs)


command.add_command(capture.command)
command.add_command(sanitize.command)


def _suggest_validating(folder: Path) -> None:
    note(f"Wrote {folder}.")
    note_next("task", "validate", folder)
