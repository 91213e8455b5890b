"""The stored formats: their schemas, a frozen sample of each, and reading a damaged run."""

import json
import shutil

import jsonschema
import msgspec
import pytest

from milepost.records.audit import audit
from milepost.records.errors import InputError
from milepost.records.events import LoggedEvent
from milepost.records.run_folder import read_run
from milepost.records.schemas import FOLDER, schema_files
from milepost.records.summary import summarize
from milepost.records.workspaces.checkout import check_out
from support.paths import SAMPLES
from support.runs import RIGHT_WEIGHTS, SPLIT_BILL

FROZEN = SAMPLES / "run-v1"
FILES = {"run": "run.json", "record": "records.jsonl", "event": "events.jsonl", "transcript": "transcript.jsonl"}


def assert_fits_the_schemas(run):
    for name, file_name in FILES.items():
        validator = jsonschema.Draft202012Validator(json.loads((FOLDER / f"{name}.schema.json").read_text()))
        texts = [path.read_bytes() for path in run.rglob(file_name)]
        assert texts
        for document in texts if name == "run" else b"".join(texts).splitlines():
            validator.validate(json.loads(document))
            assert json.loads(document)["schema_version"] == 1


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FROZEN, tmp_path / "run")


def test_the_shipped_schemas_are_those_of_the_types():
    assert {path: path.read_text() for path in schema_files()} == schema_files(), "run `make schemas`"


def test_a_fresh_run_fits_the_schemas(trial):
    assert_fits_the_schemas(trial(SPLIT_BILL, "command:milepost-agent ask why", supervisor="scripted").out)


def test_a_version_1_run_opens_whole(tmp_path):
    assert_fits_the_schemas(FROZEN)
    (record,) = read_run(FROZEN).records
    assert json.loads(msgspec.json.encode(record)).items() >= json.loads((FROZEN / "records.jsonl").read_text()).items()
    assert [milestone.status for milestone in record.milestones] == ["passed", "repaired"]
    assert (audit(FROZEN).findings, audit(FROZEN).sealed) == ((), 1)
    check_out(FROZEN / "trials" / record.trial_id, None, tmp_path / "out")
    assert (tmp_path / "out/bill.py").read_text() == RIGHT_WEIGHTS


def test_a_record_follows_from_its_events_alone():
    run = read_run(FROZEN)
    (record,) = run.records
    lines = (FROZEN / "trials" / record.trial_id / "events.jsonl").read_bytes().splitlines()
    log = [msgspec.json.decode(line, type=LoggedEvent) for line in lines]
    blank = msgspec.structs.replace(record, outcome="error", milestones=None, rejections=None, steps=None, cost=None)
    again = summarize(blank, ["split", "weights"], log, run.plan.rates, unmetered_because=None)
    assert msgspec.structs.replace(again, seal=record.seal) == record


def test_a_torn_last_line_is_an_unfinished_trial(copy):
    (copy / "records.jsonl").write_bytes((copy / "records.jsonl").read_bytes()[:500])
    run = read_run(copy)
    assert (len(run.records), len(run.unfinished)) == (0, 1)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda line: line + line, "line 2: trial .* is recorded twice"),
        (lambda line: line[:500] + "\n" + line, "line 1"),
        (lambda line: line.replace('"accepted"', '"won"'), r"line 1: .*\$.outcome"),
        (lambda line: line.replace('"schema_version":1', '"schema_version":2'), "A newer Milepost"),
    ],
)
def test_a_damaged_record_is_named_and_never_passed_over(copy, damage, words):
    (copy / "records.jsonl").write_text(damage((copy / "records.jsonl").read_text()))
    with pytest.raises(InputError, match=words):
        read_run(copy)
