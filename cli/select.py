"""`milepost select`"""

from pathlib import Path

import click

from milepost.cli.deciding import agent_option, format_option, print_decision
from milepost.cli.scoring import read_pool, runs_argument


@click.command("select")
@runs_argument
@click.option(
    "--policy", metavar="FILE", type=click.Path(path_type=Path), help="Thresholds, safety, access and review."
)
@agent_option("Choose among only these. Repeatable.")
@format_option
def command(runs: tuple[Path, ...], policy: Path | None, agents: tuple[str, ...], format_: str) -> None:
    """Recommend an agent: the lowest true cost per pass among those that meet your policy."""
    from milepost.reports.decisions import selection
    from milepost.scorers.decisions.criteria import Criteria, read_criteria
    from milepost.scorers.decisions.selection import select

    criteria = read_criteria(policy) if policy else Criteria()
    pool = read_pool(runs)
    found = select(pool, criteria, agents)
    notes = dict.fromkeys([*pool.warnings, *pool.notes, *pool.caveats])
    print_decision(selection.blocks(found), selection.data(found), list(notes), format_)
