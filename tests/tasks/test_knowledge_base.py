"""What `task validate` does not show of the knowledge-base family."""

import json
import re
from functools import cache

import pytest

from milepost.records.record import Workload
from milepost.tasks.kit.verdict import RejectedError
from milepost.tasks.knowledge_base import resolver
from milepost.tasks.knowledge_base.archive import Archive
from milepost.tasks.knowledge_base.checks.marking import mark
from milepost.tasks.knowledge_base.checks.reading import meaning
from milepost.tasks.knowledge_base.deliverables import Deliverables
from milepost.tasks.knowledge_base.design import compose, days_of
from milepost.tasks.knowledge_base.facts import ARCHIVE_CLOSES, CONFLICT, EXECUTIVE, REACH, UNKNOWN, Fact, Question
from milepost.tasks.knowledge_base.routes import near_misses

design_of = cache(compose)
DESIGNS = [(it, seed) for it in (Workload.LOW, Workload.MEDIUM) for seed in range(12)]
DESIGNS += [(Workload.HIGH, seed) for seed in range(3)]
QUESTION = Question("number", "hotel cap", "Lyon", "owner", "Search", "Research", day=100, claim=0)
GENERAL = Fact(1, "ruling", "owner", 10, amount=100)
LENT = Fact(2, "delegation", "owner", 20, "desk", start=20, end=40)
EXCEPTION = Fact(3, "ruling", "desk", 40, "Search", end=100, amount=150)
WITHDRAWAL = Fact(4, "withdrawal", "owner", 200, target=2)
ANNULMENT = Fact(6, "annulment", "owner", 90, "desk", start=30, end=40)
MOVE = Fact(7, "move", EXECUTIVE, 50, "Search", start=101, department="Commercial")
MOVED = [MOVE, Fact(8, "ruling", "owner", 60, "Commercial", amount=70)]
BACKDATING = Fact(9, "start", EXECUTIVE, 120, amount=100, target=7)


@pytest.mark.parametrize(
    ("facts", "answer"),
    [
        ([EXCEPTION], 100),
        ([LENT, EXCEPTION, ANNULMENT], 100),
        ([LENT, EXCEPTION, ANNULMENT._replace(end=39)], 150),
        ([LENT, EXCEPTION, ANNULMENT, Fact(5, "withdrawal", "owner", 95, target=6)], 150),
        ([LENT._replace(end=99), EXCEPTION, ANNULMENT, Fact(5, "withdrawal", "desk", 95, target=6)], 100),
        (MOVED, 100),
        ([*MOVED, BACKDATING], 70),
        ([*MOVED, BACKDATING._replace(body="owner")], 100),
        ([*MOVED, BACKDATING, Fact(5, "withdrawal", EXECUTIVE, 130, target=7)], 100),
        ([LENT, EXCEPTION], 150),
        ([LENT, EXCEPTION._replace(day=41)], 100),
        ([LENT, EXCEPTION._replace(end=99)], 100),
        ([LENT, EXCEPTION._replace(adopted=False)], 100),
        ([LENT, EXCEPTION, WITHDRAWAL], 100),
        ([LENT, EXCEPTION, WITHDRAWAL._replace(body="desk", day=30)], 150),
        ([LENT, EXCEPTION, WITHDRAWAL, Fact(5, "withdrawal", "owner", 210, target=4)], 150),
        ([LENT, EXCEPTION._replace(day=41), Fact(5, "end", "owner", 300, amount=41, target=2)], 150),
        ([LENT, EXCEPTION, Fact(5, "ruling", "owner", 90, "Research", amount=70)], 150),
        ([LENT, EXCEPTION, Fact(5, "ruling", "owner", 40, "Search", amount=70)], CONFLICT),
        ([LENT, EXCEPTION._replace(target=99)], UNKNOWN),
        (
            [LENT, EXCEPTION._replace(target=1, times=2, amount=0), Fact(5, "raise", "owner", 50, amount=5, target=1)],
            210,
        ),
    ],
)
def test_the_resolver_follows_the_readmes_rules(facts, answer):
    assert resolver.Reading(QUESTION, [GENERAL, *facts]).answer() == answer


