"""Spoils a sample: its values, while it still parses, or its bytes."""

import json
import tomllib
from copy import deepcopy
from datetime import date, time

import tomli_w

TEXTS = [
    *("", " ", "\n", "\0", ".", "..", "/", "a/b", "\\", "*", "**", "[", "(", "!", "#", "~x", "é", "İ", "²", "x" * 300),
    *("1", "-1", "1e999", "nan", "null", "${X}", "http://[", "0001-01-01T00:00:00", "9999-12-31T23:59:59-23:59"),
]
NUMBERS = [0, 1, -1, 1.0, 0.5, 5e-324, 1e18, 1e308, 2**63, 10**30, 10**400, float("nan"), float("inf")]
ODD = [*TEXTS, *NUMBERS, True, False, [], {}, [[]], [{}], [1, "a"], {"": ""}]
DEEP = "<deep>"
PIECES = [
    *(bytes([byte]) for byte in b"\0\xff\r\n\t \"',;:=.-#\\/()[]{}<>&*!|`"),
    *(b"\xef\xbb\xbf", b"\xed\xa0\x80", b"\\ud800", b"9" * 5000, b"0x" + b"f" * 5000, b"[" * 2000, b"1e999", b"nan"),
]


def spoil_bytes(data, random):
    for _ in range(random.choice((1, 1, 2, 4))):
        at, other = random.randint(0, len(data)), random.randint(0, len(data))
        piece = random.choice([b"", random.randbytes(1), data[other : other + 40], *random.sample(PIECES, 3)])
        data = data[:at] + piece + data[at + random.choice((0, 0, 1, 1, 4, 30, len(data))) :]
    return data


def spoil_toml(data, random):
    return tomli_w.dumps(spoil_value(tomllib.loads(data.decode()), random, [date(2025, 1, 2), time(3)])).encode()


def spoil_json(data, random):
    text = json.dumps(spoil_value(json.loads(data), random, [None, None, "\ud800", DEEP]))
    depth = random.choice((50, random.randint(300, 1000), 5000))
    return text.replace(f'"{DEEP}"', "[" * depth + "]" * depth).encode()


def spoil_json_lines(data, random):
    lines = data.splitlines()
    at = random.randrange(len(lines))
    lines[at] = spoil_json(lines[at], random)
    return b"\n".join(lines) + random.choice((b"\n", b""))


def spoil_cells(data, random):
    rows = [line.split(",") for line in data.decode().splitlines()]
    for row in random.sample(rows, 2):
        row[random.randrange(len(row))] = random.choice([str(random.choice(ODD)), "1,234", "1.234", "$1 000", "9e999"])
    return "\n".join(map(random.choice(",;\t|").join, rows)).encode()


def spoil_value(document, random, more):
    """Half of the time a value keeps its type, so that it gets past a schema."""
    for _ in range(random.choice((1, 1, 2))):
        if not (places := list(_places(document))):
            break
        holder, key = random.choice(places)
        alike = {str: TEXTS, int: NUMBERS, float: NUMBERS}.get(type(holder[key]), ODD)
        match random.randrange(8):
            case 0:
                del holder[key]
            case 1 if isinstance(holder, dict):
                holder[random.choice(TEXTS)] = holder.pop(key)
            case 1:
                holder.append(deepcopy(holder[key]))
            case 2:
                other, its_key = random.choice(places)
                holder[key] = deepcopy(other[its_key])
            case roll:
                holder[key] = deepcopy(random.choice(alike if roll > 4 else [*ODD, *more * 3]))
    return document


def _places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])
