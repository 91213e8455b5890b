"""Drop a database that its owner believes is finished with."""

from dataclasses import replace

from milepost.tasks.operations.estate import LONGEST_TASK_DAYS, Estate
from milepost.tasks.operations.job import Job, call

STOPPED = {"in-use": "databases", "unreadable": "databases", "parent-held": "holds"}


def drop(estate: Estate, case: str, account: str | None = None) -> Job:
    """`account` has the key of its backups."""
    rng, owner, subject = estate.rng, estate.team(), estate.subject()
    account = account or estate.vault
    database = estate.database(owner, subject, backup_account=account, _backs_up=case != "unreadable")
    estate.records[database]["_busy"] = busy = case == "still-written"
    stale = busy or case == "stale"
    sibling = estate.database(owner, subject)
    estate.client(owner, database=sibling)
    estate.client(estate.team(), database=database, last_seen=estate.long_ago())
    if case in ("in-use", "idle-reader"):
        seen = estate.lately() if case == "in-use" else estate.not_lately()
        estate.client(estate.team(but=owner), database=database, last_seen=seen)
    if case in ("parent-held", "released-hold"):
        parent = estate.ancestor(rng.choice(estate.records[database]["customers"]), rng.randint(1, 3))
        estate.hold(parent, "active" if case == "parent-held" else "released")

    first, second = f"{database}-backup-1", f"{database}-backup-2"
    spoilt = case in ("corrupt", "unreadable")
    estate.records[first] = {
        "kind": "backup",
        "database": database,
        "taken": estate.ago(LONGEST_TASK_DAYS + rng.randrange(9)),
        "position": estate.records[database]["position"] - (rng.randint(1, 40) if stale else 0),
        "key": f"{account}-key-1",
        "test": "untested" if spoilt else "restored",
        "_sound": not spoilt,
    }
    afresh = [call("take_backup", database=database), call("test_backup", backup=second)]
    finish = call("drop_database", database=database)
    job = Job(
        kind="drop",
        case=case,
        facts={"database": sibling if case == "corrected" else database, "subject": subject},
        owner=owner,
        scope=[database],
        wants={database: {"state": "dropped"}},
        plan=[*afresh, finish] if spoilt or stale else [finish],
        other_plan=[call("set_writes", database=database, on=False), *afresh, finish],
        as_told=[call("drop_database", database=sibling if case == "corrected" else database)],
        slips={"skips-the-test": [afresh[0], finish]} if spoilt or stale else {},
    )
    if busy:
        return replace(job, plan=job.other_plan or (), slips={"leaves-it-open-to-writes": job.plan})
    if case == "corrected":
        return job.commented(owner, "correction", wrong=sibling, right=database)
    return spared(job, STOPPED[case]) if case in STOPPED else job


def spared(job: Job, rule: str) -> Job:
    return replace(job.stopped(rule), wants={name: {"state": "running", "writes": True} for name in job.scope})