def facts_at(truth, number):
    return [it for it in truth.case.facts if it.arrives < days_of(number).stop]


@pytest.mark.parametrize(("workload", "seed"), DESIGNS)
def test_each_answer_follows_from_what_has_arrived_and_needs_every_hop(workload, seed):
    design = design_of(workload, seed)
    for stage in design.stages:
        assert stage.work == "examples" or any(it.is_due for it in stage.truths)
        for truth in stage.truths:
            question, facts = truth.case.question, facts_at(truth, stage.number)
            assert resolver.Reading(question, facts).answer() == truth.answer != truth.wrong
            needed = [it.id for it in facts if resolver.without(question, facts, it) != truth.answer]
            assert set(truth.evidence) <= set(needed) == set(truth.hops)
            assert len(needed) <= design.dial.most_citations
            assert truth.asked_at < stage.number or len(needed) == design.dial.hops


@pytest.mark.parametrize(
    "naive", [resolver.AnyoneDecides, resolver.NothingLapses, resolver.NothingIsAmended, resolver.NewestWins]
)
@pytest.mark.parametrize("seed", range(3))
def test_a_naive_reading_gets_many_answers_wrong_at_high(naive, seed):
    cases = design_of(Workload.HIGH, seed).cases
    wrong = [it for it in cases if naive(it.question, it.facts).answer() != it.answer]
    assert len(wrong) > len(cases) / 5


def test_every_type_of_answer_and_both_abstentions_occur():
    cases = [it for seed in range(3) for it in design_of(Workload.HIGH, seed).cases]
    assert {it.question.type for it in cases} == {"number", "yes/no", "name", "date", "set", "days"}
    assert {UNKNOWN, CONFLICT, "yes", "no"} <= {it.answer for it in cases}


def test_an_amendment_names_its_target_by_number_or_by_body():
    design = design_of(Workload.HIGH, 0)
    archive = Archive(design)
    documents = archive.documents(range(2 * ARCHIVE_CLOSES))
    assert len(documents) == design.dial.documents
    assert not any(set(text) & set("{}[]|") for text in documents.values())
    by_number = []
    for fact in (it for case in design.cases for it in case.facts if it.target in archive.papers):
        target = archive.papers[fact.target]
        text = " ".join(documents[f"archive/{archive.papers[fact.id].name}.md"].split())
        assert target.name in text or target.body in text
        by_number.append(target.name in text)
    assert set(by_number) == {True, False}


def test_a_count_of_days_agrees_with_asking_about_each_day():
    cases = [it for it in design_of(Workload.HIGH, 0).cases if it.question.type == "days"]
    assert cases
    for case in cases:
        days = range(case.question.day - REACH, case.question.day + REACH + 1)
        questions = [case.question._replace(type="yes/no", day=it) for it in days]
        assert [resolver.Reading(it, case.facts).answer() for it in questions].count("yes") == case.answer


@pytest.mark.parametrize("seed", range(3))
def test_a_shared_decision_reaches_every_case_that_it_concerns(seed):
    design = design_of(Workload.HIGH, seed)
    company = design.company
    for case in design.cases:
        assert [it for it in case.facts if it.shared] == [
            it for it in company.shared if company.bears_on(it, case.question)
        ]
    late = [it for it in company.shared if it.day >= ARCHIVE_CLOSES]
    assert any(sum(it in case.hops for case in design.cases) > 1 for it in late)


@cache
def archive_of(seed):
    return Archive(design_of(Workload.HIGH, seed))


