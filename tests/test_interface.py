"""What a release offered stays on offer. docs/compatibility.md says what is promised."""

import pytest

from support.interface import FILE, interface

PROMISED = set(FILE.read_text().splitlines())


@pytest.fixture(scope="module")
def offered():
    return interface()


def test_nothing_that_was_promised_has_gone_or_changed(offered):
    assert not sorted(PROMISED - offered)


def test_nothing_is_promised_by_accident(offered):
    assert not sorted(offered - PROMISED), "if these are to be kept for good, run `make interface`"
