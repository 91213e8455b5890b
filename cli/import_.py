"""`milepost import`."""

from pathlib import Path

import click

from milepost.cli.printing import note, note_next

# Spelled out, so that --help imports nothing heavy. A test keeps them true.
FORMATS = ("csv", "jsonl", "harbor", "inspect", "terminal-bench", "swe-bench", "tau-bench", "metr")


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--from", "format_name", required=True, type=click.Choice(FORMATS, False), help="The files' format.")
@click.option("--out", metavar="RUN", required=True, type=click.Path(path_type=Path), help="The run folder to write.")
@click.option("--agent", metavar="NAME", help="The agent's name, for results of one agent.")
@click.option(
    "--map",
    "mappings",
    metavar="FIELD=COLUMN",
    multiple=True,
    help="Read FIELD from COLUMN; with no COLUMN, leave FIELD out. Repeatable.",
)
@click.option(
    "--decimal",
    type=click.Choice(["point", "comma"], case_sensitive=False),
    help="The decimal mark, where a number such as 1,234 leaves it in doubt.",
)
@click.option("--score", metavar="NAME", help="Which of several scores or rewards decides a pass.")
@click.option(
    "--pass-at", metavar="SCORE", type=click.FloatRange(-1e15, 1e15), help="The least that passes.  [default: 1]"
)
def command(
    paths: tuple[Path, ...],
    format_name: str,
    out: Path,
    agent: str | None,
    mappings: tuple[str, ...],
    decimal: str | None,
    score: str | None,
    pass_at: float | None,
) -> None:
    """Make a run folder from results that you already have.

    A csv or jsonl table has a row for each trial, and the columns task_id, agent and outcome. Costs,
    times and counts of help are optional. For harbor, inspect and terminal-bench, PATH may be a folder.
    """
    from milepost.records.importers import import_run
    from milepost.records.importers.source import DecimalMark, Source

    mark = DecimalMark[decimal.upper()] if decimal else None
    imported = import_run(format_name, Source(paths, agent, mappings, mark, score, pass_at), out)
    warnings = (f"Warning: {warning}" for warning in imported.warnings)
    for line in (*imported.notes, *imported.hints, *warnings, imported.summary()):
        note(line)
    note_next("score", out)
