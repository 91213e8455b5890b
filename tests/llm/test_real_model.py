"""A real model behind a real server, which `.ci/local-model/start` provides. Nothing else may use it meanwhile."""

import fcntl
import os
from urllib.request import urlopen

import pytest

from milepost.records.record import Outcome
from milepost.records.run_folder import read_run
from support.provider import PROTOCOLS, environment

URL = os.environ.get("MILEPOST_TEST_MODEL_URL", "")
STEPS = 3

pytestmark = pytest.mark.skipif(not URL, reason="set MILEPOST_TEST_MODEL_URL to what .ci/local-model/start prints")


@pytest.fixture
def _sole_use():
    """The server's counters are shared, so parallel test workers take turns."""
    with open(__file__) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def server_counts():
    """The prompt tokens that the server has evaluated, which leaves out cached ones, and those it has generated."""
    with urlopen(f"{URL}/metrics", timeout=30) as page:
        counters = dict(line.split() for line in page.read().decode().splitlines() if line.startswith("llamacpp:"))
    return [int(float(counters[f"llamacpp:{name}_total"])) for name in ("prompt_tokens", "tokens_predicted")]


@pytest.mark.usefixtures("docker_engine", "_sole_use")
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_records_tokens_equal_the_servers_own_counters(milepost, protocol, tmp_path):
    before = server_counts()
    done = milepost(
        *("run", "kv-store", "--workload", "low", "--agent", f"llm:{protocol}/smol,max_output=48"),
        *("--max-trial-steps", str(STEPS), "--sandbox", "docker", "--out", tmp_path / "run"),
        env=environment(URL),
    )
    assert done.returncode == 0, done.stderr
    (record,) = read_run(tmp_path / "run").records
    counted = [after - earlier for earlier, after in zip(before, server_counts(), strict=True)]
    print(f"{protocol}: the record has {record.tokens}; the server counted {counted}")
    assert [record.tokens.input, record.tokens.output] == counted
    assert record.tokens.cache_read > 0
    assert (record.sandbox, record.steps, record.outcome) == ("docker", STEPS, Outcome.FAILED)
    assert "is assumed" not in done.stderr  # the window came from the server's listing
