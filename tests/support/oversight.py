"""The real oversight of a trial that has no policy, for tests that have no task either."""

from milepost.harness.place import Place
from milepost.harness.policy.holds import Holds
from milepost.harness.policy.oversight import Oversight
from milepost.harness.policy.risk import RiskGate
from milepost.records.policy import Policy


def no_policy(allowance, journal, rates):
    risk = RiskGate(Policy(), None, None, None, allowance, journal)
    return Oversight(risk, Holds(Policy(), None, None, rates, None, allowance, journal, Place()), allowance)
