"""Starts a run."""

from milepost.harness.dispatch import dispatch
from milepost.harness.limits.run_limits import Pause
from milepost.harness.owner import Owner
from milepost.harness.planning import describe
from milepost.harness.preparation import prepare
from milepost.harness.rates import load_rates
from milepost.harness.settings import Settings
from milepost.harness.watcher import Watcher
from milepost.records.errors import InputError
from milepost.records.run_folder import PLAN_FILE, claim_folder, require_unused, sole_use


def run(settings: Settings, watcher: Watcher) -> Pause | None:
    """All input is checked before anything is written."""
    if (settings.out / PLAN_FILE).is_file():
        raise InputError(
            f"{settings.out}: already exists, and holds a run. `milepost resume` goes on with it, or choose a new name."
        )
    require_unused(settings.out)
    with prepare(settings, load_rates(settings.rates), watcher.note) as ready:
        ready.stage.prepare(watcher.note, ready.layers)
        plan = describe(settings, ready.stage, ready.slots, ready.rates, ready.controls.policy)
        claim_folder(settings.out)
        with sole_use(settings.out):
            Owner.of(settings.out).remove_folders()  # of a try that was killed before it wrote anything
            return dispatch(ready, plan, None, watcher)
