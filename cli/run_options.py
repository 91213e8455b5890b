"""Options shared by the commands that start sandboxes."""

from typing import Any

import click

# Spelled out, so that --help imports nothing heavy. A test keeps them true.
WORKLOADS = ("low", "medium", "high", "extreme")
SANDBOXES = ("auto", "docker", "bubblewrap", "process")
SUPERVISORS = ("scripted", "none")
SEED = click.IntRange(0, 2**63 - 1)


class Positive(click.ParamType[float]):
    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = click.FLOAT.convert(value, param, ctx)
        if not 0 < number <= 1e9:  # NaN fails this too, which FloatRange lets through
            self.fail(f"{value} is not a number above 0 and up to a billion.", param, ctx)
        return number


targets = click.argument("targets", metavar="SUITE|FAMILY|FOLDER...", nargs=-1, required=True)
workloads = click.option(
    "--workload",
    "workloads",
    multiple=True,
    type=click.Choice(WORKLOADS, case_sensitive=False),
    help="Only tasks of this workload. Repeatable.",
)
seeds = click.option(
    "--seed",
    "seeds",
    multiple=True,
    type=SEED,
    metavar="N",
    help="Generate families from this seed, in place of the suite's own or 0. Repeatable.",
)
sandbox = click.option(
    "--sandbox",
    default="auto",
    show_default=True,
    type=click.Choice(SANDBOXES, case_sensitive=False),
    help="auto takes Docker or Podman, else bubblewrap.",
)
jobs = click.option(
    "-n", "--jobs", type=click.IntRange(1, 1024), metavar="N", help="How many at once.  [default: the cores, up to 4]"
)
