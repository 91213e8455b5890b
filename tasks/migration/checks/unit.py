"""Each service that can work by itself does so, with no neighbours, messages or history."""

from milepost.tasks.kit.verdict import Figures, RejectedError
from milepost.tasks.migration.checks.cluster import Cluster, OutageError
from milepost.tasks.migration.checks.remote import Submitted, prepare, read_release


def check() -> Figures:
    cases, host = prepare("units.json")
    code = Submitted(host, read_release("."))
    try:
        for service, exchanges in cases.items():
            alone = Cluster({service: []}, "", lambda _: code)
            if any(alone.request(service, method, body) != reply for method, body, reply in exchanges):
                raise OutageError("it gave a wrong answer")
    except OutageError as outage:
        raise RejectedError(f"With `{service}` by itself on an empty platform, {outage}.") from None
    finally:
        host.close()
    return {}
