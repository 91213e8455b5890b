"""Renders the Coq files and the prose of one goal."""

from dataclasses import asdict
from pathlib import Path

from milepost.tasks.kit.files import Files
from milepost.tasks.kit.templates import SUFFIX, Templates
from milepost.tasks.proof.catalogue import RULES, SIMPLIFY
from milepost.tasks.proof.design import Goal

DATA = Path(__file__).with_name("data")
TEMPLATES = Templates(DATA)


def text(name: str, goal: Goal, **overrides: object) -> str:
    """`name` is a path in `data/`, less any template suffix."""
    context = asdict(goal.dialect) | {"topic": goal.topic, "slips": goal.slips, "faults": goal.faults} | overrides
    return TEMPLATES.render(name if (DATA / name).exists() else name + SUFFIX, context)


def _modules(folder: str, names: tuple[str, ...], goal: Goal) -> Files:
    return {f"{folder}/{name}.v": text(f"{folder}/{name}.v", goal) for name in names}


def language(goal: Goal) -> Files:
    return _modules("theories", ("Lang",), goal)


def theories(goal: Goal) -> Files:
    """The frozen files that arrive with the goal."""
    return _modules("theories", (*goal.topic.theories, goal.topic.module), goal)


def reference(goal: Goal) -> Files:
    return _modules("proofs", ("Basics", *goal.topic.lemmas, goal.topic.module), goal)


def attempt(name: str, goal: Goal, **overrides: object) -> Files:
    """The file `name` in the place of the goal's proof."""
    return {f"proofs/{goal.topic.module}.v": text(name, goal, **overrides)}


def near_miss(goal: Goal) -> tuple[str, Files]:
    """For a pass, the reference of a twin world, in which one switch is the other way."""
    if not goal.topic.switches:
        return "extra-premise", attempt("near_misses/premise.v", goal)
    believed = goal.faults[1:] if goal.faults else (goal.topic.switches[0].name,)
    return "misjudged-switch", reference(goal) | attempt(f"proofs/{goal.topic.module}.v", goal, faults=believed)


def alternative(goal: Goal) -> Files:
    """Only the two goals that low and medium share have a second proof."""
    if goal.topic not in (RULES, SIMPLIFY):
        return reference(goal)
    library = {"proofs/lib/Equality.v": text("alternative/lib/Equality.v", goal)}
    return library | attempt(f"alternative/{goal.topic.module}.v", goal)
