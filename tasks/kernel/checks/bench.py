"""Builds the submitted kernel, boots it once with the jobs of some milestones, and judges what it did."""

import json
import os
import re
from glob import glob
from itertools import zip_longest
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from milepost.tasks.kernel.checks import power_cuts
from milepost.tasks.kernel.checks.abi import Abi
from milepost.tasks.kernel.checks.history import History
from milepost.tasks.kernel.checks.jobs import Job, Jobs
from milepost.tasks.kernel.checks.machine import EMULATOR, MACHINE, Outcome, compile_to, devices, run
from milepost.tasks.kernel.checks.probe import Probe
from milepost.tasks.kit.sealing import hidden_text, seal
from milepost.tasks.kit.verdict import Figures, RejectedError

LOGGED_DISK = (
    "if=ide,driver=blklogwrites,file.driver=file,file.filename=disk,file.locking=off,"
    "log.driver=file,log.filename=log,log.locking=off,log-sector-size=512"
)


def check() -> Figures:
    """A milestone's check runs its own jobs. The first stays in force, and later runs those of all accepted ones."""
    plan = json.loads(hidden_text("plan.json"))
    seal()
    order, judged = plan["milestones"], os.environ["MILEPOST_MILESTONE"]
    tested = [judged] if judged == plan["owner"] else order[: order.index(judged)]
    needed = ["header", "prelude", *order[: order.index(tested[-1]) + 1]]
    sources = {name: plan["probes"][name] for name in needed if name in plan["probes"]}
    with TemporaryDirectory() as folder:
        bench = Bench(Abi(**plan["abi"]), Random(f"{plan['salt']}/{judged}"), Path(folder), tested)
        return bench.judge(sources, plan["script"])


class Bench:
    def __init__(self, abi: Abi, chance: Random, folder: Path, tested: list[str]) -> None:
        self._abi = abi
        self._chance = chance
        self._folder = folder
        self._tested = tested
        self._tag = f"k{chance.getrandbits(40):010x}"
        self._status = chance.randint(1, 100)

    def judge(self, sources: dict[str, str], script: str) -> Figures:
        unbuilt = self._build()  # first, so that no hidden file exists while the submission is compiled
        key, changes = self._chance.getrandbits(32) | 1, "durability" in self._tested
        history = History(self._abi, self._chance, key, changes=changes) if "files" in sources else None
        probe = Probe(self._abi, sources, self._tested, history)
        makers = Jobs(self._abi, self._chance, self._tag)
        jobs = list(probe.jobs(script, self._chance, self._tag, key, self._folder))
        jobs += [job for name in self._tested if hasattr(makers, name) for job in getattr(makers, name)()]
        if "pressure" in sources:
            jobs.append(makers.ballast(jobs))
        figures: Figures = {"jobs": len(jobs), "jobs_right": 0, "orderly": 0}
        if unbuilt:
            raise RejectedError(unbuilt, figures)

        outcome = self._boot(jobs, history)
        said = re.findall(rf"{self._tag} (.*?)\r?\n", outcome.output)
        transcript = "\n".join(["", *said, ""])
        figures["jobs_right"] = sum("\n".join(["", *it.lines, ""]) in transcript for it in jobs)
        figures["orderly"] = int(outcome.status == 2 * self._status + 1)
        complaint = self._first_wrong(jobs, said, probe, outcome)
        if history and not complaint:
            writes = power_cuts.batches((self._folder / "log").read_bytes())
            complaint = power_cuts.complaint(self._abi, history.disk, history.states, writes)
        if complaint:
            raise RejectedError(complaint, figures)
        return figures

    def _build(self) -> str | None:
        if not (sources := sorted(glob("kernel/*.S")) + sorted(glob("kernel/*.c"))):
            return "There is no source in kernel/."
        outcome = compile_to(str(self._folder / "kernel"), "kernel/kernel.ld", sources, ".")
        if outcome.status == 0:
            return None
        errors = [it for it in outcome.output.splitlines() if re.search(r"[Ee]rror|undefined|multiple|cannot", it)]
        return " ".join(["The kernel does not build.", *errors[:3]])[:600]

    def _boot(self, jobs: list[Job], history: History | None) -> Outcome:
        for number, job in enumerate(jobs):
            (self._folder / f"m{number}").write_bytes(job.data)
        options = [f"tag={self._tag} status={self._status}", f"tag=other status={self._status + 1}"]
        winner_first = options if self._abi.rules["first_option_wins"] else options[::-1]
        command = [EMULATOR, *MACHINE.split(), *devices(self._abi.serial_port, self._abi.exit_port).split()]
        command += ["-kernel", "kernel", "-append", f"retag=no {' '.join(winner_first)} quiet exit_status=0"]
        command += ["-initrd", ",".join(f"m{number} {job.words}" for number, job in enumerate(jobs))]
        if history:
            (self._folder / "disk").write_bytes(b"".join(history.disk.values()))
            (self._folder / "log").touch()
            command += ["-drive", LOGGED_DISK]
        return run(command, str(self._folder))

    def _first_wrong(self, jobs: list[Job], said: list[str], probe: Probe, outcome: Outcome) -> str | None:
        expected = [(line, job.symptom) for job in jobs for line in job.lines]
        expected.append((f"done {len(jobs)}", "The last report was not as specified."))
        stopped = "The machine hung, or printed without end." if outcome.status is None else "The machine stopped."
        if not said:
            return f"No line with the tag was printed. {stopped}"
        for (line, symptom), got in zip_longest(expected, said[: len(expected)]):
            if got != line:
                return f"{symptom} {stopped}" if got is None else probe.symptom(got) or symptom
        if len(said) > len(expected) or outcome.status != 2 * self._status + 1:
            return "The machine was not switched off as specified."
        return None
