import csv
import json
from functools import cache
from statistics import mean

import pytest

from milepost.records.record import Workload
from milepost.tasks.incident.checks import remedy as remedy_check
from milepost.tasks.incident.checks.fleet import Fleet
from milepost.tasks.incident.design import compose
from milepost.tasks.incident.folder import task_files
from milepost.tasks.incident.telemetry import telemetry
from milepost.tasks.incident.timeline import DAY, traffic
from milepost.tasks.incident.write_ups import citable_rows
from milepost.tasks.kit.files import write_files
from milepost.tasks.kit.verdict import RejectedError

design_of = cache(lambda workload, seed: compose(Workload(workload), seed))
SAMPLES = [("low", 1), ("low", 2), ("medium", 1), ("medium", 2), ("high", 1)]
PAIR = {"callees": {"web": ["db"], "db": []}, "pools": {"web": "a", "db": "a"}, "peaks": {}, "jobs": {}, "gates": {}}
PAIR_STATE = {"pool/a": 1, "calls/web>db": 2, "share/web>db": 1, "timeout/web>db": 1e6, "retries/web>db": 0}
PAIR_STATE |= {"cost/web": 0, "wait/web": 10, "replicas/web": 1, "workers/web": 1e6}
PAIR_STATE |= {"cost/db": 4, "wait/db": 0, "replicas/db": 1, "workers/db": 1e6}


def holds(estate, state):
    fleet, readings = Fleet(estate, state), None
    for minute in DAY[-22:-14]:
        readings = fleet.settle(fleet.demand(*traffic(minute)), readings)
        if any(reading.failed > 0.01 for reading in readings.values()):
            return False
    return True


def settled(rate, last=None, **changed):
    fleet = Fleet(PAIR, PAIR_STATE | changed)
    for _ in range(30):
        last = fleet.settle({"web": rate}, last)
    return last


def test_a_service_sheds_what_its_cores_cannot_do_and_its_caller_fails_with_it():
    calm, overloaded = settled(250), settled(625)
    assert (calm["db"].cpu, calm["web"].failed) == (0.5, 0)
    assert calm["web"].latency == pytest.approx(10 + 2 * 4 / (1 - 0.5**4))
    assert overloaded["db"].refused == pytest.approx(1 - 1 / 1.25)
    assert overloaded["web"].failed == pytest.approx(1 - 0.8**2)


def test_retries_keep_a_storm_going_at_a_load_that_would_not_start_one():
    retries = {"retries/web>db": 6}
    storm = settled(700, **retries)
    assert storm["db"].arrivals > 2 * 1400
    assert settled(480, **retries)["db"].failed == 0
    slow = {"timeout/web>db": 100}
    assert settled(470, **retries, **slow)["db"].failed == 0
    assert settled(470, settled(700, **retries, **slow), **retries, **slow)["db"].failed > 0.1


@pytest.mark.parametrize(("workload", "seed"), SAMPLES)
def test_the_causes_are_just_those_without_which_the_full_simulation_holds(workload, seed):
    for incident in design_of(workload, seed).incidents[-3:]:
        plot, estate, state = incident.plot, incident.plot.draft.estate, incident.plot.draft.state
        effective = [change for change in plot.draft.in_force if change.scales or change.before]
        decisive = {change.id for change in effective if holds(estate, change.undone(state))}
        assert decisive - {change.id for change in plot.borderline} == {change.id for change in plot.causes}
        assert len(plot.causes) in {"low": [1], "medium": [1, 2], "high": [2, 3, 4]}[workload]

        tripled = {name: state | {f"replicas/{name}": 3 * state[f"replicas/{name}"]} for name in estate["pools"]}
        assert [name for name in tripled if holds(estate, tripled[name])] == [plot.bottleneck]


@pytest.mark.parametrize(("workload", "seed"), SAMPLES)
def test_each_cause_shows_as_a_step_at_the_row_that_may_be_cited(workload, seed):
    design = design_of(workload, seed)
    files = [telemetry(design, incident).files for incident in design.incidents]
    rows = [row for each in files for row in csv.DictReader(each["metrics.csv"].splitlines())]
    for incident in design.incidents:
        for services in citable_rows(design, incident).values():
            service, (before, at, _) = next(iter(services.items()))
            pair = [row for row in rows if row["service"] == service and row["time"] in (before, at)]
            readings = (
                [float(row[column]) for row in pair] for column in list(pair[0])[2:] if column != "errors_per_s"
            )
            assert len(pair) == 1 or max(abs(new - old) / mean((new, old)) for old, new in readings) > 0.09


