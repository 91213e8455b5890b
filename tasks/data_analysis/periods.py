"""Each month's files, and the right answers for it."""

import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from milepost.tasks.data_analysis import registers
from milepost.tasks.data_analysis.books import Books
from milepost.tasks.data_analysis.catalogue import Request
from milepost.tasks.data_analysis.checks.comparison import Truth
from milepost.tasks.data_analysis.design import Design
from milepost.tasks.data_analysis.journal import Journal, Line
from milepost.tasks.data_analysis.ledger import Event, Trade, key_of, paid_at_till, unlike, within
from milepost.tasks.data_analysis.world import CATEGORIES, Month, World
from milepost.tasks.kit.files import Files

COLUMNS = {
    "csv": "ref time device route login account item quantity amount currency entry tender",
    "semicolons": "Number Booked Terminal Route User Customer Article Qty Value Cur Input Paid",
    "tsv": "SEQ STAMP UNIT PATH OPER ACCT SKU QTY AMT CCY MODE TNDR",
    "jsonl": "no at device via login account sku count total currency input paid",
}
DELIMITERS = {"csv": ",", "semicolons": ";", "tsv": "\t"}


@dataclass(frozen=True)
class Period:
    month: Month
    texts: dict[str, str]  # by source
    truths: dict[str, Truth]  # by figure

    def files(self, design: Design, sources: list[str]) -> Files:
        return {file_name(design, it): self.texts[it] for it in sources}


def file_name(design: Design, source: str) -> str:
    return f"{source}.{design.formats[source].replace('semicolons', 'csv')}"


def periods(design: Design) -> list[Period]:
    world = World(design)
    journals = {name: Journal(design, name) for name in design.journals}
    books = Books(design, world)
    lines = {month: _trade(design, month, journals, books) for month in world.months}
    shelves = dict.fromkeys(CATEGORIES, 200)
    return [_period(design, books, month, lines[month], shelves) for month in world.months]


def _trade(design: Design, month: Month, journals: dict[str, Journal], books: Books) -> dict[str, list[Line]]:
    """Enters a month's events in the books, and gives the lines that each journal shows for them."""
    events: dict[str, list[Event]] = {}
    lines = {}
    moments: set[datetime] = set()
    for name, journal in journals.items():
        random = design.random(f"{name}/{month.name}", hidden=month.hidden)
        trade = Trade(books.world, month, name, random, moments, negotiated=design.negotiated)
        events[name] = trade.events()
        if name in ("collect", "hire", "landscaping", "fitting"):
            events[name] = unlike(events["tills"], events[name])
        echoes = paid_at_till(events["tills"], random) if name == "collect" else {}
        lines[name] = journal.lines(trade, [*events[name], *echoes])
        for line in lines[name] if echoes else ():
            line.event = line.event and echoes.get(line.event, line.event)
    books.enter(month, events, lines["tills"])
    return lines


def _period(
    design: Design, books: Books, month: Month, lines: dict[str, list[Line]], shelves: dict[str, int]
) -> Period:
    world, random = books.world, design.random(f"registers/{month.name}", hidden=month.hidden)
    tables: dict[str, registers.Table] = {
        "devices": registers.devices(design, world, month),
        "products": registers.products(world, books.opening),
        "accounts": registers.accounts(world),
        "rates": registers.rates(design, world, month, random),
        "counts": registers.counts(world, month, books.of(month, "tills"), shelves, random),
        "statements": registers.statements(month, books.of(month, "deliveries")),
        "terms": [("account", "threshold", "percent"), *((it, *terms) for it, terms in books.terms.items())],
        "freight": [("first_day", "last_day", "branch", "amount"), *books.freight_bills[month]],
    }
    listed = {}
    for name, (header, records) in books.records().items():
        listed[name] = [it for it in records if within(month, it.time)]
        random.shuffle(listed[name])
        tables[name] = [tuple(header.split()), *(it.row for it in listed[name])]
    texts = {name: _delimited(table, ",") for name, table in tables.items()}
    texts |= {name: _journal_text(each, design.formats[name]) for name, each in lines.items()}
    truths = {}
    for request in design.requests:
        truth = truths[request.figure] = Truth(values=books.values(request, month), counted=[], ignored=[])
        if not request.traced:
            _trace(design, world, request, lines, truth)
        for number, record in enumerate(listed.get(request.traced, ()), start=2):
            if record.used:
                truth["counted"].append([f"{request.traced}.csv:{number}"])
            else:
                truth["ignored"].append(f"{request.traced}.csv:{number}")
    return Period(month, texts, truths)


def _trace(design: Design, world: World, request: Request, lines: dict[str, list[Line]], truth: Truth) -> None:
    twins = defaultdict(list)
    for name in request.journals:
        file = file_name(design, name)
        for number, line in enumerate(lines[name], start=1 if design.formats[name] == "jsonl" else 2):
            if line.event and key_of(world, line.event, request.by):
                twins[id(line.event)].append(f"{file}:{number}")
            else:
                truth["ignored"].append(f"{file}:{number}")
    truth["counted"] += twins.values()


def _journal_text(lines: list[Line], style: str) -> str:
    header, rows = COLUMNS[style].split(), []
    for it in lines:
        names = (it.ref, it.time.isoformat(" "), it.device, it.route, it.login, it.account, it.item)
        numbers: tuple[object, ...] = (f"{it.quantity:.2f}".removesuffix(".00"), f"{it.amount:.2f}")
        if style == "jsonl":
            numbers = tuple(json.loads(str(number)) for number in numbers)
        elif style == "semicolons":
            numbers = tuple(str(number).replace(".", ",") for number in numbers)
        rows.append((*names, *numbers, it.currency, it.entry, it.tender))
    if style == "jsonl":
        return "".join(json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows)
    return _delimited([tuple(header), *rows], DELIMITERS[style])


def _delimited(table: registers.Table, delimiter: str) -> str:
    return "".join(delimiter.join(map(str, row)) + "\n" for row in table)
