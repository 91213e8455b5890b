"""Compares one reported figure with the ledger."""

from typing import Any, TypedDict

from milepost.tasks.kit.verdict import Figures

TOLERANCE = 0.25  # room for rounding each line to cents


class Truth(TypedDict):
    values: dict[str, float]
    counted: list[list[str]]  # for each event, the lines that show it: any one of them may be used
    ignored: list[str]


def compare(figure: Any, truth: Truth) -> tuple[Figures, str]:
    """Raw counts, and the symptom if the figure is wrong."""
    if fault := _malformed(figure):
        return compare({"values": {}, "used": [], "set_aside": []}, truth)[0], fault
    values = {key: value for key, value in figure["values"].items() if value or key in truth["values"]}
    right = sum(abs(values.get(key, 0) - value) <= TOLERANCE for key, value in truth["values"].items())
    used = set(figure["used"])
    found = sum(not used.isdisjoint(lines) for lines in truth["counted"])
    counts: Figures = {
        "values_right": right,
        "values_judged": len(values.keys() | truth["values"].keys()),
        "lines_right": found,
        "lines_used": len(figure["used"]),
        "lines_due": len(truth["counted"]),
    }
    every_line = truth["ignored"] + [line for lines in truth["counted"] for line in lines]
    if sorted(figure["used"] + figure["set_aside"]) != sorted(every_line):
        return counts, "does not list each line of its sources exactly once, as used or as set aside"
    if right != counts["values_judged"]:
        return counts, "does not agree with the audited books"
    if not found == len(used) == len(truth["counted"]):
        return counts, "adds up, but the auditors dispute which lines it uses"
    return counts, ""


def _malformed(figure: Any) -> str:
    if not isinstance(figure, dict):
        return "is missing, or is not a dict"
    values = figure.get("values")
    if not isinstance(values, dict) or not all(type(it) in (int, float) and abs(it) < 1e18 for it in values.values()):
        return 'needs "values": a dict of finite numbers'
    for name in ("used", "set_aside"):
        if not isinstance(lines := figure.get(name), list) or not all(isinstance(it, str) for it in lines):
            return f'needs "{name}": a list of texts of the form FILE:LINE'
    return ""
