"""Turns page titles into URL slugs."""

import re


def slug(title):
    return "-".join(re.findall("[a-z0-9]+", title.lower()))
