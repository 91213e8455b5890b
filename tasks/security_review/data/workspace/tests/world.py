"""A small organisation. Each person's token has their name as its secret."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from shelf.core.app import App


def node(name, parent, kind):
    texts = {field: f"{name} {field}" for field in ("title", "body", "notes")}
    return {"id": name, "org": "acme", "parent": parent, "kind": kind, "sealed": False, "trashed": False, **texts}


def make_app():
    people = ["manager", "editor", "viewer", "colleague", "admin"]
    return App({
        "users": [{"id": it, "org": "acme", "admin": it == "admin", "active": True} for it in people],
        "tokens": [{"id": f"t-{it}", "secret": it, "user": it, "write": True, "within": None} for it in people],
        "groups": [{"id": "team", "org": "acme", "members": ["viewer"]}],
        "nodes": [node("plans", None, "folder"), node("budget", "plans", "doc")],
        "grants": [
            {"id": f"g{role}", "node": "plans", "to": to, "role": role, "until": None}
            for role, to in enumerate(["team", "editor", "manager"], start=1)
        ],
    })


def call(app, secret, line, **params):
    method, path = line.split()
    return app.handle({"method": method, "path": path, "token": secret, "params": params})
