"""How much of the package a brief changed. No submitted code runs."""

import json
import os
from collections import Counter

from milepost.tasks.kit.sealing import hidden_text
from milepost.tasks.kit.verdict import Figures, RejectedError

MOST_LINES = 250


def check() -> Figures:
    plan = json.loads(hidden_text("plan.json"))
    earlier = _package(os.path.join(os.environ["MILEPOST_CHECKPOINTS"], plan["previous"])) if plan["previous"] else {}
    before, after = _lines(earlier | plan["given"]), _lines(_package("."))
    changed = (after - before).total() + (before - after).total()
    if changed > MOST_LINES:
        raise RejectedError(f"It changes {changed}.", {"lines_changed": changed})
    return {"lines_changed": changed}


def _package(root: str) -> dict[str, str]:
    files = {}
    for folder, _, names in os.walk(os.path.join(root, "billing")):
        for path in filter(os.path.isfile, (os.path.join(folder, name) for name in names)):
            os.chmod(path, 0o600)  # it may have been left unreadable
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                files[os.path.relpath(path, root)] = file.read()
    return files


def _lines(files: dict[str, str]) -> Counter[str]:
    """Moving a line, even to another file, is no change."""
    return Counter(line.strip() for text in files.values() for line in text.splitlines() if line.strip())
