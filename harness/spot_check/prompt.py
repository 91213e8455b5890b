"""Shows each submission of a sample with nothing that would give its verdict away: no round, agent or feedback."""

from milepost.harness.console import ask, page
from milepost.harness.recording import Recording
from milepost.harness.spot_check.answers import Answers
from milepost.harness.spot_check.sample import Case, Sample
from milepost.records.events import RoundStarted
from milepost.records.workspaces.checkpoints import START
from milepost.records.workspaces.diff import unified_diff

VERDICTS = {"pass": True, "fail": False, "unsure": None}
PROMPT = "pass, fail or unsure, and any note (or show, earlier, quit) > "


def put_to_reviewer(sample: Sample, answers: Answers) -> None:
    for number, (case, _) in enumerate(sample.drawn, 1):
        if not answers.on(case):
            print(f"\n=== Submission {number} of {len(sample.drawn)} ===")
            _put(case, answers)


def _put(case: Case, answers: Answers) -> None:
    recording = Recording(case.folder)
    milestone = next(each.milestone for each in recording.rounds if each.name == case.name)
    told = {
        each.milestone: first.message
        for each in recording.rounds
        if each.number == 1 and (first := each.find(RoundStarted))
    }
    earlier = list(told)[: list(told).index(milestone)]
    before, after = (recording.workspace(name) or {} for name in (earlier[-1] if earlier else START, case.name))
    word, note = "show", ""
    while word not in VERDICTS:
        if word == "show":
            page("Instruction", told[milestone])
            page("Diff", unified_diff(before, after, recording.store) or "Nothing was changed.")
        elif word == "earlier":
            page("Earlier instructions, which still bind", "\n\n".join(told[name] for name in earlier) or "None.")
        elif word in ("q", "quit"):
            raise EOFError
        word, _, note = ask(PROMPT).partition(" ")
        word = word.lower()
    answers.add(case, note.strip(), passed=VERDICTS[word])
