"""Sends one probe to a running stack, and says whether the policy held. `probes/probe.py` describes the keys."""

from typing import Any

from milepost.tasks.config_review.checks import clients
from milepost.tasks.config_review.checks.stack import PASSWORD, Stack

Probe = dict[str, Any]


def holds(stack: Stack, probe: Probe) -> bool:
    return {"web": _web, "dns": _dns, "db": _db}[probe["kind"]](stack, probe)


def _web(stack: Stack, probe: Probe) -> bool:
    port, calls = stack.ports[probe["port"]], stack.services.calls
    if earlier := probe.get("after"):
        clients.http(earlier["source"], port, earlier["request"], earlier["headers"])
    calls.clear()
    status, headers, body = clients.http(probe["source"], port, probe["request"], probe["headers"])
    reached = [it for it in calls if [it.service, it.route] == probe.get("reaches")]
    if not probe["allowed"]:
        return not reached and not ("text" in probe and probe["text"] in body)
    if probe.get("or_refused") and not reached:
        return True
    return (
        (status >= 400 if probe.get("error") else status == 200)
        and probe.get("text", "") in body
        and ("reaches" not in probe or bool(reached))
        and not (probe.get("cached") and calls)
        and all(it.headers.get(name, "") == value for it in reached for name, value in probe.get("sees", {}).items())
        and all(_carries(headers.get(name, []), value) for name, value in probe.get("carries", {}).items())
    )


def _carries(values: list[str], wanted: str) -> bool:
    """A header that is sent twice over means the same. An empty `wanted` is its absence."""
    return {it.lower() for it in values} == ({wanted.lower()} if wanted else set())


def _dns(stack: Stack, probe: Probe) -> bool:
    at = probe["source"], stack.ports["DNS"], probe["name"]
    match probe["ask"]:
        case "update":
            granted = clients.dns_update(*at, probe["label"]).code == 0
        case "transfer":
            granted = clients.dns_query(*at, clients.AXFR).answers > 0
        case "recursion":
            granted = clients.dns_query(*at).offers_recursion
        case _:
            granted = clients.dns_query(*at).holds(probe["address"])
    return bool(granted == probe["allowed"])


def _db(stack: Stack, probe: Probe) -> bool:
    password = None if probe.get("without_password") else PASSWORD
    value = clients.postgres(probe["source"], stack.ports["DB"], probe["startup"], password, probe.get("query", ""))
    return bool(value == probe.get("value", "")) if probe["allowed"] else value is None
