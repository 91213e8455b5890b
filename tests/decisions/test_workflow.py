"""The example for GitHub Actions."""

import os
import subprocess
from pathlib import Path

import yaml

from support.cli import PROGRAM
from support.decisions import results, run_in
from support.paths import REPOSITORY

WORKFLOW = REPOSITORY / "docs/examples/nightly.yml"


def test_it_passes_actionlint(program):
    linted = subprocess.run([program("actionlint"), WORKFLOW], capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout


def test_its_steps_fail_on_a_regression_and_still_report(tmp_path):
    run_in(tmp_path, results("P" * 40)).rename(tmp_path / "baseline")
    run_in(tmp_path, results("F" * 10 + "P" * 30)).rename(tmp_path / "tonight")
    scripts = {it.get("name"): it.get("run") for it in yaml.safe_load(WORKFLOW.read_text())["jobs"]["gate"]["steps"]}
    env = {
        "PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}",
        "GITHUB_STEP_SUMMARY": "summary.md",
        "HOME": str(Path.home()),
    }
    statuses = [
        subprocess.run(["bash", "-e", "-c", scripts[name]], cwd=tmp_path, env=env).returncode
        for name in ("Gate", "Report on the last thirty nights")
    ]
    assert statuses == [1, 0]
    assert (tmp_path / "summary.md").read_text().startswith("# Gate: failed")
    assert {path.name for path in (tmp_path / "report").iterdir()} == {"gate.xml", "nights", "tonight"}
