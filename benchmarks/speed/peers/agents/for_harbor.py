import os
import time
from pathlib import Path
from typing import Any

from harbor.agents.nop import NopAgent


class Agent(NopAgent):  # type: ignore[misc]
    async def run(self, instruction: str, environment: Any, context: object) -> None:
        began = time.monotonic()
        for _ in range(int(os.environ["WORK_TIMES"])):
            await environment.exec(os.environ["WORK_COMMAND"])
        Path(os.environ["WORK_SECONDS"]).write_text(str(time.monotonic() - began))
        await environment.exec("touch /tmp/done")
