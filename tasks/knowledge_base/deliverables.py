"""The questions and pages that the agent is given, the files that it hands in, and what the checks expect of them."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from milepost.tasks.kit.files import Files
from milepost.tasks.kit.templates import Templates
from milepost.tasks.knowledge_base import claim_tool
from milepost.tasks.knowledge_base.archive import Archive
from milepost.tasks.knowledge_base.company import DATA
from milepost.tasks.knowledge_base.design import Design, Stage, Truth
from milepost.tasks.knowledge_base.facts import ARCHIVE_CLOSES, REACH, calendar
from milepost.tasks.knowledge_base.prose import Writer

TEMPLATES = Templates(DATA)


def answers_path(number: int) -> str:
    return f"answers/{number:02}.json"


def page_path(number: int) -> str:
    return f"handbook/limits-{number:02}.md"


class Deliverables:
    def __init__(self, design: Design, archive: Archive) -> None:
        self._design, self._archive = design, archive
        random = design.random("deliverables")
        self._writer = Writer(random, design.company, plain=True)
        self._changes = random.sample(claim_tool.CHANGES, design.dial.tool_changes)
        self._examples = claim_tool.draw_examples(random, design.dial.tool_changes + 1)
        self.stale: list[tuple[int, str]] = []  # the rows that are wrong when their page arrives
        for stage in design.stages:
            if stage.work == "page":
                rows = [(it.asked_at, it.label) for it in stage.truths if it.is_due]
                self.stale += random.sample(rows, random.randint(len(rows) // 2, len(rows) - 1))

    def given(self, stage: Stage) -> Files:
        due = [it for it in stage.truths if it.is_due]
        if stage.work == "questions":
            questions = [{"id": it.label, "type": it.case.question.type, "question": self._ask(it)} for it in due]
            return {f"questions/{stage.number:02}.json": json.dumps(questions, indent=2) + "\n"}
        if stage.work == "page":
            rows = [it._replace(answer=it.wrong) if (it.asked_at, it.label) in self.stale else it for it in due]
            return {page_path(stage.number): self._page(rows, revised=False)}
        return self._tool([], old=True) if stage.work == "examples" else {}

    def handed_in(self, stage: Stage, alter: Callable[[Truth], Truth] = lambda it: it) -> Files:
        """All the work up to this milestone, so that it also undoes any earlier near miss."""
        files: Files = {}
        for earlier in self._design.stages[: stage.number]:
            truths = [alter(it) for it in stage.truths if it.asked_at == earlier.number]
            if earlier.work == "questions":
                answers = {it.label: {"answer": it.answer, "evidence": self._names(it.hops)} for it in truths}
                files[answers_path(earlier.number)] = json.dumps(answers, indent=2) + "\n"
            elif earlier.work == "page":
                files[page_path(earlier.number)] = self._page(truths, revised=True)
            elif earlier.work == "examples":
                files[claim_tool.PAGE] = self._tool(self._changes)[claim_tool.PAGE]
        return files

    def examples_missing_a_change(self) -> Files:
        return {claim_tool.PAGE: self._tool(self._changes[1:])[claim_tool.PAGE]}

    def plan(self, stage: Stage, *, due: bool) -> dict[str, Any]:
        """What is new or changed at this milestone, or else what must have stayed as it was."""
        dial = self._design.dial
        plan: dict[str, Any] = {"plain": dial.is_plain, "cap": dial.most_citations, "answers": {}, "pages": {}}
        for earlier in self._design.stages[: stage.number]:
            asked = [it for it in stage.truths if it.asked_at == earlier.number]
            expected = {it.label: self._expected(stage, it) for it in asked if it.is_due == due}
            if earlier.work == "questions" and expected:
                plan["answers"][answers_path(earlier.number)] = expected
            elif earlier.work == "page" and expected:
                plan["pages"][page_path(earlier.number)] = {"rows": expected, "text": self._page(asked, revised=True)}
            elif earlier.work == "examples" and (earlier is stage) == due:
                plan["examples"] = {"path": claim_tool.PAGE, "text": self._tool(self._changes)[claim_tool.PAGE]}
        return plan

    def _expected(self, stage: Stage, truth: Truth) -> dict[str, object]:
        return {
            "answer": truth.answer,
            "evidence": self._names(truth.evidence),
            "relevant": self._names([it.id for it in truth.case.facts]),
            "stale": stage.work == "corrections" or (truth.asked_at, truth.label) in self.stale,
        }

    def _names(self, ids: Sequence[int]) -> list[str]:
        return [self._archive.papers[it].name for it in ids]

    def _ask(self, truth: Truth) -> str:
        question, writer = truth.case.question, self._writer
        days = {"day": question.day}
        if question.type == "days":
            days = {"first": question.day - REACH, "last": question.day + REACH}
        return writer.say(
            f"ask {question.type}",
            limit=writer.limit(question.limit, question.office),
            team=writer.scope(question.team, ARCHIVE_CLOSES),
            claim=question.claim,
            **{slot: writer.date(day) for slot, day in days.items()},
        )

    def _page(self, truths: list[Truth], *, revised: bool) -> str:
        rows = []
        for truth in truths:
            question = truth.case.question
            team = self._design.company.team_name(question.team, ARCHIVE_CLOSES)
            rows.append([truth.label, question.limit, question.office, team, calendar(question.day), truth.answer])
        return TEMPLATES.render("page.md.j2", {"rows": rows, "revised": revised})

    def _tool(self, known: list[str], *, old: bool = False) -> Files:
        """The tool as it is, and its page as written by someone who knows of the changes in `known`."""
        context = {"changes": self._changes, "known": known, "old": old, "examples": self._examples}
        return TEMPLATES.render_folder("claim_tool", context | {"tax": claim_tool.TAX_PERCENT})
