"""A linter's findings, from SARIF 2.1."""

import codecs
import posixpath
from typing import Annotated, NamedTuple
from urllib.parse import unquote

import msgspec


class Breach(NamedTuple):
    path: str  # empty where the linter names no file
    line: int
    rule: str
    subject: str = ""


class _Part(msgspec.Struct, frozen=True, rename="camel"):
    pass


class _Artifact(_Part, frozen=True):
    uri: Annotated[str, msgspec.Meta(max_length=4096)] = ""  # any number of results may point to one
    index: int = -1


class _Region(_Part, frozen=True):
    start_line: int = 1


class _Physical(_Part, frozen=True):
    artifact_location: _Artifact = _Artifact()
    region: _Region = _Region()


class _Location(_Part, frozen=True):
    physical_location: _Physical = _Physical()


class _Rule(_Part, frozen=True):
    id: str = "unnamed rule"


class _Result(_Part, frozen=True):
    rule_id: str | None = None
    rule: _Rule = _Rule()
    kind: str = "fail"
    level: str = "warning"
    locations: tuple[_Location, ...] = ()


class _Invocation(_Part, frozen=True):
    execution_successful: bool = True


class _Listed(_Part, frozen=True):
    location: _Artifact = _Artifact()


class _Run(_Part, frozen=True):
    results: tuple[_Result, ...]  # the standard leaves it out only where the tool failed
    invocations: tuple[_Invocation, ...] = ()
    artifacts: tuple[_Listed, ...] = ()


class _Log(_Part, frozen=True):
    runs: tuple[_Run, ...]


def read_sarif(report: bytes, workspace: str) -> list[Breach]:
    """Suppressed results count too, since it is the submission that suppresses them."""
    try:
        runs = msgspec.json.decode(report.removeprefix(codecs.BOM_UTF8), type=_Log).runs
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None
    if not runs or not all(each.execution_successful for run in runs for each in run.invocations):
        raise ValueError("the linter did not finish")
    return [
        _breach(result, run, workspace)
        for run in runs
        for result in run.results
        if result.kind == "fail" and result.level != "none"
    ]


def _breach(result: _Result, run: _Run, workspace: str) -> Breach:
    place = (result.locations or (_Location(),))[0].physical_location
    artifact = place.artifact_location
    if not artifact.uri and 0 <= artifact.index < len(run.artifacts):
        artifact = run.artifacts[artifact.index].location
    path = unquote(artifact.uri.removeprefix("file:").removeprefix("//"))
    path = path and posixpath.normpath(path).removeprefix(f"{workspace}/")
    return Breach(path, place.region.start_line, result.rule_id or result.rule.id)
