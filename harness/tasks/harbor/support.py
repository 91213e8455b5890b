"""What Milepost does not do for a Harbor task. Each such thing is refused by name."""

import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from milepost.harness.tasks.harbor.settings import Artifact, Place, Settings
from milepost.records.errors import InputError
from milepost.records.settings_files import read_text

HOST_VARIABLE = re.compile(r"\$\{([^}:]+)(?::-(.*))?\}")
COMPOSE_FILE = "docker-compose.yaml"
# Every sandbox of ours is already so.
HARMLESS_IN_COMPOSE = {"init", "stop_grace_period"}


def refuse_unsupported(folder: Path, settings: Settings, network: str | None) -> None:
    if features := list(dict.fromkeys(_unsupported(folder, settings, network))):
        raise InputError(
            f"{folder}: this Harbor task needs what Milepost does not support: {'; '.join(features)}. "
            "Leave the task out, or run it in Harbor and use `milepost import`."
        )


def is_cut_off(compose: Path) -> bool:
    """Of a file that was not refused."""
    return compose.is_file() and "network_mode" in (yaml.safe_load(read_text(compose))["services"].get("main") or {})


def _unsupported(folder: Path, settings: Settings, network: str | None) -> Iterator[str]:
    verifiers = [settings.verifier, *(step.verifier for step in settings.steps)]
    places = [settings.environment, *(it.environment for it in verifiers if it.environment)]
    for place in places:
        yield from _lacking(place)
    for pattern in ("environment", "tests", "steps/*/tests"):
        for path in folder.glob(f"{pattern}/{COMPOSE_FILE}"):
            yield from _in_compose(path, folder)
    if [*folder.glob("trajectory.json"), *folder.glob("steps/*/trajectory.json")]:
        yield "an earlier session (trajectory.json)"
    artifacts = [*settings.artifacts, *(it for step in settings.steps for it in step.artifacts)]
    services = [it.service for it in artifacts if isinstance(it, Artifact)]
    for service in {*services, *(hook.service for it in verifiers for hook in it.collect)} - {None, "main"}:
        yield f"another service ({service})"
    if len({str(step.agent.user or settings.agent.user) for step in settings.steps}) > 1:
        yield "steps with different users (steps.agent.user)"
    for env in (settings.solution.env, *(it.env for it in verifiers), *(it.env for it in places)):
        for name, value in env.items():
            if (found := HOST_VARIABLE.fullmatch(value)) and found[2] is None:
                yield f"a variable of the host (env.{name} = {value}), which no sandbox is given"
    phases = [settings.agent, *(step.agent for step in settings.steps), *verifiers]
    if network and "allowlist" in {it.network_mode for it in (*phases, *places)}:
        yield "a list of allowed hosts (network_mode = allowlist), which --network would overstep"


def _lacking(place: Place) -> Iterator[str]:
    features = {
        f"the system {place.os} (os)": place.os.lower() != "linux",
        "GPUs (gpus)": place.gpus,
        "a TPU (tpu)": place.tpu,
        "MCP servers (mcp_servers)": place.mcp_servers,
        "skills (skills_dir)": place.skills_dir,
    }
    return (name for name, wanted in features.items() if wanted)


def _in_compose(path: Path, folder: Path) -> Iterator[str]:
    where = path.relative_to(folder).as_posix()
    try:
        document = yaml.safe_load(read_text(path))
        services = {**document["services"]}
        main = {**(services.pop("main", None) or {})}
    except (yaml.YAMLError, RecursionError, TypeError, LookupError, ValueError, AttributeError):
        yield f"Docker Compose ({where})"
        return
    if services:
        yield f"more than one container ({where}: {', '.join(map(str, services))})"
    offline = {"network_mode"} if main.get("network_mode") == "none" else set()
    if keys := (main.keys() - HARMLESS_IN_COMPOSE - offline) | (document.keys() - {"services", "version"}):
        yield f"Docker Compose settings ({where}: {', '.join(sorted(map(str, keys)))})"
