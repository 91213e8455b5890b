"""Validates tasks, and prints what was found."""

import sys
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING, NoReturn

import click

from milepost.cli import run_options
from milepost.cli.printing import note
from milepost.records.text import printable

if TYPE_CHECKING:
    from milepost.harness.tasks.targets import Selection
    from milepost.harness.tasks.validate import Result


def validate_and_exit(selection: "Selection", sandbox: str, repeats: int, jobs: int | None) -> NoReturn:
    from milepost.harness.errors import HarnessError
    from milepost.harness.settings import default_jobs
    from milepost.harness.stage import set_stage
    from milepost.harness.tasks import validate as validation

    try:
        with run_options.interruptible("Interrupted."), set_stage(selection, sandbox, trusted=True, note=note) as stage:
            stage.prepare(note)
            counts = _print_results(validation.validate(stage, repeats, jobs or default_jobs()))
    except HarnessError as error:
        note(f"Error: validation could not finish: {error}")
        sys.exit(3)
    click.echo(", ".join(f"{counts[status]} {status.lower()}" for status in validation.Status))
    sys.exit(1 if counts[validation.Status.FAILED] else 0)


def _print_results(results: "Iterable[Result]") -> Counter[str]:
    counts: Counter[str] = Counter()
    for task, of_task in groupby(results, key=lambda result: result.task):
        click.echo(printable(task))
        for result in of_task:
            click.echo(printable(f"  {result.status:9}{result.claim}{f' ({result.detail})' if result.detail else ''}"))
            counts[result.status] += 1
    return counts
