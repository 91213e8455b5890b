"""Writes a task in Harbor's form, with a step for each milestone."""

import json
import shutil
import tarfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import tomli_w
from msgspec.structs import asdict

from milepost.harness import globs, messages
from milepost.harness.checks import hearing, judge, junit, pytest
from milepost.harness.sandboxes.images import DEFAULT_BASE, DOCKERFILE
from milepost.harness.sandboxes.protocol import SETUP_SCRIPT, Environment
from milepost.harness.tasks.task import SOLVE_SCRIPT, Milestone, Task
from milepost.records.workspaces.checkout import write_tree
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import LITTER, Tree, overlay
from milepost.tasks.kit.files import write_files

KINDS = ("command", "pytest", "junit")  # the others run in Milepost's own process
CARRIED = {
    "verify.py": Path(__file__).parent / "verifier/verify.py",
    "milepost/harness/globs.py": Path(globs.__file__),
    "pytest_runner.py": pytest.RUNNER,
    "gather_junit.py": hearing.INSIDE / "gather_junit.py",
}
SET_UP = """COPY milepost-setup /workspace
RUN cd /workspace && DEBIAN_FRONTEND=noninteractive bash -euo pipefail setup.sh && cd / && rm -rf /workspace
"""
FURNISH = """COPY --chown=1000:1000 milepost-workspace /workspace
RUN python3 -c "" && mkdir -m 700 /var/lib/milepost && cp -a /workspace /var/lib/milepost/start \\
 && mkdir -p /tmp/.home && chown 1000:1000 /tmp/.home /workspace
ENV LANG=C.UTF-8 PYTHONDONTWRITEBYTECODE=1
ENTRYPOINT []
WORKDIR /workspace
"""
LAY_OVER = "#!/bin/sh\ncp -RP --remove-destination /solution/files/. .\n"
RUN_SOLUTION = """#!/bin/sh
export MILEPOST_SOLUTION="$(mktemp -d)" MILEPOST_MILESTONE={}
cp -RP /solution/files/. "$MILEPOST_SOLUTION" && "$MILEPOST_SOLUTION/solve.sh"
"""
REVEAL = "tar -xf .reveal.tar && rm -f .reveal.tar setup.sh\n"


def obstacles(task: Task) -> Iterator[str]:
    """What Harbor has no place for."""
    if task.spec.environment.container:
        return
    if kinds := {check.spec.kind for it in task.milestones for check in it.checks} - set(KINDS):
        yield f"checks of the kind {', '.join(sorted(kinds))}"
    if task.milestones[-1].tools:
        yield "tools of its own"
    trees = [task.workspace, *(tree for it in task.milestones for tree in (it.reveal, it.solution.files))]
    if any(SETUP_SCRIPT in tree for tree in trees) and any(it.reveal for it in task.milestones[1:]):
        yield f"a {SETUP_SCRIPT} in the workspace, which Harbor's steps would overwrite"


def write_harbor_task(task: Task, store: Store, out: Path) -> None:
    if task.spec.environment.container:
        shutil.copytree(task.folder, out, symlinks=True)
        return
    _write_environment(task.spec.environment, out / "environment")
    write_tree(overlay(task.workspace, task.milestones[0].reveal), store, out / "environment/milepost-workspace")
    write_files({name: path.read_bytes() for name, path in CARRIED.items()}, out / "tests")
    _write_script(out / "tests/test.sh", "#!/bin/sh\nexec python3 -Es /tests/verify.py\n")
    for milestone in task.milestones:
        _write_step(task, milestone, store, out / "steps" / milestone.id)
    (out / "task.toml").write_text(tomli_w.dumps(_settings(task)), "utf-8")


