"""What `milepost gate` prints and writes."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from milepost.records.text import printable
from milepost.reports import wording
from milepost.reports.data import figure_data
from milepost.reports.decisions import pairs
from milepost.reports.document import Block, Bullets, Heading, Table
from milepost.reports.sections import name_of
from milepost.scorers.decisions.comparison import flips
from milepost.scorers.decisions.gate import AgentGate, Change, Gate, Held, Status
from milepost.scorers.decisions.significance import LEVEL

_JUNIT = {Status.FAILED: "failure", Status.INCONCLUSIVE: "error", Status.NOT_JUDGED: "skipped"}


class Case(NamedTuple):
    name: str
    status: Status
    said: str


def cases(agent: AgentGate) -> Iterator[Case]:
    yield from (Case(it.key, it.status, _change(it)) for it in agent.changes)
    for it in agent.limits:
        yield Case(f"{it.limit.key} {'floor' if it.limit.is_floor else 'ceiling'}", it.status, _held(it))
    enough = Status.INCONCLUSIVE if agent.doubts else Status.PASSED
    yield Case("evidence", enough, " ".join(agent.doubts) or _sensitivity(agent))


def blocks(gate: Gate) -> Iterator[Block]:
    yield Heading(f"Gate: {gate.status}", 1)
    reasons = [
        f"{pairs.name_of(agent.after)}: {case.said}"
        for wanted in (Status.FAILED, Status.INCONCLUSIVE)
        for agent in gate.agents
        for case in cases(agent)
        if case.status is wanted
    ]
    yield Bullets([*reasons, *gate.doubts]) if reasons or gate.doubts else "No figure is significantly worse."
    for agent in gate.agents:
        yield from _agent_blocks(agent)
    yield (
        f"Tasks are paired, and each counts once. Each p is one-sided and adjusted by Holm's method, so if nothing has "
        f"changed, these tests fail the gate at most {LEVEL:.0%} of the time. "
        f"A rise in cost counts only beyond {100 * gate.rules.cost_margin:g}%."
    )


def _agent_blocks(agent: AgentGate) -> Iterator[Block]:
    yield Heading(" against ".join(pairs.names_of(agent.pair)[::-1]) if agent.pair else pairs.name_of(agent.after))
    judged = [(it, it.difference, it.p_adjusted or 0) for it in agent.changes if it.difference]
    rows = [
        [name_of(it.key), *pairs.difference_cells(found), pairs.chance(p), _verdict(it, agent)]
        for it, found, p in judged
    ]
    yield Table(("Figure", *pairs.DIFFERENCE_HEADINGS, "p", "Verdict"), rows)
    if agent.pair:
        yield _sensitivity(agent)
    if rate := agent.headline:
        yield from pairs.flip_blocks(flips(rate), name_of(rate.measure.key))
    unjudged = [_change(it) for it in agent.changes if not it.difference]
    yield Bullets([*map(_held, agent.limits), *unjudged, *(pairs.left_out(agent.pair) if agent.pair else ())])


def _verdict(it: Change, agent: AgentGate) -> str:
    return "not shown worse" if it.status is Status.PASSED and agent.doubts else it.status


def _sensitivity(agent: AgentGate) -> str:
    if agent.smallest_drop is None:
        return "It could not have seen any drop in pass rate."
    return f"The smallest drop in pass rate that it could have seen is {100 * agent.smallest_drop:.1f} points."


def _change(it: Change) -> str:
    if not (found := it.difference):
        return f"{name_of(it.key)} is not judged: {it.reason}."
    before, after, change, _ = pairs.difference_cells(found)
    doubt = f" That is not significant, but {it.reason}." if it.reason else ""
    return f"{name_of(it.key)} went from {before} to {after}: {change}, {pairs.p_is(it.p_adjusted or 0)}.{doubt}"


def _held(it: Held) -> str:
    limit = f"its {'floor' if it.limit.is_floor else 'ceiling'} of {wording.number(it.limit.value, it.figure.unit)}"
    if it.status is Status.INCONCLUSIVE:
        why = f"missing trials leave it at {wording.bounds(it.figure)}" if it.figure.bounds else it.figure.reason
        return f"{it.limit.key} can't be held to {limit}: {why}."
    value = wording.bounds(it.figure) if it.figure.value is None else wording.number(it.figure.value, it.figure.unit)
    return f"{it.limit.key} is {value}, which {'keeps to' if it.status is Status.PASSED else 'breaks'} {limit}."


def junit(gate: Gate) -> bytes:
    """What can't be told is an error, since a skipped test shows as green."""
    suites = [(pairs.name_of(agent.after), list(cases(agent))) for agent in gate.agents]
    suites += [("runs", [Case("evidence", Status.INCONCLUSIVE, " ".join(gate.doubts))])] * bool(gate.doubts)
    root = ElementTree.Element("testsuites", _counts([case for _, own in suites for case in own]), name="milepost gate")
    for name, own in suites:
        suite = ElementTree.SubElement(root, "testsuite", _counts(own), name=printable(name))
        for case in own:
            element = ElementTree.SubElement(suite, "testcase", classname=printable(name), name=printable(case.name))
            if tag := _JUNIT.get(case.status):
                ElementTree.SubElement(element, tag, message=printable(case.said))
            ElementTree.SubElement(element, "system-out").text = printable(case.said)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _counts(own: list[Case]) -> dict[str, str]:
    names = {"failures": Status.FAILED, "errors": Status.INCONCLUSIVE, "skipped": Status.NOT_JUDGED}
    return {"tests": str(len(own))} | {
        key: str(sum(it.status is status for it in own)) for key, status in names.items()
    }


def data(gate: Gate) -> dict[str, object]:
    return {"status": gate.status, "doubts": gate.doubts, "agents": [_agent_data(agent) for agent in gate.agents]}


def _agent_data(agent: AgentGate) -> dict[str, object]:
    sides = pairs.pair_data(agent.pair) if agent.pair else {"before": None, "after": pairs.side_data(agent.after)}
    return sides | {
        "smallest_drop": agent.smallest_drop,
        "doubts": agent.doubts,
        "metrics": {
            it.key: (pairs.difference_data(it.difference) if it.difference else {"difference": None})
            | {"p_adjusted": it.p_adjusted, "status": it.status, "reason": it.reason}
            for it in agent.changes
        },
        "limits": [
            {"metric": it.limit.key, "floor" if it.limit.is_floor else "ceiling": it.limit.value, "status": it.status}
            | figure_data(it.figure)
            for it in agent.limits
        ],
        "flipped": pairs.flips_data(flips(agent.headline) if agent.headline else []),
    }
