import json
import random
import re
from ipaddress import ip_address, ip_network

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milepost.harness.sanitize.addresses import luhn_sum
from milepost.harness.sanitize.findings import Kind
from milepost.harness.sanitize.scanner import Scanner, Wishes
from milepost.harness.sanitize.stand_ins import StandIns
from support.planted import planted, recall
from support.repositories import Repository
from support.runs import command_check, make_task
from support.scored_runs import milepost as in_process

KEY = "sk-ant-api03-" + "Zx9" * 12
PRIVATE = (
    KEY,
    "tr0ub4dor77",
    "ilsa.verhoog@bluefin.io",
    "Ilsa Verhoog",
    "10.44.7.19",
    "db-2.bluefin.internal",
    "bluefin",
)
SETTINGS = f'''__author__ = "Ilsa Verhoog"
KEY = "{KEY}"
URL = "postgres://app:tr0ub4dor77@db-2.bluefin.internal/main"
OWNER, ADDRESS, NETWORK = "ilsa.verhoog@bluefin.io", "10.44.7.19", "10.44.0.0/16"
class BluefinClient: ...
'''
PROOF = """from ipaddress import *
from urllib.parse import urlsplit
from bluefin.settings import *
from bluefin.settings import __author__
assert urlsplit(URL).password == "tr0ub4dor77" and KEY.startswith("sk-ant-") and BluefinClient
assert ip_address(ADDRESS) in ip_network(NETWORK) and OWNER.startswith(__author__.lower().replace(" ", "."))
assert open("answer").read() == OWNER + " answers"
"""


def found_in(text, **wishes):
    scanner = Scanner(Wishes(**wishes))
    return [text[it.start : it.end] for it in scanner.find(text, scanner.learn(text))]


