"""A function for each known defect, in the order in which they must be undone."""

from datetime import timedelta


def cancelled_moves(exports, defect):
    exports.drop("devices", lambda row: row["work_order"] == "cancelled")


def staged_firmware(exports, defect):
    exports.firmware_waits = True


def provisional_rates(exports, defect):
    exports.drop("rates", lambda row: row["fixing"] != "close")


def inverted_rates(exports, defect):
    for row in exports["rates"]:
        if row["feed"] == "broker":
            row["rate"] = 1 / float(row["rate"])


def rates_per_hundred(exports, defect):
    for row in exports["rates"]:
        if (row["feed"], row["currency"]) == ("bank", "SEK"):
            row["rate"] = float(row["rate"]) / 100


def merge_chains(exports, defect):
    for row in exports["accounts"]:
        while row["merged_into"] and (onward := exports.find("accounts", "number", row["merged_into"])["merged_into"]):
            row["merged_into"] = onward


def exact_repeats(exports, defect):
    lines = exports[defect["source"]]
    exports[defect["source"]] = list({(it["device"], it["ref"]): it for it in lines}.values())


def serials(exports, defect):
    for line in exports.touched(defect):
        line["device"] = exports.find("devices", "serial", line["device"])["device"]


def week_rollover(exports, defect):
    for line in exports.touched(defect):
        line["time"] += timedelta(weeks=1024)


def day_month(exports, defect):
    for line in exports.touched(defect):
        if (time := line["time"]).day <= 12:
            line["time"] = time.replace(month=time.day, day=time.month)


def clock_zone(exports, defect):
    for line in exports.touched(defect):
        line["time"] -= timedelta(hours=defect["hours"])


def held_overnight(exports, defect):
    for line in exports[defect["source"]]:
        if str(line["time"].time()) == "08:00:00":
            line["time"] -= timedelta(days=2 if line["time"].weekday() == 0 else 1)


def stripped_zeros(exports, defect):
    for line in exports.touched(defect):
        line["account"] = line["account"] and line["account"].zfill(5)


def former_numbers(exports, defect):
    for line in exports.touched(defect):
        line["account"] = line["account"] and exports.find("accounts", "former_number", line["account"])["number"]


def house_account(exports, defect):
    for line in exports.touched(defect):
        if line["account"] == exports.find("accounts", "kind", "house")["number"]:
            line["account"] = ""


def former_codes(exports, defect):
    for line in exports.touched(defect):
        line["item"] = exports.find("products", "former_code", line["item"])["code"]


def swapped_columns(exports, defect):
    for line in exports.touched(defect):
        line["quantity"], line["amount"] = line["amount"], line["quantity"]


def thousandths(exports, defect):
    for line in exports.touched(defect):
        line["quantity"] /= 1000


def packs(exports, defect):
    for line in exports.touched(defect):
        line["quantity"] *= int(exports.find("products", "code", line["item"])["pack"])


def minor_units(exports, defect):
    for line in exports.touched(defect):
        line["amount"] /= 100


def negated(exports, defect):
    for line in exports.touched(defect):
        line["amount"] *= -1


def already_euros(exports, defect):
    for line in exports.touched(defect):
        line["currency"] = "EUR"


def net_of_vat(exports, defect):
    for line in exports.touched(defect):
        line["amount"] *= 1.2


def before_discount(exports, defect):
    for line in exports.touched(defect):
        line["amount"] *= 1 - defect["discount"]


def waived_charge(exports, defect):
    for line in exports.touched(defect):
        line["amount"] -= defect["charge"]


def resent(exports, defect):
    first = {}
    for line in sorted(exports[defect["source"]], key=lambda it: it["ref"]):
        first.setdefault((line["device"], line["time"]), line).setdefault("refs", []).append(line["ref"])
    exports.drop(defect["source"], lambda row: "refs" not in row)


def running_totals(exports, defect):
    before = {}
    for line in sorted(exports.touched(defect), key=lambda it: it["ref"]):
        day = line["device"], line["time"].date()
        line["amount"], before[day] = line["amount"] - before.get(day, 0), line["amount"]


def overlap(exports, defect):
    exports.drop(defect["source"], lambda row: not row["time"].isoformat().startswith(exports.month))


def subtotals(exports, defect):
    exports.drop(defect["source"], lambda row: not row["item"])


def superseded(exports, defect):
    lines = sorted(exports[defect["source"]], key=lambda it: it["time"])
    exports[defect["source"]] = list({(it["device"], it["ref"]): it for it in lines}.values())


def voids(exports, defect):
    voided = {(it["device"], it["ref"] - 1) for it in exports[defect["source"]] if it["amount"] < 0}
    exports.drop(defect["source"], lambda row: row["amount"] < 0 or (row["device"], row["ref"]) in voided)


def self_tests(exports, defect):
    exports.drop(defect["source"], lambda row: row["time"].hour < 8)


def probes(exports, defect):
    exports.drop(defect["source"], lambda row: row["account"] == exports.find("accounts", "kind", "probe")["number"])


def bench(exports, defect):
    exports.drop(defect["source"], lambda row: exports.posting(row)["site"] == "it-bench")


def training(exports, defect):
    exports.drop(defect["source"], lambda row: row["login"] == defect["login"])


def late_paperwork(exports, defect):
    sites = {}
    for line in exports["tills"]:
        sites.setdefault(line["login"], []).append(exports.posting(line)["site"])
    exports.workplaces = {login: max(seen, key=seen.count) for login, seen in sites.items()}


def paid_at_till(exports, defect):
    sold = {(it["time"].date(), it["account"], it["item"]): it["time"] for it in exports["tills"]}

    def rung_up(order):
        time = sold.get((order["time"].date(), order["account"], order["item"]))
        return time and abs(time - order["time"]) < timedelta(minutes=5)

    exports.drop(defect["source"], rung_up)


def quoted_copies(exports, defect):
    for line in exports["tills"]:
        line["quoted_as"] = line["refs"]


def differences(exports, defect):
    for row in exports["corrections"]:
        row["is_change"] = row["desk"] == "head-office"


def returned_so_far(exports, defect):
    for row in exports["refunds"]:
        row["is_total"] = row["desk"] == "post"


def returned_packs(exports, defect):
    for row in exports["refunds"]:
        row["in_packs"] = row["desk"] == "yard"


def lookalikes(exports, defect):
    alike = lambda it: (it["device"], it["time"].date(), it["item"], it["quantity"], it["account"])
    exports[defect["source"]] = list({alike(it): it for it in exports[defect["source"]]}.values())
