"""The organisation that every script starts from, under fresh names."""

from random import Random
from typing import Any

PEOPLE = ("owner", "editor", "viewer", "member", "temp", "guest", "nobody", "admin", "outsider")
FOLDERS = {"top": None, "folder": "top", "vault": "folder", "private": "top", "own": None, "abroad": None}
DOCUMENTS = {"doc": "folder", "sheet": "folder", "secret": "vault", "memo": "private"}
GRANTS = (  # node, holder, role, expiry
    ("top", "owner", 3, None),
    ("vault", "owner", 3, None),
    ("folder", "editor", 2, None),
    ("folder", "viewer", 1, None),
    ("folder", "team", 1, None),
    ("folder", "temp", 3, 100),
    ("sheet", "guest", 2, None),
    ("own", "viewer", 3, None),
    ("own", "editor", 3, None),
    ("abroad", "outsider", 3, None),
)


class Names(dict[str, str]):
    """Draws a value for a name when it is first used."""

    def __init__(self, seed: str) -> None:
        self._random = Random(seed)

    def __missing__(self, name: str) -> str:
        self[name] = f"{self._random.getrandbits(48):012x}"
        return self[name]


def rows(names: Names) -> dict[str, list[dict[str, Any]]]:
    def placed(name: str) -> dict[str, Any]:
        return {"id": names[name], "org": names["away" if name in ("outsider", "abroad") else "home"]}

    def token(name: str, user: str, write: bool = True, within: str | None = None) -> dict[str, Any]:
        identity = {"id": names[f"{name}_token"], "secret": names[f"{name}_secret"]}
        return identity | {"user": names[user], "write": write, "within": within}

    def node(name: str, parent: str | None) -> dict[str, Any]:
        texts = {field: names[f"{name}_{field}"] for field in ("title", "body", "notes")}
        place = {"parent": parent and names[parent], "kind": "folder" if name in FOLDERS else "doc"}
        return placed(name) | place | texts | {"sealed": name == "vault", "trashed": False}

    return {
        "users": [placed(it) | {"admin": it in ("admin", "outsider"), "active": True} for it in PEOPLE],
        "groups": [placed("team") | {"members": [names["member"]]}],
        "tokens": [
            *(token(it, it) for it in PEOPLE),
            token("readonly", "owner", write=False),
            token("confined", "owner", within=names["folder"]),
        ],
        "nodes": [node(name, parent) for name, parent in (FOLDERS | DOCUMENTS).items()],
        "grants": [
            {"id": names[f"{on}/{to}"], "node": names[on], "to": names[to], "role": role, "until": until}
            for on, to, role, until in GRANTS
        ],
    }