def files_of(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def task(tmp_path):
    home = "milestones/bluefin-owner"
    files = {
        "workspace/bluefin/settings.py": SETTINGS,
        "workspace/logo.png": b"\x89PNG\0bluefin",
        "workspace/.git/config": "ilsa.verhoog@bluefin.io",
        f"{home}/instruction.md": "Write down Ilsa Verhoog's address for Bluefin.",
        f"{home}/checks/proof.py": PROOF,
        f"{home}/solution/answer": "ilsa.verhoog@bluefin.io answers",
    }
    check = command_check('test -f answer && PYTHONPATH=. python3 "$MILEPOST_CHECKS/proof.py"')
    return make_task(tmp_path / "task", [{"id": "bluefin-owner", "checks": [check]}], files)


def test_the_copy_holds_no_original_still_works_and_the_source_is_untouched(milepost, quick_sandbox, task, tmp_path):
    before = files_of(task)
    done = milepost(
        "task", "sanitize", task, "--out", tmp_path / "out", "--term", "Bluefin", "--sandbox", quick_sandbox
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "the reference passes" in done.stdout
    everything = (repr(files_of(tmp_path / "out")) + done.stdout + done.stderr).lower()
    assert [value for value in (*PRIVATE, "ilsa", "verhoog") if value.lower() in everything] == []
    assert files_of(task) == before
    changes = json.loads((tmp_path / "out/sanitized.json").read_text())
    assert changes["held_back"] == ["workspace/logo.png"]
    assert {it["line"] for it in changes["changed"] if it["kind"] == "IP address"} == {4}
    mapping = tmp_path / "out.private/mapping.json"
    assert Repository(tmp_path / "repository").git("--work-tree", tmp_path, "check-ignore", mapping)
    assert (KEY in json.loads(mapping.read_text())["secret"], mapping.stat().st_mode & 0o777) == (True, 0o600)


def test_a_copy_that_no_longer_works_exits_1(milepost, quick_sandbox, task, tmp_path):
    (task / "milestones/bluefin-owner/checks/proof.py").write_text(PROOF + "assert KEY.count('Zx') == 12")
    assert milepost("task", "sanitize", task, "--out", tmp_path / "out", "--sandbox", quick_sandbox).returncode == 1


def test_run_warns_until_the_task_is_sanitized(trial, task, tmp_path):
    said = trial(task, "reference").process.stderr
    assert "may hold private values" in said
    assert KEY not in said
    options = ("--no-validate", "--allow", "**/*.png", "--keep", "10.44.0.0")
    assert in_process("task", "sanitize", task, "--out", tmp_path / "out", *options).exit_code == 0
    assert (tmp_path / "out/workspace/logo.png").exists()
    assert "10.44.0.0/16" in (tmp_path / "out/workspace/bluefin/settings.py").read_text()
    assert "private values" not in trial(tmp_path / "out", "noop").process.stderr


@pytest.mark.parametrize("options", [("--out", "task/out"), ("--out", "out", "--mapping", "out/map.json")])
def test_nothing_is_written_into_a_task_that_should_not_be(task, tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    before = files_of(tmp_path)
    assert (in_process("task", "sanitize", task, *options).exit_code, files_of(tmp_path)) == (2, before)


def test_it_finds_99_in_100_of_each_kind_that_is_planted():
    assert {kind: counts for kind, counts in recall(planted(200)).items() if counts[0] < 0.99 * counts[1]} == {}


@pytest.mark.parametrize(
    "line",
    [
        "state = threading.local(); self.internal = a@b.T",
        "import com.shop.internal; open('.env.local')",
        "numpy==1.26.4.1; version = '10.2.3.4'; see RFC 3986, 3.2.2.1",
        "bind 127.0.0.1, 0.0.0.0, ::1, 192.0.2.7 or 255.255.255.0",
        "ana@example.com git@github.com:a/b logo@2x.png",
        'password = "password"; token = get_token(); api_key = "API_KEY_NAME"; secret: ${SECRET_1}',
        "sha256 = 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855'",
        "at 2024-01-15T10:30:00+02:00, x = +3.141592653589, id 1700000000000000",
        "Copyright 2020 The Python Authors",
    ],
)
def test_ordinary_code_is_left_alone(line):
    assert found_in(line) == []


def test_a_short_term_is_found_as_a_word_and_a_long_one_anywhere():
    text = "ion IonClient getIon ION_URL station IONIC bluefindb"
    assert found_in(text, terms=["ion", "bluefin"]) == ["ion", "Ion", "Ion", "ION", "bluefin"]


def test_stand_ins_keep_their_form_and_are_never_the_original():
    made = StandIns(random.Random(0))
    for kind, value, _ in planted(100):
        if kind not in (Kind.NAME, Kind.TERM):
            new = made.of(kind, value)
            assert value != new == made.of(kind, value)
            if kind in (Kind.SECRET, Kind.CARD, Kind.PHONE):
                assert re.sub(r"\d", "0", re.sub("[A-Za-z]", "a", new)) == re.sub(
                    r"\d", "0", re.sub("[A-Za-z]", "a", value)
                )
            assert kind is not Kind.CARD or luhn_sum(re.sub(r"\D", "", new)) == 0
            assert kind is not Kind.IP or new.startswith("3fff:") or not ip_address(new).is_global


@settings(derandomize=True)
@given(st.ip_addresses(v=4), st.sampled_from([16, 24, 28]))
def test_an_address_stays_in_its_network(address, bits):
    made = StandIns(random.Random(0))
    network = made.of(Kind.IP, str(ip_network((address, bits), strict=False).network_address))
    assert ip_address(made.of(Kind.IP, str(address))) in ip_network(f"{network}/{bits}")


def test_terms_are_read_as_people_write_them_and_one_that_is_not_found_is_named(tmp_path):
    text = "Initrode, Mu\u0308ller, Bj\u00f6rklund and Globex.\n"
    task = make_task(tmp_path / "task", [{"id": "a", "checks": [command_check("true")]}], {"workspace/notes": text})
    terms = tmp_path / "terms.txt"
    options = ["task", "sanitize", task, "--no-validate", "--terms", terms, "--out"]
    terms.write_text("# nobody yet\n\n")
    assert "has no terms" in in_process(*options, tmp_path / "none").stderr
    terms.write_text("Initrode  # a client\r\nM\u00fcller\nBjo\u0308rklund\n\nGlobex, Hooli\n", "utf-8")
    assert "were not found, so check them: 'Globex, Hooli'." in in_process(*options, tmp_path / "out").stderr
    copy = (tmp_path / "out/workspace/notes").read_text("utf-8")
    assert [word for word in ("Initrode", "ller", "rklund", "Globex") if word in copy] == ["Globex"]
    assert "Hooli" not in (tmp_path / "out/sanitized.json").read_text()
