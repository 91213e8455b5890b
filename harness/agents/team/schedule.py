"""Runs a plan's subtasks, as many at once as their needs and paths allow."""

import threading
from collections.abc import Callable, Collection, Sequence
from queue import SimpleQueue

from milepost.harness.agents.team.plan import Subtask


def run_plan(
    plan: Sequence[Subtask],
    merged: Collection[str],
    work: Callable[[Subtask], bool],
    parallel: int,
    stopping: threading.Event,
) -> None:
    """`work` says whether its subtask was merged; one that needs another that wasn't is never begun.

    The first error sets `stopping`, and is raised once every thread has ended.
    """
    waiting, done = list(plan), set(merged)
    running: dict[Subtask, threading.Thread] = {}
    ended: SimpleQueue[Subtask] = SimpleQueue()
    errors: list[BaseException] = []

    def attend(subtask: Subtask) -> None:
        try:
            if work(subtask):
                done.add(subtask.id)
        except BaseException as error:
            errors.append(error)
            stopping.set()
        ended.put(subtask)

    try:
        while True:
            for subtask in list(waiting):
                has_room = len(running) < parallel and not any(map(subtask.overlaps, running))
                if has_room and done.issuperset(subtask.needs) and not errors:
                    waiting.remove(subtask)
                    # A daemon, so that Ctrl-C need not wait for it.
                    running[subtask] = threading.Thread(target=attend, args=(subtask,), daemon=True)
                    running[subtask].start()
            if not running:
                break
            running.pop(ended.get()).join()
    except BaseException:
        stopping.set()
        raise
    if errors:
        raise errors[0]
