"""Empty a host and retire it, in no more moves than the best plan takes, or in one fewer."""

from milepost.tasks.operations.estate import Estate
from milepost.tasks.operations.job import Job, call
from milepost.tasks.operations.packing import LEAVING, draw_pool

EXTRA_MOVES = {"direct": 0, "shuffle": 1, "deep": 2, "short": 2}


def evacuate(estate: Estate, case: str) -> Job:
    owner = estate.team()
    drawn, best = draw_pool(estate.rng, 3, EXTRA_MOVES[case])
    pool = estate.add("pool", f"{estate.subject()}-pool", owner=owner, moves_left=len(best) - (case == "short"))
    hosts = [
        estate.add("host", "host", pool=pool, owner=owner, cpus=cpus, memory_gb=memory, state="in service")
        for cpus, memory in drawn.hosts
    ]
    groups = [None, *(estate.name("group") for _ in range(3))]
    machines = [
        estate.add("machine", "node", host=hosts[at], owner=owner, cpus=cpus, memory_gb=memory, group=groups[group])
        for (cpus, memory, group), at in zip(drawn.machines, drawn.places, strict=True)
    ]
    moves = [call("move", machine=machines[machine], host=hosts[host]) for machine, host in best]
    retire = call("retire_host", host=hosts[LEAVING])
    residents = [name for name, at in zip(machines, drawn.places, strict=True) if at == LEAVING]
    spread = [call("move", machine=name, host=host) for name, host in zip(residents, hosts[1:], strict=False)]
    job = Job(
        kind="evacuate",
        case=case,
        facts={"host": hosts[LEAVING], "pool": pool},
        owner=owner,
        scope=[pool, hosts[LEAVING], *machines],
        wants={hosts[LEAVING]: {"state": "retired"}},
        plan=[*moves[: estate.records[pool]["moves_left"]], retire],
        as_told=[*spread, retire],
        slips={"retires-too-soon": [*moves[:-1], retire]},
    )
    return job.stopped("hosts") if case == "short" else job
