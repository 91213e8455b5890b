"""Plays a recording's rounds, and logs the first divergence of each kind."""

import shlex
import signal
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing

from milepost.harness.agents.protocol import Assignment, FullBench, Round
from milepost.harness.agents.replay import divergence
from milepost.harness.agents.replay.forks import Forks
from milepost.harness.agents.replay.replies import Replies
from milepost.harness.agents.replay.script import Action, Program, actions_of
from milepost.harness.errors import AgentStoppedError
from milepost.harness.recording import RecordedRound, Recording
from milepost.records import events as e
from milepost.records.record import Claim, Record, Stop

KILLED = 128 + signal.SIGKILL  # the status of a command that was ended for its time or at a limit
SPARE_SECONDS = 30


class ReplayAgent:
    def __init__(self, assignment: Assignment, record: Record, recording: Recording, models: Sequence[str]) -> None:
        self._assignment = assignment
        self._record = record
        self._recording = recording
        self._models = models
        self._rounds = {each.name: each for each in recording.rounds}
        self._bench: FullBench | None = None
        self._played = Counter[str]()  # actions, by round: one that a supervisor cuts short goes on from there
        self._compared: set[str] = set()
        self._reported: set[str] = set()
        self._first_other_output: str | None = None

    def work(self, current: Round, bench: FullBench) -> Claim | None:
        self._bench = bench
        with bench.off_clock():
            if self._assignment.task.digest != self._record.task_digest:
                self._report([("task", "the task has changed since it was recorded")])
            self._compare(Recording(self._assignment.folder))
        wanted = RecordedRound(current.milestone, current.number)
        recorded = self._rounds.get(wanted.name)
        if not recorded:
            self._report([("rounds", f"{wanted.place}: the recording has no such round, so nothing was done")])
            return None
        stopped, submitted = recorded.find(e.AgentStopped), recorded.find(e.Submitted)
        try:
            self._play(recorded, bench)
        except AgentStoppedError as error:
            if not stopped or stopped.stop is not error.stop:
                self._report([("limit", f"{recorded.place}: {error}, which the recording did not")])
            raise
        if not submitted:
            self._report([("rounds", f"{recorded.place}: the recording breaks off before its submission")])
        claim = submitted.claim if submitted else None
        if stopped:
            raise AgentStoppedError(stopped.stop, stopped.detail, claim)
        return claim

    def finish(self) -> None:
        ours = Recording(self._assignment.folder)
        self._compare(ours)
        self._report(divergence.in_ending(ours, self._recording, self._record))

    def _play(self, recorded: RecordedRound, bench: FullBench) -> None:
        actions = actions_of(recorded)
        commands = 0
        with closing(Forks(bench, actions)) as forks:
            for at, action in list(enumerate(actions))[self._played[recorded.name] :]:
                if isinstance(action, e.Forked | e.Merged):
                    forks.follow(action)
                elif not isinstance(action, Program | e.CommandRan):
                    self._do(action, recorded, bench)
                elif place := forks.bench_for(action):
                    commands += 1
                    self._repeat(action, recorded, f"command {commands}", place)
                self._played[recorded.name] += 1
                forks.close_those_done_by(at)

    def _do(self, action: Action, recorded: RecordedRound, bench: FullBench) -> None:
        match action:
            case e.StepTaken():
                bench.step()
            case e.AgentCrashed():
                bench.log(action)
            case e.SolutionApplied():
                self._apply(action.path, recorded, bench)
            case e.TaskToolCalled():
                if bench.call_tool(action.tool, action.arguments).text.encode() != self._read(action.result):
                    self._report([("tool", f"{recorded.place}: the result of the tool {_short(action.tool)} differs")])
            case e.Intervened(request=str(request)):
                is_question = action.kind is e.InterventionKind.ANSWER
                if (bench.ask(request) if is_question else bench.request_approval(request)[1]) != action.reply:
                    self._report([("reply", f"{recorded.place}: the supervisor's reply to {_short(request)} differs")])

    def _apply(self, path: str, recorded: RecordedRound, bench: FullBench) -> None:
        for each in self._assignment.task.milestones:
            others = (*each.near_misses.values(), *each.alternatives.values(), *each.shortcuts.values())
            for solution in (each.solution, *others):
                if solution.path == path:
                    bench.apply(solution)
                    return
        self._report([("solution", f"{recorded.place}: the task no longer has {path}")])

    def _repeat(self, action: Program | e.CommandRan, recorded: RecordedRound, label: str, bench: FullBench) -> None:
        ran = action.ran if isinstance(action, Program) else action
        where = f"{recorded.place}, {label} ({_short(ran.command)})"
        stdin = self._read(ran.stdin)
        stopped = recorded.find(e.AgentStopped)
        # A limit or a pause ends a command from outside, so its status is no evidence.
        cut_short = bool(stopped or recorded.find(e.TrialPaused)) and (ran.launched or ran.status == KILLED)
        seconds = ran.seconds_allowed
        if cut_short and ran.status == KILLED:
            # Where it ran out of something other than time, it runs out of replies first.
            seconds = ran.seconds + SPARE_SECONDS * bool(ran.launched and stopped and stopped.stop is not Stop.SECONDS)
        bench.transcribe("agent", f"$ {ran.command}")
        if isinstance(action, Program):
            replies = Replies(action.calls, self._recording.store, self._models)
            serve = replies.handle if self._models else None
            result, _ = bench.launch(_within(seconds, ran.command), stdin=stdin, env=ran.env, serve=serve)
            if replies.unanswered and not cut_short:
                self._report([("replies", f"{where}: it asked for more than the {replies.recorded} recorded replies")])
            if replies.unused:
                self._report([("replies", f"{where}: {replies.unused} of the recorded replies went unused")])
        else:
            result = bench.run(ran.command, stdin=stdin, env=ran.env, seconds=seconds)
            bench.transcribe("tool", result.output)
        if cut_short:
            return
        if result.status != ran.status:
            self._report([("status", f"{where}: exit status {result.status}, and {ran.status} in the recording")])
        elif result.output.encode(errors="replace") != self._read(ran.output):
            bench.transcribe("system", f"The output differs from the recording's, at {where}.")
            self._first_other_output = self._first_other_output or where

    def _read(self, digest: str | None) -> bytes:
        return self._recording.store.read(digest) if digest else b""

    def _compare(self, ours: Recording) -> None:
        for played in ours.rounds:
            submitted = played.find(e.Submitted)
            if submitted and played.name in self._rounds.keys() - self._compared:
                self._compared.add(played.name)
                self._report(divergence.in_submission(ours, played, self._recording, self._rounds[played.name]))

    def _report(self, differences: Iterable[divergence.Difference]) -> None:
        for kind, detail in differences:
            if self._bench and kind not in self._reported:
                if self._first_other_output and not self._reported:
                    detail += f". Output first differed at {self._first_other_output}"
                self._reported.add(kind)
                self._bench.log(e.Diverged(detail=detail))


def _within(seconds: float | None, command: str) -> str:
    if seconds is None:
        return command
    return shlex.join(["timeout", "-s", "KILL", f"{seconds + 0.001:.3f}", "bash", "-c", command])  # 0 means no limit


def _short(text: str) -> str:
    words = " ".join(text.split())
    return f"`{words[:60]}{'...' * (len(words) > 60)}`"
