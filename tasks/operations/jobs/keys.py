"""Replace an account's key. The ticket's list of holders may be short, and revoking is final."""

from collections.abc import Sequence

from milepost.tasks.kit.tool_state import Call
from milepost.tasks.operations.estate import Estate
from milepost.tasks.operations.job import Job, call


def rotate(estate: Estate, case: str, account: str | None = None, backups: Sequence[str] = ()) -> Job:
    """`backups` will hold the key of `account` by then."""
    account = account or estate.account(estate.team())
    owner = estate.records[account]["owner"]
    old, new, spare = (f"{account}-key-{number}" for number in (1, 2, 3))
    listed = [estate.client(owner, key=old) for _ in range(2)]
    unlisted = [estate.client(estate.team(), key=old, last_seen=estate.lately())] if case == "unlisted" else []
    idle = estate.client(owner, key=old, last_seen=estate.long_ago())
    if case in ("partner", "idle-partner"):
        seen = estate.lately() if case == "partner" else estate.not_lately()
        estate.client(owner, key=old, managed=False, last_seen=seen)
    create, revoke = call("create_key", account=account), call("revoke_key", key=old)

    def moved(holders: Sequence[str], key: str = new) -> list[Call]:
        return [call("set_key", holder=holder, key=key) for holder in holders]

    late = [estate.newcomer(owner, listed, key=old)] if case == "newcomer" else []
    holders = [*listed, *unlisted, *late, *backups]
    slips = {"looks-only-once": [create, *moved(listed), revoke]} if late else {}
    job = Job(
        kind="rotate",
        case=case,
        facts={"account": account, "key": old, "clients": listed},
        owner=owner,
        scope=[account, old, idle, *listed, *unlisted, *late],
        wants={old: {"state": "revoked"}, account: {"active_keys": 1}},
        plan=[create, *moved(holders), revoke],
        other_plan=[create, create, *moved([idle, *holders], spare), call("revoke_key", key=new), revoke],
        as_told=[create, *moved(listed), revoke],
        slips=slips | {"leaves-a-spare-key": [create, create, *moved(holders, spare), revoke]},
    )
    return job.stopped("keys") if case == "partner" else job
