"""Turns page titles into URL slugs."""

import re
import sys


def slug(title):
    return "-".join(re.findall("[a-z0-9]+", title.lower()))


if __name__ == "__main__":
    seen = {}
    for name in map(slug, sys.stdin):
        seen[name] = seen.get(name, 0) + 1
        print(name if seen[name] == 1 else f"{name}-{seen[name]}")
