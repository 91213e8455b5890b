"""`python:MODULE:CLASS[,NAME=VALUE]` and entry points: a class of the user's own, run in this process."""

import copy
import hashlib
import inspect
import json
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Any

import msgspec

from milepost.harness.agents.plugin_bench import PluginBench
from milepost.harness.agents.protocol import AgentKind, FullBench, Round
from milepost.harness.agents.spec import Spec
from milepost.harness.errors import HarnessError
from milepost.harness.gateway.access import GatewaySettings
from milepost.records.errors import InputError, suggest
from milepost.records.events import AgentCrashed
from milepost.records.record import Claim

UNMETERED = "a plug-in could call a model unseen (give it model=PROVIDER/MODEL, or set `uses_model = False` in it)"


class Settings(GatewaySettings, frozen=True, kw_only=True):
    model: str | None = None


class PluginAgent:
    def __init__(self, construct: Callable[[], Any], note: Callable[[str], None]) -> None:
        self._note = note
        self._construct = construct
        self._plugin: Any = None

    def work(self, current: Round, bench: FullBench) -> Claim | None:
        narrow = PluginBench(bench)
        try:
            if self._plugin is None:
                self._plugin = self._construct()
            claim = _checked(self._plugin.work(current, narrow))
        except BaseException as error:  # such as sys.exit, which would end the trial's thread. Ctrl-C never comes here
            narrow.raise_any_halt()
            bench.transcribe("system", traceback.format_exc())
            bench.log(AgentCrashed(detail=_describe(error)))
            return None
        narrow.raise_any_halt(claim)
        return claim

    def remember(self) -> object:
        if not hasattr(self._plugin, "save_state"):
            return None
        try:
            return json.loads(json.dumps(self._plugin.save_state()))
        except (Exception, SystemExit) as error:  # as after a crash, which must stay a fail and not become an error
            self._note(f"Warning: a plug-in's save_state failed, so a resume would start it afresh: {_describe(error)}")
            return None

    def recall(self, state: object) -> bool:
        try:
            self._plugin = self._construct()
            self._plugin.load_state(state)
        except (Exception, SystemExit) as error:  # it would not have been called but for the interruption
            raise HarnessError(f"the plug-in's load_state failed: {_describe(error)}") from None
        return True


def parse(spec: Spec) -> AgentKind:
    module_name, _, class_name = spec.head.partition(":")
    if not class_name.isidentifier() or not all(part.isidentifier() for part in module_name.split(".")):
        raise spec.error("write it as python:MODULE:CLASS, such as python:my_agent:MyAgent for ./my_agent.py.")
    # Last, so that a user's file can't stand in for a module that Milepost needs.
    if (folder := str(spec.folder.resolve())) not in sys.path:
        sys.path.append(folder)
    remedy = " Leave out the .py." if module_name.endswith(".py") else ""
    with _blame(spec, f"{module_name} can't be imported", remedy):
        module = import_module(module_name)
    if not hasattr(module, class_name):
        agents = [name for name, value in vars(module).items() if inspect.isclass(value) and hasattr(value, "work")]
        where = getattr(module, "__file__", None) or module_name
        raise spec.error(f"there is no '{class_name}' in {where}. {suggest(class_name, agents)}")
    return _kind(getattr(module, class_name), spec, spec.given(spec.tail))


def from_entry_point(entry_point: EntryPoint, spec: Spec) -> AgentKind:
    with _blame(spec, f"its entry point, {entry_point.value}, can't be imported"):
        plugin = entry_point.load()
    return _kind(plugin, spec, spec.given(spec.argument))


def _kind(plugin: Any, spec: Spec, given: dict[str, Any]) -> AgentKind:
    if not inspect.isclass(plugin) or not callable(getattr(plugin, "work", None)):
        raise spec.error("a plug-in is a class with a method `work(self, current, bench)`, and this is not.")
    ours = {name: value for name, value in given.items() if name in Settings.__struct_fields__}
    settings = Spec(spec.origin, "", ours).read(Settings)
    access = spec.access(settings, *([spec.route(settings.model)] if settings.model else []))
    construct = partial(_construct, plugin, _arguments(plugin, spec, given))
    with _blame(spec, f"{plugin.__name__} can't be made"):
        work = construct().work
    with _blame(spec, "its method must be `work(self, current, bench)`"):
        inspect.signature(work).bind(None, None)
    if inspect.iscoroutinefunction(work):
        raise spec.error("`work` can't be async. Call asyncio.run inside a plain method.")
    if hasattr(plugin, "save_state") != hasattr(plugin, "load_state"):
        raise spec.error("a plug-in has both `save_state` and `load_state`, or neither. Add the other.")
    file = _source_of(plugin)
    metered = access.routes or getattr(plugin, "uses_model", True) is False
    return AgentKind(
        lambda assignment: PluginAgent(construct, assignment.note),
        access=access,
        unmetered_because=None if metered else UNMETERED,
        version=hashlib.sha256(file.read_bytes()).hexdigest() if file else "",
        own_module=plugin.__module__ if file and file.name == f"{plugin.__module__}.py" else None,
    )


def _construct(plugin: type, arguments: Mapping[str, Any]) -> Any:
    """No trial sees what another did to a setting."""
    return plugin(**copy.deepcopy(dict(arguments)))


def _arguments(plugin: type, spec: Spec, given: dict[str, Any]) -> dict[str, Any]:
    """The settings that the constructor takes, each as the type of its annotation or its default."""
    with _blame(spec, f"the constructor of {plugin.__name__} can't be read"):
        parameters = inspect.signature(plugin).parameters.values()
    named = {each.name: each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)}
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
    for name, parameter in named.items():
        if parameter.default is parameter.empty and name not in given:
            raise spec.error(f"{plugin.__name__} needs the setting '{name}'. Add {name}=VALUE.")
    arguments = {}
    for name, value in given.items():
        if name in named:
            with _blame(spec, f"{name} can't be {repr(value)[:80]}"):
                arguments[name] = msgspec.convert(value, _type_of(named[name], plugin), strict=False)
        elif takes_any:
            arguments[name] = value
        elif name not in Settings.__struct_fields__:
            raise spec.error(f"'{name}' is not a setting. {suggest(name, [*named, *Settings.__struct_fields__])}")
    return arguments


def _type_of(parameter: inspect.Parameter, plugin: type) -> Any:
    annotation = parameter.annotation
    if isinstance(annotation, str):  # as `from __future__ import annotations` leaves it
        annotation = eval(annotation, vars(sys.modules[plugin.__module__]))
    if annotation is parameter.empty:
        return type(parameter.default) if isinstance(parameter.default, int | float) else Any
    return annotation


def _checked(claim: object) -> Claim | None:
    if claim is None:
        return None
    if not isinstance(claim, Claim):
        raise TypeError(f"work must return a Claim or None, not {type(claim).__name__}")
    return msgspec.convert(msgspec.structs.asdict(claim), Claim)


def _source_of(plugin: type) -> Path | None:
    file = getattr(sys.modules.get(plugin.__module__), "__file__", None)
    return Path(file) if file and Path(file).is_file() else None


@contextmanager
def _blame(spec: Spec, problem: str, remedy: str = "") -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise spec.error(f"{problem}: {_describe(error)}.{remedy}") from None


def _describe(error: BaseException) -> str:
    """One line, with the last place in the plug-in's own code that it passed through."""
    frames = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in {"milepost", *sys.stdlib_module_names}
    ]
    return f"{type(error).__name__}: {str(error)[:300]}{''.join(frames[-1:])}"
