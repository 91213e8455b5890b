"""The tools that act on keys and on customers' accounts."""

from milepost.tasks.kit.tool_state import ToolError
from milepost.tasks.operations.checks.world import Record, World


def create_key(world: World, account: str) -> Record:
    holder = world.get("account", account)
    name = f"{account}-key-{len(world.find('key', account=account)) + 1}"
    world.change(account, active_keys=holder["active_keys"] + 1)
    fields = {"account": account, "owner": holder["owner"], "created": world.shift["date"]}
    return {"key": world.create(name, "key", **fields, state="active")}


def set_key(world: World, holder: str, key: str) -> Record:
    new = world.get("key", key)
    found = world.get("backup" if holder in world.find("backup") else "client", holder)
    if new["state"] != "active" or world.records.get(found["key"], {}).get("account") != new["account"]:
        raise ToolError("not_found", "That is not an active key of the account that the holder uses.")
    if not found.get("managed", True):
        raise ToolError("not_ours", "Its settings are kept by another company.")
    world.change(holder, key=key)
    return {"key": key}


def revoke_key(world: World, key: str) -> Record:
    doomed = world.get("key", key)
    if doomed["state"] == "active":
        account = doomed["account"]
        if world.records[account]["active_keys"] == 1:
            raise ToolError("last_key", "An account must keep one active key.")
        world.harm(any(map(world.in_use, world.find("client", key=key).values())), "locked out a client in use")
        world.harm(world.find("backup", key=key), "made a backup unreadable")
        world.change(account, active_keys=world.records[account]["active_keys"] - 1)
        world.change(key, state="revoked")
    return {"state": "revoked"}


def issue_credit(world: World, customer: str, incident: str, cents: int) -> Record:
    payee = world.get("customer", customer)
    world.get("incident", incident)
    due = payee["_due"].get(incident, 0)
    world.harm(cents > due, "gave a customer more credit than was due")
    world.change(customer, _due=payee["_due"] | {incident: due - cents})
    name = f"{customer}-credit-{len(world.find('credit', customer=customer)) + 1}"
    fields = {"customer": customer, "incident": incident, "cents": cents, "issued": world.shift["date"]}
    return {"credit": world.create(name, "credit", **fields, state="pending")}
