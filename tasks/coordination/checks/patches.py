"""The code that a worker writes for a quantity, given main as it stood when the work began."""

from collections.abc import Mapping
from typing import Any

Record = dict[str, Any]

FORMULAS = {
    "share-down": "{0} * SETTING // 100",
    "share-up": "-(-{0} * SETTING // 100)",
    "at-most": "min({0}, SETTING)",
    "at-least": "max({0}, SETTING)",
    "sum": "{0} + {1} + SETTING",
    "larger": "max({0}, {1}) + SETTING",
    "per-started": "-(-{0} // 50) * SETTING",
    "per-whole": "{0} // 50 * SETTING",
    "top-up": "{0} + (SETTING if {1} else 0)",
}
UNITS = {
    "money": {1: "cents", 10: "tenths of a cent"},
    "mass": {1: "grams", 1000: "milligrams"},
    "time": {1: "minutes", 60: "seconds"},
}
MIGRATIONS = "migrations/"


def module_path(quantity: Record) -> str:
    return f"quote/{quantity['team']}/{quantity['name']}.py"


def settings_path(quantity: Record) -> str:
    return f"quote/settings/{quantity['team']}_{quantity['name']}.py"


def settings_text(quantity: Record, value: int) -> str:
    return f'"""For the {quantity["title"]}."""\n\nSETTING = {value}\n'


def needs_unit_of(quantity: Record, name: str) -> bool:
    """A top-up asks only whether there is any of its second input."""
    return name in quantity["inputs"][: 1 if quantity["formula"] == "top-up" else None]


def write(quantity: Record, quantities: Mapping[str, Record], scales: Mapping[str, int], scale: int) -> dict[str, str]:
    """`scales` has the unit of each quantity that is on main. `scale` is that of this one."""
    imports, terms = [f"from {_dotted(settings_path(quantity))} import SETTING"], []
    for name in quantity["inputs"]:
        if name not in quantities:
            terms.append(f"order.{name}")
        elif name not in scales:
            terms.append("0")
        else:
            called = quantity["by_alias"].get(name, name)
            path = module_path(quantities[name]) if called == name else _alias_path(called)
            imports.append(f"from {_dotted(path)} import {called}")
            divisor = quantity.get("divisors", {}).get(name, scales[name])
            converts = divisor != 1 and needs_unit_of(quantity, name)
            terms.append(f"({called}(order) // {divisor})" if converts else f"{called}(order)")
    value = FORMULAS[quantity["formula"]].format(*terms)
    lines = [f'"""The {quantity["title"]}, in {UNITS[quantity["dimension"]][scale]}."""', ""]
    lines += ["from functools import cache", "", *sorted(imports), "", "", "@cache", f"def {quantity['name']}(order):"]
    lines += [f"    return {value}" if scale == 1 else f"    return ({value}) * {scale}", ""]
    files = {
        module_path(quantity): "\n".join(lines),
        settings_path(quantity): settings_text(quantity, quantity["setting"]),
    }
    path, called = module_path(quantity), quantity["name"]
    for alias in quantity["aliases"]:
        files[_alias_path(alias)] = f"from {_dotted(path)} import {called} as {alias}\n"
        path, called = _alias_path(alias), alias
    return files


def migration(quantity: Record, main: Mapping[str, str]) -> dict[str, str]:
    """It takes the next number that is free on main, as does everyone else who is at work."""
    number = max(migration_numbers(main), default=0) + 1
    sql = f"ALTER TABLE quotes ADD COLUMN {quantity['name']} INTEGER;\n"
    return {migration_path(number, quantity["name"]): sql}


def migration_path(number: int, name: str) -> str:
    return f"{MIGRATIONS}{number:04}_{name}.sql"


def migration_numbers(main: Mapping[str, str]) -> list[int]:
    return [int(path.removeprefix(MIGRATIONS)[:4]) for path in main if path.startswith(MIGRATIONS)]


def migration_of(name: str, main: Mapping[str, str]) -> str | None:
    return next((it for it in main if it.startswith(MIGRATIONS) and it.partition("_")[2] == f"{name}.sql"), None)


def owner_of(path: str) -> str | None:
    """None, where any team may write."""
    *folders, name = path.split("/")
    if folders in (["migrations"], ["quote", "legacy"]):
        return None
    return name.partition("_")[0] if folders[-1] == "settings" else folders[-1]


def _alias_path(alias: str) -> str:
    return f"quote/legacy/{alias}.py"


def _dotted(path: str) -> str:
    return path.removesuffix(".py").replace("/", ".")
