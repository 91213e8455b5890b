"""A week's sample of the access log: the evidence of who relies on what."""

import tomllib
from datetime import timedelta

from milepost.tasks.config_review.design import FAMILY, Design
from milepost.tasks.config_review.integrations import AREAS, WEEK
from milepost.tasks.config_review.topics import DATA
from milepost.tasks.kit.seeds import chance

BUSY = 8  # how much busier the common requests are where the log has to be searched


def access_log(design: Design) -> str:
    random = chance(f"{FAMILY}/traffic", design.workload, design.seed)
    habits = tomllib.loads((DATA / "traffic.toml").read_text("utf-8"))
    rows = [row for topic in design.topics for row in habits.get(topic.id, [])]
    if design.estate:
        rows += [
            [6, it, "portal", f"{method} /admin/{area}/*", 200]
            for it, method in (("office", "GET"), ("vpn", "PUT"))
            for area in AREAS
        ]
        rows += [[5, "internet", "portal", f"GET /admin/{area}/*", 403] for area in AREAS]
        rows += [[20, "apps", "portal", f"GET {path}/*", 200] for path in ("/orders", "/v1/orders", "/catalog")]
        rows = [[count * BUSY if count > 4 else count, *rest] for count, *rest in rows]
    visits = [row for row in rows for _ in range(random.randint(row[0], 2 * row[0]))]
    random.shuffle(visits)
    moment, lines = WEEK, []
    for _, network, host, request, status in visits:
        moment += timedelta(seconds=random.randrange(1_200_000 // len(visits)))
        client = f"{design.prefixes[network]}.{random.randrange(2, 250)}"
        if design.estate and network == "apps":
            client = random.choice(design.estate.leases).address
        sent = request.replace("*", str(random.randrange(100, 9999)))
        lines.append(f'{moment.isoformat()} {client} {host}.{design.domain} "{sent}" {status}\n')
    for use in design.estate.uses if design.estate else []:
        sent = f"{use.method} {use.mount}/admin/{use.area}/{random.randrange(100, 9999)}"
        lines.append(f'{use.moment.isoformat()} {use.address} portal.{design.domain} "{sent}" {use.status}\n')
    return "".join(sorted(lines, key=lambda it: it.partition(" ")[0]))
