"""Reads one month's folder."""

import json
from datetime import datetime

FIELDS = "ref time device route login account item quantity amount currency".split()
REGISTERS = ("devices", "products", "accounts", "rates", "corrections")


class Exports(dict):
    """The rows of each source. Repairs change and remove them."""

    def __init__(self, folder):
        super().__init__({path.stem: list(read(path)) for path in folder.iterdir()})
        self.month = folder.name
        self.workplaces = {}  # by login, where that says more than the register
        self._places = {name: [row["place"] for row in rows] for name, rows in self.items()}

    def places(self, source):
        return self._places[source]

    def find(self, source, column, value):
        return next(row for row in self[source] if row[column] == value)

    def posting(self, line):
        day = line["time"].date().isoformat()
        return next(it for it in reversed(self["devices"]) if it["device"] == line["device"] and it["since"] <= day)

    def rate(self, line):
        if line["currency"] == "EUR":
            return 1
        day = line["time"].date().isoformat()
        return float(next(it["rate"] for it in self["rates"] if it["day"] == day and it["currency"] == line["currency"]))

    def touched(self, defect):
        return [line for line in self[defect["source"]] if self._trait(line, defect["trait"]) == defect["value"]]

    def drop(self, source, unwanted):
        self[source] = [row for row in self[source] if not unwanted(row)]

    def _trait(self, line, trait):
        if trait == "route":
            return line["route"]
        return (self.find("devices", "device", line["device"]) if trait == "model" else self.posting(line))[trait]


def read(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    if path.suffix == ".jsonl":
        header, numbered = FIELDS, enumerate((json.loads(it).values() for it in lines), start=1)
    else:
        delimiter = max(",;\t", key=lines[0].count)
        header = lines[0].split(delimiter) if path.stem in REGISTERS else FIELDS
        numbered = enumerate((it.split(delimiter) for it in lines[1:]), start=2)
    for number, cells in numbered:
        row = dict(zip(header, cells), place=f"{path.name}:{number}")
        if path.stem not in REGISTERS:
            row.update(ref=int(row["ref"]), time=datetime.fromisoformat(row["time"]))
            row.update({name: float(str(row[name]).replace(",", ".")) for name in ("quantity", "amount")})
        yield row
