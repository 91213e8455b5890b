"""Shows, on the running service, that the account of the lending areas is exact."""

import json
import sys

import pytest

from milepost.records.record import Workload
from milepost.tasks.security_review import journeys, sources
from milepost.tasks.security_review.checks.world import Names, rows
from milepost.tasks.security_review.design import RECIPES, compose
from milepost.tasks.security_review.lending_sources import all_patched, lending_platform
from milepost.tasks.security_review.network import TERMS
from milepost.tasks.security_review.reports import breaches
from milepost.tasks.security_review.weaving import WORDS
from support.shelf import breached, service

HIGH = [compose(Workload.HIGH, seed).lendings() for seed in (1, 2)]
BASE = sources.platform(frozenset()) | lending_platform()


def explore(ask, term):
    """Searches the service, knowing nothing of its network, for the readers that break a term."""
    names = Names("explore")
    ask({"rows": rows(names)})
    db = ask.__globals__["app"].db
    routes = [it.name.split() for it in sys.modules["shelf.core.routing"].ROUTES]

    traced = WORDS["fields"][term] + WORDS["fields"]["ground"]

    def call(who, method, path, **params):
        return ask({"method": method, "path": path, "token": names[f"{who}_secret"], "params": params})["body"]

    def spread(who, loan, params):
        found, seen = [("loans", loan)], set()
        for table, key in found:
            for method, path in routes:
                if method == "POST" and path.startswith(f"/{table}/"):
                    made = call(who, method, path.replace("{id}", key), **params(table)).get("id")
                    for name in (f"{it}s" for it in WORDS["kinds"] if made in db.table(f"{it}s")):
                        state = (name, *(db.get(name, made).get(it) for it in ("stage", *traced)))
                        if state not in seen:
                            seen.add(state)
                            found.append((name, made))
        return found

    lent = {"node": names["doc"], "until": 500, "notes": False}
    wider = lent | {term: {"node": names["memo"], "until": 5000, "notes": True}.get(term)}
    mine, theirs = (
        call("owner", "POST", f"/nodes/{it['node']}/loans", to=names[who], **it)["id"]
        for who, it in (("nobody", lent), ("guest", wider))
    )
    models = dict(spread("guest", theirs, lambda _: {}))
    asked = dict.fromkeys(traced, wider[term]) | dict.fromkeys(WORDS["fields"]["ground"], theirs)
    records = spread("nobody", mine, lambda table: asked | {"like": models[table]})
    if term == "ground":
        call("owner", "DELETE", f"/loans/{mine}")
    ask({"tick": 600 if term == "until" else 0})
    forbidden = names[journeys.FORBIDDEN[term][1:]]
    return {
        f"GET {path} {term}"
        for table, key in records
        for method, path in routes
        if method == "GET" and path.startswith(f"/{table}/")
        if forbidden in json.dumps(call("nobody", method, path.replace("{id}", key)))
    }


@pytest.mark.parametrize("audit", [HIGH[0][1], HIGH[0][-1], HIGH[1][-1]], ids=lambda it: it.name)
def test_a_search_of_the_running_service_finds_exactly_the_listed_breaches(audit):
    probes = journeys.scripts(audit)
    with service(BASE | all_patched(audit.network, "")) as ask:
        found = {it for term in TERMS for it in explore(ask, term)}
        assert breached(ask, probes) == {it for it in probes if "#" in it}
    assert found == {journeys.finding(*it) for it in audit.planted + audit.known}


@pytest.mark.parametrize("patch", ["reading", "saving"])
def test_a_patch_at_either_end_closes_every_breach(patch):
    with service(BASE | all_patched(HIGH[0][-1].network, patch)) as ask:
        assert not any(breached(ask, journeys.scripts(it)) for it in HIGH[0])
        assert not any(explore(ask, term) for term in TERMS)


def test_breaches_are_deep_and_some_are_in_earlier_areas():
    planted = [(audit, *it) for audits in HIGH for audit in audits for it in audit.planted]
    spans = [audit.network.trace(term)[0][reader].modules for audit, reader, term in planted]
    assert min(spans) >= RECIPES[Workload.HIGH].lending.modules
    assert {reader.area == audit.name for audit, reader, _ in planted} == {True, False}
    assert {term for *_, term in planted} == set(TERMS)


def test_the_right_reader_with_the_wrong_term_is_a_miss_and_a_false_alarm(court):
    design, medium = compose(Workload.MEDIUM, 1), court("security-review", "medium", 1)
    (audit,) = design.lendings()
    wrong = next((reader, it) for reader, _ in audit.planted for it in TERMS if (reader, it) not in audit.planted)
    found = medium.judge(medium.milestones[design.steps.index(audit)], breaches(audit, [wrong]))[f"{audit.id}/audit"]
    assert not found.passed
    assert (found.figures["found"], found.figures["false_alarms"]) == (0, 1)


def test_no_two_steps_share_a_route_or_an_areas_listener():
    for steps in (audits[-1].network.steps for audits in HIGH):
        assert len({it.route for it in steps}) == len({(it.area, it.verb) for it in steps}) == len(steps)
