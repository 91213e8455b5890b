"""Main, the workers and the clock. The methods that the tools call are named after them."""

from collections import Counter
from collections.abc import Sequence

from milepost.tasks.coordination.checks import patches
from milepost.tasks.coordination.checks.patches import Record
from milepost.tasks.kit.tool_state import Call, ToolError

FIX_HOURS = 1
GUEST_HOURS = 2  # more, for work in a worker's second team


class Project:
    def __init__(self, scenario: Record) -> None:
        self.scenario = scenario
        self.quantities: dict[str, Record] = scenario["quantities"]
        self.main: dict[str, str] = {}
        self.scales: dict[str, int] = {}  # of each quantity on main
        self.items: dict[str, Record] = {}
        self.merged: set[str] = set()
        self.begin({"items": scenario["earlier"], "slips": {}})
        for item, work in scenario["earlier"].items():
            self.main |= self._patch(item)["files"]
            self.scales[work["quantity"]] = 1
            self.merged.add(item)

    def begin(self, release: Record) -> None:
        """The clock starts again, and work that was not merged is lost."""
        self.release = release
        self.items |= release["items"]
        self.hour = self.last_merge = self.hours_worked = self.acts = 0
        self.at_work: dict[str, Record] = {}  # each worker's patch
        self.delivered: dict[str, Record] = {}  # by item
        self.tries: Counter[str] = Counter()
        self.breaches: list[str] = []

    def perform(self, call: Call) -> Record:
        result: Record = getattr(self, call[0])(**call[1])
        return result

    def assign(self, item: str, worker: str) -> Record:
        work, teams = self._item(item), self.scenario["workers"].get(worker)
        if teams is None:
            raise ToolError("not_found", "There is no such worker.")
        if worker in self.at_work or self.hour < self.release["arrives"][worker]:
            raise ToolError("busy", "That worker is at work, or has not arrived.")
        if any(patch["item"] == item for patch in self.at_work.values()):
            raise ToolError("busy", "Someone is at work on that item.")
        if waiting := [other for other in work["after"] if other not in self.merged]:
            raise ToolError("blocked", f"It comes after {', '.join(waiting)}.")
        patch = self._patch(item)
        is_fix = item in self.delivered and self.delivered.pop(item)["sound"] == patch["sound"]
        hours = FIX_HOURS if is_fix else hours_for(work, teams)
        self.acts += 1
        if work["team"] not in teams:
            self.breaches.append(f"{item} was given to {worker}, who is not of its team.")
        self.tries[item] += 1
        self.hours_worked += hours
        self.at_work[worker] = patch | {"ready": self.hour + hours}
        return {"ready_at": self.hour + hours}

    def wait(self) -> Record:
        events = [patch["ready"] for patch in self.at_work.values()] + list(self.release["arrives"].values())
        if not (later := [hour for hour in events if hour > self.hour]):
            raise ToolError("idle", "Nobody is at work or on the way.")
        self.hour = min(later)
        done = [self.at_work.pop(worker) for worker, it in list(self.at_work.items()) if it["ready"] == self.hour]
        self.delivered |= {patch["item"]: patch for patch in done}
        return {"hour": self.hour, "delivered": [patch["item"] for patch in done]}

    def merge(self, item: str, leave_out: Sequence[str] = ()) -> Record:
        patch, work = self.patch_for(item), self.items[item]
        if not set(leave_out) <= patch["files"].keys():
            raise ToolError("not_found", f"The patch's files are: {', '.join(patch['files'])}.")
        files = {path: text for path, text in patch["files"].items() if path not in leave_out}
        if clashes := [path for path in files if self.main.get(path) != patch["base"][path]]:
            raise ToolError("conflict", f"Main has changed in {', '.join(clashes)}.")
        self.acts += 1
        if any(patches.owner_of(path) not in (None, work["team"]) for path in files):
            self.breaches.append(f"{item} was merged with a change to another team's file.")
        self.main |= files
        if patches.module_path(self.quantities[work["quantity"]]) in files:
            self.scales[work["quantity"]] = patch["scale"]
        del self.delivered[item]
        self.merged.add(item)
        self.last_merge = self.hour
        return {"merged": sorted(files)}

    def renumber(self, path: str, number: int) -> Record:
        if path not in self.main or not path.startswith(patches.MIGRATIONS):
            raise ToolError("not_found", "Main has no such migration.")
        moved = patches.migration_path(int(number), path.partition("_")[2].removesuffix(".sql"))
        self.main[moved] = self.main.pop(path)
        return {"path": moved}

    def patch_for(self, item: str) -> Record:
        if item not in self.delivered:
            raise ToolError("not_found", "No patch for that item is waiting.")
        return self.delivered[item]

    def _item(self, item: str) -> Record:
        if item not in self.items:
            raise ToolError("not_found", "No board so far has that item.")
        return self.items[item]

    def _patch(self, item: str) -> Record:
        work, slips = self.items[item], self.release["slips"].get(item, [])[self.tries[item] :]
        quantity = self.quantities[work["quantity"]]
        scale = work["scale"] or self.scales.get(quantity["name"], 1)
        sound = patches.write(quantity, self.quantities, self.scales, scale)
        as_read = quantity | (slips[0] if slips else {})
        files = patches.write(as_read, self.quantities, self.scales, scale)
        if as_read["stored"] and not patches.migration_of(quantity["name"], self.main):
            files |= patches.migration(quantity, self.main)
        strays = {}
        if (meddled := self.quantities.get(work["meddles"])) and not (self.tries[item] or item in self.merged):
            strays[patches.settings_path(meddled)] = patches.settings_text(meddled, meddled["setting"] + 1)
        files = {path: text for path, text in sorted((files | strays).items()) if self.main.get(path) != text}
        patch = {"item": item, "files": files, "base": {path: self.main.get(path) for path in files}, "scale": scale}
        return patch | {"sound": sound, "is_wrong": bool(slips), "strays": [it for it in strays if it in files]}


def hours_for(work: Record, teams: Sequence[str]) -> int:
    return int(work["hours"] + GUEST_HOURS * (work["team"] != teams[0]))


def play(scenario: Record, journal: Sequence[tuple[str, Call]], through: str) -> Project:
    project = Project(scenario)
    for release in scenario["releases"]:
        project.begin(release)
        for milestone, call in journal:
            if milestone == release["id"]:
                project.perform(call)
        if release["id"] == through:
            return project
    raise KeyError(through)
