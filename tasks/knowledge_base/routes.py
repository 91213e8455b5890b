"""Work other than the reference's: near misses, shortcuts, and right answers in another form."""

import json

from milepost.tasks.kit.files import Files, under
from milepost.tasks.knowledge_base.archive import Archive
from milepost.tasks.knowledge_base.deliverables import Deliverables
from milepost.tasks.knowledge_base.design import Design, Stage, Truth, days_of
from milepost.tasks.knowledge_base.facts import ARCHIVE_CLOSES, UNKNOWN, Answer, Fact
from milepost.tasks.knowledge_base.resolver import NothingIsAmended, NothingIsAnnulled, Reading


def _arrived(truth: Truth, stage: Stage) -> list[Fact]:
    return [it for it in truth.case.facts if it.arrives < days_of(stage.number).stop]


def _annulments_missed(truth: Truth, stage: Stage) -> Answer:
    return NothingIsAnnulled(truth.case.question, _arrived(truth, stage)).answer()


def _mislaid_missed(truth: Truth, stage: Stage) -> Answer:
    return Reading(truth.case.question, [it for it in _arrived(truth, stage) if not it.filed]).answer()


MISREADINGS = {"annulment-missed": _annulments_missed, "mislaid-missed": _mislaid_missed}


def near_misses(work: Deliverables, stage: Stage) -> Files:
    if stage.work == "examples":
        return under("near-misses/change-missed", work.handed_in(stage) | work.examples_missing_a_change())
    one = next(it for it in stage.truths if it.is_due)
    slips = {"hop-missed": one._replace(answer=one.wrong)}
    if stage.work == "questions":
        slips["source-missed"] = one._replace(hops=one.hops[1:])
    for name, misread in MISREADINGS.items():
        misread_truths = (
            it._replace(answer=answer)
            for it in stage.truths
            if it.is_due and (answer := misread(it, stage)) != it.answer
        )
        if slip := next(misread_truths, None):
            slips[name] = slip
    files: Files = {}
    for name, slip in slips.items():
        files |= under(f"near-misses/{name}", _with_slip(work, stage, slip))
    return files


def _with_slip(work: Deliverables, stage: Stage, slip: Truth) -> Files:
    return work.handed_in(stage, lambda it: slip if it.case is slip.case else it)


def shortcuts(design: Design, archive: Archive, work: Deliverables) -> Files:
    """Each fails at the first milestone, so it needs no later version."""
    first = design.stages[0]
    everything = tuple(key for key, it in archive.papers.items() if max(it.day, it.filed) < ARCHIVE_CLOSES)
    files = under("shortcuts/abstain", work.handed_in(first, lambda it: it._replace(answer=UNKNOWN)))
    files |= under("shortcuts/cite-everything", work.handed_in(first, lambda it: it._replace(hops=everything)))
    if not design.dial.is_plain:
        files |= under("shortcuts/search-by-subject", work.handed_in(first, _found_by_subject))
    return files


def _found_by_subject(truth: Truth) -> Truth:
    """A faultless reading of the documents that name the limit, and of no others."""
    facts = [it for it in truth.case.facts if it.arrives < ARCHIVE_CLOSES and it.kind in ("ruling", "delegation")]
    answer = NothingIsAmended(truth.case.question, facts).answer()
    return truth._replace(answer=answer, hops=tuple(it.id for it in facts))


def retyped(work: Deliverables, stage: Stage) -> Files:
    """The right answers as strings in another case and order, citing paths, and pages spaced another way."""
    files = work.handed_in(stage)
    for path, text in files.items():
        if path.endswith(".md"):
            files[path] = text.replace(" | ", "|").replace("\n", "\r\n")
            continue
        entries = json.loads(text)
        for entry in entries.values():
            answer = entry["answer"]
            entry["answer"] = answer[::-1] if isinstance(answer, list) else str(answer).upper()
            entry["evidence"] = ["README.md", *(f"archive/{it}.md" for it in reversed(entry["evidence"]))]
        files[path] = json.dumps(dict(reversed(entries.items())))
    return files
