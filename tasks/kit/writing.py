"""The last step of every generator."""

from collections.abc import Mapping
from pathlib import Path

from milepost.tasks.kit.files import Files, write_files
from milepost.tasks.kit.task_file import TaskFile


def write_task(task: TaskFile, files: Files, out: Path, binaries: Mapping[str, bytes] | None = None) -> None:
    """`files` and `binaries` are the whole task folder but for `task.toml`."""
    write_files({**files, **(binaries or {}), "task.toml": task.to_toml(_final_lines(task, files))}, out)


def _final_lines(task: TaskFile, files: Files) -> int:
    """The lines of the reference's last workspace, less whatever a `solve.sh` would make."""
    layers = ["workspace/"]
    layers += [f"milestones/{it.id}/{folder}/" for it in task.milestones for folder in ("reveal", "solution")]
    final = {
        path.removeprefix(layer): text for layer in layers for path, text in files.items() if path.startswith(layer)
    }
    return sum(text.count("\n") for path, text in final.items() if path != "solve.sh")
