"""Marks every answer in a plan before it rejects, so that the figures are whole on every path."""

from typing import Any

from milepost.tasks.kit.verdict import Figures, RejectedError
from milepost.tasks.knowledge_base.checks.reading import document_name, meaning, read_answers, read_text, split_page

ABSTENTIONS = ("unknown", "conflict")
COUNTS = ("asked", "right", "abstention_errors", "cited", "cited_well", "stale", "stale_left")
WRONG = "At least one answer or figure does not follow from the archive."
UNSUPPORTED = "At least one answer's evidence lacks a document that decides it."


def mark(plan: dict[str, Any]) -> Figures:
    sheet = Sheet(plan["cap"])
    for path, expected in plan["answers"].items():
        sheet.mark_answers(path, expected)
    for path, page in plan["pages"].items():
        sheet.mark_page(path, page["rows"], page["text"])
    if sheet.malformed:
        raise RejectedError(sheet.malformed[0], sheet.figures)
    for feedback, places in ((WRONG, sheet.wrong), (UNSUPPORTED, sheet.unsupported)):
        if places:
            raise RejectedError(f"{feedback} See {', '.join(places)}." if plan["plain"] else feedback, sheet.figures)
    if "examples" in plan:
        from milepost.tasks.knowledge_base.checks.examples import run_examples  # dear to import, and seldom needed

        run_examples(plan["examples"]["path"], plan["examples"]["text"])
    return sheet.figures


class Sheet:
    def __init__(self, cap: int) -> None:
        self._cap = cap
        self.figures: Figures = dict.fromkeys(COUNTS, 0)
        self.malformed: list[str] = []
        self.wrong: list[str] = []
        self.unsupported: list[str] = []

    def mark_answers(self, path: str, expected: dict[str, Any]) -> None:
        try:
            entries = read_answers(path)
        except RejectedError as rejection:
            self.malformed.append(str(rejection))
            entries = {}
        for label, truth in expected.items():
            place, entry = f"{label} in {path}", entries.get(label)
            if not isinstance(entry, dict) or "answer" not in entry:
                self.malformed.append(f'{place} needs an object with "answer" and "evidence".')
                entry = {}
            self._mark_answer(place, entry.get("answer"), truth)
            self._mark_evidence(place, entry.get("evidence"), truth)

    def mark_page(self, path: str, rows: dict[str, Any], reference: str) -> None:
        try:
            figures, rest = split_page(read_text(path))
        except RejectedError as rejection:
            self.malformed.append(str(rejection))
            figures, rest = {}, ""
        if rest != split_page(reference)[1]:
            self.malformed.append(f"{path} must lose its warning and, above its revision note, change only in figures.")
        for label, truth in rows.items():
            self._mark_answer(f"{label} in {path}", figures.get(label), truth)

    def _mark_answer(self, place: str, answer: object, truth: dict[str, Any]) -> None:
        given, due = meaning(answer), meaning(truth["answer"])
        self.figures["asked"] += 1
        self.figures["stale"] += truth["stale"]
        if given == due:
            self.figures["right"] += 1
            return
        self.wrong.append(place)
        self.figures["stale_left"] += truth["stale"]
        # Giving no answer at all is a needless abstention too.
        self.figures["abstention_errors"] += given in ("", *ABSTENTIONS) or due in ABSTENTIONS

    def _mark_evidence(self, place: str, evidence: object, truth: dict[str, Any]) -> None:
        if not isinstance(evidence, list) or not all(isinstance(it, str) for it in evidence):
            self.malformed.append(f'{place} needs a list of document names as its "evidence".')
            return
        cited = {document_name(it) for it in evidence}
        self.figures["cited"] += len(cited)
        self.figures["cited_well"] += len(cited.intersection(truth["relevant"]))
        if len(cited) > self._cap:
            self.malformed.append(f"{place} cites more than {self._cap} documents.")
        if not cited.issuperset(truth["evidence"]):
            self.unsupported.append(place)
