"""Renders the service's code for a set of switches."""

import re
from difflib import unified_diff

from milepost.tasks.kit.files import Files, under
from milepost.tasks.kit.templates import Templates
from milepost.tasks.security_review.design import Design, Proposal
from milepost.tasks.security_review.lending_sources import lending_platform
from milepost.tasks.security_review.library import DATA, SWITCHES, Area

TEMPLATES = Templates(DATA)


def _context(switches: frozenset[str]) -> dict[str, object]:
    return {"s": {name: name in switches for name in SWITCHES}}


def platform(conventions: frozenset[str]) -> Files:
    return TEMPLATES.render_folder("workspace", _context(conventions))


def workspace(design: Design) -> Files:
    files = platform(design.conventions) | (lending_platform() if design.lendings() else {})
    return files | {addon_path(it): addon(it, proposed=False) for it in design.proposals}


def area_folder(area: Area) -> str:
    return f"shelf/areas/{area.name}"


def area_files(area: Area, switches: frozenset[str]) -> Files:
    files = TEMPLATES.render_folder(f"areas/{area.name}", _context(switches))
    return under(area_folder(area), files | {"__init__.py": '"""See README.md."""\n'})


def addon_path(proposal: Proposal) -> str:
    return f"shelf/addons/{proposal.pull.id}.py"


def addon(proposal: Proposal, *, proposed: bool) -> str:
    return TEMPLATES.render(f"addons/{proposal.pull.id}.py.j2", _context(proposal.switches) | {"proposed": proposed})


def patch(proposal: Proposal) -> str:
    before, after = (addon(proposal, proposed=it).splitlines(keepends=True) for it in (False, True))
    path = addon_path(proposal)
    diff = "".join(unified_diff(before, after, f"a/{path}", f"b/{path}"))
    return f"Subject: {proposal.pull.title}\n\n{proposal.pull.description}\n\n{diff}"


def routes_in(*texts: str) -> list[str]:
    return [name for text in texts for name in re.findall(r'^@route\("([^"]+)"', text, re.MULTILINE)]
