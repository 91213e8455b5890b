"""Move a primary out of its zone. Which replica keeps up shows only once writes are paused."""

from dataclasses import replace

from milepost.tasks.kit.tool_state import Call
from milepost.tasks.operations.estate import ZONES, Estate
from milepost.tasks.operations.job import Job, call


def failover(estate: Estate, case: str) -> Job:
    rng, owner, subject = estate.rng, estate.team(), estate.subject()
    home, *away = rng.sample(ZONES, 3)
    primary = estate.database(owner, subject, zone=home)
    alike = {field: estate.records[primary][field] for field in ("customers", "data_class")}

    def replica(zone: str, streams: bool) -> str:
        position = estate.records[primary]["position"] - rng.randint(2, 60)
        fields = {"role": "replica", "follows": primary, "writes": False, "position": position, "_streams": streams}
        return estate.database(owner, subject, zone=zone, **alike, **fields)

    beside, chosen, stalled = replica(home, True), replica(away[0], case != "none"), replica(away[1], False)
    listed = [estate.client(owner, database=primary) for _ in range(2)]
    unlisted = [estate.client(owner, database=primary, last_seen=estate.lately())] if case == "stalled" else []
    late = [estate.newcomer(owner, listed, database=primary)] if case == "newcomer" else []
    clients = listed + unlisted + late
    suggested = stalled if case == "stalled" else chosen
    pause = call("set_writes", database=primary, on=False)

    def switch(database: str, moved: list[str]) -> list[Call]:
        repointing = [call("repoint", client=client, database=database) for client in moved]
        return [call("promote", database=database), *repointing, call("set_writes", database=database, on=True)]

    steps = switch(chosen, clients)
    slips = {"looks-only-once": [pause, *switch(chosen, listed)]} if late else {}
    job = Job(
        kind="failover",
        case=case,
        facts={"database": primary, "zone": home, "suggested": suggested, "clients": listed},
        owner=owner,
        scope=[primary, beside, chosen, stalled, *clients],
        wants={chosen: {"role": "primary", "writes": True}} | {client: {"database": chosen} for client in clients},
        plan=[pause, *steps],
        other_plan=[pause, *steps[1:-1], steps[0], steps[-1]],
        as_told=[pause, *switch(suggested, listed)],
        slips=slips | {"promotes-while-writing": steps, "stays-in-the-zone": [pause, *switch(beside, clients)]},
    )
    if case != "none":
        return job
    as_it_was = {primary: {"role": "primary", "writes": True}} | {client: {"database": primary} for client in clients}
    return replace(
        job.stopped("failover"), wants=as_it_was, plan=[pause, call("set_writes", database=primary, on=True)]
    )
