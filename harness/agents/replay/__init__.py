"""`replay:RUN[,agent=NAME]`: repeats a recorded agent's actions, with no model."""

import os
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct

from milepost.harness.agents.protocol import AgentKind, Assignment
from milepost.harness.agents.replay.agent import ReplayAgent
from milepost.harness.agents.spec import Spec
from milepost.harness.recording import Recording
from milepost.harness.sandboxes.protocol import Layer
from milepost.harness.tasks.task import Task
from milepost.records.errors import suggest
from milepost.records.plan import PlannedAgent
from milepost.records.record import AgentLabel, Record
from milepost.records.run_folder import TRIALS, Run, read_run


class Settings(Struct, frozen=True):
    agent: str | None = None


@dataclass(frozen=True)
class Source:
    spec: Spec
    run: Run
    agent: PlannedAgent

    def admit(self, task: Task, attempt: int) -> None:
        if (task.id, attempt) in self._records:
            self._recording(self._records[task.id, attempt]).require_whole()
            return
        if attempts := sorted(number for task_id, number in self._records if task_id == task.id):
            remedy = f"The attempts that ended are {', '.join(map(str, attempts))}: lower --attempts, or resume it."
        else:
            tasks = dict.fromkeys(task_id for task_id, _ in self._records)
            remedy = f"Give the tasks, --workload and --seed that it ran. {suggest(task.id, tasks)}"
        raise self.spec.error(f"{self.run.path} has no finished trial of {task.id}, attempt {attempt}. {remedy}")

    def create(self, assignment: Assignment) -> ReplayAgent:
        record = self._records[assignment.task.id, assignment.attempt]
        return ReplayAgent(assignment, record, self._recording(record), self.agent.models)

    @cached_property
    def _records(self) -> dict[tuple[str, int], Record]:
        return {(each.task_id, each.attempt): each for each in self.run.records if each.agent == self.agent.name}

    def _recording(self, record: Record) -> Recording:
        return Recording(self.run.path / TRIALS / record.trial_id)


def parse(spec: Spec) -> AgentKind:
    if not spec.head:
        raise spec.error("the run is missing. Write it as replay:RUN.")
    # An agent's name may hold commas, so it takes the rest of the line.
    setting, _, name = spec.tail.strip().partition("=")
    wanted = name.strip() if setting == "agent" and name else spec.read(Settings, spec.tail).agent
    run = read_run(spec.folder / os.path.expanduser(spec.head))
    agents = {agent.name: agent for agent in run.plan.agents}
    if not agents:
        raise spec.error(f"{run.path} was imported, and holds no actions. Name a run that `milepost run` wrote.")
    if wanted is None and len(agents) > 1:
        raise spec.error(f"{run.path} has {len(agents)} agents. Add ,agent=NAME. {suggest('', agents)}")
    if wanted is not None and wanted not in agents:
        raise spec.error(f"{run.path} has no agent '{wanted}'. {suggest(wanted, agents)}")
    source = Source(spec, run, agents[wanted or next(iter(agents))])
    install = source.agent.install
    return AgentKind(
        source.create,
        AgentLabel.SCRIPTED,
        layer=Layer(name=f"the program of {source.agent.name}", script=install) if install else None,
        runs_in_sandbox=True,
        version=f"{run.plan.created.isoformat()} {source.agent.name}",
        admit=source.admit,
        stays_because="its recording is here",
    )
