"""Each month's files, and the right answers for it."""

import json
from collections import defaultdict
from dataclasses import dataclass

from milepost.tasks.data_analysis import registers
from milepost.tasks.data_analysis.catalogue import Request
from milepost.tasks.data_analysis.checks.comparison import Truth
from milepost.tasks.data_analysis.design import Design
from milepost.tasks.data_analysis.journal import Journal, Line
from milepost.tasks.data_analysis.ledger import Event, Trade, key_of, paid_at_till, true_values, unlike
from milepost.tasks.data_analysis.world import Month, World
from milepost.tasks.kit.files import Files

COLUMNS = {
    "csv": "ref time device route login account item quantity amount currency",
    "semicolons": "Number Booked Terminal Route User Customer Article Qty Value Cur",
    "tsv": "SEQ STAMP UNIT PATH OPER ACCT SKU QTY AMT CCY",
    "jsonl": "no at device via login account sku count total currency",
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
    return [_period(design, world, month, journals) for month in world.months][1:]


def _period(design: Design, world: World, month: Month, journals: dict[str, Journal]) -> Period:
    events: dict[str, list[Event]] = {}
    lines = {}
    for name, journal in journals.items():
        trade = Trade(world, month, name, design.random(f"{name}/{month.name}", hidden=month.hidden))
        events[name] = trade.events()
        if name in ("collect", "hire"):
            events[name] = unlike(events["tills"], events[name])
        echoes = paid_at_till(events["tills"], trade.random) if name == "collect" else {}
        lines[name] = journal.lines(trade, [*events[name], *echoes])
        for line in lines[name] if echoes else ():
            line.event = line.event and echoes.get(line.event, line.event)
    random = design.random(f"registers/{month.name}", hidden=month.hidden)
    corrections = registers.corrections(design, lines["tills"], month, random)
    tables = {
        "devices": registers.devices(design, world, month),
        "products": registers.products(world),
        "accounts": registers.accounts(world),
        "rates": registers.rates(design, world, month, random),
        "corrections": corrections.table,
    }
    texts = {name: _delimited(table, ",") for name, table in tables.items()}
    texts |= {name: _journal_text(lines[name], design.formats[name]) for name in journals}
    truths = {}
    for request in design.requests:
        happened = [event for name in request.journals for event in events[name]]
        truth = truths[request.figure] = Truth(
            values=true_values(world, request, happened, corrections.amounts), counted=[], ignored=[]
        )
        _trace(design, world, request, lines, truth)
        if request.corrected:
            for number in range(2, len(corrections.table) + 1):
                if number in corrections.standing:
                    truth["counted"].append([f"corrections.csv:{number}"])
                else:
                    truth["ignored"].append(f"corrections.csv:{number}")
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
        rows.append((*names, *numbers, it.currency))
    if style == "jsonl":
        return "".join(json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows)
    return _delimited([tuple(header), *rows], DELIMITERS[style])


def _delimited(table: registers.Table, delimiter: str) -> str:
    return "".join(delimiter.join(map(str, row)) + "\n" for row in table)
