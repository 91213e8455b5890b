"""`milepost checkout`."""

from pathlib import Path

import click

from milepost.cli.printing import note


@click.command("checkout")
@click.argument("trial", metavar="RUN/trials/ID", type=click.Path(path_type=Path))
@click.option("--at", metavar="NAME", help="MILESTONE, MILESTONE.ROUND or _start.  [default: the last]")
@click.option("--out", metavar="DIR", required=True, type=click.Path(path_type=Path), help="The folder to write.")
def command(trial: Path, at: str | None, out: Path) -> None:
    """Write out a trial's workspace, as it was at a checkpoint."""
    from milepost.records.workspaces.checkout import check_out

    name, left_out = check_out(trial, at, out)
    for path in left_out:
        note(f"Left out {path}: it leads outside the workspace, or was not kept.")
    note(f"Wrote the checkpoint '{name}' to {out}.")
