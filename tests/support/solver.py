"""A scripted model that solves the sample task through the llm agent, for any number of trials at once."""

from dataclasses import replace

from support.provider import call, strings, submit
from support.runs import RIGHT_SPLIT, RIGHT_WEIGHTS, SPLIT_BILL

SECOND_INSTRUCTION = (SPLIT_BILL / "milestones/weights/instruction.md").read_text().strip()[:40]


def solve(body, **how):
    """Writes the solution of the latest milestone, and then submits. `how` changes each reply."""
    said = "\n".join(strings(body["messages"]))
    in_second = SECOND_INSTRUCTION in said
    written = "Wrote " in said.rpartition(SECOND_INSTRUCTION)[2]
    step = (
        submit() if written else call("write_file", path="bill.py", content=RIGHT_WEIGHTS if in_second else RIGHT_SPLIT)
    )
    return replace(step, **how)
