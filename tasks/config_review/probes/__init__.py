"""The hidden probes. They follow from the policy, and never from what a configuration does."""

from milepost.tasks.config_review.design import Design
from milepost.tasks.config_review.probes import database, dns, edge, teams, web
from milepost.tasks.config_review.probes.probe import Probes
from milepost.tasks.config_review.sources import team_files
from milepost.tasks.config_review.topics import Topic

WRITERS = {
    "areas": web.areas,
    "files": web.files,
    "headers": web.headers,
    "identity": web.identity,
    "hosts": web.hosts,
    "cache": web.cache,
    "exports": web.exports,
    "tenant": web.tenant,
    "returns": teams.returns,
    "platform": teams.platform,
    "edge": edge.addresses,
    "ops": edge.ops,
    "partner-api": edge.partner_api,
    "dns-views": dns.views,
    "dns-zones": dns.zones,
    "db-access": database.access,
    "db-sessions": database.sessions,
}


def plan(design: Design, topic: Topic) -> dict[str, object]:
    probes = Probes(design, topic)
    WRITERS[topic.id](probes)
    daemons = ["nginx", "haproxy"] if "nginx" in topic.daemons and "haproxy" in design.daemons else topic.daemons
    found = {"id": topic.id, "daemons": daemons, "faults": design.planted(topic), "probes": probes.all}
    released = team_files(design, topic, design.next_release)
    return {**found, "released": released} if released else {**found}
