"""`noop`: submits the workspace untouched."""

from milepost.harness.agents.protocol import AgentKind, FullBench, Round
from milepost.harness.agents.spec import Spec
from milepost.records.record import AgentLabel, Claim


class NoopAgent:
    def work(self, current: Round, bench: FullBench) -> Claim:
        bench.step_for_round()
        return Claim(done=False)


def parse(spec: Spec) -> AgentKind:
    if spec.argument or spec.settings:
        raise spec.error("it takes no settings. Write just `noop`.")
    return AgentKind(lambda assignment: NoopAgent(), AgentLabel.SCRIPTED)
