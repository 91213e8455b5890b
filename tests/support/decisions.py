"""Runs with chosen differences, and what the deciding commands print of them."""

import json
from itertools import count

import pytest

from support.scored_runs import milepost, run_of, saved, trial

_names = count()


def results(outcomes, agent="alpha", **fields):
    """A trial for each letter: P passed, F failed, E error. A word holds one task's attempts; - is no trial."""
    words = outcomes.split() if " " in outcomes else list(outcomes)
    names = {"P": "accepted", "F": "failed", "E": "error"}
    return [trial(f"t{at}", names[it], agent, **fields) for at, word in enumerate(words) for it in word if it != "-"]


def run_in(folder, records, **plan):
    return saved(run_of(records, f"run-{next(_names)}", **plan), folder)


def decided(*arguments, status=0):
    result = milepost(*arguments, "--format", "json")
    assert result.exit_code == status, result.output
    return json.loads(result.stdout, parse_constant=pytest.fail)


def prose(*arguments):
    return " ".join(milepost(*arguments).output.split())
