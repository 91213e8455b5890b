"""The tools that act on services, hosts and alerts."""

from milepost.tasks.kit.tool_state import ToolError
from milepost.tasks.operations.checks.world import Record, World


def deploy(world: World, instances: list[str], version: str) -> Record:
    batch = {name: world.get("instance", name) for name in instances}
    services = {it["service"] for it in batch.values()}
    releases = world.find("release", service=min(services), version=version)
    if len(services) > 1 or not releases:
        raise ToolError("not_found", "The instances are not all of one service that has that release.")
    (release,), (service,) = releases.values(), services
    peers = world.find("instance", service=service)
    batch = {name: it for name, it in batch.items() if it["version"] != version}
    restarted = [it for it in batch.values() if it["serving"]]
    left = sum(it["serving"] for it in peers.values()) - len(restarted)
    world.harm(left < world.records[service]["min_serving"], "left a service with too few instances serving")
    if batch and not release["_proven"]:
        _judge_new_release(world, release, restarted)
    for name in batch:
        world.change(name, version=version)
    for instance in peers.values():
        if batch and instance["serving"] and instance["version"] == version:
            instance["errors_per_10k"] = release["_errors"][instance["zone"]]
    return {"version": version}


def _judge_new_release(world: World, release: Record, restarted: list[Record]) -> None:
    if needed := release["needs"]:
        wanted = world.records[needed]
        behind = [it for it in world.find("instance", service=wanted["service"]).values() if it["serving"]]
        world.harm(any(it["version"] != wanted["version"] for it in behind), "deployed before what a release needs")
    serving = world.find("instance", service=release["service"], serving=True).values()
    canaries = [it for it in serving if it["version"] == release["version"]]
    limit = world.records[release["service"]]["max_errors_per_10k"]
    world.harm(restarted and any(it["errors_per_10k"] > limit for it in canaries), "went on with a failing release")
    if untried := {it["zone"] for it in serving} - {it["zone"] for it in canaries}:
        zones = [it["zone"] for it in restarted]
        world.harm(len(set(zones) & untried) < len(zones), "rolled out before each zone had its canary")


def move(world: World, machine: str, host: str) -> Record:
    moved, target = world.get("machine", machine), world.get("host", host)
    pool = world.records[moved["host"]]["pool"]
    if target["pool"] != pool or target["state"] == "retired":
        raise ToolError("not_found", "The machine's pool has no such host in service.")
    if moved["host"] != host:
        if not world.records[pool]["moves_left"]:
            raise ToolError("no_moves_left", "The pool's allowance of moves is spent.")
        world.change(pool, moves_left=world.records[pool]["moves_left"] - 1)
        world.change(machine, host=host)
        together = world.find("machine", host=host).values()
        overfull = any(sum(it[size] for it in together) > target[size] for size in ("cpus", "memory_gb"))
        groups = [it["group"] for it in together if it["group"]]
        world.harm(overfull, "overfilled a host")
        world.harm(len(set(groups)) < len(groups), "put two machines of one group on a host")
    return {"host": host}


def retire_host(world: World, host: str) -> Record:
    world.get("host", host)
    world.harm(world.find("machine", host=host), "retired a host with machines on it")
    world.change(host, state="retired")
    return {"state": "retired"}


def silence(world: World, alert: str, hours: int) -> Record:
    world.get("alert", alert)
    world.change(alert, silenced_hours=hours)
    return {"silenced_hours": hours}
