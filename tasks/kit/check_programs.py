"""Ships check programs, which are ordinary modules of this package, in a milestone's `checks/` folder."""

from pathlib import Path

from milepost.tasks.kit.files import Files

TASKS = Path(__file__).resolve().parent.parent


def check_sources(package: str) -> Files:
    """The modules of `package`, such as `milepost.tasks.kv_store.checks`, and the kit's, laid out for import."""
    modules = sorted(TASKS.joinpath(*package.split(".")[2:]).glob("*.py"))
    modules += [TASKS / f"kit/{name}.py" for name in ("sealing", "submission", "verdict")]
    files = {f"milepost/tasks/{path.relative_to(TASKS).as_posix()}": path for path in modules}
    files["run_check.py"] = TASKS / "kit/run_check.py"
    return {name: path.read_text(encoding="utf-8") for name, path in files.items()}


def check_command(module: str) -> str:
    """The `run` line of a check whose program is the function `check` in `module`."""
    return f'exec python3 -I -S -B "$MILEPOST_CHECKS/run_check.py" {module}'
