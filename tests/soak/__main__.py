"""`make soak` runs this. It needs root, for an engine and a small disk of its own."""

import shutil
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import click

from soak.services import Engine, Model
from soak.soak import Soak
from support.disks import small_disk


@click.command()
@click.option("--faults", default=200, show_default=True)
@click.option("--seed", default=1, show_default=True)
def main(faults, seed):
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="soak-", dir="/tmp")))
        disk = stack.enter_context(small_disk(home / "disk", 16))
        model = stack.enter_context(closing(Model(home / "bill")))
        engine = stack.enter_context(closing(Engine(home / "engine")))
        soak = Soak(home, disk, model, engine, "docker", seed)
        try:
            soak.go(faults)
        except Exception:
            kept = shutil.copytree(disk.folder, tempfile.mkdtemp(prefix="soak-failed-"), dirs_exist_ok=True)
            click.echo(f"Failed after {dict(soak.faults)}. The run is in {kept}.")
            raise
    click.echo(f"{soak.faults.total()} faults: {', '.join(f'{n} {kind}' for kind, n in sorted(soak.faults.items()))}.")
    click.echo(f"{soak.trials} trials, resumed {soak.sittings} times, had the undisturbed verdicts. Nothing was left.")


main()
