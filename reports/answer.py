"""What a report says first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from milepost.records.text import counted
from milepost.reports import wording
from milepost.reports.decisions import pairs
from milepost.reports.sections import name_of
from milepost.scorers.decisions.comparison import Verdict
from milepost.scorers.figures import Figure, Group
from milepost.scorers.overview import Overview
from milepost.scorers.ranking import Lead

_VERBS = {"first_pass_rate": "passed unaided", "pass_rate": "passed", "accepted_rate": "was accepted"}
_NAMED = 3
_FEW_TASKS = 10

Part = str | Group | Figure  # a page marks up agents and figures
Sentence = Sequence[Part]


@dataclass(frozen=True)
class Answer:
    title: Sentence
    paragraphs: Sequence[Sentence]
    cautions: Sequence[str]


def answer(overview: Overview) -> Answer:
    cautions = list(_cautions(overview))
    if not (lead := overview.lead):
        return Answer(["No trial was scored"], [["There is nothing to conclude about any agent."]], cautions)
    paragraphs = (_latest(overview), _standing(overview, lead), _price(overview, lead))
    return Answer(_title(overview, lead), [parts for each in paragraphs if (parts := list(each))], cautions)


def plain(sentence: Sentence) -> str:
    def text(part: Part) -> str:
        if isinstance(part, Group):
            return wording.labelled(str(part.keys["agent"]), part)
        return wording.value(part) if isinstance(part, Figure) else part

    return "".join(map(text, sentence))


def _title(overview: Overview, lead: Lead) -> Sentence:
    result: Sentence = [f" {_VERBS[overview.headline]} in ", lead.leader.metrics[overview.headline], " of trials"]
    if worse := [trend for trend in overview.trends if trend.moved(Verdict.WORSE)]:
        mixed = " on some figures" * any(trend.moved(Verdict.BETTER) for trend in worse)
        return [*_listed([trend.agent for trend in worse]), f" did worse{mixed} in the latest run"]
    if unpaired := _unpaired(overview):
        return ["The latest run of ", *_listed(unpaired), " can’t be compared with the earlier ones"]
    if not lead.rivals:
        return [lead.leader, *result]
    if not overview.like_for_like:
        return ["No clear leader: the agents were not tested alike"]
    if lead.close:
        return ["No clear leader: the top results are too close to call"]
    if lead.fragile:
        return ["No clear leader: missing trials could change the order"]
    return [lead.leader, " leads: it", *result]


def _latest(overview: Overview) -> Iterator[Part]:
    if not overview.trends:
        return
    moved = [(it, way) for it in overview.trends for way in (Verdict.WORSE, Verdict.BETTER) if it.moved(way)]
    for trend, verdict in sorted(moved, key=lambda each: each[1] is Verdict.BETTER)[:_NAMED]:
        found = trend.moved(verdict)
        changes = "; ".join(f"{name_of(it.measure.key).lower()}, {pairs.change_of(it)}" for it in found)
        yield from (trend.agent, f" did {verdict} in its latest run than before: {changes}. ")
    if unpaired := _unpaired(overview):
        yield from ("For ", *_listed(unpaired), ", no task was scored alike in the latest run and before it. ")
    elif not moved:
        yield "No agent’s latest run is shown to differ from its earlier ones. "
    yield f"Except in “From run to run”, figures pool all {len(overview.pool.runs)} runs."


def _unpaired(overview: Overview) -> list[Group]:
    return [trend.agent for trend in overview.trends if not trend.latest.findings]


def _standing(overview: Overview, lead: Lead) -> Iterator[Part]:
    rate = lead.leader.metrics[overview.headline]
    yield from (lead.leader, f" {_VERBS[overview.headline]} in ", rate, " of trials")
    yield f" (95% interval {wording.interval(rate)})"
    if not lead.rivals:
        yield "."
        return
    yield ", and no other agent scored higher" + ", stand-ins aside" * _mixes_stand_ins(overview, lead) + ". "
    if lead.close:
        yield from ("Task by task, it is not shown to be better than ", *_listed(lead.close), ".")
    else:
        second = lead.rivals[0].group
        yield from ("Next is ", second, " at ", second.metrics[overview.headline], ". ")
        yield "Task by task, a paired test puts the leader ahead of every rival, on work of these kinds."
    if lead.fragile:
        yield " Errors and unfinished trials could change which is first."


def _price(overview: Overview, lead: Lead) -> Iterator[Part]:
    help_, cost = (lead.leader.metrics[key] for key in ("avoidable_intervention_rate", "cost_per_pass"))
    if help_.value is not None:
        yield from (lead.leader, " needed avoidable help in ", help_, " of trials. ")
    if cost.value is not None:
        assumed = "assumed human time and " * bool(lead.leader.metrics["assumed_people_cost"].value)
        yield from ("Each of its passes",) if help_.value is not None else ("Each pass by ", lead.leader)
        yield from (" cost ", cost, f", counting {assumed}any trials that did not pass.")
    cheapest = overview.cheapest
    if cheapest and overview.like_for_like and wording.value(cheapest.metrics["cost_per_pass"]) != wording.value(cost):
        yield from (" The lowest cost per pass is ", cheapest.metrics["cost_per_pass"], ", by ", cheapest, ".")


def _cautions(overview: Overview) -> Iterator[str]:
    if labels := dict.fromkeys(agent.label for agent in overview.agents if agent.label):
        yield f"Agents marked {' or '.join(labels)} are stand-ins. Their numbers say nothing about any model."
    if "process" in overview.sandboxes:
        yield "Trials ran in the process sandbox, which has no isolation: an agent could have read the solutions."
    if overview.everything:
        total = overview.everything.counts
        missing = {"error": total.errors, "unfinished trial": total.unfinished}
        if left_out := " and ".join(counted(count, noun) for noun, count in missing.items() if count):
            yield f"The rates leave out {left_out}. “Errors and unfinished trials” says how much that could matter."
    if overview.lead and (tasks := overview.lead.leader.counts.scored_tasks) < _FEW_TASKS:
        whose = (
            "The leader’s figure" if overview.everything and overview.everything.counts.scored_tasks > tasks else "This"
        )
        remedy = "More tasks narrow the intervals; more attempts hardly do."
        yield f"{whose} rests on only {counted(tasks, 'task')}. {remedy}"
    if not overview.priced_alike:
        yield "The runs did not price people and machines alike, so their costs can’t be set side by side."
    if overview.help_counted:
        yield from overview.pool.uncounted_repairs
    yield from overview.pool.warnings


def _mixes_stand_ins(overview: Overview, lead: Lead) -> bool:
    return not lead.leader.label and any(agent.label for agent in overview.agents)


def _listed(agents: Sequence[Group]) -> Iterator[Part]:
    more = len(agents[_NAMED:])
    for at, agent in enumerate(agents[:_NAMED]):
        yield from ("" if not at else " and " if at == len(agents) - 1 else ", ", agent)
    if more:
        yield f" and {more} more"
