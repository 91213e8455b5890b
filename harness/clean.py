"""Removes what a run left behind when it was killed, and nothing of any other run."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from milepost.harness.cluster import is_local, open_cluster
from milepost.harness.leftovers import Swept, sweep_machine, sweep_run_folder
from milepost.harness.owner import Owner
from milepost.records.run_folder import PLAN_FILE, read_run, sole_use


def clean(path: Path, cluster: str | None, note: Callable[[str], None]) -> Swept:
    """`cluster` replaces the run's own."""
    owner = Owner.of(path)
    # A run that was killed as it loaded its tasks has no folder yet.
    if not (path / PLAN_FILE).exists() and (folders := owner.remove_folders()):
        return Swept(folders=folders)
    plan = read_run(path).plan
    address = cluster or (plan.options and plan.options.cluster)
    with sole_use(path), ExitStack() as stack:
        swept = Swept(files=sweep_run_folder(path))
        if not address or is_local(address):
            return swept + sweep_machine(owner, plan.sandbox)
        swept += sweep_machine(owner, None)
        return swept + stack.enter_context(open_cluster(address, None, owner, note)).sweep(plan.sandbox)
