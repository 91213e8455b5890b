"""Published figures, from their publishers' files."""

import pytest

from support.paths import PUBLIC
from support.scored_runs import imported, milepost, printed_groups

pytestmark = pytest.mark.skipif(not PUBLIC.exists(), reason="the public results are not in ../shared/data")


def test_terminal_bench_gives_the_published_pooled_rates_and_the_means_over_tasks(tmp_path):
    table = PUBLIC / "terminal-bench/trial_token_usage.csv"
    mappings = "--map task_id=task_name --map agent=model_name --map outcome=success"
    assert mappings in milepost("import", table, "--from", "csv", "--out", tmp_path).stderr
    groups = printed_groups("score", imported(table, tmp_path, *mappings.split()))
    assert {
        it["agent"]: (
            it["trials"],
            round(it["accepted"] / it["trials"], 3),
            round(it["metrics"]["pass_rate"]["value"], 6),
        )
        for it in groups
    } == {
        "gpt-5": (444, 0.342, 0.333719),
        "claude-opus-4-1-20250805": (581, 0.334, 0.319364),
        "gemini-2.5-pro": (369, 0.271, 0.270270),
        "gpt-5-mini": (367, 0.204, 0.202703),
        "gpt-5-nano": (369, 0.089, 0.089865),
        "OpenAI/gpt-oss-20B": (370, 0.022, 0.021622),
    }


def test_tau_bench_gives_the_published_pass_hat_k_and_no_cost(tmp_path):
    run = imported(PUBLIC / "tau-bench/gpt-4o-airline.json", tmp_path, format_="tau-bench")
    (group,) = printed_groups("score", run, "--k", "1,2,3,4")
    every, some = ([group["metrics"][f"pass{sign}{k}"]["value"] for k in range(1, 5)] for sign in "^@")
    assert every == pytest.approx([0.420, 0.273, 0.220, 0.200], abs=5e-4)
    assert some == pytest.approx([0.42, 0.5667, 0.66, 0.72], abs=5e-5)
    assert group["metrics"]["total_cost"]["value"] is None


@pytest.mark.parametrize(("pattern", "accuracy"), [("*.eval", 0.75), ("*.json", 0.667)])
def test_old_inspect_logs_give_their_published_accuracy(tmp_path, pattern, accuracy):
    (log,) = (PUBLIC / "inspect").glob(pattern)
    (group,) = printed_groups("score", imported(log, tmp_path, format_="inspect"))
    assert group["metrics"]["pass_rate"]["value"] == pytest.approx(accuracy, abs=5e-4)
