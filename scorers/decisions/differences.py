"""How one figure differs between the two sides of a pair."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from milepost.scorers import flags
from milepost.scorers.decisions.pairing import Pair, Side, priced_alike
from milepost.scorers.decisions.significance import Tails, paired_test
from milepost.scorers.estimate import floats
from milepost.scorers.estimators import Column
from milepost.scorers.figures import Unit
from milepost.scorers.grouping import Floats
from milepost.scorers.intervals import Z
from milepost.scorers.metrics import METRICS


@dataclass(frozen=True)
class Measure:
    key: str
    value: Column  # of each trial
    more_is_better: bool

    @property
    def unit(self) -> Unit:
        return METRICS[self.key].unit


FIRST_PASS = Measure("first_pass_rate", flags.first_pass, True)
PASS = Measure("pass_rate", flags.passed, True)
AVOIDABLE = Measure("avoidable_intervention_rate", flags.avoidably_intervened, False)
COST = Measure("cost_per_trial", itemgetter("cost"), False)
MEASURES = (FIRST_PASS, PASS, AVOIDABLE, COST)
COST_MARGIN = 0.05  # a change in cost up to this is no news, however steady
MOST_NOISE_USD = 0.01
SUCCESS = {it.key: it for it in (FIRST_PASS, PASS, Measure("accepted_rate", flags.accepted, True))}


@dataclass(frozen=True)
class Difference:
    """Over the paired tasks for which both sides record the figure."""

    measure: Measure
    tasks: list[str]
    olds: list[Floats]  # for each task, its trials' values
    news: list[Floats]
    noise: float = 0  # a change up to this may be only the machine's doing, however steady

    @cached_property
    def by_task(self) -> Floats:
        return _means(self.news) - _means(self.olds)

    @cached_property
    def before(self) -> float:
        return float(_means(self.olds).mean())

    @cached_property
    def after(self) -> float:
        return float(_means(self.news).mean())

    @property
    def change(self) -> float:
        return float(self.by_task.mean())

    @cached_property
    def tails(self) -> Tails:
        return paired_test(self.olds, self.news)

    @property
    def interval(self) -> tuple[float, float] | None:
        return (rate_interval if self.measure.unit is Unit.SHARE else amount_interval)(self.by_task)


def difference(pair: Pair, measure: Measure) -> Difference | str:
    """Or the reason that there is none."""
    if not pair.tasks:
        return "no task can be paired"
    if measure is COST and not priced_alike([pair.before, pair.after]):
        return "the runs did not price people and machines alike"
    olds, news = (_values(one, measure, pair.tasks) for one in (pair.before, pair.after))
    if tasks := [task for task in pair.tasks if task in olds and task in news]:
        noise = _machine_noise(pair) if measure is COST else 0
        return Difference(measure, tasks, [olds[task] for task in tasks], [news[task] for task in tasks], noise)
    lacking = [one.run for one, values in ((pair.before, olds), (pair.after, news)) if len(values) < len(pair.tasks)]
    return f"{METRICS[measure.key].needs} not recorded in {' or '.join(dict.fromkeys(lacking))}"


def supposing(pair: Pair, rate: Measure, *, before: bool | None, after: bool) -> Difference:
    """A rate's difference if each side's errors and unfinished trials were all yes, or all no. None leaves them out."""

    def values(one: Side, missing: bool | None) -> dict[str, Floats]:
        trials = one.scored if missing is None else one.table
        known = np.where(trials["scored"], np.nan_to_num(floats(rate.value(trials))), bool(missing))
        return {
            str(task): known[at] for task, at in pd.Series(known).groupby(trials["task"].to_numpy()).indices.items()
        }

    olds, news = values(pair.before, before), values(pair.after, after)
    tasks = sorted((olds.keys() & news.keys()).difference(*pair.unlike.values()))
    return Difference(rate, tasks, [olds[task] for task in tasks], [news[task] for task in tasks])


def is_fragile(pair: Pair, found: Difference) -> bool:
    """Whether the missing trials could undo a difference in a rate."""
    if found.measure.unit is not Unit.SHARE or not (pair.before.has_missing or pair.after.has_missing):
        return False
    rose = found.change > 0
    return supposing(pair, found.measure, before=rose, after=not rose).change * found.change <= 0


def rate_interval(differences: Floats) -> tuple[float, float]:
    """Bonett and Price's: Wald's, with one more task that was lost and one that was won, so that it never collapses."""
    padded = np.concatenate([differences, [-1, 1]])
    half = Z * padded.std() / np.sqrt(len(padded))
    low, high = min(padded.mean() - half, differences.mean()), max(padded.mean() + half, differences.mean())
    return max(-1.0, float(low)), min(1.0, float(high))


def amount_interval(differences: Floats) -> tuple[float, float] | None:
    """Student's. Where the tasks show no spread there is none, since a point would claim certainty."""
    if np.ptp(differences) <= 1e-9 * np.abs(differences).max():
        return None
    half = stdtrit(len(differences) - 1, 0.975) * differences.std(ddof=1) / np.sqrt(len(differences))
    return float(differences.mean() - half), float(differences.mean() + half)


def _machine_noise(pair: Pair) -> float:
    """Sandbox time follows the machine's load, which differs between runs for every task at once."""
    means = (np.nan_to_num(floats(one.scored["sandbox_cost"])).mean() for one in (pair.before, pair.after))
    return min(MOST_NOISE_USD, float(max(means)))


def _values(one: Side, measure: Measure, tasks: list[str]) -> Mapping[str, Floats]:
    """An unknown cost loses its task. An undecided rate loses them all, as failures would be likelier to stay."""
    trials = one.scored[one.scored["task"].isin(tasks)]
    values = floats(measure.value(trials))
    undecided = set(trials["task"][np.isnan(values)])
    if measure.unit is Unit.SHARE and undecided:
        return {}
    rows = pd.Series(values).groupby(trials["task"].to_numpy()).indices
    return {str(task): values[at] for task, at in rows.items() if task not in undecided}


def _means(tasks: list[Floats]) -> Floats:
    sizes = np.array([len(values) for values in tasks])
    return np.asarray(np.add.reduceat(np.concatenate(tasks), np.cumsum(sizes) - sizes) / sizes, dtype=float)
