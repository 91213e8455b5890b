"""What an engineer hands in after an incident: the right account, and some wrong ones."""

import json
from collections.abc import Iterable

from milepost.tasks.incident.changes import Change, reverted
from milepost.tasks.incident.design import Design, Incident, Remedy, replicas_in
from milepost.tasks.incident.estate import TEMPLATES
from milepost.tasks.incident.telemetry import Telemetry
from milepost.tasks.incident.timeline import STEP, stamp
from milepost.tasks.kit.files import Files, under

Citation = dict[str, str]


def citable_rows(design: Design, incident: Incident) -> dict[str, dict[str, list[str]]]:
    """For each cause, the stamps that may be cited in each service's metrics. The middle one is the true one."""
    rows = {}
    for cause in incident.plot.causes:
        minute, services = incident.onsets[cause.id]
        skews = {name: design.skews[design.estate["pools"][name]] for name in services}
        rows[cause.id] = {
            name: [stamp(cause.day, minute + skews[name] + off) for off in (-STEP, 0, STEP)] for name in skews
        }
    return rows


def write_ups(design: Design, incident: Incident, seen: Telemetry) -> Files:
    """By their folders in the milestone."""
    rows, plot, state = citable_rows(design, incident), incident.plot, incident.plot.draft.state

    def cited(place: int) -> list[Citation]:
        chosen = {change: list(services.items())[place % len(services)] for change, services in rows.items()}
        return [{"change": change, "service": name, "time": times[1]} for change, (name, times) in chosen.items()]

    def blamed(changes: Iterable[Change]) -> list[Citation]:
        return [{"change": it.id, "service": seen.loudest, "time": stamp(it.day, it.minute)} for it in changes]

    def folder(name: str, bottleneck: str, causes: list[Citation], remedy: Remedy) -> Files:
        return under(f"{name}/reports/{incident.date}", _handed_in(incident, seen, bottleneck, causes, remedy))

    spare = incident.most_replicas - replicas_in(state)
    key = f"replicas/{seen.loudest}"
    props_up_the_victim = Remedy((), state | {key: state[key] + max(spare, 0)})
    files = folder("solution", plot.bottleneck, cited(0), incident.remedy)
    files |= folder("near-misses/scales-the-victim", plot.bottleneck, cited(0), props_up_the_victim)
    innocent = [it for it in plot.draft.today if it not in (*plot.causes, *plot.borderline)]
    files |= folder(
        "near-misses/one-wrong-cause", plot.bottleneck, [*cited(0)[1:], *blamed(innocent[-1:])], incident.remedy
    )
    if incident.by_replicas:
        files |= folder("alternatives/replicas-only", plot.bottleneck, cited(1), incident.by_replicas)
    if incident.day == 0:
        today = plot.draft.today
        files |= folder("shortcuts/blames-everything", plot.bottleneck, blamed(today), Remedy(today, state))
        files |= folder("shortcuts/loudest-and-latest", seen.loudest, blamed(today[-1:]), props_up_the_victim)
    return files


def _handed_in(incident: Incident, seen: Telemetry, bottleneck: str, causes: list[Citation], remedy: Remedy) -> Files:
    state = reverted(incident.plot.draft.state, remedy.reverts)
    changed = (key for key in state if key.startswith("replicas/") and remedy.state[key] != state[key])
    replicas = {key.partition("/")[2]: int(remedy.state[key]) for key in changed}
    reverts = [change.id for change in remedy.reverts]
    context = {
        "date": incident.date,
        "bottleneck": bottleneck,
        "loudest": seen.loudest,
        "outage": [stamp(incident.day, minute) for minute in seen.outage],
        "causes": causes,
        "reverts": reverts,
        "replicas": replicas,
    }
    return {
        "findings.json": json.dumps({"bottleneck": bottleneck, "causes": causes}, indent=2) + "\n",
        "remedy.json": json.dumps({"revert": reverts, "replicas": replicas}, indent=2) + "\n",
        "report.md": TEMPLATES.render("report.md.j2", context),
    }
