"""A shell command whose exit status is the verdict."""

import re
from typing import Annotated

import msgspec

from milepost.harness.checks.hearing import Hearing, ended_with
from milepost.harness.checks.protocol import CheckKind, Finding, abnormal
from milepost.harness.sandboxes.inside.command import MAX_REPORT_BYTES
from milepost.harness.sandboxes.result import CommandResult
from milepost.harness.tasks.spec import CheckSpec

MAX_FEEDBACK = 4000

# A check that trips up often exits 1, like one that says no. These lines give it away.
STUMBLES = {
    re.compile(r": (command )?not found$", re.MULTILINE): "failed, and a program was missing",
    re.compile(r": No module named "): "failed, and a Python module was missing",
    re.compile(r"^Traceback \(most recent call last\):$", re.MULTILINE): "failed with an uncaught Python exception",
}


class Report(msgspec.Struct, forbid_unknown_fields=True):
    """The decoder refuses NaN and the infinities by itself, since JSON has none."""

    feedback: str | None = None
    score: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    figures: Annotated[dict[Annotated[str, msgspec.Meta(max_length=100)], float], msgspec.Meta(max_length=100)] = {}


class CommandCheck(CheckKind):
    layer, concern = "end-to-end", "function"
    required = ("run",)

    def examine(self, spec: CheckSpec, hearing: Hearing) -> Finding:
        hearing.lay_out()
        return read_result(hearing.run(["sh", "-c", spec.run], result=True))


def read_result(result: CommandResult) -> Finding:
    if result.status not in (0, 1):
        raise ended_with(result.status)
    if len(result.report) > MAX_REPORT_BYTES:
        return abnormal("wrote a result of more than 1 MB")
    try:
        report = msgspec.json.decode(result.report.strip() or b"{}", type=Report)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        return abnormal(f"wrote a result that is not JSON with a score from 0 to 1 ({str(error)[:200]})")
    feedback = report.feedback[:MAX_FEEDBACK] if report.feedback else None
    stumble = next((how for sign, how in STUMBLES.items() if result.status and sign.search(result.output)), None)
    return Finding(result.status == 0, stumble, feedback, report.score, report.figures)
