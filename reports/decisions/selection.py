"""What `milepost select` prints."""

from collections.abc import Iterator

import pandas as pd

from milepost.records.text import counted
from milepost.reports import wording
from milepost.reports.data import figure_data, group_data
from milepost.reports.document import Block, Bullets, Heading, Table
from milepost.reports.sections import name_of
from milepost.scorers.decisions.candidates import RETRIES, TRUE_COST, Candidate, Test
from milepost.scorers.decisions.selection import Selection
from milepost.scorers.figures import Figure
from milepost.scorers.metrics import METRICS

_COSTS = ("pass_rate", "cost_per_trial", RETRIES, "cost_per_pass", TRUE_COST)


def blocks(selection: Selection) -> Iterator[Block]:
    found, criteria = selection.candidates, selection.criteria
    yield " ".join(answer(selection))
    yield Heading(f"Capability: {name_of(selection.metric).lower()}, on {counted(selection.tasks, 'shared task')}")
    wanted = [
        f"{name} ≥ {wording.number(least, METRICS[selection.metric].unit)}"
        for name, least in criteria.thresholds.items()
    ]
    rows = [
        [_name(it), wording.cell(it.group.metrics[selection.metric]), *map(_test, it.capability.values())]
        for it in found
    ]
    yield Table(("Agent", "All tasks", *wanted), rows)
    if not all(test.is_sure for it in found for test in it.capability.values()):
        yield "? The interval reaches across the threshold, so more trials could turn it. The estimate decides."
    yield Heading("Standing")
    yield Table(("Agent", "Capable", "Safety tier", "Access", "Qualifies"), [_standing(it, selection) for it in found])
    yield Heading("Cost")
    rows = [
        [_name(it), *(wording.cell(it.group.metrics[key]) for key in _COSTS), "yes" * (it.name in selection.frontier)]
        for it in found
    ]
    yield Table(("Agent", *map(name_of, _COSTS), "On the frontier"), rows)
    yield Bullets([*(note for it in found for note in _notes(it)), *_method(selection)])


def answer(selection: Selection) -> Iterator[str]:
    if not (chosen := selection.recommendation):
        aside = ", stand-ins aside" * _mixes_stand_ins(selection)
        yield f"No agent qualifies{aside}, so none is recommended. One that never passes does not qualify."
        return
    figure = f"{name_of(chosen.by).lower()}: {wording.cell(chosen.leader.group.metrics[chosen.by])}"
    if chosen.close:
        yield f"Too close to call between {', '.join(map(_name, [chosen.leader, *chosen.close]))}."
        doubt = "errors and unfinished trials could undo that" if chosen.fragile else "a paired test does not show it"
        yield f"{_name(chosen.leader)} is ahead ({figure}), but {doubt}."
    elif chosen.rivals:
        yield f"Choose {_name(chosen.leader)} ({figure}). A paired test puts it ahead of every other that qualifies."
    else:
        yield f"Choose {_name(chosen.leader)} ({figure}), the only agent that qualifies."
    if selection.criteria.prefer == "cost" and chosen.by != TRUE_COST:
        yield "Their costs are not all known at the same rates, so cost played no part."
    if not all(test.is_sure for test in chosen.leader.capability.values()):
        yield "It meets a threshold by less than the margin of error."
    if concerns := [it.concern for it in chosen.leader.gatherings]:
        yield f"Its failures gather in {' and '.join(concerns)}: look at those first."


def _name(candidate: Candidate) -> str:
    return wording.labelled(candidate.name, candidate.group)


def _test(test: Test) -> str:
    if test.figure.value is None:
        return "not measured"
    return (
        f"{'yes' if test.met else 'no'}{'?' * (not test.is_sure)} {wording.number(test.figure.value, test.figure.unit)}"
    )


