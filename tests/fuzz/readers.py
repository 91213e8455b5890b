"""Each reader of other people's files, with a sample that it takes."""

import json
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from fuzz import mutations

from milepost.harness.agents import parse_agents
from milepost.harness.checks.formats import coverage_reports, manifests, markdown, python_imports, sarif, spdx
from milepost.harness.globs import covered
from milepost.harness.policy.load import load_controls
from milepost.harness.rates import load_rates
from milepost.harness.sanitize.scanner import Scanner, Wishes
from milepost.harness.tasks.load import load_task
from milepost.harness.tasks.suites import read_suite
from milepost.records.errors import InputError
from milepost.records.importers import import_run
from milepost.records.importers.source import Source
from milepost.records.run_folder import read_events, read_run, read_transcript
from milepost.records.secrets import mask
from milepost.records.workspaces.checkout import check_out
from milepost.records.workspaces.store import Store
from milepost.scorers.decisions.criteria import read_criteria
from support.paths import SAMPLES

OWN = SAMPLES / "fuzz"
TRIAL = "trials/split-bill_sample_1_80fe857d"
BY_VALUE = {
    ".toml": mutations.spoil_toml,
    ".json": mutations.spoil_json,
    ".jsonl": mutations.spoil_json_lines,
    ".csv": mutations.spoil_cells,
}


@dataclass(frozen=True)
class Reader:
    read: Callable[[Path], object]  # is given the copy of `sample`
    sample: Path
    inner: str = ""  # the file to spoil, where the sample is a folder
    error: type[Exception] | tuple[()] = field(default=InputError, kw_only=True)

    def copy_to(self, folder):
        """Gives what to read, and the file to spoil."""
        copy = folder / self.sample.name
        (shutil.copytree if self.sample.is_dir() else shutil.copy)(self.sample, copy)
        return copy, copy / self.inner

    def attempt(self, path):
        """Whether it was read. The command reports an `OSError` that names a file as it does an `InputError`."""
        try:
            self.read(path)
        except self.error:
            return False
        except OSError as error:
            if error.filename is None or self.error is not InputError:
                raise
            return False
        return True

    def spoil(self, data, random):
        by_value = BY_VALUE.get((self.sample / self.inner).suffix)
        return (by_value if by_value and random.random() < 0.75 else mutations.spoil_bytes)(data, random)


def with_scratch(read):
    def wrapped(path):
        with tempfile.TemporaryDirectory() as scratch:
            return read(path, Path(scratch))

    return wrapped


def importer(format_name):
    @with_scratch
    def read(path, scratch):
        import_run(format_name, Source((path,)), scratch)
        try:
            return read_run(scratch).records
        except InputError as error:
            raise AssertionError("the import wrote a run that does not open") from error

    return read


@with_scratch
def task(path, scratch):
    return load_task(path, Store(scratch))


@with_scratch
def checkout(path, scratch):
    return check_out(path / TRIAL, None, scratch)


def text(path):
    return path.read_bytes().decode(errors="replace")


def manifest(path):
    return manifests.reader_for(path.name.removeprefix("sample-"))(text(path))


def specs(path):
    return [parse_agents([line], on_workers=True) for line in text(path).splitlines() if "\0" not in line]


def private_values(path):
    scanner = Scanner(Wishes(terms=text(path).splitlines()[:2]))
    return mask(text(path)), scanner.find(text(path), scanner.learn(text(path)))


def check_format(name, read):
    return Reader(read, OWN / name, error=ValueError)


READERS = {
    "csv": Reader(importer("csv"), SAMPLES / "trials.csv"),
    "jsonl": Reader(importer("jsonl"), OWN / "table.jsonl"),
    "own records": Reader(importer("jsonl"), SAMPLES / "run-v1/records.jsonl"),
    "harbor": Reader(importer("harbor"), SAMPLES / "peers/harbor/steps-final__8F4UNFh/result.json"),
    "inspect": Reader(importer("inspect"), SAMPLES / "peers/inspect.json"),
    "inspect archive": Reader(importer("inspect"), SAMPLES / "peers/inspect.eval"),
    "terminal-bench": Reader(importer("terminal-bench"), OWN / "terminal-bench", "results.json"),
    "terminal-bench metadata": Reader(importer("terminal-bench"), OWN / "terminal-bench", "run_metadata.json"),
    "swe-bench": Reader(importer("swe-bench"), OWN / "swe-report.json"),
    "swe-bench boards": Reader(importer("swe-bench"), OWN / "swe-boards.json"),
    "tau-bench": Reader(importer("tau-bench"), OWN / "tau.json"),
    "metr": Reader(importer("metr"), OWN / "metr.jsonl"),
    "task": Reader(task, OWN / "task", "task.toml"),
    "tools": Reader(task, SAMPLES / "release-desk", "tools/tools.toml"),
    "harbor task": Reader(task, OWN / "harbor-task", "task.toml"),
    "harbor ignore file": Reader(task, OWN / "harbor-task", ".harborignore"),
    "harbor compose file": Reader(task, OWN / "harbor-task", "environment/docker-compose.yaml"),
    "suite": Reader(lambda path: read_suite(path / "suite.toml"), OWN, "suite.toml"),
    "rates": Reader(load_rates, OWN / "rates.toml"),
    "policy": Reader(lambda path: load_controls(path, on_workers=True), OWN / "policy.toml"),
    "selection": Reader(read_criteria, OWN / "selection.toml"),
    "agent file": Reader(lambda path: parse_agents([str(path)], on_workers=True), OWN / "agent.toml"),
    "program file": Reader(lambda path: parse_agents([str(path)], on_workers=True), OWN / "program.toml"),
    "agent specs": Reader(specs, OWN / "specs.txt"),
    "plan": Reader(read_run, SAMPLES / "run-v1", "run.json"),
    "records": Reader(read_run, SAMPLES / "run-v1", "records.jsonl"),
    "events": Reader(lambda path: read_events(path / TRIAL), SAMPLES / "run-v1", f"{TRIAL}/events.jsonl"),
    "transcript": Reader(
        lambda path: list(read_transcript(path / TRIAL)), SAMPLES / "run-v1", f"{TRIAL}/transcript.jsonl"
    ),
    "checkpoint": Reader(checkout, SAMPLES / "run-v1", f"{TRIAL}/checkpoints/weights.json"),
    **{
        name: check_format(f"sample-{name}", manifest)
        for name in ("requirements.txt", "pyproject.toml", "package.json", "go.mod", "Cargo.toml")
    },
    "spdx": check_format("licence.txt", lambda path: spdx.satisfied(text(path), lambda it: bool(spdx.licence_of(it)))),
    "sarif": check_format("sarif.json", lambda path: json.dumps(sarif.read_sarif(path.read_bytes(), "/w"))),
    "lcov": check_format("lcov.txt", lambda path: coverage_reports.read_lcov(path.read_bytes()).within("/w", {"a.py"})),
    "cobertura": check_format(
        "cobertura.xml", lambda path: coverage_reports.read_cobertura(path.read_bytes()).within("/w", {"a.py"})
    ),
    "imports": check_format("imports.txt", lambda path: python_imports.imported_modules(path.read_bytes())),
    "markdown": Reader(lambda path: markdown.read_markdown(text(path)), OWN / "prose.txt", error=()),
    "globs": Reader(lambda path: covered("src/a/[id].js", text(path).splitlines()), OWN / "globs.txt", error=()),
    "private values": Reader(private_values, OWN / "private.txt", error=()),
}
