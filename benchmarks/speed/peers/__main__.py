"""Run it as `python -m milepost.benchmarks.speed.peers PROGRAMS IMAGE`."""

import random
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import click

from milepost.benchmarks.speed.peers import floor, harnesses
from milepost.benchmarks.speed.peers.harnesses import Harness
from milepost.benchmarks.speed.timing import Timing, timed

TRIALS = 8
COMMANDS = 30
OURS, PEERS, FLOOR = "Milepost", ("Harbor", "Inspect"), "Floor"
# Each with its unit, and how many times better than the better peer Milepost aims to be.
ROWS = {
    "A command in Docker": ("ms", 25),
    "A trial in Docker, one at a time": ("ms", 3),
    "A trial in Docker, four at a time": ("ms", 3),
    "A trial in bubblewrap, one at a time": ("ms", 15),
    "`--help`": ("ms", 8),
    "Memory": ("MB", 1),
    "Memory under 200 MB of output": ("MB", 1),
    "Memory under 1 GB of output": ("MB", None),
}
COMMAND, ALONE, FOUR, BUBBLEWRAP, HELP, MEMORY, LOUD, LOUDER = ROWS

Measure = Callable[[], dict[str, float]]


def _work(
    harness: Harness, home: Path, trials: int = 1, at_once: int = 1, command: str = "true", times: int = 0
) -> tuple[Timing, float]:
    """Gives the seconds that the agent spent on its commands too."""
    with tempfile.TemporaryDirectory(dir=home) as folder:
        out, seconds = Path(folder, "out"), Path(folder, "seconds")
        work = {"WORK_COMMAND": command, "WORK_TIMES": str(times), "WORK_SECONDS": str(seconds)}
        env = work | {"PYTHONPATH": str(home), "HARBOR_TELEMETRY": "0"}
        timing = timed([harness.program, *harness.arguments(trials, at_once, out)], env, home)
        if (passed := harness.passed(out)) != trials:
            sys.exit(f"{harness.name} passed {passed} of {trials} trials, so its time would mean nothing.")
        return timing, float(seconds.read_text())


def _measures(harness: Harness, home: Path, in_bubblewrap: Harness | None) -> Iterator[Measure]:
    work = partial(_work, harness, home)

    def alone() -> dict[str, float]:
        timing = work(TRIALS)[0]
        each = timing.seconds / TRIALS
        # The peers have no such sandbox, so their time in Docker stands for it.
        return {ALONE: each, MEMORY: timing.megabytes} | ({} if in_bubblewrap else {BUBBLEWRAP: each})

    def memory_under(size: str) -> float:
        return work(command=f"yes | head -c {size}", times=1)[0].megabytes

    yield alone
    yield lambda: {FOUR: work(TRIALS, 4)[0].seconds / TRIALS}
    yield lambda: {COMMAND: work(times=COMMANDS)[1] / COMMANDS}
    yield lambda: {HELP: timed([harness.program, "--help"], {"HARBOR_TELEMETRY": "0"}).seconds}
    yield lambda: {LOUD: memory_under("200MB")}
    if in_bubblewrap:
        yield lambda: {BUBBLEWRAP: _work(in_bubblewrap, home, TRIALS)[0].seconds / TRIALS}
        yield lambda: {LOUDER: memory_under("1GB")}


def _floors(image: str) -> Iterator[Measure]:
    yield lambda: {COMMAND: floor.command(COMMANDS), HELP: floor.bare_python(), BUBBLEWRAP: floor.bubblewrap(TRIALS)}
    yield lambda: {ALONE: floor.container(image, TRIALS, 1), FOUR: floor.container(image, TRIALS, 4)}


def _row(name: str, samples: dict[str, list[float]]) -> str:
    unit, target = ROWS[name]
    middle = {who: median(values) * (1000 if unit == "ms" else 1) for who, values in samples.items()}
    cells = [
        f"{middle[who]:,.{int(middle[who] < 20)}f} {unit}" if who in middle else "" for who in (OURS, *PEERS, FLOOR)
    ]
    if not target:
        return f"| {name} | {' | '.join(cells)} | | |"
    lead = min(middle[peer] for peer in PEERS) / middle[OURS]
    return f"| {name} | {' | '.join(cells)} | {lead:.1f}× | {target}×{'' if lead >= target else ', missed'} |"


@click.command()
@click.argument("programs", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("image")
@click.option("--rounds", default=3, show_default=True, type=click.IntRange(1))
def main(programs: Path, image: str, rounds: int) -> None:
    """PROGRAMS is the folder that holds `harbor` and `inspect`. IMAGE is a local one, with Python and bash."""
    samples: dict[str, dict[str, list[float]]] = {row: defaultdict(list) for row in ROWS}
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        ours, embedded = (harnesses.milepost(home, image, sandbox) for sandbox in ("docker", "bubblewrap"))
        peers = [make(home, image, programs) for make in (harnesses.harbor, harnesses.inspect)]
        for harness in (ours, embedded, *peers):  # so that none pays for a cold cache
            _work(harness, home)
        measures = [(OURS, it) for it in _measures(ours, home, embedded)] + [(FLOOR, it) for it in _floors(image)]
        measures += [(peer.name, it) for peer in peers for it in _measures(peer, home, None)]
        for number in range(rounds):
            for who, measure in random.Random(number).sample(measures, len(measures)):
                for row, value in measure().items():
                    samples[row][who].append(value)
                    click.echo(f"Round {number + 1}: {who}: {row}: {value:.4g}", err=True)
    click.echo(f"| | {' | '.join((OURS, *PEERS, FLOOR))} | Lead | Target |\n|---|---|---|---|---|---|---|")
    click.echo("\n".join(_row(name, values) for name, values in samples.items()))


main()
