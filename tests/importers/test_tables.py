import re

import pytest

from milepost.records.errors import InputError
from milepost.records.record import AgentLabel, Budget, BudgetSource, Interventions, Outcome, Tokens, Workload
from support.paths import SAMPLES

SAMPLE = (SAMPLES / "trials.csv").read_text()
HEADER, _, BODY = SAMPLE.partition("\n")
BASIC = "task_id,agent,outcome"


def test_a_row_becomes_a_record(load):
    run = load(SAMPLE)
    record = run.records[3]
    assert (len(run.records), run.plan.source, run.plan.notes) == (8, "csv", ())
    assert (record.task_id, record.agent, record.attempt, record.workload) == ("ledger", "alpha", 2, Workload.MEDIUM)
    assert (record.outcome, record.rejections, record.seconds, record.cost.total) == (Outcome.ACCEPTED, 4, 900, 10)
    assert record.interventions == Interventions(approvals=0, answers=1, hints=1, repairs=1)
    assert record.budget == Budget(usd=4, source=BudgetSource.IMPORTED)


@pytest.mark.parametrize(
    "table",
    [
        pytest.param(SAMPLE.replace(",", ";").replace(".", ","), id="semicolons and decimal commas"),
        pytest.param(SAMPLE.replace(",", "\t"), id="tabs"),
        pytest.param(SAMPLE.replace(",", " , "), id="padding"),
        pytest.param("\ufeff" + SAMPLE.replace("\n", "\r\n"), id="BOM and CRLF"),
        pytest.param(SAMPLE.replace("\n", "\r"), id="CR"),
        pytest.param(f'"Results; March\nAgent,alpha\n\n{SAMPLE}', id="title"),
        pytest.param(SAMPLE.replace("\n", "\n\n,,,\n"), id="blank rows"),
        pytest.param(SAMPLE.replace("\n", ",\n"), id="blank last column"),
        pytest.param(f"{HEADER.title().replace('_', ' ')}\n{BODY.replace('high', 'HIGH')}", id="capitals"),
        pytest.param(SAMPLE.replace("cost_usd", '"Cost\n(USD)"'), id="wrapped header"),
        pytest.param(SAMPLE.replace("kernel,alpha,1", f"{HEADER}\nkernel,alpha,1"), id="repeated header"),
        pytest.param(re.sub(r"(\d+\.00)", r"$\1", SAMPLE).replace(",0,", ",0.0,"), id="dollars and float counts"),
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_records(load, table):
    assert load(table).records == load(SAMPLE).records


def test_what_was_not_recorded_is_none(load):
    run = load(f"{BASIC},hints,cost_usd,input_tokens\nt,a,pass,n/a,,7")
    (record,) = run.records
    assert record.interventions == Interventions()
    assert {record.rejections, record.cost.total, record.budget, record.tokens, record.steps, record.seconds} == {None}
    assert "a.csv: hints is not recorded in 1 of 1 rows." in run.plan.notes
    assert any("tokens are left out" in note for note in run.plan.notes)


def test_optional_columns_are_read(load):
    header = "agent_label,family,human_minutes,steps,input_tokens,output_tokens,denied_approvals,needless_answers"
    (record,) = load(f"{BASIC},{header}\nt,a,1,Simulated,f,2.5,9,100,20,1,2").records
    assert (record.agent_label, record.family, record.human_minutes) == (AgentLabel.SIMULATED, "f", 2.5)
    assert (record.steps, record.tokens) == (9, Tokens(input=100, output=20))
    assert record.interventions == Interventions(denied_approvals=1, needless_answers=2)


@pytest.mark.parametrize(
    ("words", "outcome"),
    [("TRUE Pass 1 1.0 yes", "accepted"), ("False fail 0 0.00 no", "failed"), ("canceled", "cancelled")],
)
def test_flags_are_outcomes(load, words, outcome):
    run = load("\n".join([BASIC, *(f"t,a,{word}" for word in words.split())]))
    assert {record.outcome for record in run.records} == {outcome}


def test_rows_with_no_attempt_are_numbered_across_files(load):
    run = load(f"{BASIC}\nt,a,1\nt,a,1\nt,b,1", f"{BASIC},attempt\nt,a,0,1")
    assert [record.attempt for record in run.records] == [2, 3, 1, 1]
    assert any("1 of 3 rows repeat" in note for note in run.plan.notes)


def test_a_fact_about_a_task_or_agent_covers_all_its_rows(load):
    run = load(f"{BASIC},family,agent_label\nt,a,1,,\nt,a,0,f,scripted\nu,b,0,,")
    assert [(r.family, r.agent_label) for r in run.records] == [("f", "scripted"), ("f", "scripted"), (None, None)]


@pytest.mark.parametrize("twin", ["GPT", "gpt.", "ｇｐｔ", "g\u200bpt", "\x1b[32mgpt\x1b[0m"])
def test_names_that_look_alike_are_pointed_out(load, twin):
    assert f"'gpt' and '{twin}' look alike" in load(f"{BASIC}\nt,gpt,1\nt,{twin},1").plan.notes[-1]


def test_a_mapping_takes_the_place_of_the_column_of_that_name(load):
    run = load(f"{BASIC},Is OK,workload\nt,a,done,0,easy", mappings=("outcome=is_ok", "workload="))
    assert (run.records[0].outcome, run.records[0].workload) == (Outcome.FAILED, None)
    assert "a.csv: ignored columns: outcome, workload." in run.plan.notes


def test_the_agent_option_names_one_agent_and_never_merges_two(load):
    assert load("task_id,outcome\nt,1", agent="mine").records[0].agent == "mine"
    assert {record.agent for record in load(SAMPLE, agent="mine").records} == {"mine"}
    with pytest.raises(InputError, match=r"line 3.*second agent"):
        load(f"{BASIC}\nt,a,1\nt,b,1", agent="mine")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "empty"),
        (BASIC, "no rows"),
        (f"{BASIC}\nt,a,0.5", r"a\.csv, line 2, column 'outcome': '0.5' is a score"),
        (f"{BASIC}\nt,a,", "line 2.*gives no outcome"),
        (f"{BASIC}\nt,a,acepted", "Did you mean 'accepted'"),
        (f"{BASIC}\n,a,1", "column 'task_id'.*blank"),
        (f"{BASIC}\nt,a", "line 2: the header has 3 cells, but this row has 2"),
        (f"{BASIC},cost_usd,seconds\nt,a,1,1,50,", "this row has 6.*quotes"),
        (f'{BASIC}\nt,a,1\n"u,a,1\nv,a,1', "line 3.*Close each quoted cell"),
        (f'{BASIC}\n"t,a,1\nu",a,1', "(?s)line 2.*stray quote"),
        (f'Title\n{BASIC},notes\nt,a,1,"x\ny"\n\nt,a,2,', "line 6"),
        (f"{BASIC},Task ID\nt,a,1,u", "columns 1 and 4 are both named"),
        ("Task Name,agent,outcome\nt,a,1", "no column for task_id.*--map 'task_id=Task Name'"),
        (f"{BASIC},attempt\nt,a,1,1\nt,a,0,1.0", "line 3: attempt 1 .* also at .*line 2"),
        (f"{BASIC},trial_id\nt,a,1,x\nt,a,1,x", "line 3: trial_id x .* also at .*line 2"),
        (f"{BASIC},attempt\nt,a,1,", "gives no attempt"),
        (f"{BASIC},workload\nt,a,1,low\nt,b,1,high", "line 3.*workload 'high', but 'low' at .*line 2"),
        (f"{BASIC},family\nt,a,1,x\nt,b,1,y", "family 'y', but 'x'"),
        (f"{BASIC},workload\nt,a,1,hard", "--map workload="),
        (f"{BASIC},approvals,denied_approvals\nt,a,1,1,2", "more than approvals"),
        (f"{BASIC},human_minutes\nt,a,1,0", "more than 0"),
        (f"{BASIC}\n{'t' * 201},a,1", "longer than 200"),
        (f"{BASIC}\ncafé,a,1".encode("cp1252"), "line 2: not UTF-8"),
        (SAMPLE.encode("utf-16-le"), "not UTF-8"),
    ],
    ids=lambda value: repr(value[-30:]),
)
def test_bad_input_is_named_with_its_place(load, table, message):
    with pytest.raises(InputError, match=message):
        load(table)


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ("task_id", "FIELD=COLUMN"),
        ("cost_us=x", "Did you mean 'cost_usd'"),
        ("name=task_id", "--map task_id=name"),
        ("steps=second", "no column 'second'.*Did you mean 'seconds'"),
    ],
)
def test_a_bad_mapping_says_what_to_type(load, mapping, message):
    with pytest.raises(InputError, match=message):
        load(SAMPLE, mappings=(mapping,))


def test_the_same_table_twice_is_refused(load):
    with pytest.raises(InputError, match="would count twice"):
        load(f"{BASIC}\nt,a,1\n", f"\ufeff{BASIC}\r\nt,a,1")


def test_a_file_past_the_size_limit_is_refused(load, monkeypatch):
    monkeypatch.setattr("milepost.records.importers.table.TABLE_MEGABYTES", 1)
    with pytest.raises(InputError, match="larger than 1 MB"):
        load(SAMPLE + " " * 10**6)
