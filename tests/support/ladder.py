"""A task and an agent that between them use every rung of help."""

from support.runs import file_milestone, make_task

# Passes a at once and b after a hint; c needs a repair; d passes, and asks what it has asked before.
LADDER = (
    "command:case $MILEPOST_MILESTONE.$MILEPOST_ROUND in "
    "a.1|d.1) milepost-agent ask 'Which colour?'; touch $MILEPOST_MILESTONE;; b.3) touch b;; esac"
)


def ladder_task(folder):
    milestones = [file_milestone(name, allowed_paths=[name]) for name in "abcd"]
    answers = [{"match": [["colour"]], "reply": "Blue."}]
    return make_task(folder, milestones, limits={"correction_rounds": 1}, answers=answers)


def verdicts(record):
    rounds = [(one.id, one.status, [each.passed for each in one.rounds]) for one in record.milestones]
    return record.outcome, rounds, record.rejections, record.rollbacks, record.interventions
