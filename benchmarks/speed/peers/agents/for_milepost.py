import os
import time
from pathlib import Path
from typing import Any


class Agent:
    uses_model = False

    def work(self, current: object, bench: Any) -> None:
        began = time.monotonic()
        for _ in range(int(os.environ["WORK_TIMES"])):
            bench.run(os.environ["WORK_COMMAND"])
        Path(os.environ["WORK_SECONDS"]).write_text(str(time.monotonic() - began))
        bench.run("touch done")
