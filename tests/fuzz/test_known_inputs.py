"""Inputs that are easy to misread, or that are small and ask for a great deal."""

import json

import pytest
from fuzz.readers import READERS

from milepost.harness.checks.formats import markdown
from milepost.harness.sanitize.findings import Kind
from milepost.harness.sanitize.words import Words
from milepost.harness.tasks.datasets.rows import unpack
from milepost.records.errors import InputError
from milepost.records.settings_files import MAX_BYTES

V1 = "schema_version = 1\n"
DEEP = "[" * 5000


@pytest.fixture
def read(tmp_path):
    """Reads a sample with `old` replaced, or with all of it replaced."""

    def edited(name, new, old=None):
        path, file = READERS[name].copy_to(tmp_path)
        assert old is None or old in file.read_text()
        file.write_text(file.read_text().replace(old, new) if old else new)
        return READERS[name].read(path)

    return edited


def checkpoint(entry, path="a"):
    return json.dumps({"parent": "weights.4", "changed": {path: entry}, "removed": []})


REFUSED = [
    ("rates", "a." * 100 + "a = 1", "line 1: a key is nested more than 20 deep"),
    ("rates", "\nx = { " + '\'a\'. "\\"" .' * 50 + "a = 1 }", "line 2: a key is nested"),
    ("rates", "#" * (MAX_BYTES + 1), "larger than the limit of 4 MB"),
    ("rates", "\n", "the file is empty"),
    ("rates", "```toml\n", "Correct the line '```toml'"),
    ("rates", "[people]\r\nusd_per_hour =\xa05\r\n", r"Correct the line 'usd_per_hour =\\xa05'"),
    ("policy", "token = ghp_" + "a1" * 18, r"the line 'token = \[secret\]'"),
    ("policy", 'schema_version = "1"', "Remove the quotes"),
    ("policy", V1 + 'hold_on = ["Loop", "loop"]', "hold_on: names something twice"),
    ("selection", "schema_version = 0x" + "f" * 5000, "schema_version: has too many digits"),
    ("selection", V1 + f'safety_tiers = [{{ name = "a", at_most.b = {10**400} }}]', "b: has too many digits"),
    ("suite", V1 + "seeds = [1, 1.0, {}]", r"seeds\[2\]: must be a whole number"),
    ("harbor task", '[environment]\ncpus = "inf"', "cpus"),
    ("harbor ignore file", "a\\", "harborignore: a pattern can't be read"),
    ("harbor ignore file", "[z-a]", "harborignore: a pattern can't be read"),
    ("harbor compose file", "services: !!timestamp x", "Docker Compose"),
    ("harbor compose file", "services: !!int ''", "Docker Compose"),
    ("records", '{"a": ' + DEEP, "line 1: "),
    ("checkpoint", DEEP, "not a checkpoint"),
    ("checkpoint", checkpoint(["file", 5, 420, 1]), "not a checkpoint"),
    ("jsonl", '{"task_id": 1, "agent": "a", "outcome": 1, "outcome": 0}', "the key 'outcome' has two values"),
]


@pytest.mark.parametrize(("name", "text", "message"), REFUSED, ids=[f"{it[0]}: {it[2]}" for it in REFUSED])
def test_the_error_names_the_cause(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)


def test_a_suite_past_its_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr("milepost.harness.tasks.suites.MAX_TASKS", 5)
    with pytest.raises(InputError, match=r"families\[0\]: takes the suite past 5 tasks"):
        read("suite", V1 + 'seeds = [1, 2]\nfamilies = [{ name = "kv-store" }]')


def test_a_pattern_past_its_limit_is_refused(read):
    with pytest.raises(InputError, match="allowed_paths: has a pattern that is too long"):
        read("task", "[" * 1001, old="src/**")


@pytest.mark.parametrize(("hours", "minutes"), [('"2"', 120), ("0", None), ("1e308", None), ('"long"', None)])
def test_a_harbor_estimate_is_a_finite_number_or_unknown(read, hours, minutes):
    assert read("harbor task", f"hours = {hours}", old="hours = 2").spec.human_minutes == minutes


@pytest.mark.parametrize(("path", "target"), [("a\0", "b"), ("a\ud800", "b"), ("a", "b\0"), ("a", "")], ids=ascii)
def test_a_link_that_no_file_system_takes_is_left_out_of_a_checkout(read, path, target):
    assert read("checkpoint", checkpoint(["link", target, 0, 0], path))[1] == [path]


def test_a_name_that_is_not_utf_8_is_checked_out(read):
    assert read("checkpoint", checkpoint(["link", "\udcfe", 0, 0], "\udcff"))[1] == []


def test_a_sarif_path_of_any_length_is_not_copied_for_each_result(read):
    with pytest.raises(ValueError, match="length <= 4096"):
        read("sarif", "a" * 5000, old="a%20b")


def test_tables_past_the_limit_are_read_as_text(monkeypatch):
    monkeypatch.setattr(markdown, "MAX_TOKENS", 10)
    document = markdown.read_markdown("a | b\n--|--\nc\n\n" * 2)
    assert [text for _, text in document.blocks] == ["a", "b", "c", "a | b --|-- c"]


def test_a_row_that_loads_and_cannot_be_decoded_is_an_input_error(tmp_path):
    row = dict.fromkeys(
        ("instance_id", "base_commit", "problem_statement", "test_patch", "FAIL_TO_PASS", "PASS_TO_PASS"), "a"
    )
    (path := tmp_path / "rows.jsonl").write_text(json.dumps(row | {"created_at": "9999-12-31T23:59:59-23:59"}))
    with pytest.raises(InputError, match=r"rows\.jsonl: could not be loaded"):
        unpack(str(path), tmp_path / "scratch")


def test_a_term_is_found_where_lower_case_would_change_a_length_or_a_letter():
    text = "İİ IŞIK yolu, ΟΔΟΣΑ, acme acme_widgets"
    found = Words(["ışık yolu", "οδος α", "Acme Widgets"], Kind.TERM).find(text)
    assert [text[it.start : it.end] for it in found] == ["IŞIK yolu", "ΟΔΟΣΑ", "acme_widgets"]


def test_a_long_run_of_marks_keeps_them_all():
    assert markdown.plain("e" + "\u0301" * 500 + "─" * 300) == "é" + "\u0301" * 499 + "─" * 300
