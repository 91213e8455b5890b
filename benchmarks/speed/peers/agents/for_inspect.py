import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import solver
from inspect_ai.util import OutputLimitExceededError, sandbox


@solver
def agent() -> Any:
    async def solve(state: object, generate: object) -> object:
        began = time.monotonic()
        for _ in range(int(os.environ["WORK_TIMES"])):
            with suppress(OutputLimitExceededError):
                await sandbox().exec(["bash", "-c", os.environ["WORK_COMMAND"]])
        Path(os.environ["WORK_SECONDS"]).write_text(str(time.monotonic() - began))
        await sandbox().exec(["bash", "-c", "touch /tmp/done"])
        return state

    return solve


@scorer(metrics=[accuracy()])
def is_done() -> Any:
    async def score(state: object, target: object) -> Any:
        return Score(value=float((await sandbox().exec(["sh", "-c", "test -f /tmp/done"])).success))

    return score


@task
def least(compose: str) -> Any:
    return Task([Sample("Make a file called done.")], solver=agent(), scorer=is_done(), sandbox=("docker", compose))
