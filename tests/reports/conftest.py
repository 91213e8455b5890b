import pytest
import tomli_w

from support.reports import HOSTILE, KEY, SEED
from support.runs import command_check, make_task


@pytest.fixture(scope="session")
def real_run(milepost, quick_sandbox, tmp_path_factory):
    """A rejection and then a pass, by an agent that is named by a path and says hostile things."""
    home = tmp_path_factory.mktemp("private-home")
    check = command_check('echo "expected-value-41"; test -f second', name="hidden-name", concern="security")
    task = make_task(home / "task", [{"id": "job", "checks": [check]}], {"milestones/job/solution/second": ""})
    text = (
        (task / "task.toml")
        .read_text()
        .replace('id = "made-up"', f'id = "sums-{SEED}"\nfamily = "sums"\nseed = {SEED}')
    )
    (task / "task.toml").write_text(text)
    work = (
        f"printf '%s\\n' '{HOSTILE}' {KEY} | tee notes.txt; [ $MILEPOST_ROUND = 1 ] || touch second; "
        "milepost-agent claim done --risk words-of-the-agent"
    )
    (home / "agent.toml").write_text(tomli_w.dumps({"schema_version": 1, "agent": f"command:{work}"}))
    done = milepost("run", task, "--agent", home / "agent.toml", "--sandbox", quick_sandbox, "--out", home / "run")
    assert done.returncode == 0, done.stderr
    return home / "run"
