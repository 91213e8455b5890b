"""`noop`: submits the workspace untouched."""

from milepost.harness.agents.protocol import AgentKind, Round, Workbench
from milepost.records.errors import InputError
from milepost.records.record import AgentLabel, Claim


class NoopAgent:
    def work(self, current: Round, bench: Workbench) -> Claim:
        bench.step()
        return Claim(done=False)


def parse(argument: str) -> AgentKind:
    if argument:
        raise InputError(f"--agent noop:{argument}: it takes no settings. Write just `noop`.")
    return AgentKind(lambda assignment: NoopAgent(), AgentLabel.SCRIPTED)
