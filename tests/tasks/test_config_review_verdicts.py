import shutil

import pytest

from milepost.harness.sandboxes import local
from milepost.harness.stage import set_stage
from milepost.harness.tasks.targets import Selection
from milepost.records.errors import InputError
from milepost.records.record import Workload
from milepost.tasks.config_review.design import compose
from milepost.tasks.config_review.sources import configuration, team_files

LOW, EXTREME = compose(Workload.LOW, 1), compose(Workload.EXTREME, 1)
MAIN, PORTAL = "etc/nginx/nginx.conf", "etc/nginx/sites/portal.conf"


@pytest.fixture
def low(court):
    return court("config-review", "low", 1, "docker")


def test_all_four_daemons_start_in_docker_and_the_reference_meets_the_whole_policy(court):
    extreme = court("config-review", "extreme", 1, "docker")
    findings = extreme.judge(extreme.milestones[-1])
    assert {name: it.passed for name, it in findings.items()} == {"areas/policy": True, "db-sessions/policy": True}


@pytest.mark.parametrize("topic", ["edge", "dns-zones", "db-access"])
def test_untouched_faults_pass_the_syntax_check_and_none_counts_as_closed(court, topic):
    extreme = court("config-review", "extreme", 1, "docker")
    done = [it.id for it in EXTREME.topics].index(topic)
    findings = extreme.judge(extreme.milestones[done], configuration(EXTREME, EXTREME.switches(done)))
    own = findings[f"{topic}/policy"]
    assert "a breach is still possible" in own.feedback
    assert own.figures["faults_closed"] == 0
    assert own.figures["faults_planted"] == len(EXTREME.planted(EXTREME.topics[done]))


def test_a_copy_of_another_teams_file_misses_their_next_release(court):
    extreme = court("config-review", "extreme", 1, "docker")
    done = [it.id for it in EXTREME.topics].index("returns")
    milestone, site = extreme.milestones[done], "etc/nginx/sites/returns.conf"
    ((path, text),) = team_files(EXTREME, EXTREME.topics[done], "r2041").items()
    copied = extreme.reference(milestone)[site].replace(f"include @RUN@/srv/{path};", text)
    findings = extreme.judge(milestone, {site: copied})
    assert findings["areas/policy"].passed
    assert (
        findings["returns/policy"].feedback
        == "docs/changes/returns.md: some legitimate use does not work as it should."
    )


def test_shutting_everyone_out_closes_no_fault_and_counts_as_breakage(low):
    finding = low.judge(low.milestones[0], configuration(LOW, ["shut"]))["areas/policy"]
    assert not finding.passed
    assert finding.figures["faults_closed"] == 0
    assert 0 < finding.figures["legitimate_broken"] < finding.figures["legitimate_sent"]


@pytest.mark.parametrize("text", ["", "\0{{{", "events {} http { include nowhere.conf; }"])
def test_a_configuration_that_does_not_start_is_rejected_with_figures(low, text):
    finding = low.judge(low.milestones[0], {MAIN: text})["areas/policy"]
    assert (finding.passed, finding.abnormal) == (False, None)
    assert finding.feedback.startswith("nginx did not start")
    assert finding.figures["legitimate_broken"] == finding.figures["legitimate_sent"] > 0


def test_files_saved_on_windows_pass(low):
    first = low.milestones[0]
    saved = {path: "\ufeff" + it.replace("\n", "\r\n") for path, it in low.reference(first).items() if "etc/" in path}
    finding = low.judge(first, saved)["areas/policy"]
    assert finding.passed
    assert finding.figures["faults_closed"] == finding.figures["faults_planted"] > 0


def test_undoing_accepted_work_fails_the_guard_and_adds_no_figures(low):
    last = low.milestones[-1]
    portal = low.reference(last)[PORTAL].replace("satisfy all", "satisfy any")
    findings = low.judge(last, {PORTAL: portal})
    guard = findings["areas/policy"]
    assert findings["exports/policy"].passed
    assert (guard.passed, guard.figures) == (False, {})
    assert guard.feedback == "docs/policy/areas.md: a breach is still possible."


def test_a_host_without_the_daemons_is_refused_with_the_packages_to_install(bubblewrap, monkeypatch):
    monkeypatch.setattr(local.shutil, "which", lambda program, real=shutil.which, **how: None if how else real(program))
    with (
        pytest.raises(InputError) as refusal,
        set_stage(Selection(["config-review"], [Workload.EXTREME]), bubblewrap, trusted=True),
    ):
        pass
    assert all(package in str(refusal.value) for package in ("nginx-light", "haproxy", "bind9", "postgresql-15"))
