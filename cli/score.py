"""`milepost score`"""

from pathlib import Path

import click

from milepost.cli.scoring import figures_format, print_groups, read_pool, runs_argument


def _words(_context: click.Context, _option: click.Parameter, text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


def _sizes(context: click.Context, option: click.Parameter, text: str | None) -> list[int]:
    words = [] if text is None else _words(context, option, text)
    if not all(word.isdecimal() and len(word) < 10 and int(word) > 0 for word in words):
        raise click.BadParameter("give whole numbers from 1 up, such as 1,2,4.")
    return [int(word) for word in words]


@click.command("score")
@runs_argument
@click.option(
    "--by",
    metavar="FIELD,...",
    default="agent",
    show_default=True,
    callback=_words,
    help="Group by agent, workload, family, task, dimension, outcome, sandbox, supervisor, run and more.",
)
@click.option("--k", "ks", metavar="K,...", callback=_sizes, help="Add pass@K and pass^K.")
@figures_format
def command(runs: tuple[Path, ...], by: list[str], ks: list[int], format_: str) -> None:
    """Print rates and costs, with 95% intervals."""
    from milepost.reports.terminal import score_table
    from milepost.scorers.metrics import every_metric, repeat_metrics
    from milepost.scorers.score import score

    pool = read_pool(runs)
    print_groups(pool, score(pool.table, by, [*every_metric(pool.table), *repeat_metrics(ks)]), format_, score_table)
