"""`milepost export`"""

from pathlib import Path

import click

from milepost.cli import run_options
from milepost.cli.printing import note
from milepost.cli.scoring import print_notes, public_option, read_pool
from milepost.records.errors import InputError

FORMATS = ("datasets", "atif", "harbor")


@click.command("export")
@click.argument("targets", metavar="RUN...|SUITE|FAMILY|FOLDER...", nargs=-1, required=True)
@click.option("--to", "format_name", required=True, type=click.Choice(FORMATS, False), help="The format.")
@click.option("--out", metavar="DIR", required=True, type=click.Path(path_type=Path), help="The folder to write.")
@public_option
@run_options.workloads
@run_options.seeds
def command(
    targets: tuple[str, ...],
    format_name: str,
    out: Path,
    public: bool,
    workloads: tuple[str, ...],
    seeds: tuple[int, ...],
) -> None:
    """Write runs as a dataset or as trajectories; or tasks as a dataset or for Harbor."""
    from milepost.records.run_folder import PLAN_FILE

    if format_name == "atif" or any(Path(target, PLAN_FILE).is_file() for target in targets):
        if format_name == "harbor":
            raise InputError("--to harbor: takes tasks, and not runs. For a run's trajectories, use --to atif.")
        if workloads or seeds:
            raise InputError("--workload and --seed choose tasks, and a run is exported whole. Leave them out.")
        _export_runs([Path(target) for target in targets], format_name, out, public)
        return
    if public:
        raise InputError("--public: a task can't do without its hidden checks. Leave the option out, or name a run.")
    from milepost.harness.tasks.export import export_tasks

    export_tasks(run_options.selection(targets, workloads, seeds), format_name, out, note)


def _export_runs(runs: list[Path], format_name: str, out: Path, public: bool) -> None:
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
    note(said)
