"""A round's work: plan, carry out and review, plan again if need be, record, and integrate."""

import json
from contextlib import suppress

import msgspec

from milepost.harness.agents.protocol import FullBench, Round
from milepost.harness.agents.team import roles
from milepost.harness.agents.team.job import JobRunner
from milepost.harness.agents.team.plan import Subtask
from milepost.harness.agents.team.prompts import prompt
from milepost.harness.agents.team.schedule import run_plan
from milepost.harness.agents.team.staff import Staff, own_troubles
from milepost.harness.agents.team.state import STATE_FILE, Job, RoundState, State, Status, as_json
from milepost.records.record import Claim


class Team:
    def __init__(self, staff: Staff) -> None:
        self._staff = staff
        self._memory = staff.memory

    def work(self, current: Round, bench: FullBench) -> Claim | None:
        self._staff.stopping.clear()  # a supervisor who stepped in called off only the last round
        now = RoundState(milestone=current.milestone, number=current.number, message=current.message)
        with self._memory.changing() as state:
            state.rounds.append(now)
        try:
            for number in range(1, self._staff.settings.replans + 2):
                jobs = [Job(subtask=subtask, plan=number) for subtask in self._plan(current, bench, number)]
                self._carry_out(jobs, current, bench)
                if all(job.status is Status.MERGED for job in jobs):
                    break
            # Before the integrator, who reads the notes, and whose claim no later call can then delay or lose.
            self._record(current, bench)
            claim = self._staff.hire(roles.integrator(), current, bounded=False).begin(bench, subtasks=now.jobs)
            with self._memory.changing():
                now.claim = claim
            return claim
        finally:
            bench.transcribe("system", f"[{STATE_FILE}] {as_json({'notes': state.notes, 'round': now})}")

    def remember(self) -> object:
        return json.loads(self._memory.text())

    def recall(self, state: object) -> bool:
        """Its notes are no substitute for the earlier instructions, so it asks to be given those again."""
        with suppress(msgspec.ValidationError):  # another version of Milepost saved it
            self._memory.state = msgspec.convert(state, State)
        return False

    @property
    def _now(self) -> RoundState:
        return self._memory.state.rounds[-1]

    def _plan(self, current: Round, bench: FullBench, number: int) -> list[Subtask]:
        planner = self._staff.hire(roles.planner(self._now.merged), current)
        with own_troubles() as troubles, bench.fork(self._fork_name(number)) as copy:
            again = prompt("replan") if number > 1 else None
            return planner.begin(copy, last_round=self._last_round(), subtasks=self._now.jobs, plan_again=again) or []
        bench.transcribe("system", f"[planner] There is no plan: {troubles[0]}.")
        return []

    def _carry_out(self, jobs: list[Job], current: Round, bench: FullBench) -> None:
        with self._memory.changing():
            self._now.jobs += jobs
        by_subtask = {job.subtask: job for job in jobs}

        def work(subtask: Subtask) -> bool:
            job, merged = by_subtask[subtask], self._now.merged
            name = f"{self._fork_name(job.plan)}.{subtask.id}"
            return JobRunner(self._staff, current, job, [merged[need] for need in subtask.needs], name).run(bench)

        run_plan(list(by_subtask), self._now.merged, work, self._staff.settings.parallel, self._staff.stopping)

    def _record(self, current: Round, bench: FullBench) -> None:
        recorder = self._staff.hire(roles.recorder(), current)
        with own_troubles() as troubles:
            if notes := recorder.begin(bench, last_round=self._last_round(), subtasks=self._now.jobs):
                with self._memory.changing() as state:
                    state.notes = notes
        if troubles:
            bench.transcribe("system", f"[recorder] The notes stay as they were: {troubles[0]}.")

    def _last_round(self) -> dict[str, object] | None:
        for last in self._memory.state.rounds[-2:-1]:
            subtasks = {job.subtask.id: job.problem or job.status for job in last.jobs}
            return {"milestone": last.milestone, "subtasks": subtasks, "claim": last.claim}
        return None

    def _fork_name(self, plan: int) -> str:
        return f"round{len(self._memory.state.rounds)}.plan{plan}"
