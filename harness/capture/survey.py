"""Finds the commits that turn tests from failing to passing."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from milepost.harness.capture.history import Commit, History
from milepost.harness.capture.request import Request
from milepost.harness.capture.testing import Outcome, Pairing, Tester
from milepost.harness.checks.junit import HIDDEN, less_tests
from milepost.harness.globs import covered
from milepost.harness.sandboxes.builders import last_words
from milepost.records.errors import InputError
from milepost.records.text import counted, printable
from milepost.records.workspaces.tree import Entry, Kind, Tree, changed_paths, parents

MAX_FILES_NAMED = 5


@dataclass(frozen=True)
class Stretch:
    """The commits of one milestone: all since the last, up to this one."""

    end: Commit
    tree: Tree
    new: frozenset[str]
    kept: frozenset[str]
    seconds: float


def check_folder(tree: Tree, test_paths: Sequence[str]) -> Tree:
    """A version's tests, laid out for a junit check."""
    tests = {HIDDEN + path: tree[path] for path in tree.keys() - less_tests(tree, test_paths).keys()}
    return {parent: Entry(Kind.FOLDER) for path in tests for parent in parents(path)} | tests


def _roots(tree: Tree, test_paths: Sequence[str]) -> str:
    """The outermost paths that are tests, and of the files among them only a few."""
    tests = {path for path in tree if covered(path, test_paths)}
    roots = sorted(path for path in tests if tests.isdisjoint(parents(path)))
    files = [path for path in roots if tree[path].kind is not Kind.FOLDER]
    more = [f"{len(files) - MAX_FILES_NAMED} more files"] * (len(files) > MAX_FILES_NAMED)
    return ", ".join(
        [*(f"{path}/" for path in roots if tree[path].kind is Kind.FOLDER), *files[:MAX_FILES_NAMED], *more]
    )


class Survey:
    """Each commit's tests are tried on its own code and on the last milestone's, which is what an agent starts from."""

    def __init__(self, history: History, tester: Tester, request: Request, note: Callable[[str], None]) -> None:
        self._history = history
        self._tester = tester
        self._request = request
        self._note = note
        self._last_before: tuple[Pairing, Outcome] | None = None
        self._passed_at_start: set[str] = set()
        self.flaky: set[str] = set()

    def stretches(self, start: Tree, commits: Sequence[Commit]) -> list[Stretch]:
        self._require_passing_tests(self._history.tree(commits[-1].id))
        (first,) = self._tester.run([Pairing(start, check_folder(start, self._request.test_paths))])
        self._passed_at_start = first.passed
        found: list[Stretch] = []
        for number, commit in enumerate(commits, 1):
            stretch = self._try(found[-1].tree if found else start, commit, found[-1] if found else None)
            found += [stretch] if stretch else []
            verdict = f"makes {counted(len(stretch.new), 'test')} pass" if stretch else "makes no test pass"
            self._note(printable(f"[{number}/{len(commits)}] {commit.id[:8]} {verdict}: {commit.subject[:70]}"))
        if found and found[-1].end != commits[-1]:
            found[-1] = self._to_the_end(start, found, commits[-1])
        steady = (replace(it, new=it.new - self.flaky, kept=it.kept - self.flaky) for it in found)
        return [stretch for stretch in steady if stretch.new]

    def _to_the_end(self, start: Tree, found: list[Stretch], end: Commit) -> Stretch:
        """The last milestone takes in the commits after it, unless they undo it."""
        earlier = found[-2] if len(found) > 1 else None
        return self._try(earlier.tree if earlier else start, end, earlier) or found[-1]

    def _try(self, base: Tree, commit: Commit, last: Stretch | None) -> Stretch | None:
        tree, paths = self._history.tree(commit.id), self._request.test_paths
        if not changed_paths(less_tests(base, paths), less_tests(tree, paths)):
            return None
        pair = [Pairing(work, check_folder(tree, paths)) for work in (base, tree)]
        if self._last_before and self._last_before[0] == pair[0]:  # most commits leave the tests alone
            outcomes = [self._last_before[1], *self._tester.run(pair[1:])]
        else:
            outcomes = self._tester.run(pair)
        self._last_before = pair[0], outcomes[0]
        if not outcomes[1].passed - outcomes[0].passed - self.flaky:
            return None
        outcomes += self._tester.run(pair * (self._request.repeats - 1))
        before, after = self._steady(outcomes[::2]), self._steady(outcomes[1::2])
        if not (turned := after - before - self.flaky):
            return None
        # One missing name can stop a whole file from loading, and its old tests are not this commit's doing.
        unrun = {name for name in turned if name not in outcomes[0].tests}
        new = turned - (unrun & (last.new | last.kept if last else self._passed_at_start)) or turned
        return Stretch(commit, tree, frozenset(new), frozenset(after - new), max(it.seconds for it in outcomes[1::2]))

    def _steady(self, outcomes: list[Outcome]) -> set[str]:
        always = set.intersection(*(it.passed for it in outcomes))
        self.flaky |= set.union(*(it.passed for it in outcomes)) - always
        return always

    def _require_passing_tests(self, tree: Tree) -> None:
        request = self._request
        if not (tests := check_folder(tree, request.test_paths)):
            raise InputError(f"--to {request.end}: no file there looks like a test. Say which are, with --test-path.")
        (outcome,) = self._tester.run([Pairing(tree, tests)])
        if not outcome.passed:
            what = "no test passes" if outcome.tests else "it wrote no JUnit report"
            raise InputError(
                f"--test: at {request.end}, {what}. It must write JUnit XML to $MILEPOST_REPORT or into the workspace, "
                "with no network. --setup installs what it needs, and `PYTHONPATH=src python3 -m pytest` finds the "
                f"project's own code. It said: {last_words(outcome.output)}"
            )
        calls = max(
            len(re.findall(r"(?<![\w./-])pytest\b(?![./])", request.test)), outcome.output.count("generated xml file")
        )
        if calls > 1 + request.test.count("--junit"):
            raise InputError("--test: it runs pytest twice, into one report. Give each call a --junitxml=NAME.xml.")
        self._note(printable(f"Taken for tests, and so hidden: {_roots(tree, request.test_paths)}. See --test-path."))
        if others := len(outcome.tests) - len(outcome.passed):
            self._note(
                f"At {request.end}, {others} of {len(outcome.tests)} tests fail or are skipped. They are left out."
            )
