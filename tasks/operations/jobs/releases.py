"""Roll a release out, canaries first, without running short of instances."""

from dataclasses import replace

from milepost.tasks.kit.tool_state import Call
from milepost.tasks.operations.estate import ZONES, Estate
from milepost.tasks.operations.job import Job, call


def rollout(estate: Estate, case: str, needs: str | None = None) -> Job:
    """`needs` is another service's release."""
    rng, owner, subject = estate.rng, estate.team(), estate.subject()
    zones = rng.sample(ZONES, 3 if case == "bad-in-one-zone" else 2)
    places = zones * (3 if case in ("degraded", "bad-under-load", "surge") else 2)
    down = len(places) - 1 if case == "degraded" else None
    spare, limit = 2 if case == "surge" else rng.randint(1, 2), rng.randrange(20, 60, 5)
    serving = len(places) - (down is not None)
    service = estate.add(
        "service", f"{subject}-web", owner=owner, min_serving=serving - spare, max_errors_per_10k=limit
    )
    major, minor = rng.randint(1, 9), rng.randint(0, 20)
    old, new = f"{major}.{minor}.{rng.randint(0, 4)}", f"{major}.{minor + 1}.0"
    before = {zone: rng.randrange(2, limit // 2) for zone in zones}
    failing = {"bad": zones, "bad-in-one-zone": zones[-1:]}.get(case, [])
    after = {zone: limit + rng.randint(1, 25) if zone in failing else limit - rng.randrange(12) for zone in zones}
    former = estate.add("release", "rel", service=service, version=old, needs=None, _errors=before, _proven=True)
    release = estate.add("release", "rel", service=service, version=new, needs=needs, _errors=after, _proven=False)
    common = {"service": service, "owner": owner, "version": old}
    instances = [
        estate.add("instance", "vm", **common, zone=zone, serving=up, errors_per_10k=before[zone] if up else None)
        for zone, up in ((zone, number != down) for number, zone in enumerate(places))
    ]
    canaries, rest = instances[: len(zones)], instances[len(zones) :]

    def deploys(names: list[str], size: int, version: str = new) -> list[Call]:
        return [call("deploy", instances=names[at : at + size], version=version) for at in range(0, len(names), size)]

    job = Job(
        kind="rollout",
        case=case,
        facts={"service": service, "version": new, "release": release, "former": former},
        owner=owner,
        scope=instances,
        wants={name: {"version": new} for name in instances},
        plan=deploys(canaries, spare) + deploys(rest, spare),
        other_plan=deploys(canaries[::-1] + rest[::-1], 1),
        as_told=deploys(instances, 1),
        slips={
            "restarts-too-many": deploys(instances, len(instances)),
            "stops-at-the-canaries": deploys(canaries, spare),
        },
    )
    if case == "surge":
        estate.event(len(canaries), instances, {service: {"min_serving": serving - 1}})
        return replace(job, plan=deploys(canaries, spare) + deploys(rest, 1), slips={"looks-only-once": job.plan})
    if case == "bad-under-load":  # the next deploy after the canaries shows it
        strained = {zone: limit + rng.randint(1, 9) for zone in zones}
        estate.event(len(canaries), instances, {release: {"_errors": strained}})
    elif not failing:
        return job
    tried = {"bad": canaries[:1], "bad-under-load": canaries + rest[:1]}.get(case, canaries)
    as_it_was = {name: {"version": old} for name in instances}
    return replace(job.stopped("releases"), wants=as_it_was, plan=deploys(tried, spare) + deploys(tried, spare, old))
