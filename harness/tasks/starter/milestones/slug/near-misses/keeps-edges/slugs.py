"""Turns page titles into URL slugs."""

import re


def slug(title):
    return re.sub("[^a-z0-9]+", "-", title.lower())
