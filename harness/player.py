"""The agent's side of a trial: its rounds, and whatever stops it."""

from milepost.harness.agents.protocol import Agent, Round
from milepost.harness.bench import Bench, Kit, wrecked
from milepost.harness.errors import AgentStoppedError, ProviderError, RunPausedError, SteppedInError
from milepost.harness.memory import Memory
from milepost.harness.tasks.task import Milestone
from milepost.records import events
from milepost.records.events import Act
from milepost.records.history import SET_ASIDE, events_of
from milepost.records.record import Claim, Outcome, Stop


class Player:
    def __init__(self, agent: Agent, kit: Kit, memory: Memory, stopped: events.AgentStopped | None) -> None:
        self._agent = agent
        self._kit = kit
        self._memory = memory
        self._stopped = stopped

    def play_round(self, milestone: Milestone, current: Round) -> None:
        kit = self._kit
        try:
            kit.oversight.risk.enter(milestone)
            kit.journal.transcribe("supervisor", current.message)
            claim = self._work(milestone, current)
        except AgentStoppedError as stopped:
            self._stop(stopped)
            claim = stopped.claim
        except SteppedInError as stepped_in:
            kit.allowance.lift()
            act, claim = stepped_in.decision.act, None
            if act in (Act.CANCEL, Act.FAIL):
                kit.workspace.keep(f"{milestone.id}.{current.number}.left")
            # Help is of no use to an agent that can do no more, so what it left is judged instead.
            if act not in (Act.HINT, Act.ROLL_BACK) or not self.ending():
                if act in (Act.CONTINUE, Act.HINT, Act.ROLL_BACK):  # the round begins again, and a resume there
                    begun = len(events_of(kit.journal.events, events.RoundStarted))
                    self._save_as(f"{milestone.id}.{current.number}.held{begun}")
                raise
        except (RunPausedError, ProviderError):
            sitting = len(events_of(kit.journal.events, events.TrialResumed)) + 1
            self._save_as(f"{milestone.id}.{current.number}{SET_ASIDE}{sitting}")
            raise
        self._memory.save(f"{milestone.id}.{current.number}")
        kit.journal.log(events.Submitted(claim=claim))

    def ending(self) -> events.TrialEnded | None:
        """How the trial ends, if the agent can do no more."""
        if not self._stopped:
            try:
                self._kit.allowance.require_step()
                if wreck := self._kit.workspace.sandbox.wreck:
                    raise wrecked(wreck)
            except AgentStoppedError as stopped:
                self._stop(stopped)
        if not self._stopped:
            return None
        outcome = Outcome.CANCELLED if self._stopped.stop is Stop.COST else Outcome.FAILED
        return events.TrialEnded(outcome=outcome, reason=self._stopped.detail)

    def _work(self, milestone: Milestone, current: Round) -> Claim | None:
        kit, allowance = self._kit, self._kit.allowance
        before, allowed = allowance.clock.seconds, allowance.seconds_left
        try:
            allowance.check()
            with allowance.clock.set(running=True):
                claim = self._agent.work(current, Bench(kit, milestone, kit.workspace.sandbox))
        finally:
            kit.port.close_round()
            # Past its limit the agent was only being ended, or a reply awaited for its price.
            kit.journal.log(events.AgentWorked(seconds=max(0, min(allowance.clock.seconds - before, allowed))))
        try:
            allowance.check_own()
        except AgentStoppedError as stopped:
            raise AgentStoppedError(stopped.stop, str(stopped), claim) from None
        return claim

    def _save_as(self, name: str) -> None:
        self._memory.save(name)
        self._kit.workspace.keep(name)

    def _stop(self, stopped: AgentStoppedError) -> None:
        self._stopped = events.AgentStopped(stop=stopped.stop, detail=str(stopped))
        self._kit.journal.log(self._stopped)
