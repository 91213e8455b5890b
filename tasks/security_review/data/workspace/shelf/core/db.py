"""Tables of plain rows, in memory."""

import pickle
import secrets

from .errors import Missing


def new_secret():
    return secrets.token_hex(12)


class Database:
    def __init__(self, rows):
        self._tables = {name: {row["id"]: row for row in table} for name, table in rows.items()}

    def table(self, name):
        return self._tables.setdefault(name, {})

    def get(self, name, key):
        if key not in self.table(name):
            raise Missing(name)
        return self.table(name)[key]

    def where(self, name, /, **wanted):
        return [row for row in self.table(name).values() if all(row.get(k) == v for k, v in wanted.items())]

    def add(self, name, /, **fields):
        row = {**fields, "id": secrets.token_hex(6)}
        self.table(name)[row["id"]] = row
        return row

    def drop(self, name, /, **wanted):
        for row in self.where(name, **wanted):
            del self.table(name)[row["id"]]

    def dump(self):
        return pickle.dumps(self._tables)

    def restore(self, dump):
        self._tables = pickle.loads(dump)
