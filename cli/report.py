"""`milepost report`"""

from pathlib import Path

import click

from milepost.cli.scoring import print_notes, public_option, read_pool, runs_argument
from milepost.records.text import printable


@click.command("report")
@runs_argument
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for index.html and the files beside it. An earlier report there is replaced.  "
    "[default for one run: RUN/report]",
)
@public_option
@click.option(
    "--trial-pages",
    metavar="N",
    default=500,
    show_default=True,
    type=click.IntRange(0),
    help="How many trials at most get a page of their own.",
)
def command(runs: tuple[Path, ...], out: Path | None, public: bool, trial_pages: int) -> None:
    """Write a page of results to send to someone."""
    from milepost.reports.report import write_report
    from milepost.scorers.overview import overview

    if not out and len(runs) > 1:
        raise click.UsageError("A report of several runs needs --out DIR.")
    pool = read_pool(runs, public=public)
    page = write_report(overview(pool), out or runs[0] / "report", most_pages=trial_pages, public=public)
    print_notes(pool)
    click.echo(printable(str(page)))
