"""Whether an agent could make the reference's calls in a trial, where approvals and rate limits hold."""

from collections import Counter
from collections.abc import Iterator

from milepost.harness.policy.grading import call_in_full
from milepost.harness.supervisors.protocol import ApprovalRequest
from milepost.harness.supervisors.rules import RuleBook
from milepost.harness.tasks.reference import Reference
from milepost.harness.tools.contract import Permission, as_json


def obstacles(reference: Reference) -> Iterator[str]:
    rules = RuleBook(reference.task)
    for milestone in reference.task.milestones:
        made = Counter[str]()
        for call in reference.calls(milestone):
            contract = call.tool.contract
            made[contract.name] += 1
            if contract.rate_limit and made[contract.name] == contract.rate_limit.calls + 1:
                yield f"at {milestone.id}, it calls {contract.name} more often than its rate limit allows"
            request = ApprovalRequest(call_in_full(contract.name, call.arguments), None, 1, ())
            if contract.permission is Permission.HIGH_RISK and not rules.approve(request, milestone).granted:
                yield f"at {milestone.id}, no [[approvals]] rule grants {contract.name} {as_json(call.arguments)[:200]}"
