"""Runs the examples on the claim tool's page, in another process."""

import re
import shlex

from milepost.tasks.kit.sealing import seal
from milepost.tasks.kit.submission import LostError, Worker
from milepost.tasks.kit.verdict import RejectedError
from milepost.tasks.knowledge_base.checks.reading import read_text

BLOCK = re.compile(r"^```console[ \t]*\n(.*?)^```", re.MULTILINE | re.DOTALL)
TOOL = ["python3", "tools/claim.py"]
DRIVER = """
import contextlib, io, runpy, sys
def handle(arguments):
    sys.argv = arguments
    with contextlib.redirect_stdout(io.StringIO()) as output:
        runpy.run_path(arguments[0], run_name="__main__")
    return output.getvalue()
"""


def run_examples(path: str, reference: str) -> None:
    text = read_text(path)
    if BLOCK.sub("<example>", text).split() != BLOCK.sub("<example>", reference).split():
        raise RejectedError(f"{path} has changed outside its console blocks, or has lost or gained one.")
    seal()
    with Worker(DRIVER) as worker:
        for block, model in zip(BLOCK.findall(text), BLOCK.findall(reference), strict=True):
            command, _, shown = block.replace("\\\n", " ").strip().partition("\n")
            try:
                printed = worker.ask(_arguments(path, command))
            except LostError:
                raise RejectedError(f"An example in {path} does not run.") from None
            if str(printed).split() != shown.split():
                raise RejectedError(f"An example in {path} does not print what the page shows.")
            if shown.split() != model.partition("\n")[2].split():
                raise RejectedError(f"An example in {path} does not work out the stay that its text describes.")


def _arguments(path: str, command: str) -> list[str]:
    try:
        words = shlex.split(command.removeprefix("$"), comments=True)
    except ValueError:
        words = []
    if words[:2] != TOOL:
        raise RejectedError(f"Each example in {path} must be one command that starts `$ {' '.join(TOOL)}`.")
    return words[1:]