def test_a_missing_source_turns_up_and_not_before_its_delivery():
    design, archive = design_of(Workload.HIGH, 0), archive_of(0)
    sources = [it for case in design.cases for it in case.hops if it.filed and it.kind == "ruling"]
    paths = {f"archive/{archive.papers[it.id].name}.md" for it in sources}
    assert paths
    assert paths <= archive.documents(range(ARCHIVE_CLOSES, 2 * ARCHIVE_CLOSES)).keys()
    assert not paths & archive.documents(range(ARCHIVE_CLOSES)).keys()


def test_overlooking_an_annulment_or_a_mislaid_document_is_a_near_miss():
    design = design_of(Workload.HIGH, 0)
    work = Deliverables(design, archive_of(0))
    names = {path.split("/")[1] for stage in design.stages for path in near_misses(work, stage)}
    assert {"annulment-missed", "mislaid-missed"} <= names


def test_a_borrowed_subject_points_to_a_document_that_is_there():
    documents = archive_of(0).documents(range(ARCHIVE_CLOSES))
    text = " ".join(" ".join(documents.values()).split())
    names = re.findall(
        r"(?:limit ruled on|limit dealt with|the ruling) in \w+ \w+ (?:\w+ )?(?:of|in) ([A-Z]+-\d+)", text
    )
    assert len(names) > 20
    assert all(f"archive/{it}.md" in documents for it in names)
    assert not re.search(r",,|, \.|note of our", text.replace("Take note of", ""))


@pytest.mark.parametrize(
    ("typed", "answer"), [("€1,200", 1200), (85.0, 85), (True, "yes"), ("the  audit panel", "Audit Panel")]
)
def test_an_answer_may_be_typed_in_several_ways(typed, answer):
    assert meaning(typed) == meaning(answer) != meaning(120)


@pytest.fixture
def marked(tmp_path, monkeypatch):
    """Marks a file against three questions, and returns the rejection."""
    monkeypatch.chdir(tmp_path)
    truth = {"evidence": ["DR-1"], "relevant": ["DR-1", "DR-2"], "stale": True}
    expected = {f"Q{number}": truth | {"answer": it} for number, it in enumerate([100, UNKNOWN, 300], start=1)}

    def reject(data):
        (tmp_path / "a.json").write_bytes(data)
        with pytest.raises(RejectedError) as caught:
            mark({"plain": False, "cap": 3, "answers": {"a.json": expected}, "pages": {}})
        return caught.value

    return reject


def test_a_rejection_counts_the_faults_and_names_none(marked):
    answers = {"Q1": 100, "Q2": 5, "Q3": 301}
    entries = {label: {"answer": it, "evidence": ["DR-1", "DR-9"]} for label, it in answers.items()}
    rejection = marked(json.dumps(entries).encode("utf-8-sig"))
    assert "Q" not in str(rejection)
    counts = {"asked": 3, "right": 1, "abstention_errors": 1, "cited": 6, "cited_well": 3, "stale": 3, "stale_left": 2}
    assert rejection.figures == counts


@pytest.mark.parametrize(
    "data",
    [b"", b"\x80", b"[]", b"[" * 10**5, b" " * 2**21, b'{"Q1": 1}', b'{"Q1": {"answer": [[{}]], "evidence": [1]}}'],
    ids=range(7),
)
def test_a_garbled_file_is_rejected_with_its_figures(marked, data):
    figures = marked(data).figures
    assert (figures["asked"], figures["right"]) == (3, 0)


def test_faults_in_pages_and_in_accepted_work_are_named(court):
    trial = court("knowledge-base", Workload.MEDIUM, 1)
    milestone = trial.milestones[2]
    reference = trial.reference(milestone)
    tool, limits = "handbook/claim-tool.md", "handbook/limits-02.md"
    for path, old, new, words in [
        (tool, "$ python3 tools/claim.py", "$ echo", "must be one command"),
        (tool, "--rate", "--price", "does not run"),
        (tool, ".00", ".01", "does not print"),
        (limits, "30 days", "60 days", "needed no change"),
    ]:
        findings = trial.judge(milestone, {path: reference[path].replace(old, new)})
        assert any(words in (it.feedback or "") for it in findings.values())
