"""Digests decide what may be paired and resumed, so a later release must work out the same ones."""

from hashlib import sha256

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


def test_a_digest_is_the_sha256_of_the_chosen_settings_as_compact_sorted_json():
    settings = {"z": (Later("high"),), "a": Later("low", more={"b": [Today("mid")]})}
    written = b'{"a":{"level":"low","more":{"b":[{"level":"mid"}]}},"z":[{"level":"high"}]}'
    assert digest_of_settings(settings) == f"sha256:{sha256(written).hexdigest()}"
