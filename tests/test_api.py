import re

import pytest

from milepost import api
from support.decisions import decided, results, run_in
from support.paths import REPOSITORY, SAMPLES
from support.scored_runs import imported, printed_groups, saved, simulated_run, trial


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return imported(SAMPLES / "trials.csv", tmp_path_factory.mktemp("example"))


def test_scores_are_those_that_the_command_prints(example):
    frame = api.score(str(example), by=["agent", "workload"], k=[2])
    printed = {
        (group["workload"], key): figure["value"]
        for group in printed_groups("score", example, "--by", "agent,workload", "--k", "2")
        for key, figure in group["metrics"].items()
        if figure["value"] is not None
    }
    assert frame.set_index(["workload", "metric"])["value"].dropna().to_dict() == printed
    assert frame["reason"][frame["value"].isna()].notna().all()
    assert frame.attrs["notes"][0].startswith("Errors: 1 of 8")


def test_an_error_has_neither_passed_nor_failed(example):
    trials = api.trials(example)
    assert trials["passed"].isna().tolist() == (trials["outcome"] == "error").tolist()
    assert trials.groupby("task_id")["passed"].mean().mean() == 0.625


def test_a_curve_has_its_points_and_its_horizons(tmp_path):
    records = [
        trial(f"t{n}", "accepted" if k < 9 - 8 * n else "failed", human_minutes=16**n)
        for n in (0, 1)
        for k in range(10)
    ]
    frame = api.curve(run_in(tmp_path, records), x="human_minutes")
    assert frame.query("metric == 'pass_rate'").dropna(subset="human_minutes")["value"].tolist() == pytest.approx(
        [0.9, 0.1]
    )
    assert frame.query("metric == 'horizon_50'")["value"].item() == pytest.approx(4)


def test_comparisons_and_selections_agree_with_the_commands(tmp_path):
    run = run_in(tmp_path, results("P" * 12) + results("F" * 8 + "P" * 4, "beta"))
    row = api.compare(run).set_index("metric").loc["pass_rate"]
    assert (row["first"], row["second"], row["verdict"], row["p"]) == ("alpha", "beta", "worse", pytest.approx(2 / 256))
    assert api.select(run).query("recommended")["agent"].item() == decided("select", run)["recommended"] == "alpha"


def test_a_doubt_is_a_warning_and_bad_input_is_an_error(example):
    with pytest.warns(UserWarning, match="counts once"):
        api.trials(example, example)
    with pytest.raises(api.InputError, match="Did you mean 'workload'"):
        api.curve(example, x="workloads")


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    saved(simulated_run(["alpha", "beta"]), tmp_path).rename(tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", (REPOSITORY / "docs/api.md").read_text(), re.DOTALL)[1], names)
    assert names["rates"].shape == (2, 4)
