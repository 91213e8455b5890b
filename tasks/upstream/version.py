"""One release's files, in one layout whatever the project's own was at the time."""

import re
import tarfile
from dataclasses import dataclass
from io import BytesIO

from milepost.records.workspaces.tree import LITTER
from milepost.tasks.kit.files import Files
from milepost.tasks.upstream.download import archive
from milepost.tasks.upstream.functions import functions
from milepost.tasks.upstream.pins import Project, Release

TESTS = "tests"
_PAPERS = re.compile(r"(README|LICEN[CS]E|AUTHORS)[\w.]*")


@dataclass(frozen=True)
class Version:
    release: Release
    source: Files
    tests: Files
    fixtures: dict[str, bytes]  # the tests' other files
    papers: Files
    notes: str

    @property
    def files(self) -> dict[str, str | bytes]:
        return {**self.papers, **self.source, **self.tests, **self.fixtures}


def read_version(project: Project, release: Release) -> Version:
    with tarfile.open(fileobj=BytesIO(archive(project.name, release))) as packed:
        members = (
            (it.name.partition("/")[2].removeprefix("src/"), packed.extractfile(it)) for it in packed if it.isfile()
        )
        files = {
            path: file.read() for path, file in members if file and not any(map(LITTER.fullmatch, path.split("/")))
        }
    files = dict(sorted(files.items()))
    code = {path: data.decode() for path, data in files.items() if path.endswith(".py")}
    of_tests = [path for path in files if path.startswith(f"{TESTS}/")]
    return Version(
        release,
        source={path: text for path, text in code.items() if re.match(rf"{project.package}(/|\.py$)", path)},
        tests={path: _less(code[path], release.left_out) for path in of_tests if path in code},
        fixtures={path: files[path] for path in of_tests if path not in code},
        papers={path: data.decode() for path, data in files.items() if _PAPERS.fullmatch(path)},
        notes=files.get(project.notes, b"").decode(),
    )


def _less(text: str, left_out: tuple[str, ...]) -> str:
    # One that is marked as expected to fail can't count as passed, even where it does.
    marked = [it.name.rpartition(".")[2] for it in functions({"": text}).values() if "xfail" in it.text]
    for name in (*left_out, *marked):
        text = re.sub(rf"\bdef {name}\(", f"def left_out_{name}(", text)
    return text