def _settings(task: Task) -> dict[str, object]:
    spec, environment = task.spec, task.spec.environment
    facts = {"milepost_id": spec.id, "milepost_digest": task.digest, "family": spec.family, "workload": spec.workload}
    return {
        "schema_version": "1.4",
        "multi_step_reward_strategy": "final",  # it stops at the first fail, so only a whole pass scores
        "metadata": {key: it for key, it in (facts | {"expert_time_estimate_min": spec.human_minutes}).items() if it},
        "agent": {"user": "1000:1000", "timeout_sec": spec.limits.seconds / len(task.milestones)},
        "verifier": {"user": "root"},
        "environment": {"cpus": environment.cpus, "memory_mb": environment.memory_mb},
        "steps": [
            {"name": it.id, "min_reward": 1.0, "verifier": {"timeout_sec": 60 + sum(c.spec.seconds for c in it.checks)}}
            for it in task.milestones
        ],
    }


def _write_environment(environment: Environment, out: Path) -> None:
    recipe = environment.recipe
    if recipe and recipe.has_dockerfile:
        shutil.copytree(recipe.folder, out, symlinks=True)
        base = (out / "Dockerfile").read_text("utf-8-sig")
    elif environment.image:
        base = f"FROM {environment.image}"
    else:
        base = DOCKERFILE.read_text().replace("ARG BASE", f"ARG BASE={DEFAULT_BASE}")
        base = base.replace("ARG PACKAGES", f'ARG PACKAGES="{" ".join(environment.packages)}"')
    if sets_up := recipe is not None and recipe.has_script:
        shutil.copytree(recipe.folder if recipe else "", out / "milepost-setup", symlinks=True)
    write_files({"Dockerfile": f"{base.rstrip()}\nUSER root\n{SET_UP * sets_up}{FURNISH}"}, out)


def _write_step(task: Task, milestone: Milestone, store: Store, out: Path) -> None:
    write_files({"instruction.md": _instruction(task, milestone), "tests/plan.json": _plan(task, milestone)}, out)
    for name, files in {check.milestone: check.files for check in milestone.checks}.items():
        write_tree(files, store, out / "tests/checks" / name)
    write_tree(milestone.solution.files, store, out / "solution/files")
    script = RUN_SOLUTION.format(milestone.id) if milestone.solution.is_script else LAY_OVER
    _write_script(out / "solution" / SOLVE_SCRIPT, script)
    if milestone.reveal and task.before(milestone):
        write_tree(milestone.reveal, store, out / "tests/reveal")
        _write_script(out / "workdir" / SETUP_SCRIPT, REVEAL)
        _pack(milestone.reveal, store, out / "workdir/.reveal.tar")  # Harbor's uploads are not the agent's to edit


def _instruction(task: Task, milestone: Milestone) -> str:
    """With no supervisor to ask, what could only be learnt by asking is told."""
    first = task.milestones[0].id
    answers = [it.reply for it in task.spec.answers if it.needed and (it.milestone or first) == milestone.id]
    told = "\n".join(["No one can be asked here, so these are the answers:\n", *(f"- {it}" for it in answers)])
    return f"{messages.instruction(replace(milestone, questions=None))}\n" + f"\n{told}\n" * bool(answers)


def _plan(task: Task, milestone: Milestone) -> str:
    reached = (*task.before(milestone), milestone)
    given = {*task.workspace, *(path for it in reached for tree in (it.reveal, it.solution.files) for path in tree)}
    keys = ("name", "kind", "run", "files", "tests", "paths", "seconds", "checkpoints")
    checks = [{"milestone": it.milestone} | {key: asdict(it.spec)[key] for key in keys} for it in milestone.checks]
    plan = {"milestone": milestone.id, "allowed_paths": milestone.allowed_paths, "checks": checks}
    rules = {"withheld": sorted(judge.RUNNER_HOOKS - given), "litter": LITTER.pattern}
    return json.dumps(plan | rules | {"pytest_options": junit.PYTEST_OPTIONS}, indent=1)


def _pack(tree: Tree, store: Store, path: Path) -> None:
    with TemporaryDirectory() as folder, tarfile.open(path, "w") as archive:
        write_tree(tree, store, Path(folder))
        for entry in sorted(Path(folder).iterdir()):
            archive.add(entry, entry.name, filter=_unowned)


def _unowned(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def _write_script(path: Path, text: str) -> None:
    write_files({path.name: text}, path.parent)
    path.chmod(0o755)
