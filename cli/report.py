"""`milepost report`"""

from pathlib import Path

import click

from milepost.cli.scoring import print_notes, read_pool, runs_argument
from milepost.records.text import printable


@click.command("report")
@runs_argument
@click.option(
    "--out",
    metavar="DIR",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for index.html, the figures and report.json. An earlier report there is replaced.",
)
def command(runs: tuple[Path, ...], out: Path) -> None:
    """Write a page of results to send to someone."""
    from milepost.reports.report import write_report
    from milepost.scorers.overview import overview

    pool = read_pool(runs)
    page = write_report(overview(pool), out)
    print_notes(pool)
    click.echo(printable(str(page)))
