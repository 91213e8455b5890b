"""A project's own test command, run with hidden tests in place, and judged by the JUnit report that it writes."""

from collections.abc import Sequence

import msgspec

from milepost.harness.checks.hearing import AbnormalError, Hearing
from milepost.harness.checks.protocol import CheckKind, Finding, Misuses, listed, told
from milepost.harness.errors import BrokenTaskError
from milepost.harness.globs import covered
from milepost.harness.tasks.spec import CheckSpec
from milepost.records.workspaces.tree import Kind, Tree, overlay, without

HIDDEN = "tests/"  # in the check's folder: what is laid over the workspace
PYTEST_OPTIONS = (
    "--junitxml={} --continue-on-collection-errors"  # or one file that can't be imported would stop all the others
    # An escaped name would get past sanitizing.
    " -o disable_test_id_escaping_and_forfeit_all_rights_to_community_support=true"
)
MARK = 'touch "$1"; sleep 0.02'  # a file's times move in steps


class Required(msgspec.Struct, forbid_unknown_fields=True):
    new: list[str]  # which the milestone's work makes pass
    kept: list[str] = []  # which pass before it too


class JunitCheck(CheckKind):
    layer, concern = "unit", "function"
    required = ("run", "files")
    optional = ("paths",)

    def misuses(self, spec: CheckSpec) -> Misuses:
        if len(spec.files) != 1:
            yield "files", "name one file, which lists the tests that must pass."

    def examine(self, spec: CheckSpec, hearing: Hearing) -> Finding:
        try:
            required = msgspec.json.decode(hearing.check_file(spec.files[0]), type=Required)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise BrokenTaskError(f"{spec.files[0]} does not list tests under 'new' and 'kept': {error}") from None
        if not (required.new or required.kept):
            raise BrokenTaskError(f"{spec.files[0]} lists no test")
        if not (passed := run_tests(spec, hearing)):
            raise AbnormalError("wrote no JUnit report with a test in it")
        new, kept = ([name for name in names if not passed.get(name)] for names in (required.new, required.kept))
        return Finding(
            passed=not (new or kept),
            feedback=told(
                listed(f"{len(new)} of the {len(required.new)} tests of this change did not pass", _plain(new)),
                listed(f"{len(kept)} that passed before did not", _plain(kept)),
            ),
            score=1 - (len(new) + len(kept)) / (len(required.new) + len(required.kept)),
            figures={"new": len(required.new), "new_passed": len(required.new) - len(new), "broken": len(kept)},
        )


def run_tests(spec: CheckSpec, hearing: Hearing) -> dict[str, bool]:
    """Whether each test passed. A name that comes twice passes only if both did."""
    hidden = {path.removeprefix(HIDDEN): it for path, it in hearing.check_files.items() if path.startswith(HIDDEN)}
    work = without(hearing.exhibit.workspace, hearing.exhibit.withheld)
    hearing.lay_out(overlay(less_tests(work, spec.paths), hidden), with_checks=False)
    mark = f"{hearing.scratch}/mark"
    hearing.run(["sh", "-c", MARK, "sh", mark])
    hearing.run(["sh", "-c", spec.run], env={"PYTEST_ADDOPTS": PYTEST_OPTIONS.format(f"{hearing.scratch}/report")})
    try:
        return msgspec.json.decode(hearing.run_script("gather_junit.py", mark), type=dict[str, bool])
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise AbnormalError("had its report spoiled") from None


def less_tests(tree: Tree, patterns: Sequence[str]) -> Tree:
    return without(tree, (path for path, it in tree.items() if it.kind is not Kind.FOLDER and covered(path, patterns)))


def _plain(names: list[str]) -> list[str]:
    """Parameters may be expected values."""
    return list(dict.fromkeys(name.partition("[")[0] for name in names))
