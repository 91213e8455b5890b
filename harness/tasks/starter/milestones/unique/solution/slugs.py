"""Turns page titles into URL slugs."""

import re
import sys


def slug(title):
    return "-".join(re.findall("[a-z0-9]+", title.lower()))


if __name__ == "__main__":
    taken = set()
    for title in sys.stdin:
        candidate, number = slug(title), 1
        while candidate in taken:
            number += 1
            candidate = f"{slug(title)}-{number}"
        taken.add(candidate)
        print(candidate)
