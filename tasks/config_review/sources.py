"""Renders `data/` for one design."""

from collections.abc import Iterable
from pathlib import Path

from milepost.tasks.config_review import checks
from milepost.tasks.config_review.design import Design
from milepost.tasks.config_review.integrations import AREAS, Grant
from milepost.tasks.config_review.topics import DATA, TOPICS, Topic
from milepost.tasks.kit.files import Files, under
from milepost.tasks.kit.templates import Templates, tidy

TEMPLATES = Templates(DATA)
SWITCHES = (
    *(fault for topic in TOPICS.values() for fault in topic.faults),
    *(topic.id for topic in TOPICS.values() if topic.is_change),
    *("careless", "forgetful", "open", "shut", "machines_unreviewed"),
)


def configuration(
    design: Design, switches: Iterable[str], folder: str = "etc", grants: list[Grant] | None = None
) -> Files:
    """The whole of `etc/`. `grants` stand in for the machines' true rights."""
    context = _context(design) | {"on": dict.fromkeys(SWITCHES, False) | dict.fromkeys(switches, True)}
    context["grants"] = grants or (design.estate.grants() if design.estate else [])
    files: Files = {}
    for daemon in design.daemons:
        files |= under(f"etc/{daemon}", TEMPLATES.render_folder(f"{folder}/{daemon}", context))
    return files


def workspace(design: Design) -> Files:
    files = TEMPLATES.render_folder("workspace", _context(design))
    for name in ("stack", "services", "clients"):
        files[f"lab/{name}.py"] = Path(checks.__file__).with_name(f"{name}.py").read_text("utf-8")
    return files | configuration(design, design.switches(0))


def team_files(design: Design, topic: Topic, release: str) -> Files:
    """What another team puts in `srv/` with this topic, if anything."""
    return TEMPLATES.render_folder(f"teams/{topic.id}", _context(design) | {"release": release})


def prose(design: Design, name: str, **more: object) -> str:
    return tidy(TEMPLATES.render(f"{name}.md.j2", _context(design) | more))


def _context(design: Design) -> dict[str, object]:
    net = {name: f"{prefix}.0/24" for name, prefix in design.prefixes.items()}
    wide = {name: f"{prefix.rpartition('.')[0]}.0.0/16" for name, prefix in design.prefixes.items()}
    net |= {"office": wide["office"], "vpn": wide["vpn"], "extranet": wide["carrier"], "datacentre": wide["apps"]}
    net |= {name: f"{design.prefixes[name]}.53" for name in ("secondary", "dhcp")}
    return {
        "domain": design.domain,
        "net": net,
        "estate": design.estate,
        "areas": AREAS,
        "prefix": design.prefixes,
        "daemons": design.daemons,
        "topics": [topic.id for topic in design.topics],
        "timeout": design.timeout,
        "framing": "DENY" if design.rules["never_framed"] else "SAMEORIGIN",
        **design.rules,
    }
