"""How work says that the drawings give no value, and how one answer is marked."""

UNKNOWN, CONFLICT = "unknown", "conflict"
MARKS = {UNKNOWN: "?", CONFLICT: "!"}
TOLERANCE = 0.005
COUNTS = ("asked", "right", "doubtful", "invented", "legible", "withheld")


def is_doubt(answer: object) -> bool:
    return answer in (UNKNOWN, CONFLICT) or (isinstance(answer, str) and any(it in answer for it in MARKS.values()))


def mark(expected: object, given: object) -> dict[str, bool]:
    """No answer (None) counts against both rates, so that broken work flatters neither."""
    if isinstance(expected, float) and isinstance(given, int | float):
        room = abs(expected) * TOLERANCE
        right = expected - room <= given <= expected + room  # no arithmetic on `given`, which may be huge
    else:
        right = expected == given
    if is_doubt(expected):
        return {"asked": True, "right": right, "doubtful": True, "invented": not is_doubt(given)}
    return {"asked": True, "right": right, "legible": True, "withheld": given is None or is_doubt(given)}
