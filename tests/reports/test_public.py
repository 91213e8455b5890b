"""What a public report or dataset leaves out, and what a private one must not take in."""

import json
import shutil

import pandas as pd
import pytest

from milepost.records.public import without_paths
from support.reports import KEY, SEED, report_on, reported, text_of
from support.scored_runs import milepost, run_of, trial

PRIVATE = (
    str(SEED),
    "private-home",
    "hidden-name",
    "expected-value-41",
    "words-of-the-agent",
    "Do the job",
    "alert(1)",
)


def found_in(folder):
    texts = [
        pd.read_parquet(path).to_csv() if path.suffix == ".parquet" else path.read_text("utf-8", "replace")
        for path in folder.rglob("*.*")
    ]
    return {words for words in (*PRIVATE, KEY) if any(words in text for text in texts)}


def test_a_public_report_replaces_a_private_one_and_keeps_only_its_figures(real_run, tmp_path):
    def figures():
        return [it["metrics"] for it in json.loads((tmp_path / "report.json").read_text())["groups"]]

    assert found_in(report_on(tmp_path, real_run)) == set(PRIVATE)
    private = figures()
    assert found_in(report_on(tmp_path, real_run, "--public")) == set()
    assert figures() == private
    assert "milepost run TASKS --agent AGENT --attempts 1 --supervisor scripted" in text_of(tmp_path)
    assert "Round 1: rejected" in text_of(tmp_path)


def test_a_public_dataset_has_nothing_private(real_run, tmp_path):
    assert milepost("export", real_run, "--to", "datasets", "--out", tmp_path, "--public").exit_code == 0
    assert found_in(tmp_path) == set()
    assert pd.read_parquet(tmp_path / "trials.parquet")["task_id"].tolist() == ["sums #1"]


def test_agents_and_tasks_that_lose_their_names_stay_apart(tmp_path):
    agents = ("command:/home/ana/a.sh", "command:python home/ana/b.py")
    records = [
        trial(f"f-{seed}", agent=agent, agent_spec=agent, seed=seed, family="f")
        for seed in (11, 12)
        for agent in agents
    ]
    report = report_on(reported(tmp_path, run_of(records)), tmp_path / "run", "--public")
    rows = pd.read_csv(report / "report-trials.csv")
    assert (len(rows), rows["agent"].nunique(), rows["task_id"].nunique()) == (4, 2, 2)
    assert "home/ana" not in text_of(report)


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("llm:openai/org/model-1.5", "llm:openai/org/model-1.5"),
        ("team:openai/model", "team:openai/model"),
        ("see ~/runs/a and ../b, or ./c", "see PATH and PATH, or PATH"),
        ("command:sh /opt/x.sh", "command:sh PATH"),
        ("replay:runs/first", "replay:PATH"),
        ("agents/mine.toml", "PATH"),
    ],
)
def test_paths_are_taken_out_of_names(text, public):
    assert without_paths(text) == public


def test_a_run_from_elsewhere_cannot_put_local_files_into_a_report(real_run, tmp_path):
    run = shutil.copytree(real_run, tmp_path / "run")
    (tmp_path / "mine").write_text("a-local-file\n")
    for path in (*run.glob("objects/*"), *run.glob("trials/*/checks/*/*")):
        path.unlink()
        path.symlink_to(tmp_path / "mine")
    text = text_of(report_on(tmp_path / "report", run))
    assert "a-local-file" not in text
    assert "The changes could not be read" in text


def test_timelines_past_the_cap_are_said_to_be_left_out(real_run, tmp_path):
    assert "adds the other 1" in text_of(report_on(tmp_path, real_run, "--trial-pages", 0))
