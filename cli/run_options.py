"""What the commands that start sandboxes share."""

import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from milepost.harness.tasks.targets import Selection
    from milepost.records.plan import Caps

# Spelled out, so that --help imports nothing heavy. A test keeps them true.
WORKLOADS = ("low", "medium", "high", "extreme")
SANDBOXES = ("auto", "docker", "bubblewrap", "process")
SUPERVISORS = ("scripted", "none", "human")

# For each field of `Caps`: the word in its option, its value's name, and what it limits.
CAPS = {
    "usd": ("cost", "USD", "dollars for model calls"),
    "tokens": ("tokens", "N", "tokens"),
    "steps": ("steps", "N", "steps"),
    "seconds": ("seconds", "S", "time"),
}

Command = TypeVar("Command", bound=Callable[..., Any])


class Positive(click.ParamType[float]):
    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = click.FLOAT.convert(value, param, ctx)
        if not 0 < number <= 1e9:  # NaN fails this too, which FloatRange lets through
            self.fail(f"{value} is not a number above 0 and up to a billion.", param, ctx)
        return number


class Whole(click.ParamType[int]):
    """A range whose upper end is too large to be worth showing in the help."""

    name = "integer"

    def __init__(self, least: int, most: int) -> None:
        self._range = click.IntRange(least, most)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        return self._range.convert(value, param, ctx)


SEED = Whole(0, 2**63 - 1)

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
    help="Generate families from this, in place of the suite's own or 0. Repeatable.",
)
sandbox = click.option(
    "--sandbox",
    default="auto",
    show_default=True,
    type=click.Choice(SANDBOXES, case_sensitive=False),
    help="auto takes Docker or Podman, else bubblewrap.",
)
network = click.option(
    "--network",
    metavar="NAME",
    help="The engine's network, such as bridge, for Harbor tasks that ask for one.",
)
jobs = click.option(
    "-n", "--jobs", type=click.IntRange(1, 10_000), metavar="N", help="How many at once.  [default: the cores, up to 4]"
)
retries = click.option(
    "--retries",
    type=click.IntRange(0, 100),
    metavar="N",
    help="How often a trial goes on after its sandbox, engine or worker is lost.  [default: 3]",
)
cluster = click.option(
    "--cluster", metavar="ADDRESS", help="A Dask scheduler whose workers run the trials, or local:N to start N here."
)
requests_per_minute = click.option(
    "--requests-per-minute", type=Positive(), metavar="N", help="Spaces out the requests to each provider."
)


def caps(scope: str) -> Callable[[Command], Command]:
    """The four limits of a `run` or of a `trial`."""

    def add(command: Command) -> Command:
        for field, (word, value, what) in reversed(CAPS.items()):
            command = click.option(
                f"--max-{word}" if scope == "run" else f"--max-trial-{word}",
                f"{scope}_{field}",
                metavar=value,
                type=Whole(1, 10**15) if value == "N" else Positive(),
                help=f"The whole run's {what}. It pauses there." if scope == "run" else f"Each trial's {what}.",
            )(command)
        return command

    return add


def take_caps(scope: str, chosen: dict[str, Any]) -> "Caps":
    from milepost.records.plan import Caps

    return Caps(**{field: chosen.pop(f"{scope}_{field}") for field in CAPS})


def selection(
    targets: Sequence[str], workloads: Sequence[str], seeds: Sequence[int], network: str | None = None
) -> "Selection":
    from milepost.harness.tasks.targets import Selection
    from milepost.records.record import Workload

    return Selection(targets, tuple(map(Workload, workloads)), seeds, network)


@contextmanager
def interruptible(message: str) -> Iterator[None]:
    """Ctrl-C and SIGTERM unwind, so that sandboxes are ended, and exit 3."""
    from milepost.harness.errors import StopRequested

    def stop(*_: object) -> None:
        raise StopRequested

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts background jobs with it ignored
    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    except KeyboardInterrupt:
        click.echo(message, err=True)
        sys.exit(3)
