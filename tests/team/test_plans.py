import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milepost.harness.agents.llm.role import InvalidCallError
from milepost.harness.agents.team.plan import Subtask, read_plan
from milepost.harness.agents.team.schedule import run_plan


def subtask(name, *paths, needs=()):
    return {"id": name, "goal": "Do it.", "paths": list(paths or [name]), "needs": list(needs)}


@pytest.mark.parametrize(
    ("subtasks", "told"),
    [
        ([subtask("a"), subtask("a")], "'a' is taken"),
        ([subtask("old")], "'old' is taken"),
        ([subtask("a", needs=["b"])], "neither in the plan nor merged"),
        ([subtask("a", needs=["a"])], "wait for each other"),
        ([subtask("a", needs=["b"]), subtask("b", needs=["a"])], "wait for each other"),
        *(([subtask("a", path)], "from the top of the workspace") for path in ("/src", "../a", "a/../b", "*.py")),
    ],
)
def test_a_plan_that_cannot_be_run_is_explained(subtasks, told):
    with pytest.raises(InvalidCallError, match=told):
        read_plan({"subtasks": subtasks}, merged={"old"})


def test_a_folder_is_owned_however_it_is_written_but_a_longer_name_is_not():
    folder, inside, beside, whole = read_plan(
        {"subtasks": [subtask("a", "./src/"), subtask("b", "src//x.py"), subtask("c", "src2"), subtask("d", "./")]}, ()
    )
    assert [folder.overlaps(other) for other in (inside, beside, whole)] == [True, False, True]
    assert [inside.overlaps(folder), inside.owns("src/y.py")] == [True, False]


steps = st.tuples(st.sampled_from(["a", "a/b", "c", "d", "."]), st.sets(st.integers(0, 7), max_size=2), st.booleans())


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(steps, max_size=8), st.integers(1, 4))
def test_any_plan_runs_in_order_within_its_bounds(steps, parallel):
    plan = [
        Subtask(id=str(at), goal=str(works), paths=(path,), needs=tuple(str(need) for need in needs if need < at))
        for at, (path, needs, works) in enumerate(steps)
    ]
    lock, running, merged, begun = threading.Lock(), [], set(), []

    def work(each):
        with lock:
            assert len(running) < parallel
            assert merged.issuperset(each.needs)
            assert not any(map(each.overlaps, running))
            running.append(each)
            begun.append(each)
        threading.Event().wait(0.001)
        with lock:
            running.remove(each)
            merged.update([each.id] if each.goal == "True" else [])
        return each.goal == "True"

    run_plan(plan[::-1], (), work, parallel, threading.Event())
    assert sorted(begun, key=plan.index) == [each for each in plan if merged.issuperset(each.needs)]


def test_the_first_error_is_raised_once_the_other_threads_have_ended():
    plan, stopping, threads = [Subtask(id=name, goal="", paths=(name,)) for name in "abc"], threading.Event(), []

    def work(each):
        threads.append(threading.current_thread())
        if each.id == "a":
            stopping.wait(30)
        raise ValueError(each.id)

    with pytest.raises(ValueError, match="b"):
        run_plan(plan, (), work, 2, stopping)
    assert [(thread.daemon, thread.is_alive()) for thread in threads] == [(True, False)] * 2
