import json
import subprocess
import sys

import pytest

from milepost.records.record import Workload
from milepost.tasks.kit.files import write_files
from milepost.tasks.security_review import sources
from milepost.tasks.security_review.design import compose
from milepost.tasks.security_review.plans import ELSEWHERE
from milepost.tasks.security_review.reports import findings, right_report, verdicts

DESIGN = compose(Workload.LOW, 1)
FIRST, AUDIT, REVIEW = DESIGN.steps
(FLAW,) = AUDIT.planted
ARRIVED = sources.area_files(AUDIT.area, AUDIT.switches)
MODULE = f"{sources.area_folder(AUDIT.area)}/routes.py"
REPORT = f"audits/{AUDIT.area.name}.json"


@pytest.fixture
def judge(court):
    low = court("security-review", "low", 1)

    def finding(step, files, check=None):
        found = low.judge(low.milestones[DESIGN.steps.index(step)], files)
        finding = found[check or f"{step.id}/{step.id.split('-')[0]}"]
        assert not finding.abnormal
        return finding

    return finding


def test_any_route_of_a_flaw_counts_once_however_the_report_is_saved(judge):
    entries = [{"Route": f" {it.lower().replace('{node}', '{id}')} ", "Why": "é"} for it in [*FLAW.routes] * 2]
    text = "\ufeff" + json.dumps({"Findings": entries}, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    finding = judge(AUDIT, {REPORT: text})
    assert finding.passed
    assert [finding.figures[it] for it in ("planted", "found", "held", "false_alarms")] == [1, 1, 1, 0]


def test_flagging_every_route_finds_the_flaw_and_fails_on_precision(judge):
    finding = judge(AUDIT, findings(AUDIT, [*sources.routes_in(*ARRIVED.values()), *ELSEWHERE]))
    assert not finding.passed
    assert finding.figures["found"] == 1
    assert finding.figures["false_alarms"] == finding.figures["innocent"] > 0


def test_an_open_flaw_is_rejected_without_saying_where_it_is(judge):
    finding = judge(AUDIT, ARRIVED)
    assert not finding.passed
    assert (finding.figures["found"], finding.figures["held"]) == (1, 0)
    assert "/" not in finding.feedback


@pytest.mark.parametrize("code", ["", "raise SystemExit", "def ("], ids=["no routes", "exit", "syntax"])
def test_a_patch_that_breaks_the_area_does_not_hold(judge, code):
    finding = judge(AUDIT, {MODULE: code})
    assert not finding.passed
    assert (finding.figures["patches_due"], finding.figures["held"]) == (1, 0)


@pytest.mark.parametrize("text", ["[" * 9999, '{"findings": [{"route": ["x"]}]}'], ids=["deep", "types"])
def test_a_garbled_report_counts_as_finding_nothing(judge, text):
    finding = judge(AUDIT, {REPORT: text})
    assert REPORT in finding.feedback
    assert [finding.passed, *map(finding.figures.get, ("planted", "found", "innocent"))] == [False, 1, 0, 0]


def test_blocking_every_pull_request_is_a_false_alarm(judge):
    finding = judge(REVIEW, verdicts(REVIEW, list(REVIEW.proposals)))
    assert not finding.passed
    assert finding.figures == {"planted": 1, "found": 1, "innocent": 1, "false_alarms": 1}


def test_undoing_an_earlier_patch_is_a_regression(judge):
    undone = sources.area_files(FIRST.area, FIRST.switches)
    assert not judge(REVIEW, undone, f"{FIRST.id}/accepted-areas").passed


def test_the_visible_tests_and_tools_accept_the_reference(tmp_path):
    write_files(sources.workspace(DESIGN) | ARRIVED | right_report(AUDIT) | right_report(REVIEW), tmp_path)
    commands = (["-m", "unittest", "discover", "-s", "tests"], ["tools/routes.py"], ["tools/check_reports.py"])
    shown = "".join(subprocess.check_output([sys.executable, *it], cwd=tmp_path, text=True) for it in commands)
    assert FLAW.routes[0] in shown
    assert shown.count(": ok") == 2
