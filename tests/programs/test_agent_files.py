"""Agent files, and programs that users describe in them."""

import re
from pathlib import Path

import pytest

from milepost.harness.agents import PROGRAMS, parse_agents
from milepost.records.errors import InputError
from support.provider import KEY, MODEL, Provider, Say
from support.runs import SPLIT_BILL, file_milestone, make_task, write_files

HEAD = "schema_version = 1\n"
LOCAL = '[providers.local]\napi = "openai"\nbase_url = "http://127.0.0.1:8/v1"\n'
PROGRAM = '[program]\nstart = "true"\nmodel = "openai/m"\n'


@pytest.fixture
def parse(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(option, text="", **others):
        write_files(tmp_path, {"a.toml": HEAD + text} | {f"{name}.toml": HEAD + more for name, more in others.items()})
        (agent,) = parse_agents([option])
        return agent

    return run


def test_what_is_asked_of_a_file_replaces_what_it_says(parse):
    text = f'name = "mine"\nagent = "llm:local/m,retries=1,timeout=5"\n[settings]\nmax_output = 7\n{LOCAL}'

    def facts(option):
        agent = parse(option, text, b='agent = "a.toml:local/b"\n[settings]\nmax_output = 9')
        (route,), settings = agent.kind.access.routes, agent.kind.access.settings
        return agent.name, route.name, route.endpoint.host, settings.retries, settings.timeout, settings.max_output

    assert facts("a.toml") == ("mine", "local/m", "127.0.0.1:8", 1, 5, 7)
    assert facts("a.toml:retries=2") == ("mine:retries=2", "local/m", "127.0.0.1:8", 2, 5, 7)
    assert facts("x=a.toml:openai/n:8b,max_output=8") == ("x", "openai/n:8b", "127.0.0.1:9", 1, 5, 8)
    assert facts("b.toml") == ("b.toml", "local/b", "127.0.0.1:8", 1, 5, 9)


def test_a_model_can_be_given_to_a_command_through_its_file(parse):
    kind = parse("a.toml:local/m,retries=2", f'agent = "command:echo a,retries=b"\n{LOCAL}').kind
    assert (kind.access.routes[0].name, kind.access.settings.retries) == ("local/m", 2)


@pytest.mark.parametrize(
    ("option", "name"),
    [
        ("codex:m,effort=high", "codex:m,effort=high"),
        ("x=codex:m,effort=high", "x"),
        ("m:8b=codex:m:8b", "m:8b"),
        ("x=noop", "x"),
        ("command:A=noop", "command:A=noop"),
    ],
)
def test_only_an_equals_sign_before_the_spec_gives_a_name(parse, option, name):
    assert parse(option).name == name


def test_the_version_changes_with_what_decides_behaviour_and_with_nothing_else(parse):
    def version(text, option="a.toml"):
        return parse(option, text).kind.version

    text = f'agent = "codex:local/m"\n{LOCAL}'
    assert version(text) == version(f'# A remark.\nname = "b"\n{text}requests_per_minute = 5\n')
    changed = [text, text.replace(":8", ":7"), f'{text}[settings]\neffort = "low"', PROGRAM, f'{PROGRAM}env.A = "1"']
    assert len({*map(version, changed), version(text, "a.toml:version=1.0")}) == len(changed) + 1


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_programs_image_depends_on_its_version_and_not_on_its_model(parse, program):
    usual, other_model, older = (parse(f"{program}:{more}").kind for more in ("m", "n,effort=low", "m,version=1.0"))
    assert usual.layer == other_model.layer != older.layer


def test_a_file_as_windows_saves_it_reads_the_same(parse):
    text = PROGRAMS["codex"].read_text()
    Path("B.TOML").write_bytes(b"\xef\xbb\xbf" + text.replace('api = "openai"', 'api = "OpenAI"').encode())
    Path("c.toml").write_bytes(text.replace("\n", "\r\n").encode())
    kinds = [parse(f"{name}:m").kind for name in ("codex", "B.TOML", "c.toml")]
    assert len({(kind.version, kind.layer) for kind in kinds}) == 1


@pytest.mark.parametrize(
    ("option", "text", "complaint"),
    [
        ("absent.toml", "", "there is no file absent.toml"),
        ("a.toml", "", "a.toml: agent: missing"),
        ("a.toml", f'agent = "noop"\n{PROGRAM}', "Keep one of the two"),
        ("a.toml", 'agent = "a.toml"', "leads back to itself"),
        ("a.toml", 'agent = "codx:m"', "a.toml: there is no agent 'codx'. Did you mean"),
        ("a.toml", 'agent = "codex:m"\n[settings]\nefort = "low"', "a.toml: 'efort' is not a setting"),
        ("a.toml", 'agent = "noop"\n[providers.x]\napi = "openai"\nkey = "k"', "providers.x.key: unknown key"),
        ("a.toml", f'{PROGRAM}results.failed = "("', "program.results.failed: not a regular expression"),
        ("a.toml", f'{PROGRAM}resume = "true"', "can_resume"),
        ("a.toml", f'{PROGRAM}env."A B" = "1"', "program.env: 'A B' is not allowed"),
        ("a.toml", f"{PROGRAM}version = 1.0", "program.version: must be text in quotes"),
        ("a.toml:effort=low", PROGRAM, "effort would have no effect"),
        ("codex", "", "--agent codex: codex needs a model"),
        ("codx:m,effort=low", "", "there is no agent 'codx'"),
        ("codex:m,version=1;id", "", "version can't be '1;id'"),
        ("codex:anthropic/m", "", "codex speaks only the openai API"),
    ],
)
def test_a_mistake_is_named(parse, option, text, complaint):
    with pytest.raises(InputError, match=re.escape(complaint)):
        parse(option, text)


def test_a_program_that_must_be_installed_needs_docker(trial):
    with Provider() as provider:
        refused = trial(SPLIT_BILL, f"codex:{MODEL}", status=2, env=provider.env)
    assert "codex has to be installed in an image, which needs --sandbox docker" in refused.process.stderr


OWN_PROGRAM = """
[program]
provider = "own"
setup = '''
ask() {
  python3 -c '
import json, os, sys, urllib.request
message = {"role": "user", "content": sys.argv[1] + sys.stdin.read()}
body = {"model": os.environ["MILEPOST_MODEL"], "messages": [message]}
reply = urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json.dumps(body).encode())
print(json.load(reply)["choices"][0]["message"]["content"])' "$1"
}
'''
start = 'touch ~/talk; ask "$GREETING: " | sh'
resume = 'ask "Again: " | sh'
can_resume = 'test -f ~/talk'
env.GREETING = "Hello"

[providers.own]
api = "openai"
"""


def test_a_users_program_goes_on_with_its_conversation_or_is_briefed_afresh(trial, tmp_path):
    model = "$(touch spliced)'\""
    write_files(tmp_path, {"own.toml": HEAD + OWN_PROGRAM})
    task = make_task(tmp_path / "t", [file_milestone("a", allowed_paths=["a"])])
    with Provider(Say("true"), Say("rm ~/talk"), Say("touch a"), strict=False, models=[model]) as provider:
        env = {"OWN_BASE_URL": f"{provider.url}/v1", "OWN_API_KEY": KEY}
        record = trial(task, f"{tmp_path}/own.toml:{model}", env=env).record
    assert (record.outcome, record.rejections) == ("accepted", 2)
    messages = [request["messages"][0]["content"] for request in provider.requests]
    assert [(text[:5], "Do the job" in text, "milepost-agent ask" in text) for text in messages] == [
        ("Hello", True, True),
        ("Again", False, False),
        ("Hello", True, True),
    ]
