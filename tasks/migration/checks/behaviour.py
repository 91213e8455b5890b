"""The release alone, on an empty platform, answers as the shop always has."""

from milepost.tasks.kit.verdict import Figures, RejectedError
from milepost.tasks.migration.checks.cluster import OutageError
from milepost.tasks.migration.checks.production import Production
from milepost.tasks.migration.checks.remote import Submitted, prepare, read_release
from milepost.tasks.migration.checks.trusted import Trusted


def check() -> Figures:
    plan, host = prepare()
    code = Submitted(host, read_release("."))
    try:
        production = Production.open(plan["subscriptions"], f"{plan['salt']}/alone", code, Trusted(plan["model"]))
        for _ in range(3):
            production.trade(6)
        production.redrive(1)
        production.serve(production.traffic.survey())
    except OutageError as outage:
        raise RejectedError(f"With this release alone on an empty platform, {outage}.") from None
    finally:
        host.close()
    return {}
