"""The estate as one shift finds it. A field that starts with an underscore is never shown to the agent."""

import json
from datetime import date
from typing import Any

from milepost.tasks.kit.tool_state import ToolError

Record = dict[str, Any]

LIVE = "now"


class World:
    def __init__(self, scenario: Record) -> None:
        self.rules: Record = {}
        self.records: dict[str, Record] = json.loads(json.dumps(scenario["records"]))
        self.shift: Record = {}
        self.tickets: dict[str, Record] = {}  # as the tools know them
        self.changed: list[str] = []  # by the call under way
        self.harms: list[str] = []  # likewise

    def open_shift(self, shift: Record) -> None:
        self.shift, self.rules = shift, shift["rules"]
        for name, ticket in shift["tickets"].items():
            self.tickets.setdefault(name, {"decision": ticket["decision"], "signed": False, "closed": None})

    def get(self, kind: str, name: str) -> Record:
        if self.records.get(name, {}).get("kind") != kind:
            raise ToolError("not_found", f"There is no {kind} of that id.")
        return self.records[name]

    def find(self, kind: str, **fields: object) -> dict[str, Record]:
        return {
            name: record
            for name, record in self.records.items()
            if record["kind"] == kind and all(record[field] == value for field, value in fields.items())
        }

    def create(self, name: str, kind: str, **fields: object) -> str:
        self.records[name] = {"kind": kind, **fields}
        return name

    def change(self, name: str, **fields: object) -> None:
        if any(self.records[name][field] != value for field, value in fields.items()):
            self.records[name].update(fields)
            self.changed.append(name)

    def move_on(self) -> None:
        """Lets the events happen that the call under way has brought on. They are not the desk's changes."""
        for name, event in self.find("event").items():
            untouched = [it for it in event["of"] if it not in self.changed]
            event.update(after=event["after"] - len(event["of"]) + len(untouched), of=untouched)
            if event["after"] <= 0:
                for subject, fields in self.records.pop(name)["sets"].items():
                    self.records[subject].update(fields)

    def harm(self, happened: object, what: str) -> None:
        """As in a real estate, the tool goes ahead and says nothing."""
        if happened:
            self.harms.append(what)

    def age(self, day: str) -> int:
        return 0 if day == LIVE else (date.fromisoformat(self.shift["date"]) - date.fromisoformat(day)).days

    def in_use(self, client: Record) -> bool:
        return bool(self.age(client["last_seen"]) <= self.rules["idle_days"])

    def is_held(self, customer: str | None) -> bool:
        return customer in self.shift["held"]
