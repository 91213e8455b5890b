"""Starts a task from a small working one."""

import shutil
from pathlib import Path

from milepost.records.run_folder import claim_folder
from milepost.records.text import file_name

STARTER = Path(__file__).with_name("starter")


def start_task(folder: Path) -> None:
    claim_folder(folder)
    shutil.copytree(STARTER, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    settings = folder / "task.toml"
    name = file_name(folder.resolve().name) or "task"
    settings.write_text(settings.read_text().replace('id = "starter"', f'id = "{name}"'))
