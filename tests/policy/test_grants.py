"""What a grant that the agent asked for does and does not cover."""

from types import SimpleNamespace

import pytest

from milepost.harness.journal import Journal
from milepost.harness.limits.allowance import Allowance
from milepost.harness.limits.ledger import Spend
from milepost.harness.limits.run_limits import RunLimits
from milepost.harness.policy.grading import Deed
from milepost.harness.policy.risk import RiskGate
from milepost.harness.supervisors.protocol import Approval
from milepost.records import events as e
from milepost.records.plan import Caps
from milepost.records.policy import Category, Level, Policy, Subject
from support.provider import Provider, call, submit
from support.runs import file_milestone, make_task


@pytest.mark.parametrize("asked", ["touch a", " touch a"])
def test_a_grant_covers_one_command_and_only_at_its_own_grade(trial, policy, tmp_path, asked):
    task = make_task(tmp_path / "task", [file_milestone("a")], approvals=[{"match": [["touch"]], "grant": True}])
    categories = {"one": {"level": "high", "match": ["^touch"], "approvers": 2}}
    with Provider(call("request_approval", action=asked), *[call("bash", command="touch a")] * 2, submit()) as provider:
        run = trial(task, "llm:openai/scripted", *policy(categories=categories), env=provider.env)
    required = [event.required for event in run.events if isinstance(event, e.Intervened)]
    # With its space the request matches no rule, so one person granted it, and that covers nothing.
    assert required == ([False, False, True, True] if asked == "touch a" else [False, True, True, True, True])


def test_a_denial_withdraws_an_earlier_grant(tmp_path):
    class SecondThoughts:
        answers = iter([True, False, False])

        def approve(self, request, milestone):
            return Approval(next(self.answers), "")

    policy = Policy(categories={"one": Category(level=Level.HIGH, match=("deploy",))})
    allowance = Allowance(RunLimits(Caps(), Spend()), Caps(), Spend(), 0)
    gate = RiskGate(
        policy, None, None, SecondThoughts(), allowance, Journal(tmp_path / "trials/one", lambda event: None)
    )
    gate.enter(SimpleNamespace(instruction="Work."))
    assert [gate.hear_request("deploy").granted for _ in range(2)] == [True, False]
    assert "denied" in gate.objection_to(Deed(Subject.ACTION, "deploy"))
