"""`audit` catches each kind of tampering, and secrets stay out of the trail."""

import json
import random
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milepost.records.audit import audit
from milepost.records.chain import Chain, drop_torn_line
from milepost.records.events import AgentCrashed
from milepost.records.run_folder import read_events, read_run
from milepost.records.secrets import MASK, mask
from support.paths import SAMPLES
from support.runs import file_milestone, make_task

# Put together here, so that no scanner takes this file for a leak.
SECRETS = {
    "{}": ["sk-" + "ant-api03-" + "a1" * 20, "AKIA" + "A1" * 8, "ghp" + "_" + "a1" * 18, "xoxb" + "-12345-abcdefgh"],
    "postgres://app:{}@db/main": ["correct-horse", "pa$sw0rd"],
    'DB_PASSWORD="{}"': ["hunter2hunter2"],
    '{{"api_key": "{}"}}': ["0123456789abcdef"],
    "Authorization: Bearer {}": ["abc123" * 4],
    'password = "{}"': ["p4ss.word.long"],
    "DB_PASSWORD={}. Next": ["Sup3rSecret"],
    "-----BEGIN RSA " + "PRIVATE KEY-----\n{}-----END": ["MIIB" * 16 + "\n" + "AQAB" * 8 + "\n"],
}


@pytest.fixture(scope="module")
def original(milepost, quick_sandbox, tmp_path_factory):
    folder = tmp_path_factory.mktemp("audited")
    task = make_task(folder / "task", [file_milestone("a")])
    agents = ["-a", "good=command:echo made > a", "-a", "noop"]
    assert (
        milepost("run", task, *agents, "--sandbox", quick_sandbox, "--max-steps", 3, "--out", folder / "run").returncode
        == 3
    )
    assert milepost("resume", folder / "run", "--max-steps", 30).returncode == 0
    return folder / "run"


@pytest.fixture
def run(original, tmp_path):
    return shutil.copytree(original, tmp_path / "run")


def change_lines(path, change):
    path.write_bytes(b"".join(change(path.read_bytes().splitlines(keepends=True))))


def trial_file(run, name="events.jsonl"):
    return next(run.glob(f"trials/*noop*/{name}"))


def test_an_untouched_run_passes_with_the_same_digest_wherever_it_is_copied(milepost, original, run):
    first, second = milepost("audit", original), milepost("audit", run, "--format", "json")
    assert (first.returncode, json.loads(second.stdout)["digest"], json.loads(second.stdout)["sealed"]) == (
        0,
        first.stdout.strip(),
        2,
    )
    assert milepost("report", run, "--out", run / "report").returncode == 0
    assert milepost("audit", run, "--digest", first.stdout.upper()).returncode == 0


@pytest.mark.parametrize(
    ("file", "change", "problem"),
    [
        (
            "events.jsonl",
            lambda lines: [line.replace(b'"passed":false', b'"passed":true') for line in lines],
            "edited or dropped",
        ),
        ("events.jsonl", lambda lines: [line for line in lines if b"intervened" not in line], "edited or dropped"),
        ("events.jsonl", lambda lines: lines[1:], "edited or dropped"),
        ("events.jsonl", lambda lines: [*lines[:3], lines[4], lines[3], *lines[5:]], "out of order"),
        ("events.jsonl", lambda lines: lines[:-3], "cut off"),
        ("events.jsonl", lambda lines: [*lines[:-1], lines[-1][:50]], "cut off"),
        ("events.jsonl", lambda lines: [], "cut off"),
        ("events.jsonl", lambda lines: [*lines, lines[2]], "after its seal"),
        ("transcript.jsonl", lambda lines: lines[:-1], "transcript.jsonl: was edited"),
        ("checkpoints/a.1.json", lambda lines: [b"{}"], "a.1.json: was edited"),
        (
            "../../records.jsonl",
            lambda lines: [line.replace(b'"repairs":1', b'"repairs":0') for line in lines],
            "was edited",
        ),
        ("../../records.jsonl", lambda lines: [line for line in lines if b"noop" not in line], "was dropped"),
        ("../../records.jsonl", lambda lines: [*lines, lines[0]], "repeats one"),
        (
            "../../run.json",
            lambda lines: [line.replace(b'"hint_minutes": 10', b'"hint_minutes": 1') for line in lines],
            "run.json: was",
        ),
    ],
)
def test_tampering_is_found_and_named(milepost, run, file, change, problem):
    change_lines(trial_file(run, file), change)
    result = milepost("audit", run)
    assert (result.returncode, problem in result.stdout, "sha256:" in result.stdout) == (1, True, False), result.stdout


