"""Agents written as Python classes, by import path and by entry point."""

import re
import textwrap

import pytest

from milepost.harness.agents import parse_agents
from milepost.records.errors import InputError
from support.paths import REPOSITORY
from support.provider import RATES, Provider, Say
from support.runs import (
    RIGHT_SPLIT,
    RIGHT_WEIGHTS,
    SPLIT_BILL,
    Finished,
    file_milestone,
    make_task,
    write_files,
    writes,
)

PAGE = (REPOSITORY / "docs/plugins.md").read_text()
(EXAMPLE,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def task(tmp_path):
    return make_task(tmp_path / "task", [file_milestone("one")])


@pytest.fixture
def plugin(tmp_path):
    """Saves a module called `mine`, and gives the variables that make it importable."""

    def save(source):
        (tmp_path / "mine.py").write_text(textwrap.dedent(source))
        return {"PYTHONPATH": str(tmp_path)}

    return save


def test_the_documented_example_passes_a_task_from_the_current_folder_and_is_metered(milepost, quick_sandbox, tmp_path):
    write_files(tmp_path, {"tiny_agent.py": EXAMPLE, "rates.toml": RATES})
    spec = re.search(r"--agent (python:\S+)", PAGE)[1].replace("MODEL", "scripted")
    script = [Say(writes(bill__py=RIGHT_SPLIT)), Say("DONE"), Say(writes(bill__py=RIGHT_WEIGHTS)), Say("DONE")]
    with Provider(*script, strict=False) as provider:
        options = ["--agent", spec, "--rates", "rates.toml", "--sandbox", quick_sandbox, "--out", "run"]
        process = milepost("run", SPLIT_BILL, *options, env=provider.env, cwd=tmp_path)
    assert process.returncode == 0, process.stderr
    record = Finished(process, tmp_path / "run").record
    assert (record.outcome, record.rejections, record.steps, record.claim.done) == ("accepted", 0, 4, True)
    assert record.cost.model == pytest.approx(provider.billed.usd)
    assert record.cost.model > 0
    assert len(EXAMPLE.splitlines()) <= 25


def test_an_entry_point_gives_a_short_name_and_settings_arrive_typed(trial, task, plugin, tmp_path):
    env = plugin("""
        from __future__ import annotations
        from milepost.harness.plugin import Claim

        class Mine:
            uses_model = False

            def __init__(self, count: int, loud=False, word="", share: float | None = None):
                self.settings = repr([count, loud, word, share])

            def work(self, current, bench):
                bench.run("touch one")
                offered = " ".join(name for name in ("apply", "launch", "fork", "log") if hasattr(bench, name))
                return Claim(done=True, risks=[self.settings, offered])
    """)
    write_files(
        tmp_path / "mine-1.0.dist-info",
        {
            "METADATA": "Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n",
            "entry_points.txt": "[milepost.agents]\nshort = mine:Mine\n",
        },
    )
    record = trial(task, "short:count=3,loud=true,word=007,share=0.5", env=env).record
    assert (record.outcome, record.cost.model) == ("accepted", 0)
    assert record.claim.risks == ("[3, True, '007', 0.5]", "")


def test_a_crash_is_the_agents_own_and_what_it_left_is_judged(trial, tmp_path, plugin):
    task = make_task(tmp_path / "task", [file_milestone(name) for name in ("raises", "exits", "returns", "misuses")])
    env = plugin("""
        import sys

        class Mine:
            def work(self, current, bench):
                bench.run(f"touch {current.milestone}")
                if current.milestone == "raises":
                    return 1 / 0
                if current.milestone == "exits":
                    sys.exit(4)
                return "done" if current.milestone == "returns" else bench.transcribe("nobody", "text")
    """)
    finished = trial(task, "python:mine:Mine", env=env)
    assert (finished.record.outcome, finished.record.crashes) == ("accepted", 4)
    assert "Traceback" in finished.said("system")[0]
    assert "ZeroDivisionError: division by zero (mine.py, line 8)" in finished.process.stderr
    assert finished.record.cost.model is None
    assert "uses_model" in finished.record.cost.unknown_because


@pytest.mark.parametrize(("key", "status"), [({}, 0), ({"OPENAI_API_KEY": "wrong-dummy-key"}, 3)])
def test_a_limit_or_a_pause_stands_though_the_plugin_catches_it(trial, task, plugin, key, status):
    env = plugin("""
        class Mine:
            def work(self, current, bench):
                for _ in range(3):
                    try:
                        bench.call_model("openai/scripted", {"messages": [{"role": "user", "content": "Hello"}]})
                    except Exception:
                        pass
    """)
    with Provider(Say("Hello"), strict=False) as provider:
        spec = "python:mine:Mine,model=openai/scripted"
        finished = trial(task, spec, "--max-trial-steps", 1, env=env | provider.env | key, status=status)
    assert len(provider.requests) == 1
    expected = [] if status else [("failed", "steps", 0)]
    assert [(record.outcome, record.stopped_by, record.crashes) for record in finished.records] == expected


MISTAKES = """
class Needy:
    def __init__(self, count: int):
        assert count > 0, "count must be positive"
    def work(self, current, bench): ...
class Narrow:
    def work(self): ...
class Eager:
    async def work(self, current, bench): ...
class Idle: ...
"""


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ("mistakes", "python:MODULE:CLASS"),
        ("absent_module:Agent", "No module named 'absent_module'"),
        ("mistakes.py:Needy", "Leave out the .py"),
        ("unparsable:Agent", "SyntaxError"),
        ("mistakes:Neddy", "Did you mean 'Needy'?"),
        ("mistakes:Needy", "needs the setting 'count'"),
        ("mistakes:Needy,count=many", "count can't be 'many'"),
        ("mistakes:Needy,count=0", "count must be positive (mistakes.py, line 4)"),
        ("mistakes:Needy,count=1,cuont=2", "Did you mean 'count'?"),
        ("mistakes:Needy,count=1,retries=-1", "retries can't be"),
        ("mistakes:Narrow", "work(self, current, bench)"),
        ("mistakes:Eager", "can't be async"),
        ("mistakes:Idle", "a class with a method"),
    ],
)
def test_a_mistake_in_a_plugin_is_one_message_before_the_run(tmp_path, monkeypatch, argument, words):
    write_files(tmp_path, {"mistakes.py": MISTAKES, "unparsable.py": "def"})
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=re.escape(words)):
        parse_agents([f"python:{argument}"])
