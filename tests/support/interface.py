"""Lists all that users' programs and files may rely on, a line for each thing. `make interface` adds what is new."""

import inspect
import json
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from milepost import api
from milepost.harness import plugin
from milepost.harness.agents import AGENT_KINDS, ENTRY_POINTS, PROGRAMS
from milepost.harness.tasks.suites import shipped_suites
from milepost.scorers.grouping import FIELDS
from milepost.scorers.metrics import METRICS
from milepost.tasks import FAMILIES
from support.manual import every_command
from support.paths import REPOSITORY, SAMPLES
from support.scored_runs import milepost, saved, simulated_run

FILE = SAMPLES / "interface.txt"
PLUG_IN_FIELDS = {
    plugin.Claim: ("done", "risks"),
    plugin.CommandResult: ("status", "output", "timed_out"),
    plugin.Contract: ("name", "description", "permission", "side_effects", "input", "output", "errors"),
    plugin.Round: ("milestone", "number", "message", "instruction", "briefing"),
    plugin.ToolResult: ("value", "error", "message"),
}


def interface():
    with TemporaryDirectory() as scratch:
        run = saved(simulated_run(["one", "other"], tasks=2), Path(scratch))
        return {*_commands(), *_names(), *_settings(), *_python(), *_formats(), *_printed(run), *_frames(run)}


def _commands():
    for name, command in every_command().items():
        yield f"command {name}"
        for one in command.params:
            for word in (*one.opts, *one.secondary_opts):
                stem = f"command {name} {word if isinstance(one, click.Option) else f'<{word}>'}"
                default = one.to_info_dict()["default"]
                yield stem + f" = {default}" * isinstance(default, str | int | float)
                yield from (f"{stem} {choice}" for choice in getattr(one.type, "choices", ()))


def _names():
    named = {"agent": [*AGENT_KINDS, *PROGRAMS], "entry-points": [ENTRY_POINTS], "metric": METRICS, "by": FIELDS}
    for kind, names in (named | {"family": FAMILIES, "suite": shipped_suites()}).items():
        yield from (f"{kind} {name}" for name in names)


def _settings():
    for kind in ("command", "llm.settings", "manual", "programs", "replay", "simulated", "team.settings"):
        module = import_module(f"milepost.harness.agents.{kind}")
        settings = getattr(module, "TeamSettings", None) or module.Settings
        yield from (f"setting {kind.partition('.')[0]} {name}" for name in settings.__struct_fields__)


def _python():
    for module in (api, plugin):
        for name in module.__all__:
            thing = getattr(module, name)
            yield from _callable(f"python {module.__name__}.{name}", thing)
            members = vars(thing) if thing is plugin.Workbench else PLUG_IN_FIELDS.get(thing, ())
            own = {it.name for it in fields(thing)} if is_dataclass(thing) else ()
            for member in (it for it in members if it[0] != "_" and (it in own or hasattr(thing, it))):
                yield from _callable(f"python {module.__name__}.{name}.{member}", getattr(thing, member, None))


def _callable(stem, thing):
    yield stem
    for at, one in enumerate(inspect.signature(thing).parameters.values() if inspect.isfunction(thing) else ()):
        place = "keyword" if one.kind is one.KEYWORD_ONLY else at
        yield f"{stem}({place}: {one.replace(annotation=one.empty)})"


def _formats():
    for folder in ("harness", "records", "scorers"):
        for file in (REPOSITORY / folder).rglob("*.schema.json"):
            schema = json.loads(file.read_text())
            yield from (f"format {file.name.partition('.')[0]} {path}" for path in _paths(schema, schema, ""))


def _paths(schema, root, path):
    """Each key and each fixed word that a schema allows. A tagged type's keys go under its tag."""
    if not isinstance(schema, dict):
        return
    if "$ref" in schema:
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        yield from _paths(target, root, path)
    properties = schema.get("properties", {})
    if isinstance(tag := properties.get("type"), dict) and len(tag.get("enum", ())) == 1:
        path += f"<{tag['enum'][0]}>"
        yield path
        properties = {key: value for key, value in properties.items() if key != "type"}
    yield from (f"{path} = {word}" for word in schema.get("enum", ()))
    for key, inner in properties.items():
        yield f"{path}.{key}"
        yield from _paths(inner, root, f"{path}.{key}")
    yield from _paths(schema.get("items"), root, f"{path}[]")
    yield from _paths(schema.get("additionalProperties"), root, f"{path}.*")
    for other in (schema.get("then"), *(it for key in ("anyOf", "oneOf", "allOf") for it in schema.get(key, ()))):
        yield from _paths(other, root, path)


def _printed(run):
    calls = [("score", run), ("curve", run), ("compare", run), ("select", run), ("gate", run, "--baseline", run)]
    calls += [("status", SAMPLES / "run-v1"), ("audit", SAMPLES / "run-v1"), ("task", "list")]
    for words in calls:
        printed = json.loads(milepost(*words, "--format", "json").stdout)
        yield from (f"json {words[0]} {path}" for path in _keys(printed, ""))


def _keys(value, path):
    for item in value if isinstance(value, list) else ():
        yield from _keys(item, f"{path}[]")
    for key, inner in value.items() if isinstance(value, dict) else ():
        name = "*" if path.endswith(".metrics") else key
        yield f"{path}.{name}"
        yield from _keys(inner, f"{path}.{name}")


def _frames(run):
    for function in (api.trials, api.score, api.curve, api.compare, api.select):
        yield from (f"frame {function.__name__} {column}" for column in function(run).columns)


if __name__ == "__main__":
    FILE.write_text("".join(f"{line}\n" for line in sorted({*FILE.read_text().splitlines(), *interface()})))
