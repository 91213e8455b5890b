"""The least task that Milepost can run."""

from pathlib import Path

import tomli_w


def write_task(folder: Path, milestones: int = 1, image: str | None = None) -> Path:
    """Each milestone wants the file `done`, and retires the check before it, so that all are the same work."""
    tables = []
    for number in range(milestones):
        (home := folder / f"milestones/m{number}/solution").mkdir(parents=True)
        (home / "done").touch()
        (home.parent / "instruction.md").write_text("Make a file called done.\n")
        check = {"name": "done", "kind": "command", "run": "test -f done"}
        tables.append({"id": f"m{number}", "checks": [check], "retires": [f"m{number - 1}/done"] * bool(number)})
    settings = {"limits": {"steps": milestones + 100}, "environment": {"image": image} if image else {}}
    (folder / "task.toml").write_text(
        tomli_w.dumps({"schema_version": 1, "id": "least", **settings, "milestones": tables})
    )
    return folder
