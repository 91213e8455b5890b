"""A manager lends a node to a colleague. The rules are in docs/loans.md."""

from shelf.core.access import MANAGER
from shelf.core.errors import insist
from shelf.core.routing import route


@route("POST /nodes/{node}/loans", need=MANAGER, writes=True)
def lend(ctx):
    holder = ctx.db.get("users", ctx.params["to"])
    insist(holder["org"] == ctx.node["org"])
    terms = {"node": ctx.node["id"], "until": int(ctx.params["until"]), "notes": bool(ctx.params.get("notes"))}
    people = {"lender": ctx.me, "holder": holder["id"], "org": holder["org"]}
    return {"id": ctx.db.add("loans", stage="open", withdrawn=False, **people, **terms)["id"]}


@route("DELETE /loans/{id}", writes=True)
def withdraw(ctx):
    loan = ctx.db.get("loans", ctx.path["id"])
    insist(loan["lender"] == ctx.me)
    loan["withdrawn"] = True
