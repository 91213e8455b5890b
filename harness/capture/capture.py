"""A capture, from start to end."""

import json
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from milepost.harness.capture import writing
from milepost.harness.capture.drafts import draft
from milepost.harness.capture.environment import write_environment
from milepost.harness.capture.history import History
from milepost.harness.capture.request import Request
from milepost.harness.capture.rewriting import rewrite, route_to
from milepost.harness.capture.survey import Stretch, Survey
from milepost.harness.capture.testing import Pairing, tester_on
from milepost.harness.checks.junit import less_tests
from milepost.harness.errors import HarnessError
from milepost.harness.globs import covered
from milepost.harness.sanitize.folder import Cleaning, check_places, sanitize
from milepost.harness.settings import default_jobs
from milepost.harness.stage import Stage, set_stage
from milepost.harness.tasks.leaks import copies_in
from milepost.harness.tasks.targets import Selection
from milepost.records.errors import InputError
from milepost.records.run_folder import require_unused, whole_folder
from milepost.records.text import counted, printable, some
from milepost.records.workspaces.checkout import write_tree
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Tree, changed_paths
from milepost.tasks.kit.definitions import CODE
from milepost.tasks.kit.files import write_files
from milepost.tasks.kit.interfaces import Announcer

MAX_NAMED = 10

Note = Callable[[str], None]


def capture(request: Request, cleaning: Cleaning | None, note: Note) -> None:
    route = route_to(request.model) if request.model else None
    require_unused(request.out)
    if request.dockerfile and request.packages:
        raise InputError("--package can't be used with --dockerfile. Install the package there.")
    if cleaning:
        check_places(request.out, cleaning.mapping)
    with TemporaryDirectory(prefix="milepost-") as scratch:
        capturing = _Capture(request, Path(scratch), note)
        capturing.write(capturing.survey())
        if cleaning:
            wishes = replace(cleaning.wishes, names=capturing.people())
            changes = sanitize(capturing.folder, request.out, replace(cleaning, wishes=wishes))
            for line in changes.summary(request.out, cleaning.mapping):
                note(line)
            if changes.changed or changes.held_back:
                _drop_what_sanitizing_broke(request, note)
        else:
            with whole_folder(request.out) as folder:
                shutil.copytree(capturing.folder, folder, symlinks=True, dirs_exist_ok=True)
    if route:
        with _staged(request.out, request, note) as stage:
            rewrite(stage, route, note)


