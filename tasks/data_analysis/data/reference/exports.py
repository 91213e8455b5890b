"""Reads one month's folder."""

import json
from datetime import datetime, timedelta

FIELDS = "ref time device route login account item quantity amount currency entry tender".split()
JOURNAL_WIDTH = len(FIELDS)


class Exports(dict):
    """The rows of each source. Repairs change and remove them."""

    def __init__(self, folder):
        super().__init__({path.stem: list(read(path)) for path in folder.iterdir()})
        self.month = folder.name
        self.firmware_waits = False
        self._indexes = {}
        self.workplaces = {}  # by login, where that says more than the register
        self._places = {name: [row["place"] for row in rows] for name, rows in self.items()}

    def places(self, source):
        return self._places[source]

    def find(self, source, column, value):
        return self._rows(source, column)[value][0]

    def posting(self, line, day=None):
        day = (day or line["time"].date()).isoformat()
        rows = self._rows("devices", "device")[line["device"]]
        return next((it for it in reversed(rows) if it["since"] <= day), rows[0])

    def rate(self, line):
        if line["currency"] == "EUR":
            return 1
        rows = self._rows("rates", "day")[line["time"].date().isoformat()]
        return float(next(it["rate"] for it in rows if it["currency"] == line["currency"]))

    def key(self, line, by):
        if by == "branch":
            return self.workplaces.get(line["login"]) or self.posting(line)["site"]
        if by == "day":
            return line["time"].date().isoformat()
        if by == "category":
            return self.find("products", "code", line["item"])["category"]
        return line["account"] and (self.find("accounts", "number", line["account"])["merged_into"] or line["account"])

    def touched(self, defect):
        lines = self[defect["source"]]
        for trait, value in sorted(defect["scope"].items()):
            lines = [it for it in lines if self._trait(it, trait) == value]
        return lines

    def drop(self, source, unwanted):
        self[source] = [row for row in self[source] if not unwanted(row)]

    def _rows(self, source, column):
        key = source, column, len(self[source])
        if key not in self._indexes:
            index = self._indexes[key] = {}
            for row in self[source]:
                index.setdefault(row[column], []).append(row)
        return self._indexes[key]

    def _trait(self, line, trait):
        if trait in line:
            return line[trait]
        day = line["time"].date()
        return self.posting(line, day - timedelta(day.weekday()) if self.firmware_waits else day)[trait]


def read(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    if path.suffix == ".jsonl":
        header, numbered = FIELDS, enumerate((json.loads(it).values() for it in lines), start=1)
    else:
        delimiter = max(",;\t", key=lines[0].count)
        header = lines[0].split(delimiter)
        header = FIELDS if len(header) == JOURNAL_WIDTH else header
        numbered = enumerate((it.split(delimiter) for it in lines[1:]), start=2)
    for number, cells in numbered:
        row = dict(zip(header, cells), place=f"{path.name}:{number}")
        if header is FIELDS:
            row.update(ref=int(row["ref"]), time=datetime.fromisoformat(row["time"]))
            row.update({name: float(str(row[name]).replace(",", ".")) for name in ("quantity", "amount")})
        yield row
