"""Each page's shell lines are run in order, in a folder that holds what they speak of."""

import json
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.cli import PROGRAM, clean_environment
from support.decisions import results
from support.manual import PAGES, examples, shell_lines
from support.paths import SAMPLES
from support.processes import running
from support.provider import Provider, Say, call, rates_for, submit
from support.repositories import Repository
from support.runs import file_milestone, make_task, write_files
from support.scored_runs import run_of, saved

# A small task stands in for large ones, and the scripted provider for every model.
STAND_INS = {
    r"(?<=milepost run )(smoke|kv-store)|(?<=milepost export )nightly": "my-task",
    r"(?<=milepost task validate )kv-medium-7": "my-task",
    r"claude-\w+-4-5|my-model|MODEL": "scripted",
    r"(--max-cost 5 )": r"\1--rates rates.toml ",
}
NOT_RUN = {
    r"^(make|source|pip install) ": "CI does these to get here",
    r"^export (ANTHROPIC|OPENAI)_": "the scripted provider's settings stay",
    r"tls://|DASK_|^dask |^quiet=": "tests/cluster/test_machines.py sets up such machines",
    r"--agent claude-code:": "tests/programs/ installs and runs each program",
    r"/tmp/model": "CI starts that model",
    r"^milepost task validate \S+ --workload medium": "it takes minutes; tests/tasks/ validates the low workload",
    r"^milepost task generate upstream": "tests/tasks/test_upstream.py downloads it",
    r"^milepost task capture minimist": "it needs that project's repository",
    r"benchmarks\.speed": "it needs the peers",
}
STATUS = {r"--sample": 3, r"^milepost review \S+$": 2}  # they prompt, which tests/human/ tries on a terminal
WAITS_FOR_A_PERSON = r"--supervisor human|=manual"
TESTS = "import shop\n\n\ndef test_{0}():\n    assert shop.{0}() == 1\n"


def lines_to_run(page):
    return [line for line in shell_lines(page) if not any(re.search(pattern, line) for pattern in NOT_RUN)]


@pytest.fixture(scope="module")
def belongings(tmp_path_factory, milepost, quick_sandbox):
    home = tmp_path_factory.mktemp("reader")
    for name in ("my-task", "our-task", "fixed-task"):
        make_task(home / name, [file_milestone("log")], workload="low", limits={"max_repairs": 1})
    files = {
        "agent.sh": 'test "$MILEPOST_ROUND" = 1 || touch log',
        "customers.txt": "Initech\n",
        "ours.toml": examples("docs/selecting.md", "toml")[0],
        "policy.toml": "schema_version = 1\n",
        "rates.toml": rates_for("scripted"),
        "tests/samples/trials.csv": (SAMPLES / "trials.csv").read_text(),
        "tiny_agent.py": examples("docs/plugins.md", "python")[0],
    }
    write_files(home, files)
    good, worse = "P" * 36 + "F" * 4, "P" * 30 + "F" * 10
    made_up = {
        "old": results(worse, "old", dimensions=("planning",)),
        "new": results(good, "new", dimensions=("planning",)),
        "both": results(worse, "one", milestone_count=2) + results(good, "other", milestone_count=2),
        "good": results(good, "ours"),
        "tonight": results(good, "ours"),
    }
    for name, records in made_up.items():
        saved(run_of(records, name), home / "runs")
    options = ["--agent", f"mine=command:{files['agent.sh']}", "--attempts", 3, "--sandbox", quick_sandbox]
    assert milepost("run", "my-task", *options, "--out", "runs/first", cwd=home).returncode == 0
    shutil.copytree(home / "runs/first", home / "runs/a")
    shop, first = Repository(home / "code/shop"), "def buy():\n    return 1\n"
    shop.commit("Buy", {"shop.py": first, "test_buy.py": TESTS.format("buy"), "requirements.txt": ""}, tag="v2.0")
    second = f"{first}\n\ndef sell():\n    return 1\n"
    shop.commit("Sell", {"shop.py": second, "test_sell.py": TESTS.format("sell")}, tag="v2.4")
    return home


