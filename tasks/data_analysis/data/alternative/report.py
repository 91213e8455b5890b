"""Loads the month into SQLite, where report.sql cleans it and lists each figure's lines."""

import csv
import json
import sqlite3
from pathlib import Path

JOURNAL = "ref int, time, device, route, login, account, item, quantity real, amount real, currency, entry, tender"


def load(database, path):
    lines = path.read_text().splitlines()
    if path.suffix == ".jsonl":
        rows = [None, *(list(json.loads(line).values()) for line in lines)]
    else:
        rows = list(csv.reader(lines, delimiter=next(it for it in ";\t," if it in lines[0])))
    columns = JOURNAL if len(rows[1]) == 12 else ", ".join(rows[0])
    database.execute(f"create table {path.stem} (source, place, {columns})")
    for number, row in enumerate(rows[1:], start=2 if rows[0] else 1):
        cells = [path.stem, f"{path.name}:{number}", *(str(cell).replace(",", ".") for cell in row)]
        database.execute(f"insert into {path.stem} values ({', '.join('?' * len(cells))})", cells)
        database.execute("insert into places values (?, ?)", cells[:2])


def build(folder):
    database = sqlite3.connect(":memory:")
    database.execute("create table places (source, place)")
    for path in folder.iterdir():
        load(database, path)
    database.executescript(Path(__file__).with_name("report.sql").read_text())
    report = {}
    for name, source in database.execute("select distinct figure, source from counted").fetchall():
        mine = f"from counted where figure = '{name}'"
        others = f"from places where source = '{source}' and place not in (select place {mine})"
        report[name] = {
            "values": dict(database.execute(f"select label, sum(round(value, 2)) {mine} group by label")),
            "used": [place for (place,) in database.execute(f"select place {mine}")],
            "set_aside": [place for (place,) in database.execute(f"select place {others}")],
        }
    return report
