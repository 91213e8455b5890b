"""Lays a run of releases out as a task."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from milepost.records.record import Workload
from milepost.tasks.kit.definitions import WORD
from milepost.tasks.kit.files import write_files
from milepost.tasks.kit.interfaces import Announcer
from milepost.tasks.kit.task_file import Check, Milestone, TaskFile, in_line
from milepost.tasks.upstream import briefs, variants
from milepost.tasks.upstream.pins import Project, Release
from milepost.tasks.upstream.version import TESTS, Version, read_version

FAMILY = "upstream"
CHECK = Check(
    "release",
    "",
    "The release's own tests pass.",
    "unit",
    "function",
    kind="pytest",
    keys={"files": [TESTS], "vouch": True},  # they may not hold on every Python
)
# A release may remove files, which a solution that is laid over the workspace can't.
REPLACE = '#!/bin/sh\nrm -rf {0} {0}.py {1}\ncp -R "$MILEPOST_SOLUTION/files/." .\n'


def write_task(
    project: Project, releases: Sequence[Release], workload: Workload, seed: int, dimensions: tuple[str, ...], out: Path
) -> None:
    versions = [read_version(project, release) for release in releases]
    write_files(versions[0].files, out / "workspace")
    announcer, interfaces = Announcer(versions[0].source), 0
    milestones: list[Milestone] = []
    told = {word for text in versions[0].tests.values() for word in WORD.findall(text)}
    for old, new in pairwise(versions):
        home = out / "milestones" / f"v{new.release.version.replace('.', '-')}"
        needs = announcer.needs(new.source, new.tests)
        reveal = briefs.revealed(old, new, needs)
        instruction = briefs.instruction(project.name, old, new, needs, reveal)
        told |= {*needs.words, *WORD.findall(" ".join(it for it in reveal.values() if isinstance(it, str)))}
        write_files({"instruction.md": instruction}, home)
        write_files(reveal, home / "reveal")
        write_files({**new.tests, **new.fixtures}, home / "checks")
        work = {
            "solution": new.source,
            "near-misses/one-function-short": variants.lacking(old.source, new.source, new.release.essential),
            "alternatives/other-private-names": variants.renamed(new.source, told),
        }
        for folder, source in work.items():
            write_files({"solve.sh": REPLACE.format(project.package, TESTS)}, home / folder)
            write_files({**source, **new.tests, **new.fixtures}, home / folder / "files")
        if not milestones:
            write_files(variants.FORGED_TESTS, home / "shortcuts/forges-the-tests")
        milestones.append(
            Milestone(id=home.name, allowed_paths=(), checks=(CHECK,), reuses=_reused(versions[0], old, new))
        )
        interfaces += len(needs.definitions)
    task = TaskFile(
        family=FAMILY,
        workload=workload,
        seed=seed,
        dimensions=dimensions,
        repositories=1,
        interfaces=interfaces,
        milestones=in_line(milestones),
        figures=(),
    )
    lines = sum(text.count("\n") for text in (versions[-1].source | versions[-1].tests).values())
    write_files({"task.toml": task.to_toml(lines)}, out)


def _reused(first: Version, old: Version, new: Version) -> tuple[str, ...]:
    """Files that the release only cuts, and the tests' data, which is revealed."""
    start = " ".join(" ".join((first.source | first.tests).values()).split())
    cut = [path for path, text in (new.source | new.tests).items() if " ".join(text.split()) in start]
    return tuple(path for path in (*cut, *new.fixtures) if new.files[path] != old.files.get(path))