def give_up(request):
    offered = {tool.get("function", tool)["name"] for tool in request.get("tools", ())}
    replies = {"plan": call("plan", subtasks=[]), "record": call("record", summary="Nothing."), "submit": submit()}
    return next((reply for name, reply in replies.items() if name in offered), Say("DONE"))


class Reader:
    """Follows one page."""

    def __init__(self, home, env, milepost, stack):
        self.home, self.env, self.milepost, self.stack = home, env, milepost, stack
        self.printed = ""

    def follow(self, line):
        for pattern, stand_in in STAND_INS.items():
            line = re.sub(pattern, stand_in, line)
        line = self._filled_in(line)
        if out := re.match(r"milepost (?:run|regrade) .*--out (\S+)", line):
            shutil.rmtree(self.home / out[1], ignore_errors=True)
        if "--sample" in line:  # which takes a finished run
            line = line.replace("runs/first", "runs/a")
        if re.search(WAITS_FOR_A_PERSON, line):
            self.stack.enter_context(running(*self._words(line), env=self.env, cwd=self.home))
            waiting = ["attach", out[1], "list"] if "manual" in line else ["review", out[1], "list"]
            assert self._call(*waiting, "--wait", 120).returncode == 0
            return
        done = self._call(*self._words(line)) if line.startswith("milepost ") and "|" not in line else self._shell(line)
        status = next((status for pattern, status in STATUS.items() if re.search(pattern, line)), 0)
        assert done.returncode == status, f"{line}\n{done.stdout}{done.stderr}"
        self.printed = done.stdout

    def _filled_in(self, line):
        """With what a reader would copy from the screen."""
        if "sha256:…" in line:
            return line.replace("sha256:…", re.search(r"sha256:\w+", self.printed)[0])
        if "/trials/ID" in line:
            return line.replace("ID", min(self.home.glob("runs/first/trials/*")).name)
        if item := re.search(r"review (\S+) \w+ ([0-9a-f]{6})\b", line):
            listed = self._call("review", item[1], "list", "--wait", 120, "--format", "json")
            return line.replace(item[2], json.loads(listed.stdout)["items"][0]["id"])
        return line

    def _words(self, line):
        return self._shell(line.replace("milepost", r"printf '%s\0'", 1)).stdout.split("\0")[:-1]

    def _call(self, *words):
        return self.milepost(*words, env=self.env, cwd=self.home)

    def _shell(self, line):
        env = clean_environment() | self.env
        env["PATH"] = f"{Path(PROGRAM).parent}:{env['PATH']}"
        command = ["bash", "-o", "pipefail", "-c", line.replace("~/", "")]
        return subprocess.run(command, cwd=self.home, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)


@pytest.mark.parametrize("page", [page for page in PAGES if lines_to_run(page)])
def test_a_pages_commands_work(page, belongings, milepost, bubblewrap, request, tmp_path):
    home = shutil.copytree(belongings, tmp_path / "home", symlinks=True)
    engine = {"DOCKER_HOST": f"unix://{tmp_path}/none"}  # so that `auto` takes bubblewrap, which is quicker
    if "--setup" in "".join(lines_to_run(page)):
        request.getfixturevalue("docker_engine")
        engine = {}
    asking = [call("request_approval", action="Deploy."), call("ask", question="Which zone?")] * ("review" in page)
    with Provider(*asking, respond=give_up, strict=False) as provider, ExitStack() as stack:
        reader = Reader(home, provider.env | engine, milepost, stack)
        for line in lines_to_run(page):
            reader.follow(line)


def test_every_exception_still_has_its_line():
    lines = "\n".join(line for page in PAGES for line in shell_lines(page))
    assert not [pattern for pattern in (*NOT_RUN, *STAND_INS, *STATUS) if not re.search(pattern, lines, re.MULTILINE)]
