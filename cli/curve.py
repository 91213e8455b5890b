"""`milepost curve`"""

from math import isfinite
from pathlib import Path

import click

from milepost.cli.scoring import figures_format, print_groups, read_pool, runs_argument


def _penalty(_context: click.Context, _option: click.Parameter, value: float) -> float:
    if not isfinite(value) or value < 0:
        raise click.BadParameter("give a number from 0 up.")
    return value


@click.command("curve")
@runs_argument
@click.option(
    "--x",
    "axis",
    type=click.Choice(["workload", "milestones", "steps", "human_minutes"]),
    default="workload",
    show_default=True,
    help="The size of the work. A numeric axis also gets a fitted curve and its horizons.",
)
@click.option("--metric", metavar="KEY", default="pass_rate", show_default=True, help="What to measure along it.")
@click.option(
    "--weights",
    type=click.Choice(["task", "family"]),
    default="task",
    show_default=True,
    help="In the fit, count tasks equally, or discount those of large families.",
)
@click.option("--penalty", default=1e-6, show_default=True, callback=_penalty, help="The fit's penalty on its slope.")
@figures_format
def command(runs: tuple[Path, ...], axis: str, metric: str, weights: str, penalty: float, format_: str) -> None:
    """Print pass rate against the size of the work."""
    from milepost.reports.terminal import curve_table
    from milepost.scorers.curve import Axis, curve
    from milepost.scorers.horizons import FitSettings, Weights
    from milepost.scorers.metrics import find_metric

    pool = read_pool(runs)
    groups = curve(pool.table, Axis(axis), find_metric(metric, pool.table), FitSettings(Weights(weights), penalty))
    print_groups(pool, groups, format_, curve_table)
