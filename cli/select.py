"""`milepost select`"""

from pathlib import Path

import click

from milepost.cli.deciding import agent_option, decision_format, print_decision
from milepost.cli.scoring import read_pool, runs_argument


@click.command("select")
@runs_argument
@click.option(
    "--criteria", "file", metavar="FILE", type=click.Path(path_type=Path), help="Thresholds, safety, access and review."
)
@agent_option("Choose among only these. Repeatable.")
@decision_format
def command(runs: tuple[Path, ...], file: Path | None, agents: tuple[str, ...], format_: str) -> None:
    """Recommend an agent: the lowest true cost per pass among those that meet your criteria."""
    from milepost.reports.decisions import selection
    from milepost.scorers.decisions.criteria import Criteria, read_criteria
    from milepost.scorers.decisions.selection import select

    criteria = read_criteria(file) if file else Criteria()
    pool = read_pool(runs)
    found = select(pool, criteria, agents)
    notes = dict.fromkeys([*pool.warnings, *pool.notes, *pool.caveats])
    print_decision(selection.blocks(found), selection.data(found), list(notes), format_)