class _Capture:
    def __init__(self, request: Request, scratch: Path, note: Note) -> None:
        self.folder = scratch / "task"
        self._request = request
        self._note = note
        self._store = Store(scratch / "objects")
        self._history = History(request.repository, self._store)
        self._first, self._last = (
            self._history.resolve("--from", request.start),
            self._history.resolve("--to", request.end),
        )
        self._commits = self._history.line(self._first, self._last, tags=request.tags)
        self._start = self._history.tree(self._first)

    def people(self) -> list[str]:
        return self._history.people(self._last)

    def survey(self) -> list[Stretch]:
        request = self._request
        write_environment(
            request, self._start, self._history.tree(self._last), self._store, self.folder / "environment"
        )
        writing.write_stand_in(request, self.folder)
        with (
            _staged(self.folder, request, self._note, self._store) as stage,
            tester_on(stage, _jobs(request)) as tester,
        ):
            survey = Survey(self._history, tester, request, self._note)
            stretches = survey.stretches(self._start, self._commits)
        shutil.rmtree(self.folder / "milestones")
        if survey.flaky:
            self._note(f"Left out as flaky: {_some(sorted(survey.flaky))}.")
        if left_out := [f"{path} ({why})" for path, why in self._history.left_out.items()]:
            self._note(f"Warning: the task lacks {_some(left_out)}.")
        if not stretches:
            raise InputError(
                f"{request.start}..{request.end}: no commit turns a test from failing to passing. Take a longer "
                "stretch, and see that --test imports the workspace's code, and not an installed copy."
            )
        return stretches

    def write(self, stretches: Sequence[Stretch]) -> None:
        request, store = self._request, self._store
        write_tree(self._start, store, self.folder / "workspace")
        announcer, since, before, reuses = Announcer(self._split(self._start)[0]), self._first, self._start, []
        for number, stretch in enumerate(stretches, 1):
            home = self.folder / "milestones" / writing.milestone_id(number)
            needs = announcer.needs(*self._split(stretch.tree))
            instruction = draft(self._history.messages(since, stretch.end.id), needs)
            write_files({"instruction.md": instruction.encode(errors="replace")}, home)
            writing.write_change(before, stretch.tree, request.test_paths, store, home)
            writing.write_required(stretch.new, stretch.kept, home)
            reuses.append(copies_in(self._start, before, stretch.tree, store))
            guards = f"{counted(len(stretch.new), 'test')} to make pass and {len(stretch.kept):,} to keep passing"
            self._note(f"{home.name}: up to {stretch.end.id[:8]}, with {guards}.")
            self._warn_of_guesses(home.name, needs.private, before, stretch.tree)
            since, before = stretch.end.id, stretch.tree
        changes = self._history.lines_changed(self._first, since)
        lines = sum(count for path, count in changes if path.endswith(CODE) and not covered(path, request.test_paths))
        scale = {"repositories": 1, "lines": sum(text.count("\n") for text in writing.texts_in(before, store).values())}
        workload = writing.workload_of(lines)
        writing.write_settings(
            request, [it.seconds for it in stretches], self.folder, reuses, workload=workload, scale=scale
        )
        self._note(
            f"{counted(len(stretches), 'milestone')} change {counted(lines, 'line')} of code: workload {workload}."
        )

    def _warn_of_guesses(self, name: str, private: Sequence[str], before: Tree, after: Tree) -> None:
        if private:
            self._note(
                f"Warning: the tests of {name} use private names, which no agent could guess: {_some(private)}. Its "
                f"instruction gives them. To free the design, drop those tests from checks/{writing.REQUIRED}."
            )
        tests = "\n".join(self._split(after)[1].values())
        old, new = (less_tests(tree, self._request.test_paths) for tree in (before, after))
        data = [path for path in changed_paths(old, new) if path in new and not path.endswith(CODE)]
        if named := [path for path in data if re.search(rf"[/'\"]{re.escape(Path(path).name)}['\"]", tests)]:
            self._note(
                f"Warning: the tests of {name} seem to read {_some(named)}, which that change writes and no agent "
                "could guess. Say what it holds in the instruction, or count it among the tests with --test-path."
            )

    def _split(self, tree: Tree) -> tuple[dict[str, str], dict[str, str]]:
        """The texts of its source and of its tests."""
        source = less_tests(tree, self._request.test_paths)
        tests = {path: tree[path] for path in tree.keys() - source.keys()}
        return writing.texts_in(source, self._store), writing.texts_in(tests, self._store)


def _drop_what_sanitizing_broke(request: Request, note: Note) -> None:
    """A test may depend on a value that was replaced, or on a file that was held back."""
    with _staged(request.out, request, note) as stage, tester_on(stage, _jobs(request)) as tester:
        (task,) = stage.tasks
        pairings = [Pairing(stage.references[task.id].workspace(it), it.checks[0].files) for it in task.milestones]
        outcomes = tester.run(pairings)
    broken: set[str] = set()
    for milestone, outcome in zip(task.milestones, outcomes, strict=True):
        home = request.out / "milestones" / milestone.id
        new, kept = map(set, json.loads((home / "checks" / writing.REQUIRED).read_bytes()).values())
        if new & outcome.passed:  # else the milestone would ask for nothing, so validation is left to say so
            writing.write_required(new & outcome.passed, kept & outcome.passed, home)
        broken |= (new | kept) - outcome.passed
    if broken:
        note(
            f"Warning: sanitizing broke {counted(len(broken), 'test')}: {_some(sorted(broken))}. They are left out, "
            "unless a milestone has no other. --keep and --allow spare what they need."
        )


@contextmanager
def _staged(task: Path, request: Request, note: Note, store: Store | None = None) -> Iterator[Stage]:
    """Never without isolation, since a repository's tests may do anything."""
    with set_stage(Selection([str(task.resolve())]), request.sandbox, trusted=False, store=store) as stage:
        for problem in stage.prepare(note):
            raise HarnessError(problem)
        yield stage


def _jobs(request: Request) -> int:
    return request.jobs or default_jobs()


def _some(names: Sequence[str]) -> str:
    return printable(some([name[:150] for name in names], MAX_NAMED))
