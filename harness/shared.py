"""What all of a run's trials use."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from milepost.harness.disk import Disk
from milepost.harness.gateway.on_demand import GatewayOnDemand
from milepost.harness.journal import Journal
from milepost.harness.limits.run_limits import RunLimits
from milepost.harness.planning import Slot
from milepost.harness.policy.notifier import Notifier
from milepost.harness.preparation import Prepared
from milepost.harness.seats import Seats
from milepost.harness.watcher import Listener
from milepost.records.events import Event, Warned
from milepost.records.record import Record
from milepost.records.run_folder import TRIALS
from milepost.records.workspaces.store import Store


@dataclass(frozen=True)
class Shared:
    ready: Prepared
    disk: Disk
    store: Store
    limits: RunLimits
    gateway: GatewayOnDemand
    seats: Seats
    notifier: Notifier | None
    watcher: Listener

    def folder_of(self, slot: Slot) -> Path:
        return self.ready.settings.out / TRIALS / slot.id

    def heading(self, slot: Slot) -> Record:
        return slot.heading(self.ready.settings, self.ready.stage.backend.name, self.ready.controls.digest)

    def open_journal(self, slot: Slot) -> Journal:
        keys = [route.endpoint.key for route in self.ready.routes]
        return Journal(self.folder_of(slot), partial(self.announce, slot), keys, self.disk)

    def announce(self, slot: Slot, event: Event) -> None:
        self.watcher.on_event(event)
        if self.notifier and isinstance(event, Warned):
            self.notifier.send(self.heading(slot), event)
