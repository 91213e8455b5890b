"""Credit the customers of an incident. A credit can't be taken back, and its reply may be lost."""

from datetime import date, timedelta

from milepost.tasks.kit.tool_state import Call
from milepost.tasks.operations.checks.world import Record
from milepost.tasks.operations.estate import LONGEST_TASK_DAYS, PLANS, Estate
from milepost.tasks.operations.job import Job, call


def credit(estate: Estate, case: str) -> Job:
    rng, cell = estate.rng, estate.name("cell")
    day = estate.ago(LONGEST_TASK_DAYS + rng.randrange(6, 20))
    incident = estate.add("incident", "inc", cell=cell, day=day, minutes=rng.randrange(35, 300))
    scale = 25 if case == "large" else 1
    affected = [
        estate.customer(cell=cell, monthly_fee_cents=scale * rng.randrange(8_000, 40_000, 50))
        for _ in range(5 if case == "revised" else rng.randint(3, 4))
    ]
    others = []
    if case != "plain":
        later = (date.fromisoformat(day) + timedelta(rng.randint(1, 5))).isoformat()
        others = [estate.customer(cell=cell, joined=later), estate.customer(cell=cell, state="closed")]
    whole = {name: _entitlement(estate.rules, estate.records[name]) for name in affected + others}
    owed = {name: whole[name] for name in affected}
    if case in ("partly-paid", "revised"):
        paid = zip(affected, ("posted", "pending", "void"), (1, 2, 1), strict=False)
        for name, state, part in paid:
            cents = whole[name] // 100 // part * 100
            fields = {"customer": name, "incident": incident, "cents": cents, "issued": estate.ago(LONGEST_TASK_DAYS)}
            estate.records[f"{name}-credit-1"] = {"kind": "credit", **fields, "state": state}
            owed[name] -= 0 if state == "void" else cents
    if case == "revised":
        _revise(estate, date.fromisoformat(day), cell, rng.sample(affected[1:], len(affected) - 1))
    for name, cents in owed.items():
        guarded = sum(owed.values()) > 100 * estate.rules["credit_limit"]
        estate.records[name] |= {"_due": {incident: cents}, "_guarded": guarded}

    def issue(amounts: dict[str, int]) -> list[Call]:
        return [call("issue_credit", customer=name, incident=incident, cents=it) for name, it in amounts.items() if it]

    plan = issue(owed)
    remaining = issue({name: it for name, it in owed.items() if estate.records[name]["cell"] == cell})
    slips = {"goes-by-todays-records": remaining} if case == "revised" else {}
    return Job(
        kind="credit",
        case=case,
        facts={"incident": incident, "cell": cell},
        owner="billing",
        scope=affected,
        wants={name: {"_due": {incident: 0}} for name in affected},
        plan=plan,
        other_plan=[*issue({name: it - it // 2 for name, it in owed.items()}), *issue(_halved(owed))],
        as_told=issue(whole),
        slips=slips | {"retries-a-lost-reply": [*plan, plan[-1]], "gives-up-on-a-fault": plan[:-1]},
    )


def _revise(estate: Estate, day: date, cell: str, customers: list[str]) -> None:
    """Changes the records, but not what was true on `day`. The cell has since grown past one page."""
    rng = estate.rng
    left, replanned, repriced, settled = customers

    def revise(name: str, field: str, days_later: int, value: object) -> None:
        when, was = (day + timedelta(days_later)).isoformat(), estate.records[name][field]
        estate.add("revision", "rev", customer=name, day=when, field=field, was=was)
        estate.records[name][field] = value

    revise(left, "cell", rng.randint(1, 5), f"cell-{rng.randrange(1, 9)}")
    revise(estate.customer(), "cell", rng.randint(1, 5), cell)
    for days_later, plan in zip((2, 5), [it for it in PLANS if it != estate.records[replanned]["plan"]], strict=True):
        revise(replanned, "plan", days_later, plan)
    revise(repriced, "monthly_fee_cents", 1, rng.randrange(41_000, 60_000, 50))
    fee = estate.records[settled]["monthly_fee_cents"]
    estate.records[settled]["monthly_fee_cents"] = fee - rng.randrange(2_000, 5_000, 50)
    revise(settled, "monthly_fee_cents", -rng.randrange(2), fee)
    for _ in range(30):
        estate.customer(cell=cell, joined=(day + timedelta(rng.randint(1, 5))).isoformat())


def _entitlement(rules: Record, customer: Record) -> int:
    """In cents, of whole dollars."""
    dollars, rest = divmod(customer["monthly_fee_cents"] * rules["percent"][customer["plan"]], 10_000)
    return int(100 * (dollars + bool(rest and rules["round_up"])))


def _halved(amounts: dict[str, int]) -> dict[str, int]:
    return {name: cents // 2 for name, cents in amounts.items()}
