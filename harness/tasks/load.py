"""Turns a task folder into a `Task`, or says what is wrong with it."""

import re
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath

import msgspec

from milepost.harness.sandboxes.inside.files import PAGE_BYTES
from milepost.harness.sandboxes.protocol import SETUP_SCRIPT
from milepost.harness.tasks.coherence import order_of_play
from milepost.harness.tasks.files import TASK_FILE, TaskFiles, read_prose
from milepost.harness.tasks.recipes import recipe_in
from milepost.harness.tasks.spec import MilestoneSpec, TaskSpec
from milepost.harness.tasks.task import Check, Milestone, Solution, Task
from milepost.harness.tools.load import STATE, TOOLS, TOOLS_FILE, load_tools
from milepost.harness.tools.state import joined
from milepost.records.errors import InputError, suggest
from milepost.records.settings_files import field_error, read_settings
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Tree, overlay

SCHEMA = Path(__file__).with_name("task.schema.json")
MILESTONE_PARTS = (
    "instruction.md",
    "hint.md",
    "reveal",
    "checks",
    "solution",
    "near-misses",
    "alternatives",
    "shortcuts",
)
DRAFT = re.compile(r"\A<!-- *draft\b.*?-->\s*", re.IGNORECASE | re.DOTALL)
DRAFTED = "has instructions that are still marked as drafts. A fail may be their fault, and not the agent's."


def is_harbors(folder: Path) -> bool:
    return not (folder / "milestones").exists() and any((folder / it).exists() for it in ("instruction.md", "steps"))


def load_task(folder: Path, store: Store, network: str | None = None) -> Task:
    if is_harbors(folder):
        from milepost.harness.tasks.harbor.load import load_harbor_task

        return load_harbor_task(folder, store, network)
    written = read_settings(folder / TASK_FILE, SCHEMA)
    spec = msgspec.convert(written, TaskSpec, strict=False)
    recipe = recipe_in(folder / "environment", script=(folder / "environment" / SETUP_SCRIPT).is_file())
    spec = msgspec.structs.replace(spec, environment=msgspec.structs.replace(spec.environment, recipe=recipe))
    order = order_of_play(folder / TASK_FILE, spec)
    _refuse_misspelt(folder, ("workspace", "milestones", "environment", TOOLS))
    if (folder / TOOLS).is_dir():
        _refuse_misspelt(folder / TOOLS, (TOOLS_FILE, STATE))
    files = TaskFiles(folder, store, spec.verbatim)
    tools = load_tools(folder, files, [milestone.id for milestone in order])
    workspace = joined(files.tree("workspace"), tools.state)
    milestones: list[Milestone] = []
    for milestone in order:
        loaded = _load_milestone(folder, files, milestone, milestones[-1].checks if milestones else ())
        milestones.append(replace(loaded, tools=tools.offered.get(milestone.id, ())))
    _refuse_unlisted(folder, [milestone.id for milestone in milestones])
    _refuse_oversized(folder, spec, workspace, milestones)
    texts = [(milestone.instruction, milestone.hint) for milestone in milestones]
    # Of what is written, without defaults, so that a key which a later version adds changes no task.
    built = [recipe.digest.encode()] if recipe else []
    digest = files.digest(msgspec.json.encode([written, texts], order="sorted"), *tools.settings, *built)
    return Task(spec, folder, digest, workspace, tuple(milestones), (DRAFTED,) * any(it.draft for it in milestones))


def _load_milestone(folder: Path, files: TaskFiles, spec: MilestoneSpec, earlier: tuple[Check, ...]) -> Milestone:
    relative = f"milestones/{spec.id}"
    home = folder / relative
    if not home.is_dir():
        raise InputError(f"{home}: missing. Milestone '{spec.id}' needs this folder, with its instruction.md.")
    _refuse_misspelt(home, MILESTONE_PARTS)
    instruction, draft = DRAFT.subn("", read_prose(home / "instruction.md") or "")
    if not instruction:
        raise InputError(f"{home / 'instruction.md'}: missing or empty. Write what the agent is to do.")
    if not (home / "solution").is_dir():
        raise InputError(f"{home / 'solution'}: missing. Put the files of a correct solution there, or a solve.sh.")

    def solutions(part: str) -> dict[str, Solution]:
        paths = {path.name: f"{relative}/{part}/{path.name}" for path in sorted((home / part).glob("[!.]*"))}
        return {name: Solution(path, files.tree(path)) for name, path in paths.items()}

    return Milestone(
        id=spec.id,
        instruction=instruction,
        hint=read_prose(home / "hint.md"),
        allowed_paths=spec.allowed_paths,
        reveal=files.tree(f"{relative}/reveal"),
        checks=(*_own_checks(folder, files, spec), *(check for check in earlier if check.id not in spec.retires)),
        solution=Solution(f"{relative}/solution", files.tree(f"{relative}/solution")),
        near_misses=solutions("near-misses"),
        alternatives=solutions("alternatives"),
        shortcuts=solutions("shortcuts"),
        questions=spec.questions,
        reuses=spec.reuses,
        draft=bool(draft),
    )


def _own_checks(folder: Path, files: TaskFiles, milestone: MilestoneSpec) -> list[Check]:
    relative = f"milestones/{milestone.id}/checks"
    tree = files.tree(relative)
    checks = []
    for spec in milestone.checks:
        names = tuple(PureWindowsPath(name).as_posix() for name in spec.files)
        for name in names:
            if name not in tree:
                where = f"{folder / TASK_FILE}: check '{milestone.id}/{spec.name}': files"
                raise InputError(f"{where}: '{name}' is not in {relative}. {suggest(name, list(tree)[:50])}")
        checks.append(Check(milestone.id, msgspec.structs.replace(spec, files=names), tree))
    return checks


def _refuse_unlisted(folder: Path, listed: list[str]) -> None:
    for path in sorted(folder.glob("milestones/*/instruction.md")):
        if path.parent.name not in listed:
            raise InputError(f"{path.parent}: not in {TASK_FILE}. Add a [[milestones]] table for it, or move it away.")


def _refuse_oversized(folder: Path, spec: TaskSpec, tree: Tree, milestones: list[Milestone]) -> None:
    """Files that don't fit a frozen copy would count as changed, and so reject every agent."""
    for milestone in milestones:
        tree = overlay(
            overlay(tree, milestone.reveal), {} if milestone.solution.is_script else milestone.solution.files
        )
        needed = sum(entry.size + PAGE_BYTES for entry in tree.values())
        if needed > spec.environment.frozen_bytes:
            problem = f"too small for the task's own files. Set it to {2 * needed // 1024**2 + 1} or more."
            raise field_error(folder / TASK_FILE, ["environment", "disk_mb"], problem)


def _refuse_misspelt(folder: Path, parts: tuple[str, ...]) -> None:
    """Most parts are optional, so one under a slightly wrong name would be passed over in silence."""
    present = {path.name for path in folder.iterdir()}
    for name in sorted(present - set(parts)):
        for part in get_close_matches(name.casefold(), set(parts) - present, n=1, cutoff=0.8):
            raise InputError(f"{folder / name}: Milepost would not read this. Rename it to '{part}', or move it away.")
