"""`command:SHELL`: runs SHELL in the workspace once a round, with the message on stdin. Exiting submits."""

from collections.abc import Mapping

from milepost.harness.agents.protocol import AgentKind, FullBench, Round
from milepost.harness.agents.spec import Spec
from milepost.harness.gateway.access import GatewaySettings
from milepost.harness.sandboxes.result import CommandResult
from milepost.records.events import AgentCrashed
from milepost.records.record import Claim


class Settings(GatewaySettings, frozen=True, kw_only=True):
    model: str | None = None


class CommandAgent:
    def __init__(self, shell: str, env: Mapping[str, str]) -> None:
        self._shell = shell
        self._env = env

    def work(self, current: Round, bench: FullBench) -> Claim | None:
        if not self._env:  # with a model, its calls are the steps
            bench.step_for_round()
        return launch(self._shell, current.briefing, self._env, current, bench)[1]


def launch(
    shell: str, message: str, env: Mapping[str, str], current: Round, bench: FullBench
) -> tuple[CommandResult, Claim | None]:
    where = {"MILEPOST_MILESTONE": current.milestone, "MILEPOST_ROUND": str(current.number)}
    result, claim = bench.launch(shell, stdin=f"{message}\n".encode(), env={**env, **where})
    if result.status and not result.timed_out:
        last_line = result.output.strip().rpartition("\n")[2][-200:]
        bench.log(AgentCrashed(detail=f"status {result.status}" + (f": {last_line}" if last_line else "")))
    return result, claim


def parse(spec: Spec) -> AgentKind:
    if not spec.argument.strip():
        raise spec.error("the command is missing. Write it as 'command:SHELL', to run in the sandbox.")
    settings = spec.read(Settings)
    access = spec.access(settings, *([spec.route(settings.model)] if settings.model else []))
    env = {"MILEPOST_MODEL": access.routes[0].model} if access.routes else {}
    return AgentKind(lambda assignment: CommandAgent(spec.argument, env), access=access, runs_in_sandbox=True)
