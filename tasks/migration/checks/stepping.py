"""Runs handlers one platform call at a time, over immutable stores.

A handler is deterministic, so its course is a tree of calls and answers. Each branch is asked of the code only once.
"""

import json
from functools import cache
from typing import Any, NamedTuple

from milepost.tasks.migration.checks.cluster import DEEPEST_CALL, Code, OutageError
from milepost.tasks.migration.checks.runtime import MOST_CALLS, canonical, on_tables

SERVICES = ("giftcards", "wallet", "slots", "credit")
FORBIDDEN = "a service asked the platform for something that it does not allow"
Store = frozenset[tuple[str, str]]
"""Each row's JSON, by "table key"."""


class Course(NamedTuple):
    """One run of a handler. If it has ended, it has an answer for every call."""

    code: Code
    service: str
    job: list[str]  # the entry point, and its arguments as JSON
    calls: list[str]
    answers: list[str]
    reply: str = ""

    def branch(self, calls: list[str], answers: list[str], store: Store) -> "Course":
        match self.code.run(self.service, "replay", [self.job, answers, dict(store)], _refuse):
            case [list(made), list(further), reply] if made[: len(calls)] == calls:
                if all(type(it) is str for it in made + further) and len(made) - len(answers + further) in (0, 1):
                    return Course(*self[:3], made, answers + further, canonical(reply))
        raise OutageError("a handler made other calls when it was replayed")


class Point:
    """A handler that is about to make the platform call `call`, or else has ended with `reply`."""

    def __init__(self, course: Course, made: int) -> None:
        if made > MOST_CALLS:
            raise OutageError("a request or backfill never finished")
        self._course, self._made, self.service = course, made, course.service
        self._next: dict[str, Point] = {}
        self.call, self.reply = (course.calls[made], "") if made < len(course.calls) else ("", course.reply)
        self.callee = _callee(self.call) if self.call.startswith('["call"') else ""

    def after(self, answer: str, store: Store) -> "Point":
        if answer not in self._next:
            course, made = self._course, self._made
            if course.answers[made : made + 1] != [answer]:
                course = course.branch(course.calls[: made + 1], [*course.answers[:made], answer], store)
            self._next[answer] = Point(course, made + 1)
        return self._next[answer]


def _parsed(call: str) -> Any:
    try:
        return json.loads(call)
    except (ValueError, RecursionError):
        raise OutageError(FORBIDDEN) from None


def _callee(call: str) -> str:
    match _parsed(call):
        case ["call", str(service), str(method), dict(body)] if service in SERVICES:
            return canonical([service, method, body])
    raise OutageError(FORBIDDEN)


def _refuse(*_: Any) -> None:
    raise OutageError(FORBIDDEN)


class Replica:
    def __init__(self, code: Code, age: int) -> None:
        self._code, self.age = code, age
        self._starts: dict[str, Point] = {}

    def start(self, job: str, store: Store) -> Point:
        """`job` is a request, or the name of a service whose backfill is to run."""
        if job not in self._starts:
            service, *arguments = [job] if job in SERVICES else json.loads(job)
            blank = Course(self._code, service, ["handle" if arguments else "backfill", canonical(arguments)], [], [])
            self._starts[job] = Point(blank.branch([], [], store), 0)
        return self._starts[job]


def step(store: Store, stack: tuple[Point, ...], callees: Replica) -> tuple[Store, tuple[Point, ...]]:
    """Runs through one call on the tables, and on up to the next or to the outermost handler's reply."""
    acted = False
    while True:
        top = stack[-1]
        if top.reply:
            if len(stack) == 1:
                return store, stack
            stack = (*stack[:-2], stack[-2].after(top.reply, store))
        elif top.callee:
            if len(stack) > DEEPEST_CALL:
                raise OutageError("services called each other without end")
            stack = (*stack, callees.start(top.callee, store))
        elif acted:
            return store, stack
        else:
            store, answer = _operate(store, top.service, top.call)
            stack, acted = (*stack[:-1], top.after(answer, store)), True


@cache
def _operate(store: Store, caller: str, text: str) -> tuple[Store, str]:
    rows, call = dict(store), _parsed(text)
    answer = on_tables(rows, call)
    if answer and call[0] in ("get", "keys"):
        return store, answer
    if answer and call[1].startswith(f"{caller}."):
        return frozenset(rows.items()), answer
    raise OutageError(FORBIDDEN)
