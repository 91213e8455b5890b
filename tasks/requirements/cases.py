"""Finds accounts whose invoices turn on a point: hidden ones for the checks, and issued ones for the agent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random

from milepost.tasks.requirements.accounts import Account, draw_account
from milepost.tasks.requirements.design import Design, Standing
from milepost.tasks.requirements.library import Feature, Point, Rules
from milepost.tasks.requirements.model import Invoices, invoices

WITNESSES = 3  # for each point
_LEAST_HIDDEN = 16
_TRIES = 60
_RARER = {"uplift": 0.12}  # its accounts are long


@dataclass(frozen=True)
class Case:
    account: Account
    invoices: Invoices


def hidden_cases(design: Design, number: int) -> list[Case]:
    """For brief `number`, from 1, or for what was there before the first. Those that settle a point come first."""
    rules = design.rules_at(number)
    points = (point for it in design.features[:number][-1:] for point in (*design.points(it), *design.gaps(it)))
    lacking = {point.id: WITNESSES for point in points}
    telling: list[Case] = []
    others: list[Case] = []
    for case in _cases(design, Random(design.secret(f"cases/{number}")), number, rules, busy=0.6):
        shown = [name for name, count in lacking.items() if count and _differs(design, case, rules ^ {name})]
        for name in shown:
            lacking[name] -= 1
        (telling if shown else others).append(case)
        if not any(lacking.values()) and len(telling) + len(others) >= _LEAST_HIDDEN:
            break
    return [*telling, *others[: max(_LEAST_HIDDEN - len(telling), _LEAST_HIDDEN // 2)]]


def lasting(design: Design, number: int, cases: list[Case]) -> Iterator[Case]:
    """Those of a brief that no reopened point bears on, so that a guard which keeps them tells nothing of one."""
    rules = design.rules_at(number)
    others = {rules ^ {point.id} for point in design.reopened}
    others |= {design.rules_at(when) for when in design.reopened.values() if when > number}
    return (case for case in cases if not any(_differs(design, case, other) for other in others))


def precedents(design: Design, number: int, point: Point | None) -> list[Case]:
    """Issued invoices that show how `point` goes, or, with none, that are merely true. None bears on any other gap.

    There may be none. Those on a disputed point go against its brief.
    """
    built = design.features[:number]
    fixed = {point.id} if point else set()
    second = {name for name in fixed if (name in design.shown) != (design.standings[name] is Standing.DISPUTED)}
    rules, twin = (world - fixed | second for world in design.worlds)
    unknown = [name for name in _undecided(design, built) if name not in fixed]
    others = [twin, *(world ^ {name} for world in (rules, twin) for name in unknown)]
    random = design.chance(f"precedents/{number}/{point and point.id}")
    fitting = (
        case
        for case in islice(
            _cases(design, random, number, rules, busy=0.15, meets=point.meets if point else None), _TRIES
        )
        if all(_differs(design, case, rules ^ {name}) for name in fixed)
        and not any(_differs(design, case, other) for other in others)
    )
    found = list(islice(fitting, WITNESSES if point else 2))
    return found if len(found) == WITNESSES or not point else []


def _undecided(design: Design, built: Sequence[Feature]) -> list[str]:
    known = (Standing.STATED, Standing.SETTLED)
    points = (point for feature in built for point in feature.points)
    return [point.id for point in points if design.standings[point.id] not in known or point in design.reopened]


def _cases(
    design: Design, random: Random, number: int, rules: Rules, busy: float, meets: str | None = None
) -> Iterator[Case]:
    """Each uses the last feature, and each earlier one with the chance `busy`."""
    built = [feature.id for feature in design.features[:number]]
    while True:
        using = {
            *built[-1:],
            *(name for name in built if name == meets or random.random() < min(busy, _RARER.get(name, 1))),
        }
        using |= {"usage"} if "rollover" in using else set()
        account, months = draw_account(random, using)
        yield Case(account, invoices(design.prices, rules, account, months))


def _differs(design: Design, case: Case, rules: Rules) -> bool:
    return invoices(design.prices, rules, case.account, len(case.invoices)) != case.invoices
