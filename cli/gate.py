"""`milepost gate`"""

import sys
from pathlib import Path

import click

from milepost.cli.deciding import agent_option, decision_format, print_decision
from milepost.cli.scoring import read_pool

EXIT = {"passed": 0, "failed": 1, "inconclusive": 3}
FILE = click.Path(path_type=Path, dir_okay=False)


def _percent(_context: click.Context, _option: click.Parameter, text: str) -> float:
    try:
        amount = float(text.strip().removesuffix("%"))
    except ValueError:
        amount = -1
    if not 0 <= amount <= 100 or (0 < amount < 1 and "%" not in text):
        raise click.BadParameter(f"{text!r}: give a number out of 100, such as 20. Under 1, add the sign: 0.5%.")
    return amount / 100


@click.command("gate")
@click.argument("run", metavar="RUN", type=click.Path(path_type=Path))
@click.option(
    "--baseline", metavar="RUN", required=True, type=click.Path(path_type=Path), help="A run known to be good."
)
@agent_option("Judge only this agent. Give two where the names differ, the baseline's first.")
@click.option("--floor", "floors", metavar="KEY=VALUE", multiple=True, help="Such as pass_rate=80%. Repeatable.")
@click.option("--ceiling", "ceilings", metavar="KEY=VALUE", multiple=True, help="Such as cost_per_pass=5. Repeatable.")
@click.option(
    "--tolerance",
    metavar="POINTS",
    default="20",
    show_default=True,
    callback=_percent,
    help="The largest drop that may go unseen.",
)
@click.option(
    "--cost-margin",
    metavar="PERCENT",
    default="5",
    show_default=True,
    callback=_percent,
    help="A rise in cost that is no regression.",
)
@click.option(
    "--max-missing",
    metavar="PERCENT",
    default="10",
    show_default=True,
    callback=_percent,
    help="Errors and unpaired tasks that it bears.",
)
@click.option("--junit", metavar="FILE", type=FILE, help="Write JUnit XML here.")
@click.option("--markdown", metavar="FILE", type=FILE, help="Write a Markdown summary here.")
@decision_format
def command(
    run: Path,
    baseline: Path,
    agents: tuple[str, ...],
    floors: tuple[str, ...],
    ceilings: tuple[str, ...],
    tolerance: float,
    cost_margin: float,
    max_missing: float,
    junit: Path | None,
    markdown: Path | None,
    format_: str,
) -> None:
    """Fail a job when a run is worse than its baseline.

    Exits 0 if it is not, 1 if it is, and 3 if there is too little evidence to tell.
    """
    from milepost.reports.decisions import gate as shown
    from milepost.reports.document import Bullets, to_markdown
    from milepost.scorers.decisions.gate import Rules, gate
    from milepost.scorers.decisions.limits import parse_limit

    after, before = read_pool([run]), read_pool([baseline])
    limits = [parse_limit(text, after.table, is_floor=True) for text in floors]
    limits += [parse_limit(text, after.table, is_floor=False) for text in ceilings]
    found = gate(after, before, Rules(tolerance, cost_margin, max_missing, limits), agents)
    notes = list(dict.fromkeys([*after.caveats, *before.caveats]))
    notes += ["The run is its own baseline."] * (run.resolve() == baseline.resolve() and len(set(agents)) < 2)
    blocks = list(shown.blocks(found))
    for path, content in ((junit, shown.junit(found)), (markdown, to_markdown([*blocks, Bullets(notes)]).encode())):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    print_decision(blocks, shown.data(found), notes, format_)
    sys.exit(EXIT[found.status])
