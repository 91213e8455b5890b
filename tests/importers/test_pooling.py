"""Two models never become one agent in silence."""

import json
from collections import Counter

import pytest

from milepost.records.errors import InputError
from support.paths import SAMPLES

BOARD = "terminal-bench-core@0.1.1"


@pytest.fixture
def bench(tmp_path):
    """Writes Terminal-Bench runs of one trial each, given each folder's model."""

    def write(models, agent="droid"):
        for name, model in models.items():
            (folder := tmp_path / name).mkdir(parents=True)
            trial = {"id": name, "task_id": "t", "trial_name": "t.1", "is_resolved": True}
            (folder / "results.json").write_text(json.dumps({"results": [trial]}))
            (folder / "run_metadata.json").write_text(json.dumps({"agent_name": agent, "model_name": model}))
        return tmp_path

    return write


def agents(run):
    return Counter(record.agent for record in run.records)


def test_each_submission_to_the_leaderboard_is_one_agent(bench, load_from):
    top = bench(dict.fromkeys([f"{BOARD}/opus/1", f"{BOARD}/opus/2", f"{BOARD}/gpt", f"{BOARD}/qwen"]))
    run = load_from("terminal-bench", top)
    assert (agents(run), run.plan.warnings) == ({"opus": 2, "gpt": 1, "qwen": 1}, ())
    with pytest.raises(InputError, match="would merge them"):
        load_from("terminal-bench", top, agent="droid")


def test_copied_submissions_that_name_no_model_stay_apart(bench, load_from):
    top = bench(dict.fromkeys(["opus/1", "gpt/1"]))
    for paths in ([top], [top / "opus", top / "gpt"]):
        assert agents(load_from("terminal-bench", *paths)) == {"droid (opus)": 1, "droid (gpt)": 1}


def test_runs_in_one_folder_that_name_no_model_are_pooled_with_a_warning(bench, load_from):
    folder = bench(dict.fromkeys(["runs/1", "runs/2"])) / "runs"
    assert "'droid (runs)' pools 2 runs that name no model" in load_from("terminal-bench", folder).plan.warnings[0]
    assert load_from("terminal-bench", folder, agent="droid").plan.warnings == ()


@pytest.mark.parametrize(("folder", "agent"), [(f"{BOARD}/mini", None), (f"{BOARD}/mini", "mini"), ("copy", "mini")])
def test_a_submission_with_two_names_for_its_model_is_one_agent_with_a_warning(bench, load_from, folder, agent):
    run = load_from("terminal-bench", bench({f"{folder}/1": "m-4", f"{folder}/2": "m-4-0"}), agent=agent)
    assert agents(run) == {"mini": 2}
    assert "'mini' pools the trials of 2 models (m-4, m-4-0)" in run.plan.warnings[0]


def test_ones_own_runs_are_told_apart_by_their_models(bench, load_from):
    assert agents(load_from("terminal-bench", bench({"1": "a", "2": "b"}))) == {"droid:a": 1, "droid:b": 1}


@pytest.mark.parametrize(
    ("format_name", "documents"),
    [
        ("swe-bench", [{"resolved_ids": [task], "unresolved_ids": []} for task in "ab"]),
        ("tau-bench", [[{"task_id": 0, "trial": 0, "reward": reward, "info": {}}] for reward in (0, 1)]),
    ],
)
def test_files_of_one_name_are_pooled_with_a_warning(load_from, tmp_path, format_name, documents):
    paths = [tmp_path / model / "report.json" for model in "ab"]
    for path, document in zip(paths, documents, strict=True):
        path.parent.mkdir()
        path.write_text(json.dumps(document))
    assert "'report' pools 2 runs" in load_from(format_name, *paths).plan.warnings[0]


@pytest.mark.parametrize(("models", "names"), [("ab", {"own:a": 1, "own:b": 1}), ([None, None], {"own": 2})])
def test_a_harbor_agent_that_reports_no_model_goes_by_the_one_it_was_given(load_from, tmp_path, models, names):
    for job, model in enumerate(models):
        trial = json.loads((SAMPLES / "peers/harbor/passes__U2VNiHy/result.json").read_text())
        trial |= {"id": str(job), "agent_info": {"name": "own"}, "config": {"agent": {"model_name": model}}}
        (folder := tmp_path / f"{job}/trial").mkdir(parents=True)
        (folder / "result.json").write_text(json.dumps(trial))
    run = load_from("harbor", tmp_path)
    assert (agents(run), len(run.plan.warnings)) == (names, 2 - len(names))


def test_a_metr_alias_of_two_models_has_a_warning(load_from):
    runs = (json.dumps({"task_id": "t", "alias": "x", "model": model, "score_binarized": 1}) for model in "ab")
    assert "2 models (a, b)" in load_from("metr", "\n".join(runs)).plan.warnings[0]


def inspect_log(**about):
    log = json.loads((SAMPLES / "peers/inspect.json").read_text())
    return log | {"eval": log["eval"] | about}


def test_inspect_logs_with_other_models_in_their_roles_have_a_warning(load_from):
    logs = [inspect_log(task_id=model, model_roles={"solver": {"model": model}}) for model in "ab"]
    assert "different settings" in " ".join(load_from("inspect", *logs).plan.warnings)


def test_sorted_keys_do_not_change_which_of_inspects_scores_decides(load_from):
    log = inspect_log()
    reordered = log | {"samples": [it | {"scores": dict(reversed(it["scores"].items()))} for it in log["samples"]]}
    assert load_from("inspect", reordered).records == load_from("inspect", log).records


def test_a_small_inspect_log_cannot_plan_a_vast_run(load_from):
    with pytest.raises(InputError, match="takes the plan past"):
        load_from("inspect", inspect_log(config={"epochs": 10**6}, dataset={"sample_ids": ["x" * 1000]}))


def test_a_table_whose_agent_has_two_models_has_a_warning(load):
    run = load("task_id,agent,Model,outcome\nt,x,a,1\nt,x,b,0\nt,y,a,1\nt,y,,1\n")
    assert [warning[:45] for warning in run.plan.warnings] == ["'x' pools the trials of 2 models (a, b). Unle"]


def test_one_name_is_not_given_to_the_agents_of_two_tables(load):
    with pytest.raises(InputError, match=r"b\.csv, line 2.*would merge them"):
        load("task_id,agent,outcome\nt,x,1\n", "task_id,agent,outcome\nt,y,1\n", agent="z")


def test_accents_are_one_name_however_they_are_stored_and_lookalikes_have_a_note(load_from):
    runs = (json.dumps({"task_id": "t", "alias": name, "score_binarized": 1}) for name in ("é", "e\u0301", "É"))
    run = load_from("metr", "\n".join(runs))
    assert agents(run) == {"é": 2, "É": 1}
    assert "look alike" in " ".join(run.plan.notes)
