"""What a regrade changed, as `regrade.json` and as text."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from milepost.records.events import Judged
from milepost.records.record import Outcome, Record
from milepost.records.text import counted, printable

CHANGES_FILE = "regrade.json"
MAX_TRIALS_SHOWN = 30


class VerdictChange(Struct, frozen=True, kw_only=True):
    """None is no verdict: the check was not there, or broke."""

    submission: str
    check: str | None  # None for the submission as a whole
    before: bool | None
    after: bool | None


class Result(Struct, frozen=True, kw_only=True):
    outcome: Outcome
    reason: str | None
    rejections: int | None
    hints: int | None
    repairs: int | None


class TrialChange(Struct, frozen=True, kw_only=True):
    trial_id: str
    submissions: int  # those judged again
    before: Result
    after: Result
    verdicts: tuple[VerdictChange, ...] = ()


class Changes(Struct, frozen=True, kw_only=True):
    schema_version: Literal[1] = 1
    source: str
    trials: tuple[TrialChange, ...]


def compare(before: Record, after: Record, then: Mapping[str, Judged | None], now: Mapping[str, Judged]) -> TrialChange:
    verdicts = []
    for name, judged in now.items():
        old, new = _by_check(then[name]), _by_check(judged)
        verdicts += [
            VerdictChange(submission=name, check=check, before=old.get(check), after=new.get(check))
            for check in old | new
            if old.get(check) != new.get(check)
        ]
    return TrialChange(
        trial_id=before.trial_id,
        submissions=len(now),
        before=_result(before),
        after=_result(after),
        verdicts=tuple(verdicts),
    )


def as_text(changes: Changes) -> str:
    trials = changes.trials
    judged = f"Judged {counted(sum(each.submissions for each in trials), 'submission')} again"
    lines = [f"{judged}, in {counted(len(trials), 'trial')}."]
    moved = [each for each in trials if each.before != each.after]
    flips = [verdict for each in trials for verdict in each.verdicts]
    if not (moved or flips):
        return f"{lines[0]} No verdict or outcome changed."
    if flips:
        lines += ["", "Verdicts that changed:", *_flips(flips)]
    before, after = (Counter(getattr(each, side).outcome for each in trials) for side in ("before", "after"))
    lines += [
        "",
        "Outcomes:",
        *(f"  {each}: {before[each]} -> {after[each]}" for each in Outcome if each in before + after),
    ]
    if moved:
        lines += ["", "Trials that changed:", *map(_trial, moved[:MAX_TRIALS_SHOWN])]
    if len(moved) > MAX_TRIALS_SHOWN:
        lines.append(f"  and {len(moved) - MAX_TRIALS_SHOWN} more, in {CHANGES_FILE}")
    return "\n".join(map(printable, lines))


def _flips(flips: Sequence[VerdictChange]) -> Iterator[str]:
    words = {True: "pass", False: "fail", None: "none"}
    for check in sorted({flip.check for flip in flips}, key=lambda check: (check is None, check)):
        counts = Counter(f"{words[flip.before]} -> {words[flip.after]}" for flip in flips if flip.check == check)
        yield f"  {check or 'whole submissions'}: {', '.join(f'{n} {how}' for how, n in sorted(counts.items()))}"


def _trial(change: TrialChange) -> str:
    parts = [f"{change.before.outcome} -> {change.after.outcome}"]
    for name in ("rejections", "hints", "repairs"):
        if (before := getattr(change.before, name)) != (after := getattr(change.after, name)):
            parts.append(f"{name} {before} -> {after}")
    return f"  {change.trial_id}: {', '.join(parts)}" + (f" ({change.after.reason})" if change.after.reason else "")


def _by_check(judged: Judged | None) -> dict[str | None, bool]:
    if not judged:
        return {}
    return {None: judged.passed, **{f"{check.milestone}/{check.name}": check.passed for check in judged.checks}}


def _result(record: Record) -> Result:
    return Result(
        outcome=record.outcome,
        reason=record.reason,
        rejections=record.rejections,
        hints=record.interventions.hints,
        repairs=record.interventions.repairs,
    )