def test_an_edited_or_missing_object_or_trial_is_found(run):
    edited, missing = sorted((run / "objects").iterdir())[:2]
    edited.write_text("other")
    missing.unlink()
    assert {finding.problem for finding in audit(run).findings} == {"was edited", "is missing"}
    shutil.rmtree(trial_file(run).parent)
    assert "though the trial has a record" in str(audit(run).findings)


def test_any_changed_byte_of_the_events_is_found(run):
    path, dice = trial_file(run), random.Random(1)
    data = path.read_bytes()
    for _ in range(150):
        at = dice.randrange(len(data))
        path.write_bytes(data[:at] + bytes([data[at] ^ 1 << dice.randrange(8)]) + data[at + 1 :])
        assert audit(run).findings, at


def test_a_trial_that_was_forged_whole_or_removed_whole_is_caught_by_the_published_digest(run):
    published = audit(run).digest
    change_lines(run / "records.jsonl", lambda lines: [line for line in lines if b"noop" not in line])
    shutil.rmtree(trial_file(run).parent)
    assert "not the one that was published" in audit(run, published).findings[-1].problem


def test_an_imported_run_has_a_digest_and_says_that_it_has_no_seals(milepost, tmp_path):
    milepost("import", SAMPLES / "trials.csv", "--from", "csv", "--out", tmp_path / "run")
    result = milepost("audit", tmp_path / "run")
    assert (result.returncode, "no seal: 8" in result.stderr) == (0, True)


def test_secrets_are_masked_in_the_trail_and_the_record_yet_the_run_replays_and_regrades(trial, milepost, tmp_path):
    secret = SECRETS["{}"][0]
    task = make_task(
        tmp_path / "task",
        [{"id": "a", "checks": [{"name": "c", "kind": "command", "run": "cat a; grep -q api03 a"}]}],
        {"workspace/key": secret, "milestones/a/solution/a": secret},
    )
    run = trial(
        task,
        'p=command:cp key a; milepost-agent ask "Is $(cat key) right?"; milepost-agent claim done --risk "$(cat key)"',
    )
    trail = [path for path in run.out.rglob("*") if path.is_file() and path.parent.name != "objects"]
    assert not [path for path in trail if secret in path.read_text()]
    assert run.record.claim.risks == (MASK,)
    assert secret in str(read_events(run.folder, unmasked=True))
    assert trial(task, f"replay:{run.out}").record.diverged is None
    assert milepost("regrade", run.out, "--out", tmp_path / "again").returncode == 0
    assert read_run(tmp_path / "again").records[0].claim.risks == (MASK,)
    assert [audit(each).findings for each in (run.out, tmp_path / "again")] == [(), ()]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from([(form, secret) for form, secrets in SECRETS.items() for secret in secrets]),
    st.text(max_size=20),
    st.sampled_from([" ", "\n", "\t", '"', "\\\n", "\r\n"]),
)
def test_a_secret_is_masked_whatever_is_around_it(tmp_path_factory, shaped, noise, gap):
    form, secret = shaped
    folder = tmp_path_factory.getbasetemp() / "masking" / "trials" / "one"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "events.jsonl").write_bytes(b"")
    text = f"{noise}{gap}{form.format(secret)}{gap}{noise}"
    line, whole = Chain(folder).append(0, AgentCrashed(detail=text))
    assert (secret in line.event.detail, MASK in line.event.detail, whole.detail) == (False, True, text)
    assert secret.split()[0] not in mask(json.dumps({"content": text}))
    assert secret.split()[0].encode() not in drop_torn_line(folder / "events.jsonl")


def test_ordinary_code_is_not_masked():
    for text in (
        "token = tokens.pop()",
        "password: str",
        "api_key=os.environ['KEY']",
        "task-1234567890123456789012",
        "max_tokens=10000000",
    ):
        assert mask(text) == text


def test_a_record_that_is_dropped_along_with_its_seal_is_found(run):
    change_lines(run / "records.jsonl", lambda lines: [line for line in lines if b"noop" not in line])
    change_lines(trial_file(run), lambda lines: lines[:-1])
    assert "was dropped" in audit(run).findings[0].problem
