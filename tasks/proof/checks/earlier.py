"""Judges again each earlier theorem whose sources have changed since the last milestone was accepted."""

import json
import os

from milepost.tasks.kit.sealing import hidden_text, seal
from milepost.tasks.kit.verdict import Figures
from milepost.tasks.proof.checks.review import Review
from milepost.tasks.proof.checks.submitted import empty, proofs_in


def check() -> Figures:
    plan = json.loads(hidden_text("plan.json"))
    seal()
    checkpoints = os.environ["MILEPOST_CHECKPOINTS"]
    (last,) = os.listdir(checkpoints)
    accepted, proofs = proofs_in(os.path.join(checkpoints, last)), proofs_in(".")
    changed = {path for path, data in accepted.items() if proofs.get(path) != data}
    if not changed:
        return {}
    empty(".")
    empty(checkpoints)
    affected = [
        module
        for module in plan["modules"][:-1]
        if changed.intersection(Review(module, plan["theories"], accepted, {}).needed)
    ]
    for module in affected:
        Review(module, plan["theories"], proofs, {}).conduct()
    return {}
