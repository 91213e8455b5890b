"""How a run's cost grows: with its files, its trials, its milestones and its workers. All in bubblewrap.

Run it as `python -m milepost.benchmarks.speed.scale`. The last part needs the `cluster` extra.
"""

import asyncio
import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path
from statistics import median

from aiohttp import web

from milepost.benchmarks.speed.tasks import write_task
from milepost.benchmarks.speed.timing import MILEPOST, Timing, timed
from milepost.records import events as e
from milepost.records.run_folder import OBJECTS, TRIALS, read_events, read_run

FILES, EDITS, WAITING = 5000, 10, 200
CALLS = 20  # of the model, in a trial on the cluster
MODEL = ["--agent", "llm:openai/scripted,window=200000"]


def run(task: Path, *options: object, env: dict[str, str] | None = None) -> tuple[Timing, Path]:
    out = Path(tempfile.mkdtemp(dir=task.parent))
    timing = timed([MILEPOST, "run", task, *options, "--sandbox", "bubblewrap", "--out", out], env or {})
    if any(record.outcome != "accepted" or record.rejections for record in read_run(out).records):
        sys.exit(f"A trial in {out} did not pass, so its time would mean nothing.")
    return timing, out


def checkpoints(home: Path) -> str:
    task = write_task(home / "files", milestones=7)
    for number in range(FILES):
        (folder := task / f"workspace/{number % 50}").mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(f"line of file {number}\n" * 100)
    edit = f"command:touch done; for n in $(seq {EDITS}); do echo $MILEPOST_MILESTONE >> $n/$n.txt; done"
    out = run(task, "--agent", edit)[1]
    log = read_events(next((out / TRIALS).iterdir()))
    # From the end of the agent's work until the checkpoint is in the events.
    marks = [line for line in log if isinstance(line.event, e.AgentWorked | e.Checkpointed)]
    times = [saved.at - worked.at for worked, saved in pairwise(marks) if isinstance(worked.event, e.AgentWorked)]
    messages = {line.event.stdin for line in log if isinstance(line.event, e.CommandRan)}
    stored = len({file.name for file in (out / OBJECTS).iterdir()} - messages) - FILES - 1
    found = f"{median(times):.2f} s, {stored / len(times):.0f} files stored"
    return f"A checkpoint of {FILES:,} files after {EDITS} edits: {found}"


def growth(home: Path) -> Iterator[str]:
    task = write_task(home / "short")
    for what, sizes in {"trials": (30, 300), "milestones": (20, 200)}.items():
        tasks = [task if what == "trials" else write_task(home / str(size), size) for size in sizes]
        small, large = (
            run(one, "--agent", "command:touch done", "-n", 1, "-k", size if what == "trials" else 1)[0]
            for one, size in zip(tasks, sizes, strict=True)
        )
        yield (
            f"{sizes[0]} and {sizes[1]} {what}: {small.seconds:.1f} and {large.seconds:.1f} s, "
            f"{small.megabytes:.0f} and {large.megabytes:.0f} MB"
        )


@contextmanager
def scripted_model(together: int, calls: int) -> Iterator[dict[str, str]]:
    """On loopback. It answers only once that many requests are waiting, and submits at its last call in a trial."""
    barrier = asyncio.Barrier(together)

    async def answer(request: web.BaseRequest) -> web.Response:
        turn = sum(message["role"] == "assistant" for message in (await request.json())["messages"]) + 1
        await barrier.wait()
        name, arguments = ("submit", {"done": True}) if turn == calls else ("bash", {"command": f"touch done {turn}"})
        call = {"id": f"c{turn}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        choice = {"message": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"}
        return web.json_response({"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 10}})

    async def start() -> web.ServerRunner:
        await (runner := web.ServerRunner(web.Server(answer))).setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=together).start()
        return runner

    loop = asyncio.new_event_loop()
    runner = loop.run_until_complete(start())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield {"OPENAI_BASE_URL": f"http://127.0.0.1:{runner.addresses[0][1]}/v1", "OPENAI_API_KEY": "dummy"}
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()


def waiting(home: Path) -> str:
    with scripted_model(WAITING, calls=2) as env:
        timing = run(write_task(home / "waiting"), *MODEL, "-k", WAITING, "-n", WAITING, env=env)[0]
    return f"{WAITING} trials, all waiting on a model at once: {timing.seconds:.0f} s, {timing.megabytes:.0f} MB"


def coordinator(home: Path) -> Iterator[str]:
    """Each figure is a difference between two runs, so that starting up drops out."""
    import psutil

    task, file, dask = write_task(home / "spread"), home / "scheduler.json", MILEPOST.with_name("dask")
    quiet = [
        "--scheduler-file",
        str(file),
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    with scripted_model(1, CALLS) as env, ExitStack() as stack:
        processes = []
        for role in (["scheduler", "--port", "0"], ["worker", "--no-nanny", "--nthreads", "2"]):
            env |= {"TMPDIR": str(home), "PATH": "/usr/bin:/bin"}
            processes.append(
                stack.enter_context(subprocess.Popen([dask, *role, *quiet], env=env, stderr=subprocess.DEVNULL))
            )
            stack.callback(processes[-1].kill)
        time.sleep(5)
        where = ["--cluster", json.loads(file.read_text())["address"], "--max-tokens", 10**12]

        def cost(*options: object) -> tuple[float, float]:
            before = sum(psutil.Process(processes[0].pid).cpu_times()[:2])
            own = run(task, *options, *where)[0].processor_seconds
            return own, sum(psutil.Process(processes[0].pid).cpu_times()[:2]) - before

        cost("--agent", "reference")
        base = cost("--agent", "reference")
        each = [(more - less) / 100 for more, less in zip(cost("--agent", "reference", "-k", 101), base, strict=True)]
        talking = zip(cost(*MODEL, "-k", 21), cost(*MODEL), each, strict=True)
        per_call = [((more - less) / 20 - trial) / CALLS for more, less, trial in talking]
    for what, (own, schedulers) in {"trial of one round": each, "model call under a run's limit": per_call}.items():
        yield f"Each {what}: {own * 1000:.1f} ms of the coordinator, {schedulers * 1000:.1f} ms of the scheduler"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        print(checkpoints(home), waiting(home), sep="\n", flush=True)
        for part in (growth, coordinator):
            for line in part(home):
                print(line, flush=True)


if __name__ == "__main__":
    main()
