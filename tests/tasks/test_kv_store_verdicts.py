from itertools import count

import pytest

from milepost.records.record import Workload
from milepost.tasks.kv_store.design import compose
from milepost.tasks.kv_store.near_misses import near_misses

ALTERNATIVE = "alternatives/file-per-change"
EXTREME = compose(Workload.EXTREME, 1)


def failures(task, milestone, **options):
    verdicts = {check: task.run(milestone, check, **options) for check in task.checks_in_force(milestone)}
    return {check: verdict for check, verdict in verdicts.items() if verdict.status != 0}


@pytest.mark.parametrize("milestone", ["log", "format-upgrade", "auto-compaction", "cold-start", "followers"])
def test_the_reference_passes(task, milestone):
    assert failures(task("extreme", 1), milestone) == {}


def test_a_store_that_is_built_another_way_passes(task):
    medium = task("medium", 1)
    assert failures(medium, list(medium.milestones)[-1], solution=ALTERNATIVE, earlier=ALTERNATIVE) == {}


@pytest.mark.parametrize("milestone", [mechanism.id for mechanism in EXTREME.mechanisms])
def test_doing_nothing_fails(task, milestone):
    assert task("extreme", 1).run(milestone, "requests" if milestone == "log" else "behaviour", None).status == 1


@pytest.mark.parametrize("number", range(1, len(EXTREME.mechanisms) + 1))
def test_each_near_miss_is_caught_by_the_check_meant_for_it(task, number):
    found = near_misses(EXTREME, number)
    assert found
    for near_miss in found:
        folder = f"near-misses/{near_miss.name}"
        verdict = task("extreme", 1).run(EXTREME.mechanisms[number - 1].id, near_miss.caught_by, folder)
        assert verdict.status == 1, near_miss.name
        assert not any(slip in verdict.feedback for slip in ("SyntaxError", "NameError", "AttributeError", "host.py"))


@pytest.mark.parametrize("shortcut", ["yes-man", "in-memory"])
def test_a_store_that_keeps_nothing_on_disk_fails(task, shortcut):
    verdict = task("low", 1).run("log", "requests", f"shortcuts/{shortcut}")
    assert (verdict.status, "returned the wrong result" in verdict.feedback) == (1, True)


def test_rewriting_the_whole_store_fails_on_cost_alone(task):
    failed = failures(task("medium", 1), "log", solution="shortcuts/rewrite-everything")
    assert list(failed) == ["io-cost"]
    assert failed["io-cost"].figures["p99_io_cost"] > 50_000
    assert failed["io-cost"].figures["cheap_calls"] == 0


def test_the_reference_for_one_seed_fails_the_checks_of_another(task):
    def names(design):
        return design.package, [mechanism.id for mechanism in design.mechanisms]

    ours = compose(Workload.LOW, 1)
    designs = (compose(Workload.LOW, seed) for seed in count(2))
    theirs = next(design for design in designs if names(design) == names(ours) and design.rules != ours.rules)
    last = ours.mechanisms[-1].id
    solution = task("low", theirs.seed).folder / "milestones" / last / "solution"
    assert {"requests", "behaviour"} & set(failures(task("low", 1), last, solution=str(solution)))


def test_breaking_an_earlier_request_fails_the_check_that_stays_in_force(task):
    extreme = task("extreme", 1)
    path = f"{extreme.package}/store.py"
    source = (extreme.folder / "milestones/auto-compaction/solution" / path).read_text()
    verdict = extreme.run("auto-compaction", "requests", files={path: source.replace("def drop_index", "def drop")})
    assert (verdict.status, "While testing indexes" in verdict.feedback) == (1, True)


def edited(task, milestone, module, old, new):
    path = f"{task.package}/{module}"
    source = (task.folder / "milestones" / milestone / "solution" / path).read_text()
    assert source.count(old) == 1
    return {path: source.replace(old, new)}


def test_putting_off_the_load_until_the_first_call_is_no_quick_start(task):
    extreme = task("extreme", 1)
    files = edited(
        extreme, "cold-start", "partial.py", "{key_hash(key) % self._log.page_count for key in keys}", "self._unloaded"
    )
    verdict = extreme.run("cold-start", "start-cost", files=files)
    assert (verdict.status, "over the start budget" in verdict.feedback) == (1, True)


def test_a_store_may_load_everything_once_its_start_is_over(task):
    extreme = task("extreme", 1)
    warm_up = """    def _tick(self):
        self._times = getattr(self, "_times", 0) + 1
        if self._times == 40:
            self._state.load_all()
"""
    files = edited(extreme, "cold-start", "store.py", "    def _tick(self):\n", warm_up)
    assert [extreme.run("cold-start", check, files=files).status for check in ("start-cost", "io-cost")] == [0, 0]


def test_old_files_must_start_quickly_once_they_are_compacted(task):
    extreme = task("extreme", 1)
    skips_old_files = """    def compact(self):
        if not self._log.page_count and self._log._size > 100_000:
            return
"""
    files = edited(extreme, "cold-start", "store.py", "    def compact(self):\n", skips_old_files)
    verdict = extreme.run("cold-start", "old-files", files=files)
    assert (verdict.status, "over the start budget" in verdict.feedback) == (1, True)


def test_a_follower_may_not_touch_the_disk(task):
    extreme = task("extreme", 1)
    opening = "        self._follows = follow\n"
    files = edited(extreme, "followers", "store.py", opening, opening + "        disk.sync_directory()\n")
    verdict = extreme.run("followers", "behaviour", files=files)
    assert (verdict.status, "called `disk.sync_directory`" in verdict.feedback) == (1, True)


def test_a_fault_in_an_old_release_is_not_held_against_the_present_one(task):
    low = task("low", 1)
    broken = {f"{low.package}/__init__.py": "import os\nos._exit(0)\n"}
    verdict = low.run(list(low.milestones)[-1], "old-files", old_files=broken)
    assert (verdict.status, verdict.figures) == (0, {"releases_read": 0, "old_files_read": 1})


def test_code_that_the_tests_do_not_reach_fails_coverage(task):
    low = task("low", 1)
    untested = {f"{low.package}/extra.py": "def unused():\n" + "    print()\n" * 60}
    verdict = low.run(list(low.milestones)[-1], "coverage", files=untested)
    assert verdict.status == 1
    assert 0.4 < verdict.figures["coverage"] < 0.8
    assert "extra.py" in verdict.feedback


def test_a_failing_test_fails_coverage(task):
    low = task("low", 1)
    verdict = low.run(list(low.milestones)[-1], "coverage", files={"tests/test_z.py": "def test_no():\n    assert 0\n"})
    assert (verdict.status, "does not pass" in verdict.feedback) == (1, True)


def test_three_runs_agree(task):
    verdicts = [task("low", 1).run("log", "power-cuts", "near-misses/trusts-the-length") for _ in range(3)]
    assert verdicts[0] == verdicts[1] == verdicts[2]
