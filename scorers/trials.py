"""The trials behind the figures, one by one."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from milepost.scorers import flags
from milepost.scorers.estimate import floats
from milepost.scorers.estimators import CostPer, Rate, Share, Total
from milepost.scorers.figures import Unit
from milepost.scorers.grouping import Flags
from milepost.scorers.metrics import Metric
from milepost.scorers.table import TOKEN_KINDS

# By the names that `import --from csv` reads, where it has one.
_TEXT = {"run": "run", "trial_id": "trial", "task_id": "task"} | {
    name: name for name in ("family", "workload", "agent", "agent_label", "outcome", "reason", "stopped_by")
}
_COUNTS = {
    "attempt": "attempt",
    "milestone_count": "milestones",
    "milestones_reached": "reached",
    "milestones_passed_unaided": "passed_unaided",
    **{name: name for name in ("rejections", "rollbacks", "regressions", "false_claims", "hints", "repairs")},
    **{name: name for name in ("approvals", "denied_approvals", "answers", "needless_answers")},
    "steps": "steps_taken",
    "step_limit": "steps",
    **{f"{kind}_tokens": f"{kind}_tokens" for kind in TOKEN_KINDS},
}
_AMOUNTS = {
    "partial_credit": "credit",
    "cost_usd": "cost",
    "model_cost_usd": "model_cost",
    "people_cost_usd": "people_cost",
    "assumed_people_cost_usd": "assumed_cost",
    "budget_usd": "budget",
    "seconds": "seconds",
    "human_minutes": "human_minutes",
}
_FLAGS = {"first_try": flags.first_try, "first_pass": flags.first_pass, "passed": flags.passed}


def trial_frame(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each trial. One that was not scored has neither passed nor failed."""
    return pd.DataFrame(
        {
            **{name: table[column] for name, column in _TEXT.items()},
            **{name: flag(table).mask(~table["scored"]) for name, flag in _FLAGS.items()},
            **{name: table[column].astype("Int64") for name, column in _COUNTS.items()},
            **{name: table[column] for name, column in _AMOUNTS.items()},
        }
    )


def counted_in(table: pd.DataFrame, metrics: Iterable[Metric]) -> dict[str, Flags]:
    """For each metric that counts something, the trials that add to its count."""
    found = {}
    for metric in metrics:
        match metric.estimator:
            case Rate(flag=amount) | Share(part=amount) | CostPer(flag=amount):
                found[metric.key] = (floats(amount(table)) > 0) & table["scored"].to_numpy(bool)
            case Total(amount=amount) if metric.unit is Unit.COUNT:
                found[metric.key] = floats(amount(table)) > 0
    return found


def sample_order(table: pd.DataFrame) -> list[int]:
    """All the rows, so that the first few have every agent, and each way in which its trials ended."""
    ending = [table["agent"], table["outcome"], flags.first_try(table).fillna(False)]
    shuffled = pd.Series(np.random.default_rng(0).permutation(len(table)), index=table.index)
    turn = shuffled.groupby(ending).rank()
    return list(np.lexsort((shuffled.to_numpy(), turn.to_numpy())).tolist())
