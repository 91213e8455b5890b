"""Remakes the samples beside it, by running Harbor and Inspect on a few small tasks.

Run it with a Python that has both installed, and Docker with Compose. Tracebacks and local paths are blanked.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import write_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, accuracy, match, scorer
from inspect_ai.solver import solver

HERE = Path(__file__).resolve().parent
REWARD = "/logs/verifier/reward.txt"
CHECK = f"if rm /tmp/done; then echo 1; else echo 0; fi > {REWARD}"
SOLVE, IDLE = "touch /tmp/done", "true"
COMPOSE = "services:\n  main:\n    network_mode: none\n    init: true\n    stop_grace_period: 1s\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text + "\n")


def write_work(folder, solution, check=CHECK):
    write(folder / "instruction.md", "Make /tmp/done.")
    write(folder / "solution/solve.sh", f"#!/bin/bash\n{solution}")
    write(folder / "tests/test.sh", f"#!/bin/bash\n{check}")


def write_task(name, settings="", steps=(), step_settings=""):
    folder = Path("tasks", name)
    tables = [f'[[steps]]\nname = "step-{at}"\n{step_settings}' for at in range(1, len(steps) + 1)]
    write(folder / "task.toml", "\n".join([settings, '[environment]\ndocker_image = "debian:bookworm-slim"', *tables]))
    write(folder / "environment/docker-compose.yaml", COMPOSE)
    for at, solution in enumerate(steps, 1):
        write_work(folder / f"steps/step-{at}", solution)
    return folder


def run_harbor():
    write_work(write_task("passes"), SOLVE)
    write_work(write_task("fails"), IDLE)
    write_work(write_task("half"), IDLE, f"echo 0.5 > {REWARD}")
    write_work(write_task("no-reward"), SOLVE, IDLE)
    write_work(write_task("slow", "[agent]\ntimeout_sec = 3"), "sleep 30")
    write_task("steps-pass", steps=[SOLVE] * 3)
    write_task("steps-stop", steps=[SOLVE, IDLE, SOLVE], step_settings="min_reward = 1.0")
    write_task("steps-final", 'multi_step_reward_strategy = "final"', [IDLE, SOLVE, SOLVE])
    write(write_task("steps-setup", steps=[SOLVE] * 3) / "steps/step-2/workdir/setup.sh", "#!/bin/bash\nexit 1")
    command = [Path(sys.executable).with_name("harbor"), "run", "-p", "tasks", "-a", "oracle", "--job-name", "harbor"]
    subprocess.run(command, check=True, env=os.environ | {"HARBOR_TELEMETRY": "0"})
    shutil.rmtree(HERE / "harbor", ignore_errors=True)
    for result in Path("jobs").rglob("result.json"):
        kept = json.loads(result.read_text(), object_hook=blanked)
        write(HERE / result.relative_to("jobs"), json.dumps(kept))


def blanked(table):
    return {key: "" if key in ("trial_uri", "exception_traceback") else value for key, value in table.items()}


def reply(*_):
    output = ModelOutput.from_content("mockllm/model", "4")
    output.usage = ModelUsage(input_tokens=10, output_tokens=2, total_tokens=42, input_tokens_cache_read=30)
    return output


@solver
def troubled():
    async def solve(state, generate):
        if (state.sample_id, state.epoch) == ("broken", 1):
            raise RuntimeError("the sandbox did not start")
        while state.sample_id == "endless":
            state = await generate(state)
        return await generate(state)

    return solve


@scorer(metrics=[accuracy()])
def lenient():
    async def score(state, target):
        return Score(value="C" if state.output.completion == target.text else "P")

    return score


def run_inspect():
    targets = {"right": "4", "wrong": "5", "broken": "4", "endless": "6"}
    samples = [Sample(id=name, input="2 + 2?", target=target) for name, target in targets.items()]
    limits = {"epochs": 2, "message_limit": 4, "fail_on_error": False}
    task = Task(samples, solver=troubled(), scorer=[match(), lenient()], name="sums", **limits)
    (log,) = eval(task, model=get_model("mockllm/model", custom_outputs=reply), display="plain")
    for sample in log.samples:
        sample.events, sample.attachments = [], {}
        if sample.error:
            sample.error.traceback = sample.error.traceback_ansi = ""
    for suffix in ("eval", "json"):
        (HERE / f"inspect.{suffix}").unlink(missing_ok=True)
        write_eval_log(log, HERE / f"inspect.{suffix}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        run_harbor()
        run_inspect()
