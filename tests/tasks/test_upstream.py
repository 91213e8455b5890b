"""The family of real projects. Tests that need their archives skip where PyPI can't be reached."""

import hashlib
import threading
import tomllib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from milepost.records.errors import InputError
from milepost.records.record import Workload
from milepost.tasks import upstream
from milepost.tasks.upstream.download import archive
from milepost.tasks.upstream.pins import Release, read_pins
from support.runs import write_files

RELEASE = Release("1.0", "demo-1.0.tar.gz", hashlib.sha256(b"right").hexdigest())


@pytest.fixture
def index(tmp_path, monkeypatch):
    write_files(tmp_path, {"index/demo/index.html": f'<a href="../{RELEASE.file}#sha256=0">x</a>'})
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "index")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        yield tmp_path / "index" / RELEASE.file
        server.shutdown()


@pytest.fixture
def generate(tmp_path, do_without):
    def generated(workload, seed):
        try:
            upstream.generate(workload, seed, out := tmp_path / f"{workload}-{seed}")
        except InputError as error:
            do_without(f"needs PyPI: {error}")
        return out

    return generated


def test_an_archive_is_trusted_only_by_its_hash_and_is_fetched_once(index, tmp_path):
    with pytest.raises(InputError, match="could not be downloaded"):
        archive("demo", RELEASE)
    index.write_bytes(b"wrong")
    with pytest.raises(InputError, match="not the one that is pinned"):
        archive("demo", RELEASE)
    index.write_bytes(b"right")
    (cached := tmp_path / "cache/milepost/upstream" / RELEASE.file).parent.mkdir(parents=True)
    cached.write_bytes(b"torn")
    assert archive("demo", RELEASE) == b"right"
    index.unlink()
    assert archive("demo", RELEASE) == b"right"


def test_at_least_four_permissive_projects_serve_the_workloads_up_to_medium_and_some_serve_all():
    projects = read_pins()
    assert {it.licence for it in projects} <= {"MIT", "BSD-3-Clause"}
    serving = {tier: sum(len(it.releases) > count for it in projects) for tier, count in upstream.RELEASES.items()}
    assert serving[Workload.MEDIUM] >= 4
    assert serving[Workload.EXTREME] >= 1


def test_only_plain_tests_of_a_documented_new_function_stay_hidden(generate):
    task = generate(Workload.HIGH, 1)
    assert len(tomllib.loads((task / "task.toml").read_text())["milestones"]) == 8
    told = "".join(path.read_text() for path in task.glob("milestones/*/instruction.md"))
    shown = "".join(path.read_text() for path in task.glob("milestones/*/reveal/cases/*"))
    assert "def chunked_even(iterable, n)" in told
    assert "ChunkedEvenTests.test_infinite" in shown
    assert "class countable" in told
    assert "countable(" not in shown
    assert (task / "workspace/LICENSE").is_file()


@pytest.mark.parametrize("seed", [0, 2])
def test_the_lowest_workload_is_valid(generate, milepost, bubblewrap, seed):
    result = milepost(
        "task", "validate", generate(Workload.LOW, seed), "--repeats", 1, "-n", 1, "--sandbox", bubblewrap
    )
    assert result.stdout.endswith(" 0 failed, 0 untested\n"), result.stdout + result.stderr
