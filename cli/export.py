"""`milepost export`"""

from pathlib import Path

import click

from milepost.cli.scoring import print_notes, public_option, read_pool, runs_argument
from milepost.records.errors import InputError


@click.command("export")
@runs_argument
@click.option("--to", "format_name", required=True, type=click.Choice(["datasets", "atif"]), help="The format.")
@click.option("--out", metavar="DIR", required=True, type=click.Path(path_type=Path), help="The folder to write.")
@public_option
def command(runs: tuple[Path, ...], format_name: str, out: Path, public: bool) -> None:
    """Write runs as a Hugging Face dataset, or as trajectories for Harbor's tools."""
    from milepost.records.run_folder import whole_folder

    if public and format_name == "atif":
        raise InputError("--public: a trajectory is a transcript, so none would be left. Leave the option out.")
    pool = read_pool(runs, public=public)
    if pool.table.empty:
        raise InputError(f"{runs[0]}: has no trials to export.")
    with whole_folder(out) as folder:
        if format_name == "atif":
            from milepost.reports.exports.atif import write_trajectories

            said = write_trajectories(pool, folder)
        else:
            from milepost.reports.exports.dataset import write_dataset

            said = write_dataset(pool, folder, public=public)
    print_notes(pool)
    click.echo(said, err=True)
