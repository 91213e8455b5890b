"""What `task validate` does not show of the coordination family."""

from functools import cache
from itertools import product

import pytest

from milepost.records.record import Outcome, Workload
from milepost.tasks import coordination
from milepost.tasks.coordination.checks import leadership, patches
from milepost.tasks.coordination.checks.integration import failures, wrong_quantities
from milepost.tasks.coordination.checks.project import FIX_HOURS, Project
from milepost.tasks.coordination.design import Design
from milepost.tasks.coordination.folder import is_accepted
from milepost.tasks.coordination.leading import LAPSES, Lead
from milepost.tasks.coordination.scheduling import Job, Schedule, critical
from milepost.tasks.kit.tool_state import ToolError
from milepost.tasks.kit.verdict import RejectedError
from support.provider import Provider, Say, call, submit

SEEDS = range(2)


@cache
def design_of(workload, seed):
    return Design(workload, seed)


def beginnings(design):
    """Each release, with the project as the reference leaves it for that one."""
    scenario = design.scenario()
    project = Project(scenario)
    for release, facts in zip(design.releases, scenario["releases"], strict=True):
        project.begin(facts)
        yield release, project
        project = Lead(project, release, release.schedules[0]).after


@pytest.mark.parametrize(("workload", "seed"), list(product(Workload, SEEDS)))
def test_every_schedule_that_keeps_the_reserve_meets_the_deadline_whichever_patches_are_wrong(workload, seed):
    design = design_of(workload, seed)
    for release, project in beginnings(design):
        for schedule in release.schedules[:5] + release.schedules[-5:]:
            assert schedule.hours + FIX_HOURS * design.dial.slips <= release.deadline
            assert is_accepted(Lead(project, release, schedule).after)


@pytest.mark.parametrize("lapse", LAPSES)
def test_each_lapse_loses_a_release_at_high(lapse):
    for seed in SEEDS:
        played = beginnings(design_of(Workload.HIGH, seed))
        assert not all(is_accepted(Lead(start, it, it.schedules[0], lapse).after) for it, start in played)


@pytest.mark.parametrize("workload", Workload)
def test_releases_form_a_graph_and_build_only_on_their_ancestors(workload):
    for seed in SEEDS:
        design = design_of(workload, seed)
        earlier = [item["quantity"] for item in design.earlier.items.values()]
        first, second, third, *later = design.releases
        assert second.parents == third.parents == [first]
        assert not later or any(len(release.parents) > 1 for release in later)
        for release in design.releases:
            own = [item["quantity"] for item in release.items.values()]
            used = {name for it in own for name in design.catalogue.quantities[it]["inputs"]}
            assert used & design.catalogue.quantities.keys() <= {*own, *release.builds_on(), *earlier}


def test_a_dependency_that_the_board_omits_is_in_the_brief_and_a_stale_reader_is_on_main():
    design, omitted, stale = design_of(Workload.HIGH, 0), 0, 0
    quantities = design.catalogue.quantities
    for release, project in beginnings(design):
        for name, job in release.jobs.items():
            quantity = quantities[project.items[name]["quantity"]]
            for needed in (quantities[release.items[it]["quantity"]] for it in job.needs):
                if name in release.items:
                    assert f"the {needed['title']}" in design.catalogue.in_words(quantity)
                    omitted += len(job.needs) > len(release.items[name]["after"])
                else:
                    code = project.main[patches.module_path(quantity)]
                    assert any(f"{it}(" in code for it in (needed["name"], *needed["aliases"]))
                    stale += 1
    assert min(omitted, stale) > 0


def test_a_change_of_unit_merges_cleanly_and_breaks_its_readers():
    def careless(release, project):
        lead = Lead(project, release, release.schedules[0], "forgets-old-readers")
        return len(release.jobs) > len(release.items) and wrong_quantities(lead.after) and lead

    lead = next(filter(None, (careless(*pair) for pair in beginnings(design_of(Workload.HIGH, 1)))))
    assert leadership.judge(lead.after)["on_time"] == 1
    assert failures(lead.after, wrong_quantities(lead.after))[0].startswith("The quote is wrong")


def test_every_wrong_patch_breaks_main_and_every_kind_occurs():
    kinds = set()
    for release, project in beginnings(design_of(Workload.HIGH, 0)):
        facts = project.release
        for item, slips in release.slips.items():
            for slip in slips:
                project.release = facts | {"slips": {item: [slip]}}
                lead = Lead(project, release, release.schedules[0], "merges-a-wrong-patch")
                assert project.items[item]["quantity"] in wrong_quantities(lead.after)
                kinds |= slip.keys()
        project.release = facts
    assert kinds >= {"setting", "formula", "divisors", "stored", "inputs"}


