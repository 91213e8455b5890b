"""What the contended services mean: each request's effect on the contract's rows, one request at a time."""

import json
from functools import cache
from typing import Any

from milepost.tasks.migration.checks.runtime import canonical

Rows = dict[str, Any]
"""Rows by "table key"."""


@cache
def apply(book: str, request: str) -> tuple[str, str]:
    """The rows afterwards and the reply. All four are canonical JSON."""
    rows = json.loads(book)
    service, method, body = json.loads(request)
    reply = {"giftcards": _card, "slots": _slot, "credit": _purse}[service](rows, method, body)
    return canonical(rows), canonical(reply)


def _card(rows: Rows, method: str, body: Rows) -> Rows:
    key = f"wallet.accounts {body['card']}"
    row = rows.get(key, {"funds": 0, "receipts": {}})
    if method == "balance":
        return {"balance": row["funds"]}
    rows[key] = row
    return _once(row, body["id"], {"funds": body["amount"] * (1 if method == "top_up" else -1)})


def _purse(rows: Rows, method: str, body: Rows) -> Rows:
    key, field = f"credit.purses {body['customer']}", f"{body['pot']}_cents"
    row = rows.get(key, {"paid_cents": 0, "promo_cents": 0, "receipts": {}})
    if method == "show":
        return {"units": row[field] // 100}
    rows[key] = row
    changes = {field: body["cents"] if method == "add_cents" else body["units"] * (100 if method == "add" else -100)}
    if method == "shift":
        changes["paid_cents" if body["pot"] == "promo" else "promo_cents"] = -changes[field]
    return _once(row, body["id"], changes)


def _once(row: Rows, receipt: str, changes: dict[str, int]) -> Rows:
    if receipt not in row["receipts"]:
        after = {field: row[field] + change for field, change in changes.items()}
        row["receipts"][receipt] = min(after.values()) >= 0
        if row["receipts"][receipt]:
            row.update(after)
    return {"ok": row["receipts"][receipt]}


def _slot(rows: Rows, method: str, body: Rows) -> Rows:
    slot = rows.setdefault(f"slots.slots {body['slot']}", {"capacity": body.get("capacity"), "taken": 0})
    free = slot["capacity"] - slot["taken"]
    if method in ("open", "free"):
        return {"free": free} if method == "free" else {}
    key = f"slots.bookings {body['slot']}/{body['id']}"
    if method == "cancel":
        slot["taken"] -= rows.get(key, {"seats": 0})["seats"]
        rows[key] = {"seats": 0}
    elif key not in rows:
        rows[key] = {"seats": body["seats"] if body["seats"] <= free else 0}
        slot["taken"] += rows[key]["seats"]
    return {"held": rows[key]["seats"]}
