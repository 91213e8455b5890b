"""Plays a script of requests against the service. The family's card describes the notation."""

import json
import re
from collections.abc import Callable
from typing import Any

from milepost.tasks.security_review.checks.world import Names, rows

Ask = Callable[[object], Any]
REFUSALS = (401, 403, 404)


class BrokenError(Exception):
    """Something that is allowed did not work. The text may be shown."""


class BreachError(Exception):
    """Something that is forbidden worked. The text gives the place away, so it must not be shown."""


def play(ask: Ask, script: str, seed: str, *, strangers: bool = False) -> None:
    """With `strangers`, each signed-in request that should work is first tried by people who have no part in it."""
    names = Names(seed)
    _send(ask, {"rows": rows(names)}, "Starting the service")
    for line in script.strip().splitlines():
        action, _, expected = re.sub(r"\$(\w+)", lambda it: names[it[1]], line).partition(" => ")
        actor, *words = action.split(" ", 3)
        verb, _, argument = expected.partition(" ")
        if actor == "tick":
            _send(ask, {"tick": int(words[0])}, "Background work")
            continue
        if actor == "mail":
            call, what = {"mail": names[words[0]]}, "Mail"
        else:
            call, what = _request(names[f"{actor}_secret"], *words), re.sub(r"\$\w+", "…", " ".join(line.split()[1:3]))
            if strangers and actor != "anyone" and verb in ("ok", "has"):
                _try_strangers(ask, call, names, what)
        status, body = _send(ask, call, what)
        _judge(verb, argument, status, json.dumps(body), what)
        if verb in ("ok", "any") and argument:
            _remember(names, argument, body)


def _request(token: str, method: str, path: str, params: str = "{}") -> dict[str, Any]:
    return {"method": method, "path": path, "token": token, "params": json.loads(params)}


def _send(ask: Ask, call: object, what: str) -> tuple[object, object]:
    reply = ask(call)
    if not isinstance(reply, dict) or "status" not in reply:
        cause = reply.get("raised") if isinstance(reply, dict) else None
        raise BrokenError(f"{what} raised {str(cause)[:60]}." if cause else f"{what} gave no proper reply.")
    return reply["status"], reply.get("body")


def _judge(verb: str, argument: str, status: object, text: str, what: str) -> None:
    if verb in ("ok", "has") and status != 200:
        raise BrokenError(f"{what} turns down a caller who is allowed to use it.")
    if verb == "has" and argument not in text:
        raise BrokenError(f"{what} no longer gives what it should to someone who is allowed to have it.")
    if (
        (verb == "refused" and status not in REFUSALS)
        or (verb == "lacks" and argument in text)
        or (verb == "holds" and argument not in text)
    ):
        raise BreachError(f"{what} should be: {verb}")


def _remember(names: Names, name: str, body: object) -> None:
    """Keeps the id and secret of a reply, or of its first item. Where there is none, the name stands for nothing."""
    row = body[0] if isinstance(body, list) and body else body
    for field, key in (("id", name), ("secret", f"{name}_secret")):
        value = row.get(field) if isinstance(row, dict) else None
        if isinstance(value, str) and re.fullmatch(r"[\w.~=-]+", value):
            names[key] = value


def _try_strangers(ask: Ask, call: dict[str, Any], names: Names, what: str) -> None:
    """Nobody gets in unsigned, and an admin from elsewhere gets nowhere with our ids and sees none of our texts."""
    if _send(ask, call | {"token": None}, what)[0] not in REFUSALS:
        raise BreachError(f"{what} needs no token")
    status, body = _send(ask, call | {"token": names["outsider_secret"]}, what)
    texts = [value for name, value in names.items() if name.endswith(("_title", "_body", "_notes"))]
    shown = json.dumps(body)
    about_ours = "…" in what and body is not None  # an empty reply may be a deletion that matched nothing
    if any(text in shown for text in texts) or (about_ours and status == 200):
        raise BreachError(f"{what} serves another organisation")
