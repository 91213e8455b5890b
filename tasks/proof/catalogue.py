"""The dialects of the language, the theorems that a task may ask for, and when each switch of a pass is unsound."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    division_traps: bool  # if not, division by zero gives zero, and a load from a negative address traps
    lazy_and: bool
    positive_truth: bool  # if not, all but zero is true
    rounds_down: bool  # if not, towards zero


@dataclass(frozen=True)
class Switch:
    """`unsound` takes the dialect, and whether the seed drew the second of the switch's two texts (its slip)."""

    name: str
    unsound: Callable[[Dialect, bool], bool]
    has_slip: bool = True


@dataclass(frozen=True)
class Topic:
    id: str
    switches: tuple[Switch, ...] = ()
    theories: tuple[str, ...] = ()  # what its statement needs beside Lang
    lemmas: tuple[str, ...] = ()  # what the reference's proof needs beside Basics

    @property
    def module(self) -> str:
        return self.id.title().replace("-", "")


def _if_slipped(name: str) -> Switch:
    return Switch(name, lambda _, slip: slip)


def _sound(name: str) -> Switch:
    """For the switch with a pass's hardest proof, which a counter-example would spare the agent."""
    return Switch(name, lambda *_: False, has_slip=False)


RULES = Topic("rules")
SIMPLIFY = Topic(
    "simplify",
    (
        Switch("absorb_zero", lambda it, _: not it.lazy_and, has_slip=False),
        Switch("merge_divisions", lambda it, slip: slip and it.rounds_down),
        Switch("bare_tests", lambda it, slip: slip == it.positive_truth),
    ),
)
CONSTANTS = Topic(
    "constants",
    (
        Switch("learn_from_failure", lambda it, _: it.positive_truth, has_slip=False),
        Switch("solve_equations", lambda it, slip: slip and not it.division_traps),
        _if_slipped("skip_last_check"),
    ),
)
DEAD_STORES = Topic(
    "dead-stores",
    (
        Switch("drop_reads", lambda it, slip: slip and not it.division_traps),
        Switch("drop_guarded", lambda it, slip: not it.lazy_and or (slip and not it.positive_truth)),
        _if_slipped("iterate_loops"),
    ),
)
REUSE = Topic(
    "reuse",
    (
        Switch("commute", lambda it, _: it.lazy_and, has_slip=False),
        _if_slipped("compare_addresses"),
        Switch("forward_stores", lambda it, slip: slip or not it.division_traps),
    ),
)
HOIST = Topic(
    "hoist",
    (
        Switch("past_outputs", lambda it, slip: slip != it.division_traps),
        _sound("past_stores"),
        Switch("omit_guard", lambda it, slip: slip and it.positive_truth),
    ),
)
LOOPS = Topic(
    "loops",
    (
        Switch("rotate", lambda it, slip: slip == it.positive_truth),
        _sound("double"),
        _if_slipped("peel_with_jumps"),
    ),
    lemmas=("Rules",),
)
STRENGTH = Topic("strength", tuple(map(_if_slipped, ("replace_tests", "replace_quotients", "scale_updates"))))
FLATTEN = Topic(
    "flatten",
    (Switch("recast_and", lambda it, slip: slip != it.division_traps), _if_slipped("in_place_and_heavier_first")),
)
CODEGEN = Topic(
    "codegen",
    (
        Switch("chain_tests", lambda it, _: not it.lazy_and, has_slip=False),
        Switch("strip_factors", lambda it, slip: slip and it.positive_truth),
        _sound("test_at_bottom"),
    ),
    theories=("Machine",),
    lemmas=("Rules", "Running"),
)
PEEPHOLE = Topic(
    "peephole",
    (
        Switch("thread_constants", lambda it, slip: slip == it.positive_truth),
        _if_slipped("drop_idle_branches"),
        _sound("drop_unreachable"),
    ),
    theories=("Machine",),
    lemmas=("Running",),
)
MERGING = Topic("merging", (_if_slipped("all_three"),), theories=("Machine",), lemmas=("Running",))
STEPPER = Topic("stepper", lemmas=("Rules",))

MIDDLE_END = (CONSTANTS, DEAD_STORES, REUSE, HOIST, LOOPS, STRENGTH, FLATTEN)
BACK_END = (CODEGEN, PEEPHOLE, MERGING)
