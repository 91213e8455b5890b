"""Where one agent's fitted curve falls through 50% and 80%, by METR's method."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd
from scipy.special import logit

from milepost.scorers import logistic
from milepost.scorers.figures import Figure, Unit
from milepost.scorers.grouping import Codes, Floats

HORIZONS = {"horizon_50": 0.5, "horizon_80": 0.8}
_RESAMPLES = 1000
_NUMBERS_AT_ONCE = 2_000_000
_SEED = 0
_FLAT = 1e-9  # a slope no steeper than this is rounding error


class Weights(StrEnum):
    TASK = "task"  # every task counts the same
    FAMILY = "family"  # a family counts as the root of its number of tasks, since they resemble each other


@dataclass(frozen=True)
class FitSettings:
    weights: Weights = Weights.TASK
    penalty: float = 1e-6  # a little keeps the slope finite; 0.1 moves horizons by a tenth and more


def no_horizons(reason: str, unknown_trials: int = 0) -> dict[str, Figure]:
    return dict.fromkeys(HORIZONS, Figure(Unit.NUMBER, reason=reason, unknown_trials=unknown_trials))


def horizons(trials: pd.DataFrame, settings: FitSettings) -> dict[str, Figure]:
    """`trials` has the columns task, family, x (above 0) and flag (0 or 1)."""
    if trials["flag"].nunique() == 1:
        return no_horizons("every trial passed" if trials["flag"].iloc[0] else "every trial failed")
    if trials["x"].nunique() == 1:
        return no_horizons("all trials lie at one point of the axis")
    cells = _Cells.of(trials, settings.weights)
    fitted = cells.crossings(cells.passes[None], cells.trials[None], settings.penalty)
    rng, batch = np.random.default_rng(_SEED), max(1, _NUMBERS_AT_ONCE // len(cells.x))
    sizes = (min(batch, _RESAMPLES - done) for done in range(0, _RESAMPLES, batch))
    batches = [cells.crossings(*cells.resample(rng, size), settings.penalty) for size in sizes]
    resampled = {key: np.concatenate([each[key] for each in batches]) for key in HORIZONS}
    return {key: _figure(float(fitted[key][0]), resampled[key], trials) for key in HORIZONS}


@dataclass(frozen=True)
class _Cells:
    """Tallies of the trials that share a task and an x."""

    x: Floats
    passes: Floats
    trials: Floats
    weight: Floats  # of each trial
    task: Codes
    family_of_task: Codes

    @classmethod
    def of(cls, trials: pd.DataFrame, weights: Weights) -> "_Cells":
        cells = trials.groupby(["task", "x"])["flag"].agg(passes="sum", trials="size").reset_index()
        task = pd.factorize(cells["task"], sort=True)[0]
        named = pd.factorize(trials.groupby("task")["family"].first(), sort=True)[0]
        family = np.unique(np.where(named < 0, -1 - np.arange(len(named)), named), return_inverse=True)[1]
        weight = 1 / np.bincount(task, cells["trials"])
        if weights is Weights.FAMILY:
            weight = weight / np.sqrt(np.bincount(family)[family])
        x, passes, count = (cells[name].to_numpy(float) for name in ("x", "passes", "trials"))
        return cls(np.log2(x), passes, count, weight[task], task, family)

    def resample(self, rng: np.random.Generator, times: int) -> tuple[Floats, Floats]:
        """Draws families, then tasks within them, then trials within those. Returns passes and trials."""
        families = int(self.family_of_task.max()) + 1
        family_draws = rng.multinomial(families, np.full(families, 1 / families), times)
        task_draws = family_draws[:, self.family_of_task]
        for family in np.flatnonzero(np.bincount(self.family_of_task) > 1):
            members = np.flatnonzero(self.family_of_task == family)
            chances = np.full(len(members), 1 / len(members))
            task_draws[:, members] = rng.multinomial(family_draws[:, family] * len(members), chances)
        trials = task_draws[:, self.task] * self.trials.astype(int)
        rates = self.passes / self.trials
        passes, mixed = trials * rates, rates % 1 > 0
        passes[:, mixed] = rng.binomial(trials[:, mixed], rates[mixed])
        return passes, trials.astype(float)

    def crossings(self, passes: Floats, trials: Floats, penalty: float) -> dict[str, Floats]:
        """The log2 of each sample's horizons.

        A sample whose curve does not fall has its horizon past one end of the axis. Dropping such samples would
        narrow the interval just where the data say least.
        """
        x, column = np.unique(self.x, return_inverse=True)
        won, lost = (np.array([np.bincount(column, row) for row in n * self.weight]) for n in (passes, trials - passes))
        rate = won.sum(axis=1) / (won + lost).sum(axis=1)
        fits = (rate > 0) & (rate < 1) & ((won + lost > 0).sum(axis=1) > 1)
        intercept, slope = np.zeros_like(rate), np.zeros_like(rate)
        if fits.any():
            intercept[fits], slope[fits] = logistic.fit(x, won[fits], lost[fits], penalty)
        return {
            key: np.divide(logit(q) - intercept, slope, out=np.where(rate >= q, np.inf, -np.inf), where=slope < -_FLAT)
            for key, q in HORIZONS.items()
        }


def _figure(fitted: float, resampled: Floats, trials: pd.DataFrame) -> Figure:
    value = _from_log(fitted)
    if value is None:
        return Figure(Unit.NUMBER, reason="the rate does not fall as the axis grows")
    low, high = (_from_log(end) for end in np.quantile(resampled, [0.025, 0.975], method="closest_observation"))
    x, passed = trials["x"], trials["flag"] == 1
    if x[passed].max() <= x[~passed].min():
        # Passes and fails do not overlap, so resamples agree on a cliff that could as well be anywhere in the gap.
        always, never = x[x < x[~passed].min()], x[x > x[passed].max()]
        low = min(low, float(always.max())) if low and len(always) else None
        high = max(high, float(never.min())) if high and len(never) else None
    return Figure(Unit.NUMBER, value, low, high, extrapolated=not x.min() <= value <= x.max())


def _from_log(exponent: float) -> float | None:
    return float(2.0**exponent) if abs(exponent) < 64 else None
