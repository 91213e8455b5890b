"""SWE-bench's rows, as tasks in Harbor's form: each has an image of its own, with the repository in it."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec
import tomli_w

from milepost.records.errors import InputError
from milepost.tasks.kit.files import write_files

COLUMNS = ("instance_id", "base_commit", "problem_statement", "test_patch", "FAIL_TO_PASS", "PASS_TO_PASS")
PLUGIN = Path(__file__).parent / "verifier/milepost_reward.py"
TEST_SECONDS = 1800
# As SWE-bench's own images are laid out.
USUAL = {
    "workdir": "/testbed",
    "env": {
        "PATH": "/opt/miniconda3/envs/testbed/bin:/opt/miniconda3/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
    },
}
VERIFIER = """#!/bin/bash
[ ! -d /opt/miniconda3/envs/testbed ] || . /opt/miniconda3/bin/activate testbed
if [ -s /tests/test.patch ]; then
  git apply --numstat -z /tests/test.patch | cut -z -f3- | while IFS= read -r -d '' path; do
    git checkout -q {commit} -- "$path" 2>/dev/null || rm -f -- "$path"
  done
  git apply /tests/test.patch || exit 1
fi
PYTHONPATH=/tests${{PYTHONPATH:+:$PYTHONPATH}} "$(command -v python || command -v python3)" -m pytest \\
  -p milepost_reward --continue-on-collection-errors -- {files}
"""


class _Row(msgspec.Struct):
    instance_id: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9][\w.-]{0,199}\Z")]
    base_commit: Annotated[str, msgspec.Meta(pattern=r"^\w[\w./-]*\Z")]
    problem_statement: Annotated[str, msgspec.Meta(pattern=r"\S")]
    fail_to_pass: Annotated[list[str], msgspec.Meta(min_length=1)]
    pass_to_pass: list[str] | None
    test_patch: str | None
    patch: str | None = None
    image: str | None = None
    image_name: str | None = None
    docker_image: str | None = None

    @property
    def tests(self) -> list[str]:
        """Some lists were read from a console, and hold its progress marks."""
        return [
            name for name in (*self.fail_to_pass, *(self.pass_to_pass or ())) if not re.fullmatch(r"\[[\d%\]]*", name)
        ]


def write_tasks(source: str, rows: Iterable[Mapping[str, Any]], scratch: Path) -> list[Path]:
    read = [_read(source, row) for row in rows]
    if others := [row.instance_id for row in read if not all("::" in name for name in row.tests)]:
        raise InputError(
            f"{source}: test runners other than pytest are not supported, and {len(others)} of the {len(read)} rows "
            f"use one, such as {others[0]}. Choose the rest with patterns, as in '{source}#astropy*,sphinx*'."
        )
    folders = [scratch / str(number) / row.instance_id for number, row in enumerate(read)]
    for row, folder in zip(read, folders, strict=True):
        write_files(_files(row), folder)
    return folders


def _read(source: str, row: Mapping[str, Any]) -> _Row:
    try:
        lists = {key: json.loads(row[key]) for key in ("fail_to_pass", "pass_to_pass") if isinstance(row[key], str)}
        return msgspec.convert({**row, **lists}, _Row)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: the row {row['instance_id']}: {error}. Correct it.") from None


def _files(row: _Row) -> dict[str, str | bytes]:
    usual = f"swebench/sweb.eval.x86_64.{row.instance_id.lower().replace('__', '_1776_')}:latest"
    image = row.image or row.image_name or row.docker_image or usual
    environment = {"docker_image": image, "network_mode": "no-network", **(USUAL if "sweb.eval" in image else {})}
    test_files = shlex.join(dict.fromkeys(name.partition("::")[0] for name in row.tests))
    solution = {
        "solution/solve.sh": "#!/bin/bash\ngit apply /solution/fix.patch\n",
        "solution/fix.patch": _ended(row.patch),
    }
    return {
        "task.toml": tomli_w.dumps({"verifier": {"timeout_sec": TEST_SECONDS}, "environment": environment}),
        "instruction.md": f"Change the repository in this folder to resolve this issue.\n\n{row.problem_statement}\n",
        "tests/test.sh": VERIFIER.format(commit=row.base_commit, files=test_files),
        "tests/test.patch": _ended(row.test_patch),
        "tests/required.json": json.dumps(row.tests),
        f"tests/{PLUGIN.name}": PLUGIN.read_bytes(),
        **(solution if row.patch else {}),
    }


def _ended(patch: str | None) -> str:
    return f"{patch}\n" if patch and not patch.endswith("\n") else patch or ""
