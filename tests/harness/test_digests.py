"""Digests decide what may be paired and resumed, so a later release must work out the same ones."""

from msgspec import Struct

from milepost.harness.digests import digest_of_settings


class Today(Struct):
    level: str
    match: tuple = ()


class Later(Today):
    more: dict = {}
    most: int = 3


def test_a_later_field_changes_no_digest_until_it_is_set():
    def digest(settings):
        return digest_of_settings({"nested": [settings]})

    assert digest(Today("high")) == digest(Later("high"))
    assert len({digest(it) for it in (Today("high"), Today("low"), Later("high", most=4), Later("high", ("a",)))}) == 4
