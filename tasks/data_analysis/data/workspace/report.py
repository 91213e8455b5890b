"""The monthly report. See README.md."""


def build(folder):
    return {}
