"""How each harness is given the work, and how many trials it says passed."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from milepost.benchmarks.speed.tasks import write_task
from milepost.benchmarks.speed.timing import MILEPOST

AGENTS = Path(__file__).with_name("agents")
# Without these the peers wait ten seconds for each container to stop, and make a network for each.
TUNING = {"init": True, "network_mode": "none", "stop_grace_period": "1s"}


@dataclass(frozen=True)
class Harness:
    name: str
    program: Path
    arguments: Callable[[int, int, Path], list[object]]  # for some trials, so many at once, into a folder
    passed: Callable[[Path], int]


def milepost(home: Path, image: str, sandbox: str) -> Harness:
    task = write_task(home / sandbox, image=image if sandbox == "docker" else None)
    shutil.copy(AGENTS / "for_milepost.py", home)

    def arguments(trials: int, at_once: int, out: Path) -> list[object]:
        agent = "python:for_milepost:Agent"
        return ["run", task, "-a", agent, "-k", trials, "-n", at_once, "--sandbox", sandbox, "--out", out]

    def passed(out: Path) -> int:
        records = map(json.loads, (out / "records.jsonl").read_bytes().splitlines())
        return sum(record["outcome"] == "accepted" and not record["rejections"] for record in records)

    return Harness(f"Milepost, {sandbox}", MILEPOST, arguments, passed)


def harbor(home: Path, image: str, programs: Path) -> Harness:
    task, tuning = home / "harbor", home / "tuning.json"
    for part in ("environment", "tests"):
        (task / part).mkdir(parents=True)
    (task / "task.toml").write_text(f"[environment]\ndocker_image = {json.dumps(image)}\n")
    (task / "instruction.md").write_text("Make a file called done.\n")
    (task / "tests/test.sh").write_text("#!/bin/sh\ntest -f /tmp/done && echo 1 > /logs/verifier/reward.txt\n")
    tuning.write_text(json.dumps({"services": {"main": TUNING}}))
    shutil.copy(AGENTS / "for_harbor.py", home)

    def arguments(trials: int, at_once: int, out: Path) -> list[object]:
        how = ["--agent", "for_harbor:Agent", "--extra-docker-compose", tuning, "--quiet", "--yes"]
        return ["run", "--path", task, *how, "--n-attempts", trials, "--n-concurrent", at_once, "--jobs-dir", out]

    def passed(out: Path) -> int:
        results = (json.loads(file.read_bytes()) for file in out.glob("*/*/result.json"))
        return sum((result["verifier_result"] or {}).get("rewards") == {"reward": 1} for result in results)

    return Harness("Harbor", programs / "harbor", arguments, passed)


def inspect(home: Path, image: str, programs: Path) -> Harness:
    service = TUNING | {"image": image, "x-local": True, "command": "sleep infinity"}
    (compose := home / "compose.yaml").write_text(json.dumps({"services": {"default": service}}))
    shutil.copy(AGENTS / "for_inspect.py", home)

    def arguments(trials: int, at_once: int, out: Path) -> list[object]:
        how = ["-T", f"compose={compose}", "--model", "none", "--display", "none", "--log-format", "json"]
        many = ["--epochs", trials, "--max-samples", at_once, "--max-sandboxes", at_once]
        return ["eval", "for_inspect.py", *how, *many, "--log-dir", out]

    def passed(out: Path) -> int:
        samples = (sample for file in out.glob("*.json") for sample in json.loads(file.read_bytes()).get("samples", ()))
        return sum(sample["scores"].get("is_done", {}).get("value") == 1 for sample in samples)

    return Harness("Inspect", programs / "inspect", arguments, passed)
