"""`milepost compare`"""

from pathlib import Path

import click

from milepost.cli.deciding import agent_option, decision_format, print_decision
from milepost.cli.scoring import read_pool


@click.command("compare")
@click.argument("first", metavar="RUN", type=click.Path(path_type=Path))
@click.argument("second", metavar="[RUN]", required=False, type=click.Path(path_type=Path))
@agent_option("Which agents, the one to measure against first. Repeatable.")
@decision_format
def command(first: Path, second: Path | None, agents: tuple[str, ...], format_: str) -> None:
    """Say whether one agent is better than another, task by task.

    The second run is measured against the first. With one run, its other agents are measured against its first.
    """
    from milepost.reports.decisions import comparison
    from milepost.scorers.decisions.comparison import compare

    before, after = read_pool([first]), read_pool([second]) if second else None
    found = compare(before, after, agents)
    notes = dict.fromkeys(note for pool in (before, after) if pool for note in pool.caveats)
    print_decision(comparison.blocks(found), comparison.data(found), list(notes), format_)
