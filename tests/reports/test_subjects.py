"""From a task's own figures and scale, through a real run, to the page."""

import html
import json
import re

from support.runs import make_task

CHECK = (
    """echo '{"figures": {"found": '$(cat count || echo 0)', "planted": 4}}' > "$MILEPOST_RESULT"; grep -q 4 count"""
)
FIGURE = {"name": "rediscovery_rate", "meaning": "Flaws <b>found</b>.", "of": "found", "per": "planted"}


def audit(folder, figure=FIGURE, **settings):
    milestone = {"id": "a", "checks": [{"name": "count", "kind": "command", "run": CHECK}]}
    files = {"milestones/a/solution/count": "4"}
    return make_task(folder, [milestone], files, id=folder.name, family="audits", figures=[figure], **settings)


def test_a_tasks_figures_scale_and_dimensions_reach_the_page(trial, milepost, tmp_path):
    audit(tmp_path / "tasks/small", dimensions=["security"], scale={"repositories": 1, "lines": 900})
    audit(tmp_path / "tasks/large", dimensions=["security", "planning"], scale={"repositories": 1, "lines": 12_000})
    run = trial(tmp_path / "tasks", "learner=command:echo $((MILEPOST_ROUND + 2)) > count").out
    assert milepost("report", run, "--out", tmp_path / "report").returncode == 0

    numbers = json.loads((tmp_path / "report/report.json").read_bytes())
    for (group,) in (numbers["groups"], numbers["by_family"]):
        assert group["metrics"]["first_pass_rate"]["value"] == 1
        assert group["metrics"]["figure/audits/rediscovery_rate"]["value"] == 0.75
    assert list(numbers["by_dimension"][0]["metrics"]) == ["dimension/planning", "dimension/security"]
    page = (tmp_path / "report/index.html").read_text("utf-8")
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())
    assert "Scale: repositories 1; lines 900 to 12,000." in text
    assert "Rediscovery rate (higher is better): Flaws <b>found</b>." in text


def test_validation_finds_a_figure_that_no_check_gives(milepost, quick_sandbox, tmp_path):
    def validate(folder):
        return milepost("task", "validate", folder, "--repeats", 1, "--sandbox", quick_sandbox)

    assert validate(audit(tmp_path / "right")).returncode == 0
    misspelt = validate(audit(tmp_path / "wrong", FIGURE | {"per": "plnated"}))
    assert misspelt.returncode == 1
    assert "no check gives both found and plnated" in misspelt.stdout
