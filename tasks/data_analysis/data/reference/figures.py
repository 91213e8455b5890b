"""Figures that reach across sources and months.

Each takes the mended months so far. It gives pairs of a key and a value, and the register's rows that it used, if any.
"""

from collections import defaultdict, deque
from itertools import combinations


def _sales(months):
    """Each till sale, under every number that it may be quoted by."""
    sales = {}
    for month in months:
        for line in month["tills"]:
            line["month"] = month
            sales.update({(line["device"], str(ref)): line for ref in line.get("quoted_as", [line["ref"]])})
    return sales


def _key(sale, by):
    return sale["month"].key(sale, by)


def _changes(months):
    """Each entry with its sale and how far it moved that sale, and the ids of the amounts that are in force."""
    sales, changes, roots, live = _sales(months), [], {}, defaultdict(dict)

    def standing(sale):
        amount = sale["amount"]
        for entry in live[id(sale)].values():
            amount = float(entry["amount"]) + (amount if entry.get("is_change") else 0)
        return amount

    for month in months:
        for entry in sorted(month["corrections"], key=lambda it: it["entered"]):
            root = roots[entry["id"]] = roots[entry["withdraws"]] if entry["withdraws"] else entry
            sale = sales[root["device"], root["ref"]]
            before = standing(sale)
            if not live[id(sale)].pop(root["id"], None):
                live[id(sale)][root["id"]] = root
            changes.append((entry["entered"], sale, standing(sale) - before))
    return changes, {it for entries in live.values() for it in entries}


def corrections_by_branch(months):
    changes, live = _changes(months)
    shares = [(_key(sale, "branch"), change) for time, sale, change in changes if time.startswith(months[-1].month)]
    return shares, [it for it in months[-1]["corrections"] if it["id"] in live]


def _refunds(months):
    sales, refunds, so_far, changes = _sales(months), [], defaultdict(int), defaultdict(list)
    for time, sale, change in _changes(months)[0]:
        changes[id(sale)].append((time, change))
    for month in months:
        for row in sorted(month["refunds"], key=lambda it: it["returned"]):
            sale, units = sales[row["device"], row["ref"]], int(row["units"])
            if row.get("in_packs"):
                units *= int(month.find("products", "code", sale["item"])["pack"])
            if row.get("is_total"):
                units -= so_far[id(sale)]
            so_far[id(sale)] += units
            standing = sale["amount"] + sum(change for time, change in changes[id(sale)] if time < row["returned"])
            refunds.append((row["returned"], sale, standing * units / sale["quantity"]))
    return refunds


def refunds_by_category(months):
    shares = [(_key(sale, "category"), paid) for time, sale, paid in _refunds(months) if time.startswith(months[-1].month)]
    return shares, months[-1]["refunds"]


def _fee(month, sale):
    share, each = month.fees
    return sale["amount"] * share + each if sale["tender"] == "card" else 0


def disputed_by_category(months):
    now, shares, short, cards = months[-1], [], [], defaultdict(list)
    for month in months[-2:]:
        for sale in month["tills"]:
            if sale["tender"] == "card":
                cards[month.key(sale, "branch")].append((str(sale["time"]), sale["amount"] - _fee(now, sale), sale))
    payouts = [it for month in months[-2:] for it in month["settlements"]]
    for row in now["settlements"]:
        earlier = (it["closed"] for it in payouts if it["branch"] == row["branch"] and it["closed"] < row["closed"])
        opened = max(earlier, default="")
        batch = [(net, sale) for time, net, sale in cards[row["branch"]] if opened < time <= row["closed"]]
        missing = sum(net for net, _ in batch) - float(row["payout"])
        choices = (each for size in range(3) for each in combinations(batch, size))
        if disputed := min(choices, key=lambda each: abs(sum(net for net, _ in each) - missing)):
            short.append(row)
            shares += [(now.key(sale, "category"), sale["amount"]) for _, sale in disputed]
    return shares, short


def _queues(months, outflows, surcharge=lambda month: {}):
    """What each outgoing line cost, and the layers of each product that are left."""
    layers = {it["code"]: deque([[int(it["opening_units"]), float(it["opening_cost"])]]) for it in months[0]["products"]}
    costs = defaultdict(float)
    for month in months:
        extra = surcharge(month)
        for line in sorted(month["deliveries"], key=lambda it: it["time"]):
            cost = line["amount"] * month.rate(line) + extra.get(id(line), 0)
            layers[line["item"]].append([line["quantity"], cost / line["quantity"]])
        for line in sorted((it for name in outflows for it in month[name]), key=lambda it: it["time"]):
            queue, due = layers[line["item"]], round(line["quantity"])
            while due and queue:
                taken = min(due, queue[0][0])
                costs[id(line)] += taken * queue[0][1]
                due -= taken
                queue[0][0] -= taken
                if not queue[0][0]:
                    queue.popleft()
    return costs, layers


def cost_of_sales_by_branch(months):
    costs, _ = _queues(months, ["tills"])
    return [(months[-1].key(it, "branch"), costs[id(it)]) for it in months[-1]["tills"]], None


def stock_by_category(months):
    _, layers = _queues(months, ["tills", "waste", "transfers"])
    return [(it["category"], units * cost) for it in months[-1]["products"] for units, cost in layers[it["code"]]], None


def _adjustments(months):
    return _changes(months)[0] + [(time, sale, -paid) for time, sale, paid in _refunds(months)]


def rebates_by_account(months):
    spent = defaultdict(list)
    for month in months:
        for journal in ("tills", "collect", "hire", "landscaping", "fitting"):
            for line in month[journal]:
                spent[month.key(line, "account")].append((month.month, line["amount"]))
    for time, sale, change in _adjustments(months):
        spent[_key(sale, "account")].append((time, change))
    shares = []
    for row in months[-1]["terms"]:
        now = sum(amount for _, amount in spent[row["account"]])
        before = sum(amount for time, amount in spent[row["account"]] if time < months[-1].month)
        now, before = (max(0, it - float(row["threshold"])) for it in (now, before))
        shares.append((row["account"], (now - before) * float(row["percent"]) / 100))
    return shares, None


def _landed_costs(months):
    def freight(month):
        taken_in, shares = defaultdict(list), {}
        for line in month["deliveries"]:
            taken_in[month.key(line, "branch")].append((month.key(line, "day"), line))
        for bill in month["freight"]:
            lines = [it for day, it in taken_in[bill["branch"]] if bill["first_day"] <= day <= bill["last_day"]]
            costs = {id(it): it["amount"] * month.rate(it) for it in lines}
            shares.update({it: float(bill["amount"]) * cost / sum(costs.values()) for it, cost in costs.items()})
        return shares

    return _queues(months, ["tills", "waste", "transfers"], freight)[0]


def landed_cost_by_branch(months):
    costs = _landed_costs(months)
    return [(months[-1].key(it, "branch"), costs[id(it)]) for it in months[-1]["tills"]], None


def margin_by_account(months):
    now, costs = months[-1], _landed_costs(months)
    shares = [(now.key(it, "account"), it["amount"] / 1.2 - costs[id(it)] - _fee(now, it)) for it in now["tills"]]
    shares += [(_key(sale, "account"), change / 1.2) for _, sale, change in _adjustments(months) if sale["month"] is now]
    return shares, None
