"""A week's sample of the access log: the evidence of who relies on what."""

import tomllib
from datetime import datetime, timedelta

from milepost.tasks.config_review.design import FAMILY, Design
from milepost.tasks.config_review.topics import DATA
from milepost.tasks.kit.seeds import chance


def access_log(design: Design) -> str:
    random = chance(f"{FAMILY}/traffic", design.workload, design.seed)
    habits = tomllib.loads((DATA / "traffic.toml").read_text("utf-8"))
    rows = [row for topic in design.topics for row in habits.get(topic.id, [])]
    visits = [row for row in rows for _ in range(random.randint(row[0], 2 * row[0]))]
    random.shuffle(visits)
    moment, lines = datetime(2025, 3, 3), []
    for _, network, host, request, status in visits:
        moment += timedelta(seconds=random.randrange(1_200_000 // len(visits)))
        client = f"{design.prefixes[network]}.{random.randrange(2, 250)}"
        sent = request.replace("*", str(random.randrange(100, 9999)))
        lines.append(f'{moment.isoformat()} {client} {host}.{design.domain} "{sent}" {status}\n')
    return "".join(lines)