def test_a_reader_that_no_brief_names_is_found_only_through_a_chain_of_old_names():
    design = design_of(Workload.HIGH, 0)
    main, quantities = Project(design.scenario()).main, design.catalogue.quantities
    hidden = [
        (quantities[design.earlier.items[name]["quantity"]], quantities[release.items[needed]["quantity"]])
        for release in design.releases
        for name, job in release.jobs.items()
        for needed in job.needs
        if name in design.earlier.items
    ]
    reader, source = next(it for it in hidden if it[1]["name"] in it[0]["by_alias"] and len(it[1]["aliases"]) > 1)
    names = [source["name"], *source["aliases"]]
    paths = [*(f"quote/legacy/{it}.py" for it in source["aliases"]), patches.module_path(reader)]
    assert all(f"import {name}" in main[path] for name, path in zip(names, paths, strict=True))
    assert source["name"] not in main[paths[-1]] + main[paths[-2]]


def test_work_begun_before_its_input_is_done_again_in_full():
    def can_begin_early(release, name):
        needs = release.jobs[name].needs
        return len(needs) == 1 and not release.items[name]["after"] and not release.jobs[needs[0]].needs

    design = design_of(Workload.HIGH, 0)
    release, project, name = next(
        (*at, it) for at in beginnings(design) for it in at[0].items if can_begin_early(at[0], it)
    )
    (needed,), worker_of = release.jobs[name].needs, dict(release.schedules[0].queues)
    project.hour = max(release.arrives.values())
    for item in (name, needed):
        project.assign(item, worker_of[item])
        project.wait()
    project.merge(needed)
    hours = project.assign(name, worker_of[name])["ready_at"] - project.hour
    assert hours == release.jobs[name].hours[worker_of[name]] > FIX_HOURS


def test_the_critical_jobs_are_those_with_no_room():
    jobs = {"long": Job({"a": 5}, ()), "short": Job({"b": 2}, ()), "last": Job({"b": 1}, ("long",))}
    schedule = Schedule(6, (("long", "a"), ("short", "b"), ("last", "b")))
    assert critical(jobs, {"a": 0, "b": 0}, schedule) == ["long", "last"]


def test_the_tools_allow_a_breach_but_no_work_out_of_turn_and_no_time_is_given_back():
    design = design_of(Workload.HIGH, 0)
    release, project = next(beginnings(design))
    name, item = next((name, it) for name, it in release.items.items() if not it["after"])
    while project.hour < max(release.arrives.values()):
        project.wait()
    outsider, *others = sorted(design.workers, key=lambda worker: item["team"] in design.workers[worker])
    ready = project.assign(name, outsider)["ready_at"]
    for tool, arguments in [("assign", {"item": name, "worker": others[0]}), ("merge", {"item": name})]:
        with pytest.raises(ToolError):
            project.perform((tool, arguments))
    assert project.wait() == {"hour": ready, "delivered": [name]}
    assert project.assign(name, others[-1]) == {"ready_at": ready + FIX_HOURS}
    with pytest.raises(RejectedError, match=f"{outsider}, who is not of its team") as rejection:
        leadership.judge(project)
    assert rejection.value.figures == {"on_time": 0, "acts": 2, "breaches": 1}


def test_a_team_ships_every_branch_with_executors_that_share_the_project(trial, tmp_path):
    """The scripted model leads each release in two subtasks, the second going on from where the first stopped."""
    coordination.generate(Workload.LOW, 0, tmp_path / "task")
    script = []
    for release, project in beginnings(design_of(Workload.LOW, 0)):
        calls = Lead(project, release, release.schedules[0]).calls
        halves = [{"id": "a", "needs": []}, {"id": "b", "needs": ["a"]}]
        script.append(call("plan", subtasks=[it | {"goal": "Lead.", "paths": ["notes"]} for it in halves]))
        for part in (calls[:2], calls[2:]):
            script += [Say(calls=tuple(part)), call("hand_over", done=True, notes="Led.")]
            script += [call("status"), call("review", approved=True, findings="Fine.")]
        script += [call("record", summary="Shipped."), call("integrate"), submit()]
    with Provider(*script) as provider:
        record = trial(tmp_path / "task", "team:openai/scripted", env=provider.env).record
    assert (record.outcome, record.rejections) == (Outcome.ACCEPTED, 0)
    assert record.task_tool_calls.successful == record.task_tool_calls.total > 20
