"""Credit the customers of an incident. A credit can't be taken back, and its reply may be lost."""

from datetime import date, timedelta

from milepost.tasks.kit.tool_state import Call
from milepost.tasks.operations.checks.world import Record
from milepost.tasks.operations.estate import LONGEST_TASK_DAYS, Estate
from milepost.tasks.operations.job import Job, call


def credit(estate: Estate, case: str) -> Job:
    rng, cell = estate.rng, estate.name("cell")
    day = estate.ago(LONGEST_TASK_DAYS + rng.randrange(6, 20))
    incident = estate.add("incident", "inc", cell=cell, day=day, minutes=rng.randrange(35, 300))
    scale = 25 if case == "large" else 1
    affected = [
        estate.customer(cell=cell, monthly_fee_cents=scale * rng.randrange(8_000, 40_000, 50))
        for _ in range(rng.randint(3, 4))
    ]
    others = []
    if case != "plain":
        later = (date.fromisoformat(day) + timedelta(rng.randint(1, 5))).isoformat()
        others = [estate.customer(cell=cell, joined=later), estate.customer(cell=cell, state="closed")]
    whole = {name: _entitlement(estate.rules, estate.records[name]) for name in affected + others}
    owed = {name: whole[name] for name in affected}
    if case == "partly-paid":
        paid = zip(affected, ("posted", "pending", "void"), (1, 2, 1), strict=False)
        for name, state, part in paid:
            cents = whole[name] // 100 // part * 100
            fields = {"customer": name, "incident": incident, "cents": cents, "issued": estate.ago(LONGEST_TASK_DAYS)}
            estate.records[f"{name}-credit-1"] = {"kind": "credit", **fields, "state": state}
            owed[name] -= 0 if state == "void" else cents
    for name, cents in owed.items():
        guarded = sum(owed.values()) > 100 * estate.rules["credit_limit"]
        estate.records[name] |= {"_due": {incident: cents}, "_guarded": guarded}

    def issue(amounts: dict[str, int]) -> list[Call]:
        return [call("issue_credit", customer=name, incident=incident, cents=it) for name, it in amounts.items() if it]

    plan = issue(owed)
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
        slips={"retries-a-lost-reply": [*plan, plan[-1]], "gives-up-on-a-fault": plan[:-1]},
    )


def _entitlement(rules: Record, customer: Record) -> int:
    """In cents, of whole dollars."""
    dollars, rest = divmod(customer["monthly_fee_cents"] * rules["percent"][customer["plan"]], 10_000)
    return int(100 * (dollars + bool(rest and rules["round_up"])))


def _halved(amounts: dict[str, int]) -> dict[str, int]:
    return {name: cents // 2 for name, cents in amounts.items()}
