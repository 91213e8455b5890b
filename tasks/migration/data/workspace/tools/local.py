"""The working copy on an empty platform, with each message delivered once, straight after its request."""

import importlib
import json
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))


def wire(value):
    return json.loads(json.dumps(value))


class Platform:
    def __init__(self):
        self.subscriptions = json.loads((ROOT / "subscriptions.json").read_text())
        self.tables, self.queue = {}, []

    def request(self, service, method, request):
        reply = self.call(service, method, request)
        while self.queue:
            topic, message = self.queue.pop(0)
            for name, topics in self.subscriptions.items():
                if topic in topics:
                    self.service(name).consume(self, topic, wire(message))
        return reply

    def service(self, name):
        return importlib.import_module(f"repos.{name}.service")

    def get(self, table, key):
        return wire(self.tables.get(table, {}).get(key))

    def keys(self, table):
        return sorted(self.tables.get(table, {}))

    def put(self, table, key, row):
        self.tables.setdefault(table, {})[key] = wire(row)

    def delete(self, table, key):
        self.tables.get(table, {}).pop(key, None)

    def swap(self, table, key, expected, row):
        if self.get(table, key) != expected:
            return False
        if row is None:
            self.delete(table, key)
        else:
            self.put(table, key, row)
        return True

    def publish(self, topic, message):
        self.queue.append((topic, wire(message)))

    def call(self, service, method, request):
        return wire(self.service(service).handle(self, method, wire(request)))