def test_high_draws_on_old_changes_and_on_every_kind_of_change():
    designs = [design_of("high", seed) for seed in (1, 2, 3)]
    causes = [(cause, it.day) for design in designs for it in design.incidents for cause in it.plot.causes]
    assert 0.2 < mean(cause.day < day for cause, day in causes) < 0.7
    touched = {key.partition("/")[0] for cause, _ in causes for key in (*cause.scales, *cause.before)}
    assert touched >= {"calls", "cost", "wait", "replicas", "dark", "flag"}


@pytest.fixture(scope="module")
def medium(court):
    task = court("incident", "medium", 1)
    milestone, incident = task.milestones[0], design_of("medium", 1).incidents[0]

    def judge(name, text):
        return task.judge(milestone, {f"reports/{incident.date}/{name}.json": text})[f"{milestone.id}/{name}"]

    right = task.reference(milestone)
    return judge, incident, *(json.loads(right[f"reports/{incident.date}/{it}.json"]) for it in ("findings", "remedy"))


def test_findings_are_read_as_people_type_them(medium):
    judge, _, findings, _ = medium
    causes = [
        {"Change": it["change"].lower(), "service": f" {it['service']}", "time": it["time"].replace(" ", "T") + ":00"}
        for it in findings["causes"]
    ]
    typed = json.dumps({"Bottleneck": findings["bottleneck"].upper(), "causes": causes, "note": 1}, indent=1)
    assert judge("findings", "\ufeff" + typed.replace("\n", "\r\n")).passed


def test_findings_are_measured_whatever_is_wrong_with_them(medium):
    judge, _, findings, _ = medium
    first, second = findings["causes"]
    stray = judge("findings", json.dumps(findings | {"causes": [first, second | {"change": "CHG-1"}]}))
    assert (stray.passed, stray.figures) == (False, {"causes": 2, "causes_found": 1, "blamed": 2, "wrongly_blamed": 1})
    late = judge("findings", json.dumps(findings | {"causes": [first, second | {"time": "2025-01-07 20:50"}]}))
    assert (late.passed, late.figures["causes_found"]) == (False, 2)
    day_first = judge("findings", json.dumps(findings | {"causes": [first, second | {"time": "07/01/2025 10:00"}]}))
    assert "write each time as its row does" in day_first.feedback
    for garbage in ("[" * 100_000, '{"bottleneck": 1, "causes": []}', '{"bottleneck": "a", "causes": [3]}'):
        finding = judge("findings", garbage)
        assert (finding.passed, finding.abnormal, finding.figures["causes_found"]) == (False, None, 0)


def test_a_remedy_may_neither_revert_what_is_needed_nor_buy_its_way_out(medium):
    judge, incident, _, remedy = medium
    needed = next(change.id for change in incident.plot.draft.today if change.needed)
    for more, words in [
        ({"revert": [needed]}, "is needed"),
        ({"replicas": {incident.plot.bottleneck: 500}}, "replicas in all"),
        ({"replicas": {incident.plot.bottleneck: float("nan")}}, "must be whole"),
        ({"replicas": {"nowhere": 1}}, "no service"),
    ]:
        finding = judge("remedy", json.dumps(remedy | more))
        assert (finding.passed, finding.figures) == (False, {"remedy_held": 0})
        assert words in finding.feedback


def test_a_train_holds_one_change_for_a_service_and_a_flag_follows_its_code():
    for incident in design_of("high", 1).incidents:
        today = incident.plot.draft.today
        code = {f"flag/{it.gate[0]}": it for it in today if it.gate}
        lanes = [(it.minute, code[it.knob].service if it.kind == "flag" else it.service) for it in today]
        assert len(set(lanes)) == len(today) > 3 * len({it.minute for it in today}) - 4
        assert all(it.minute > code[it.knob].minute for it in today if it.kind == "flag")


def test_every_written_remedy_passes_its_replay_and_starving_the_mornings_jobs_does_not(tmp_path, monkeypatch):
    design = design_of("high", 1)
    files = task_files(design)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MILEPOST_CHECKS", "checks")
    for incident in reversed(design.incidents):
        home, path = f"milestones/{incident.id}", f"reports/{incident.date}/remedy.json"
        write_files(
            {"checks/remedy.json": files[f"{home}/checks/remedy.json"], path: files[f"{home}/solution/{path}"]},
            tmp_path,
        )
        assert remedy_check.check() == {"remedy_held": 1}
    starved = json.loads((tmp_path / path).read_text())
    starved["replicas"] |= dict.fromkeys(design.estate["jobs"], 1)
    (tmp_path / path).write_text(json.dumps(starved))
    with pytest.raises(RejectedError, match="missed again"):
        remedy_check.check()
