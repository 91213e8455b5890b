"""Applies a solution in a sandbox."""

from milepost.harness.errors import BrokenTaskError
from milepost.harness.sandboxes.sandbox import Command, Sandbox
from milepost.harness.tasks.step import SCRIPT_SECONDS
from milepost.harness.tasks.task import SOLVE_SCRIPT, Milestone, Solution
from milepost.harness.tools.requests import CallTool, ToolRequests, install_client

# The shell runs a script that has no #! line itself. The folder goes afterwards, out of the agent's sight.
RUN_SCRIPT = f'"$MILEPOST_SOLUTION/{SOLVE_SCRIPT}"; status=$?; rm -rf "$MILEPOST_SOLUTION"; exit $status'


def apply_solution(sandbox: Sandbox, solution: Solution, milestone: Milestone, call_tool: CallTool) -> None:
    if milestone.step:
        milestone.step.solve(sandbox, solution.files)
        return
    if not solution.is_script:
        sandbox.lay(solution.files)
        return
    env = {"MILEPOST_SOLUTION": f"{sandbox.scratch}/solution", "MILEPOST_MILESTONE": milestone.id}
    sandbox.lay(solution.files, env["MILEPOST_SOLUTION"])
    on_call = None
    if milestone.tools:
        install_client(sandbox)
        on_call = ToolRequests(milestone.contracts, call_tool).answer
    result = sandbox.run(Command(["sh", "-c", RUN_SCRIPT], SCRIPT_SECONDS, env=env, on_call=on_call))
    if result.status:
        raise BrokenTaskError(
            f"{solution.path}/{SOLVE_SCRIPT} ended with status {result.status}: {result.output[-300:]}"
        )
