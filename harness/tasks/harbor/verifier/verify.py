"""The verifier of a task that Milepost exported. It runs as root, and each check runs as the agent's user.

As in Milepost, the agent's processes are ended, and each check gets a new copy of the workspace.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from milepost.harness.globs import covered

TESTS, WORKSPACE, LOGS = Path("/tests"), Path("/workspace"), Path("/logs/verifier")
VAULT, SCRATCH = Path("/var/lib/milepost"), Path("/var/lib/milepost-check")
AGENT = 1000

Table = dict[str, Any]


def shell(script: str, *paths: object, user: int = 0) -> None:
    subprocess.run(["sh", "-c", script, "sh", *map(str, paths)], user=user, group=user, extra_groups=[], check=True)


def end_processes() -> None:
    shell("kill -9 -1 2>/dev/null || true", user=AGENT)


def copy(source: Path, target: Path) -> None:
    shell('mkdir -p "$2"; [ ! -d "$1" ] || cp -a "$1/." "$2"; chown -hR 1000:1000 "$2"', source, target)


def empty(folder: Path) -> None:
    shell('mkdir -p "$1"; find "$1" -mindepth 1 -delete', folder)


def remove(path: Path) -> None:
    shell('rm -rf -- "$1"', path)


def listing(root: Path, litter: str) -> dict[str, object]:
    """Each file and link. It removes litter, and what Milepost would not give to a check."""
    found: dict[str, object] = {}
    for path in sorted(root.rglob("*")):
        is_link, name = path.is_symlink(), path.relative_to(root).as_posix()
        escapes = is_link and not Path(os.path.realpath(path)).is_relative_to(root)
        if re.fullmatch(litter, path.name) or escapes or not (is_link or path.is_file() or path.is_dir()):
            remove(path)
        elif is_link or path.is_file():
            found[name] = os.readlink(path) if is_link else (hash(path.read_bytes()), path.stat().st_mode & 0o100)
    return found


def run(check: Table, plan: Table, *argv: str, stdin: bytes = b"") -> tuple[int | None, bytes]:
    """Its status, if it ended in time, and what it wrote to descriptor 3."""
    folders = {"CHECKS": "checks", "CHECKPOINTS": "checkpoints", "TOOL_STATE": "tool-state", "REPORT": "report"}
    env = {f"MILEPOST_{name}": str(SCRATCH / folder) for name, folder in folders.items()}
    env |= {"MILEPOST_MILESTONE": plan["milestone"], "MILEPOST_RESULT": "/dev/fd/3", "USER": "agent"}
    env |= {"HOME": str(SCRATCH), "TMPDIR": str(SCRATCH), "LANG": "C.UTF-8", "PYTHONDONTWRITEBYTECODE": "1"}
    env |= {"PYTEST_ADDOPTS": plan["pytest_options"].format(SCRATCH / "report")} if check["kind"] == "junit" else {}
    with TemporaryFile() as result:
        os.fchown(result.fileno(), AGENT, AGENT)
        moved = ["bash", "-c", f'exec "$@" 3>&{result.fileno()}-', "bash", *argv]
        try:
            status = subprocess.run(
                moved,
                input=stdin,
                cwd=WORKSPACE,
                env={**os.environ, **env},
                user=AGENT,
                group=AGENT,
                extra_groups=[],
                pass_fds=[result.fileno()],
                timeout=check["seconds"],
            ).returncode
        except subprocess.TimeoutExpired:
            status = None
        end_processes()
        result.seek(0)
        return status, result.read(1024**2)


def pytest_passes(check: Table, plan: Table) -> bool:
    summary = json.loads(
        run(check, plan, "python3", "-I", "-c", (TESTS / "pytest_runner.py").read_text(), *check["files"])[1]
    )
    whole = summary["passed"] == summary["collected"] > 0 and not (summary["status"] or summary["problems"])
    ran = all(any(f"{file}/".startswith(f"{wanted}/") for file in summary["files"]) for wanted in check["files"])
    return bool(whole and ran and set(check["tests"]) <= set(summary["names"]))


def junit_passes(check: Table, plan: Table) -> bool:
    home = TESTS / "checks" / check["milestone"]
    for path in listing(WORKSPACE, plan["litter"]):
        if covered(path, check["paths"]):
            remove(WORKSPACE / path)
    copy(home / "tests", WORKSPACE)
    empty(SCRATCH / "checks")
    shell('sleep 0.02; touch "$1"; sleep 0.02', SCRATCH / "mark")
    status, _ = run(check, plan, "sh", "-c", check["run"])
    gather = (TESTS / "gather_junit.py").read_text()
    run(check, plan, "python3", "-I", "-c", gather, stdin=json.dumps(str(SCRATCH / "mark")).encode())
    passed, required = (json.loads(path.read_bytes()) for path in (SCRATCH / "report", home / check["files"][0]))
    return status is not None and all(passed.get(name) for names in required.values() for name in names)


def passes(check: Table, plan: Table, work: Path) -> bool:
    for folder in (WORKSPACE, SCRATCH):
        empty(folder)
    copy(work, WORKSPACE)
    for name in plan["withheld"]:
        remove(WORKSPACE / name)
    for name in check["checkpoints"]:
        copy(VAULT / "steps" / name, SCRATCH / "checkpoints" / name)
    copy(TESTS / "checks" / check["milestone"], SCRATCH / "checks")
    shell('mkdir "$1/tool-state"; chown -hR 1000:1000 "$1"', SCRATCH)
    if check["kind"] == "command":
        return run(check, plan, "sh", "-c", check["run"])[0] == 0
    try:
        return (pytest_passes if check["kind"] == "pytest" else junit_passes)(check, plan)
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return False


def main() -> None:
    end_processes()
    TESTS.chmod(0o700)
    plan = json.loads((TESTS / "plan.json").read_bytes())
    start, work, left = VAULT / "start", VAULT / "steps" / plan["milestone"], VAULT / "left"
    for target in (work, left):
        empty(target)
        copy(WORKSPACE, target)
    copy(TESTS / "reveal", start)
    before, after = listing(start, plan["litter"]), listing(work, plan["litter"])
    changed = [path for path in {*before, *after} if before.get(path) != after.get(path)]
    allowed = plan["allowed_paths"]
    failures = [f"{path} may not change" for path in changed if allowed is not None and not covered(path, allowed)]
    failures += [f"{it['milestone']}/{it['name']} failed" for it in plan["checks"] if not passes(it, plan, work)]
    print(*failures, sep="\n")
    for source, target in ((left, WORKSPACE), (work, start)):
        empty(target)
        copy(source, target)
    shutil.rmtree(SCRATCH)
    for name in ("reward.json", "reward.txt"):  # the submitted code could write there
        remove(LOGS / name)
    (LOGS / "reward.txt").write_text("0\n" if failures else "1\n")


if __name__ == "__main__":
    main()
