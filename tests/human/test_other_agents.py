"""A person over a program's model calls, and over a team."""

import json
import shlex

import tomli_w

from support.provider import Provider, Say, call, submit
from support.runs import file_milestone, make_task

RISKY = '[categories.release]\nlevel = "high"\nmatch = ["deploy"]\napplies_to = ["action"]\n'


def test_a_programs_files_are_shown_while_its_models_call_awaits_approval(start, tmp_path):
    body = json.dumps({"model": "scripted", "messages": [{"role": "user", "content": "Go."}]})
    code = f"import os, urllib.request as r; r.urlopen(os.environ['OPENAI_BASE_URL'] + '/chat/completions', b{body!r})"
    shell = f"touch began; python3 -c {shlex.quote(code)} && touch one"
    agent = {"schema_version": 1, "name": "p", "agent": f"command:{shell}", "settings": {"model": "openai/scripted"}}
    (tmp_path / "agent.toml").write_text(tomli_w.dumps(agent))
    task = make_task(tmp_path / "task", [file_milestone("one")])
    with Provider(Say("On it.", (("bash", {"command": "deploy"}),)), strict=False) as provider:
        run = start(task, tmp_path / "agent.toml", policy=RISKY, env=provider.env)
        brief = run.json("review", "show", run.waiting()[0]["id"])["brief"]
        assert (brief["asked"], brief["changes"]) == ("bash\ncommand: deploy", "added   began")
        run.decide("approve")
        record = run.wait().record
    assert (record.outcome, record.interventions.approvals) == ("accepted", 1)


def test_a_team_workers_unmerged_changes_are_shown(start, tmp_path):
    script = [
        call("plan", subtasks=[{"id": "a", "goal": "Make it.", "paths": ["one"], "needs": []}]),
        call("bash", command="echo draft > one"),
        call("bash", command="echo deploy"),
        call("hand_over", done=True, notes="Done."),
        call("review", approved=True, findings="Fine."),
        call("record", summary="Nothing new."),
        submit(),
    ]
    task = make_task(tmp_path / "task", [file_milestone("one")])
    with Provider(*script) as provider:
        run = start(task, "team:openai/scripted", policy=RISKY, env=provider.env)
        brief = run.json("review", "show", run.waiting()[0]["id"])["brief"]
        assert brief["changes"].endswith("not yet merged:\nadded   one")
        assert brief["diff"].endswith("+draft")
        run.decide("deny")
        assert run.wait().record.outcome == "accepted"