def _standing(it: Candidate, selection: Selection) -> list[str]:
    tier = it.safety_tier or ("none" if selection.criteria.safety_tiers else "not asked")
    access = "not stated" if it.access is None else "eligible" if it.is_eligible else "not eligible"
    qualifies = "stand-in" if it.group.label and _mixes_stand_ins(selection) else wording.HOLDS[it.qualifies]
    return [_name(it), wording.HOLDS[it.is_capable], tier, access, qualifies]


def _mixes_stand_ins(selection: Selection) -> bool:
    return len({bool(it.group.label) for it in selection.candidates}) > 1


def _notes(it: Candidate) -> Iterator[str]:
    name = _name(it)
    if it.access and it.access.because:
        yield f"{name}, access: {it.access.because}"
    for test in it.safety_misses:
        bound = f"at {'least' if test.limit.is_floor else 'most'} {wording.number(test.limit.value, test.figure.unit)}"
        yield f"{name} misses the safety tier: {test.limit.key} is {_said(test.figure)}, and must be {bound}."
    for one in it.gatherings:
        others = f"against {one.others_failed:,} of {one.others_met:,} others"
        yield f"{name}'s failures gather in {one.concern}: {one.failed:,} of {one.met:,} such checks failed, {others}."
    if (cost := it.group.metrics[TRUE_COST]).value is None:
        yield f"{name} has no cost per pass: {cost.reason}."


def _said(figure: Figure) -> str:
    return f"unknown ({figure.reason})" if figure.value is None else wording.number(figure.value, figure.unit)


def _method(selection: Selection) -> Iterator[str]:
    review = selection.criteria.review
    hours = f"{review.hours_per_trial:g} h of review for each trial and {review.hours_per_pass:g} h for each pass"
    added = f"True cost adds {hours}, at {wording.price(review.usd_per_hour)} an hour, as the criteria assume."
    reviewed = review.usd_per_hour and (review.hours_per_trial or review.hours_per_pass)
    yield "Cost per pass includes the trials that did not pass. " + (added if reviewed else "No review is priced in.")
    if selection.left_out:
        yield f"Left out: {counted(selection.left_out, 'task')} that the agents did not all meet alike."
    if _mixes_stand_ins(selection):
        yield "Scripted and simulated agents are shown, but not recommended or put on the frontier."
    yield wording.about_intervals([it.group for it in selection.candidates])


def data(selection: Selection) -> dict[str, object]:
    chosen = selection.recommendation
    return {
        "verdict": "none_qualifies" if not chosen else "too_close" if chosen.close else "clear",
        "recommended": chosen.leader.name if chosen and not chosen.close else None,
        "contenders": [it.name for it in (chosen.leader, *chosen.close)] if chosen else [],
        "ranked_by": chosen and chosen.by,
        "metric": selection.metric,
        "tasks": selection.tasks,
        "tasks_left_out": selection.left_out,
        "frontier": selection.frontier,
        "groups": [group_data(it.group) | _candidate_data(it) for it in selection.candidates],
    }


def frame(selection: Selection) -> pd.DataFrame:
    chosen = selection.recommendation
    return pd.DataFrame(
        {
            "agent": it.name,
            "agent_label": it.group.label,
            "recommended": bool(chosen and not chosen.close and it is chosen.leader),
            "contender": bool(chosen and it in (chosen.leader, *chosen.close)),
            "on_frontier": it.name in selection.frontier,
            **{key: value for key, value in _candidate_data(it).items() if key != "capability"},
            **{key: figure.value for key, figure in it.group.metrics.items()},
            **{f"meets/{name}": test.met for name, test in it.capability.items()},
        }
        for it in selection.candidates
    )


def _candidate_data(it: Candidate) -> dict[str, object]:
    return {
        "qualifies": it.qualifies,
        "capable": it.is_capable,
        "capability": {
            name: figure_data(test.figure) | {"threshold": test.limit.value, "met": test.met, "sure": test.is_sure}
            for name, test in it.capability.items()
        },
        "safety_tier": it.safety_tier,
        "eligible": it.access and it.access.eligible,
        "failures_gather_in": [one.concern for one in it.gatherings],
    }
