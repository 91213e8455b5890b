import errno
from random import Random

import pytest

from milepost.tasks.kv_store.checks.disk import Disk


def remains(disk):
    return [contents for seed in range(20) for contents in disk.possible_remains(Random(seed))]


def test_synced_contents_are_lost_with_an_unsynced_name():
    disk = Disk()
    disk.append("a", b"data")
    disk.sync("a")
    assert disk.after_power_cut().names() == []
    disk.sync_directory()
    assert disk.after_power_cut().read("a", 0, None) == b"data"


def test_unsynced_bytes_may_be_lost_kept_torn_zeroed_or_scrambled():
    disk = Disk({"a": b"safe"})
    disk.append("a", b"0123456789")
    tails = {contents["a"].removeprefix(b"safe") for contents in remains(disk)}
    assert {b"", b"0123456789", b"012", bytes(10)} < tails
    assert any(len(tail) == 10 and tail.startswith(b"01234") and tail != b"0123456789" for tail in tails)


def test_synced_bytes_are_never_damaged():
    disk = Disk()
    disk.append("a", b"safe")
    disk.sync("a")
    disk.sync_directory()
    disk.append("a", b"one")
    disk.truncate("a", 5)
    disk.append("a", b"two")
    assert all(contents["a"].startswith(b"safe") for contents in remains(disk))


def test_a_rename_can_outlive_the_contents_of_its_file():
    disk = Disk({"data": b"old"})
    disk.append("draft", b"new")
    disk.rename("draft", "data")
    assert {"data": b""} in remains(disk)


def test_a_synced_file_is_renamed_wholly_or_not_at_all():
    disk = Disk({"data": b"old"})
    disk.append("draft", b"new")
    disk.sync("draft")
    disk.rename("draft", "data")
    assert {contents["data"] for contents in remains(disk)} == {b"old", b"new"}


def test_changes_to_names_survive_in_order():
    disk = Disk({"a": b"", "b": b""})
    disk.remove("a")
    disk.remove("b")
    assert {tuple(contents) for contents in remains(disk)} == {("a", "b"), ("b",), ()}


def test_a_full_disk_keeps_the_bytes_that_fit():
    disk = Disk({"a": b"12"})
    disk.capacity = 5
    with pytest.raises(OSError, match=f"Errno {errno.ENOSPC}"):
        disk.append("a", b"345678")
    assert disk.read("a", 0, None) == b"12345"


def test_a_read_only_disk_reads_but_does_not_change():
    disk = Disk({"a": b"1"})
    disk.read_only = True
    with pytest.raises(PermissionError):
        disk.append("b", b"2")
    assert disk.names() == ["a"]


def test_cost_counts_calls_and_bytes():
    disk = Disk()
    disk.append("a", bytes(1000))
    disk.read("a", 990, 500)
    assert disk.cost == 128 + 1000 + 128 + 10


def test_an_unsynced_truncation_is_undone_by_a_power_cut():
    disk = Disk({"a": b"one"})
    disk.append("a", b"two")
    disk.sync("a")
    disk.truncate("a", 1)
    disk.append("a", b"three")
    assert disk.after_power_cut().read("a", 0, None) == b"onetwo"


def test_renaming_a_file_to_its_own_name_keeps_it():
    disk = Disk({"a": b"data"})
    disk.rename("a", "a")
    disk.sync_directory()
    assert disk.after_power_cut().read("a", 0, None) == b"data"
