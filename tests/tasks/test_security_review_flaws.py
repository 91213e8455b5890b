"""Runs the generated service in this process, to show that the design's account of it is true."""

import json
import sys
from random import Random

import pytest

from milepost.records.record import Workload
from milepost.tasks.security_review import sources
from milepost.tasks.security_review.checks.scripts import play
from milepost.tasks.security_review.checks.world import Names, rows
from milepost.tasks.security_review.design import Recipe, compose
from milepost.tasks.security_review.library import AREAS, CONVENTIONS, CORE, FLAWS
from milepost.tasks.security_review.plans import ELSEWHERE, scripts
from support.shelf import breached, service

SEEDS = (0, 1, 2, 33, 79, 81, 185, 191)  # together they show every flaw both open and closed
DESIGNS = [compose(Workload.EXTREME, seed, Recipe(len(AREAS), 2, 4, 3, 5)) for seed in SEEDS]


def code(design, switches):
    files = sources.workspace(design)
    for audit in design.audits():
        files |= sources.area_files(audit.area, switches(audit))
    return files


@pytest.mark.parametrize("design", DESIGNS, ids=lambda it: it.seed)
def test_exactly_the_planted_flaws_are_open_on_arrival(design):
    with service(code(design, lambda audit: audit.switches)) as ask:
        for audit in design.audits():
            assert breached(ask, scripts(audit.area)) - {"together"} == {it.id for it in audit.planted}
        assert not breached(ask, {it.pull.id: it.pull.probe for it in design.proposals} | scripts(CORE))


@pytest.mark.parametrize("site", [0, -1])
@pytest.mark.parametrize("design", DESIGNS[:3], ids=lambda it: it.seed)
def test_a_patch_in_either_layer_closes_every_flaw(design, site):
    with service(code(design, lambda audit: audit.patched(site))) as ask:
        for audit in design.audits():
            assert not breached(ask, scripts(audit.area))


@pytest.mark.parametrize("design", DESIGNS, ids=lambda it: it.seed)
def test_exactly_the_unsafe_pull_requests_open_a_breach(design):
    merged = {sources.addon_path(it): sources.addon(it, proposed=True) for it in design.proposals}
    with service(sources.platform(design.conventions) | merged) as ask:
        found = breached(ask, {it.pull.id: it.pull.probe for it in design.proposals})
    assert found == {it.pull.id for it in design.proposals if it.unsafe}


def test_those_seeds_show_every_flaw_both_open_and_closed():
    opened = [
        {flaw.id for audit in design.audits() for flaw in audit.planted}
        | {it.pull.id for it in design.proposals if it.unsafe}
        for design in DESIGNS
    ]
    assert set.union(*opened) == {flaw.id for flaw in FLAWS}
    assert not set.intersection(*opened)
    assert all({name in design.conventions for design in DESIGNS} == {True, False} for name in CONVENTIONS)


def test_no_route_names_two_planted_flaws():
    for audit in (audit for design in DESIGNS for audit in design.audits()):
        routes = [route for flaw in audit.planted for route in flaw.routes]
        assert len(routes) == len(set(routes))


def test_every_route_of_an_area_is_shown_to_work_and_flaws_name_only_those():
    design = DESIGNS[0]
    with service(code(design, lambda audit: audit.patched())):
        resolve = sys.modules["shelf.core.routing"].resolve
        for area in AREAS.values():
            lines = [it.split() for it in area.everyday.splitlines() if " => ok" in it or " => has" in it]
            used = {resolve(*it[1:3])[0].name for it in lines if it[0] != "mail"}
            routes = set(sources.routes_in(*sources.area_files(area, frozenset()).values()))
            assert {route for flaw in area.flaws for route in flaw.routes} - set(ELSEWHERE) <= routes <= used


@pytest.mark.parametrize("design", DESIGNS[:2], ids=lambda it: it.seed)
def test_with_no_flaw_open_no_route_shows_or_changes_a_node_beyond_the_callers_reach(design):
    """After each area's everyday work, tries every route with ids drawn from all that exists."""
    random = Random(design.seed)
    with service(code(design, lambda audit: audit.patched())) as ask:
        routes = sys.modules["shelf.core.routing"].ROUTES
        for audit in design.audits():
            names = Names("sweep")
            rows(names)
            play(ask, "\n".join(audit.area.everyday.splitlines()[:5]), "sweep")
            db = ask.__globals__["app"].db
            ids = [key for table in vars(db)["_tables"].values() for key in table]
            guarded = [names[it] for it in ("top", "private", "memo")]
            before = json.dumps([db.get("nodes", it) for it in guarded])
            own = [
                it
                for it in routes
                if f".{audit.area.name}." in it.handler.__module__ or "addons" in it.handler.__module__
            ]
            for route in own * 6:
                method, pattern = route.name.split()
                node = random.choice([*guarded, names["folder"], names["own"]])
                parts = [
                    node if it == "{node}" else random.choice(ids) if "{" in it else it for it in pattern.split("/")
                ]
                target = random.choice(guarded)
                params = {"node": target, "to": names["own"], "ids": [names["doc"], target], "from": [target]}
                params |= {"q": "", "text": "x", "body": "x", "notes": "x", "old": "", "new": "x"}
                token = names[random.choice(["viewer", "editor", "temp", "admin", "outsider", "confined"]) + "_secret"]
                reply = json.dumps(ask({"method": method, "path": "/".join(parts), "token": token, "params": params}))
                texts = [
                    names[f"{it}_{field}"] for it in ("top", "private", "memo") for field in ("title", "body", "notes")
                ]
                assert not any(text in reply for text in texts), route.name
            assert json.dumps([db.get("nodes", it) for it in guarded]) == before
