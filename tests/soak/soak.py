"""One seeded soak. A fault counts only if the run was going when it struck."""

import random
import shutil
import subprocess
import time
from collections import Counter
from contextlib import suppress
from math import fsum

import psutil

from milepost.harness.sandboxes.docker import GREETING_SECONDS
from milepost.records import events as e
from milepost.records.history import events_of
from milepost.records.run_folder import read_events, read_run
from support.cli import PROGRAM, clean_environment
from support.ladder import ladder_task
from support.provider import RATES, environment

AGENTS = (
    "llm:openai/scripted,max_output=1000,window=100000",
    "simulated:skill=0.3",
    # It passes d only if its home still holds what it noted in a.
    "program=command:sleep 0.1; case $MILEPOST_MILESTONE.$MILEPOST_ROUND in "
    "a.1) touch ~/note a;; b.3) touch b;; d.1) test -f ~/note && touch d;; esac",
)
MOST_SECONDS_BETWEEN = 3
SITTING_SECONDS = 300


class Soak:
    def __init__(self, home, disk, model, engine, sandbox, seed):
        self.faults, self.sittings, self.trials = Counter(), 0, 0
        self._home, self._disk, self._model, self._engine = home, disk, model, engine
        self._dice = random.Random(seed)
        self._kinds = ["harness", "harness", "sigterm", "provider", "disk", *(["engine"] if engine else [])]
        (home / "tmp").mkdir()
        (home / "rates.toml").write_text(RATES)
        self._env = clean_environment() | environment(model.url) | {"TMPDIR": str(home / "tmp")}
        self._env |= {"DOCKER_HOST": engine.address} if engine else {}
        agents = [word for agent in AGENTS for word in ("--agent", agent)]
        self._options = [ladder_task(home / "task"), *agents, "-k", "2", "-n", "3", "--sandbox", sandbox]
        self._options += ["--rates", home / "rates.toml", "--max-cost", "100"]

    def go(self, faults):
        undisturbed = self._finish(self._home / "undisturbed", until=0)
        assert {verdict[-2:] for verdict in undisturbed.values()} >= {(2, 1)}, "no trial used every rung"
        while self.faults.total() < faults:
            out = self._disk.folder / "run"
            found = self._finish(out, until=faults)
            assert found == undisturbed, (found, undisturbed)
            self.trials += len(found)
            self.sittings += sum(record.interruptions for record in read_run(out).records)
            shutil.rmtree(out)

    def _finish(self, out, until):
        """Gives the verdicts."""
        self._model.bill.write_text("")
        while self._sit(out, until):
            pass
        for command in ("clean", "audit"):
            done = subprocess.run([PROGRAM, command, out], env=self._env, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
        left = self._leftovers(out)
        assert not left, left
        self._check_the_books(out)
        return {record.trial_id: _verdict(record) for record in read_run(out).records}

    def _sit(self, out, until):
        """Gives whether there is more to do."""
        words = ["resume", out] if (out / "run.json").exists() else ["run", *self._options, "--out", out]
        before = self.faults.total()
        with open(self._home / "said", "w+") as said:
            process = subprocess.Popen(
                [PROGRAM, *words], env=self._env, stdout=said, stderr=said, stdin=subprocess.DEVNULL
            )
            try:
                while self.faults.total() < until and not _ends(process, self._dice.uniform(0, MOST_SECONDS_BETWEEN)):
                    self._strike(process)
                process.wait(SITTING_SECONDS)
            finally:
                process.kill()
            said.seek(0)
            text = said.read()
        assert "Traceback" not in text, text
        assert "Milepost failed" not in text, text
        assert not process.returncode or self.faults.total() > before, text
        return process.returncode != 0

    def _strike(self, process):
        self.faults[kind := self._dice.choice(self._kinds)] += 1
        if kind == "disk":
            with suppress(OSError):  # the run took the last of it first
                self._disk.fill(but_pages=self._dice.randrange(3))
            _ends(process, 2)
            self._disk.make_room()
        elif kind in ("provider", "engine"):
            (self._model if kind == "provider" else self._engine).kill_and_restart()
        else:
            process.kill() if kind == "harness" else process.terminate()
            process.wait(SITTING_SECONDS)

    def _leftovers(self, out):
        in_run = [path for pattern in (".*", "*.draft", "partial-*", "memory") for path in out.rglob(pattern)]
        containers = self._engine.containers() if self._engine else []
        deadline = time.monotonic() + GREETING_SECONDS + 10
        while (processes := self._sandbox_processes()) and time.monotonic() < deadline:
            time.sleep(0.1)
        return [*in_run, *(self._home / "tmp").iterdir(), *containers, *processes]

    def _sandbox_processes(self):
        if self._engine:
            return self._engine.executors()
        # Bubblewrap's arguments name the run's temporary folder.
        lines = (" ".join(process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"]))
        return [line[:200] for line in lines if str(self._home / "tmp") in line]

    def _check_the_books(self, out):
        """The provider billed all that the run knows of, and nothing that it had not reserved."""
        known = unknown = 0
        for trial in (out / "trials").iterdir():
            log = read_events(trial)
            reserved = {sent.request: sent.most_usd for sent in events_of(log, e.ModelRequested)}
            known += fsum(call.usd or 0 for call in events_of(log, e.ModelCalled))
            unknown += fsum(reserved[call.request] for call in events_of(log, e.ModelCalled) if call.usd is None)
        billed = fsum(map(float, self._model.bill.read_text().split()))
        assert 0 < known <= billed + 1e-9 <= known + unknown + 2e-9, (known, billed, unknown)


def _verdict(record):
    rounds = tuple((one.id, one.status, tuple(each.passed for each in one.rounds)) for one in record.milestones)
    helped = record.interventions
    return record.outcome, rounds, record.rejections, record.rollbacks, helped.hints, helped.repairs


def _ends(process, seconds):
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.poll() is not None
