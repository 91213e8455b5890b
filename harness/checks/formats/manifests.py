"""The dependencies and licences that a project's manifests declare."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec
from packaging.utils import canonicalize_name

MAX_BYTES = 256 * 1024
MAX_DOTS = 200  # on a line of TOML, whose parser takes quadratic memory over a dotted key
REQUIREMENTS_FILE = re.compile(r"(^|/)([^/]*requirements[^/]*|requirements/[^/]+)\.(txt|in)$", re.IGNORECASE)
REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*+)\s*+(?:$|[\[(<>=!~;@]|--)")
OPTION = re.compile(r"(-[a-z]|--[a-z-]+)[\s=]*(.*)")
ARCHIVES = (".whl", ".zip", ".tar.gz")
NPM_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
CARGO_TABLES = ("dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies", "build_dependencies")

Table = dict[str, Any]


@dataclass(frozen=True)
class Manifest:
    ecosystem: str
    dependencies: list[str]  # the project's own parts are not among them
    licences: list[str] = field(default_factory=list)
    includes: list[str] = field(default_factory=list)  # other requirements files


def canonical(ecosystem: str, name: str) -> str:
    return canonicalize_name(name) if ecosystem in ("python", "cargo") else name


def reader_for(path: str) -> Callable[[str], Manifest] | None:
    by_name = {"pyproject.toml": _pyproject, "package.json": _package_json, "go.mod": _go_mod, "cargo.toml": _cargo}
    return by_name.get(path.rpartition("/")[2].lower(), read_requirements if REQUIREMENTS_FILE.search(path) else None)


def read_requirements(text: str) -> Manifest:
    manifest = Manifest("python", [])
    uncommented = re.sub(r"(?m)(^|[ \t])#.*", "", text)
    for line in filter(None, map(str.strip, uncommented.replace("\\\n", "").splitlines())):
        option, value = found.groups() if (found := OPTION.match(line)) else ("", line)
        if option in ("-r", "--requirement"):
            manifest.includes.append(value)
        elif option in ("", "-e", "--editable"):
            manifest.dependencies.extend(_python_name(value))
    return manifest


def _python_name(requirement: str) -> Iterator[str]:
    """A URL or an archive that names no package stands for itself."""
    requirement = requirement.strip()
    named = REQUIREMENT.match(requirement)
    if named and not named[1].endswith(ARCHIVES):
        yield named[1]
    elif "://" in requirement or requirement.endswith(ARCHIVES) or requirement.startswith(("/", "..")):
        yield egg[1] if (egg := re.search(r"[#&]egg=([\w.-]+)", requirement)) else requirement
    elif not requirement.startswith("."):
        raise ValueError("a line is not a requirement")


def _pyproject(text: str) -> Manifest:
    data = _toml(text)
    project, poetry = _at(data, "project"), _at(data, "tool", "poetry")
    groups = [
        project.get("dependencies", []),
        _at(data, "build-system").get("requires", []),
        _at(data, "tool", "uv").get("dev-dependencies", []),
        *_at(project, "optional-dependencies").values(),
        *_at(data, "dependency-groups").values(),
        *_at(data, "tool", "pdm", "dev-dependencies").values(),
    ]
    lines = [line for group in _as(groups, list[list[str | Table]]) for line in group if isinstance(line, str)]
    names = [name for line in lines for name in _python_name(line)]
    for table in (poetry, *(_at(poetry, "group", group) for group in _at(poetry, "group"))):
        names += [*_at(table, "dependencies"), *_at(table, "dev-dependencies")]
    own = ("python", canonicalize_name(_as(project.get("name", ""), str)))
    licences = [*_licence(project.get("license"), "text"), *_licence(poetry.get("license"), "text")]
    return Manifest("python", [name for name in names if canonicalize_name(name) not in own], licences)


def _package_json(text: str) -> Manifest:
    data = _parsed(json.loads, text)
    names = []
    for table in NPM_TABLES:
        for name, version in _as(_at(data, table), dict[str, str]).items():
            if alias := re.match(r"npm:(@?[^@]+)", version):
                names.append(alias[1])
            elif version.endswith((".tgz", ".tar.gz")) or not version.startswith(("file:", "link:", "workspace:", ".")):
                names.append(name)
    declared = [data.get("license"), *_as(data.get("licenses", []), list[Any])]
    return Manifest("npm", names, [licence for each in declared for licence in _licence(each, "type")])


def _go_mod(text: str) -> Manifest:
    required, local, block = [], set(), ""
    for line in text.splitlines():
        words = [word.strip('"`') for word in re.findall(r"=>|[()]|[^\s()]+", line.partition("//")[0])]
        if words == [")"] or words[1:] == ["(", ")"]:
            block = ""
        elif words[1:] == ["("]:
            block = words[0]
        elif words:
            verb, *rest = [block, *words] if block else words
            if verb == "require" and len(rest) == 2:
                required.append(rest[0])
            elif verb == "replace" and "=>" in rest[1:-1]:
                target = rest[rest.index("=>") + 1]
                if target.startswith("."):
                    local.add(rest[0])
                else:
                    required.append(target)
            elif verb not in ("module", "go", "toolchain", "godebug", "exclude", "retract", "tool", "ignore"):
                raise ValueError("a line is not a go.mod directive")
    if block:
        raise ValueError("a block is not closed")
    return Manifest("go", [name for name in required if name not in local])


def _cargo(text: str) -> Manifest:
    data = _toml(text)
    names = []
    for table in (data, _at(data, "workspace"), *(_at(data, "target", target) for target in _at(data, "target"))):
        for kind in CARGO_TABLES:
            for name, detail in _as(_at(table, kind), dict[str, str | Table]).items():
                if isinstance(detail, str):
                    names.append(name)
                elif "path" not in detail and not detail.get("workspace"):
                    names.append(_as(detail.get("package", name), str))
    declared = [_at(data, "package").get("license"), _at(data, "workspace", "package").get("license")]
    # Cargo once wrote a choice of licences with a slash.
    return Manifest("cargo", names, [one.replace("/", " OR ") for each in declared for one in _licence(each, "text")])


def _licence(declared: object, key: str) -> list[str]:
    """A table without `key` points to a file or a workspace, which is read in its own right."""
    value = declared.get(key) if isinstance(declared, dict) else declared
    return [] if value is None else [_as(value, str)]


def _toml(text: str) -> Table:
    if any(line.count(".") > MAX_DOTS for line in text.split("\n")):
        raise ValueError(f"a line has more than {MAX_DOTS} dots")
    return _parsed(tomllib.loads, text)


def _parsed(parse: Callable[[str], object], text: str) -> Table:
    try:
        return _at(parse(text))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _at(value: object, *keys: str) -> Table:
    if not isinstance(value, dict):
        raise ValueError("something else stands where a table should be")
    return _at(value.get(keys[0], {}), *keys[1:]) if keys else value


def _as(value: object, shape: Any) -> Any:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None
