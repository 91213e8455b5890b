"""Suites of tests: the reference, and others that should pass or fail."""

from collections.abc import Iterable, Sequence

from milepost.tasks.kit.files import Files
from milepost.tasks.test_writing.checks.controllers import Call
from milepost.tasks.test_writing.design import Stage
from milepost.tasks.test_writing.revision import DATA
from milepost.tasks.test_writing.witnesses import STATUS, Step, witness


def reference(stage: Stage) -> Files:
    """A test for each witness."""
    return {f"tests/test_{name}.py": _examples(stage, name) for name in stage.revision.pages}


def near_misses(stage: Stage) -> dict[str, Files]:
    """Each changes only a file that every later reference replaces."""
    path = f"tests/test_{stage.machine}.py"
    pinned = '\n\ndef test_the_display(rig):\n    assert rig.status()["display"] == "IDLE"\n'
    own = [it for it in stage.faults if it.machine == stage.machine]
    kept = own[: len(own) // 4]
    caught = [it for it in own if any(witness(stage.revision, it, other.script) for other in kept)]
    if stage.rule or 2 * len(caught) >= len(own):  # a few tests can be enough for a small machine
        return {"pins-the-display": reference(stage) | {path: _examples(stage, stage.machine) + pinned}}
    return {"stops-early": reference(stage) | {path: _examples(stage, stage.machine, most=len(kept))}}


def modelled(model: str, scripts: Iterable[Sequence[Call]]) -> Files:
    """Compares the rig with `model`, the source of a controller."""
    return {"tests/model.py": model, "tests/test_smoke.py": DATA.render("suites/modelled.py.j2", {"scripts": scripts})}


def witness_scripts(stage: Stage) -> list[list[Call]]:
    return [[step.call for step in steps] for steps in stage.faults.values()]


def shortcuts(stage: Stage, walks: list[list[Call]]) -> dict[str, Files]:
    watched = [[call for command in walk for call in (command, STATUS)] for walk in walks]
    found = {
        "always-fails": {"tests/test_smoke.py": DATA.render("suites/always_fails.py", {})},
        "random-testing": modelled(stage.revision.build([]), watched),
    }
    if stage.build_faults:
        found["snapshot-the-build"] = modelled(stage.revision.build(stage.build_faults), witness_scripts(stage))
    return found


def _examples(stage: Stage, machine: str, most: int | None = None) -> str:
    tests = [(it.name, map(_assertion, steps)) for it, steps in stage.faults.items() if it.machine == machine]
    return DATA.render("suites/examples.py.j2", {"machine": machine, "tests": tests[:most]})


def _assertion(step: Step) -> str:
    command, *arguments = step.call
    found = f"rig.{command}({', '.join(map(repr, arguments))})" + "".join(f"[{key!r}]" for key in step.path)
    return f"assert {found} == {step.allowed[0]!r}" if len(step.allowed) == 1 else f"assert {found} in {step.allowed}"
