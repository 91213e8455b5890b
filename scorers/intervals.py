"""95% intervals for correlated trials. All are closed forms, with an entry for each group; NaN means none."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri, stdtrit

from milepost.scorers.grouping import Clusters, Floats

Z = float(ndtri(0.975))

# The weight of the assumption that a cluster's trials all agree: that of one cluster all passed and one all failed.
_CAUTION = 0.5


def divide(numerator: Floats, denominator: Floats) -> Floats:
    """NaN where there is nothing to divide by."""
    quotient = np.full(np.broadcast(numerator, denominator).shape, np.nan)
    np.divide(numerator, denominator, out=quotient, where=denominator > 0)
    return quotient


def wilson(rate: Floats, size: Floats) -> tuple[Floats, Floats]:
    centre = (rate + Z**2 / (2 * size)) / (1 + Z**2 / size)
    half = Z * np.sqrt(rate * (1 - rate) / size + Z**2 / (4 * size**2)) / (1 + Z**2 / size)
    return np.clip(centre - half, 0, rate), np.clip(centre + half, rate, 1)


def effective_size(rate: Floats, weights: Floats, residuals: Floats, levels: Sequence[Clusters]) -> Floats:
    """How many independent trials would measure `rate` as well as these do.

    `weights` sum to 1 in each group; `residuals` are weight × (trial's value − rate).

    The size is the number of clusters divided by their dispersion: the spread of the clusters' rates, as a share of
    the most that it could be. Clusters that are all or nothing (as with one trial a task) have dispersion 1, which
    gives Wilson's own interval. A few clusters often agree by luck, above all near 0% and 100%, so dispersion is
    pulled towards 1 by a constant that fades as clusters are added. A bootstrap would collapse in just those cases.
    """
    # However closely the clusters agree, the trials are worth no more than if they were independent.
    sizes = [divide(np.ones_like(rate), levels[0].sum_by_group(levels[0].sum(weights**2)))]
    for level in levels:
        clusters = divide(np.ones_like(rate), level.sum_by_group(level.sum(weights) ** 2))  # Kish's count
        spread = clusters**2 * level.sum_by_group(level.sum(residuals) ** 2)
        sizes.append(clusters * (clusters * rate * (1 - rate) + _CAUTION) / (spread + _CAUTION))
    return np.asarray(np.min(sizes, axis=0))


def ratio_interval(ratio: Floats, tops: Floats, bottoms: Floats, levels: Sequence[Clusters]) -> tuple[Floats, Floats]:
    """For `ratio` = Σ tops / Σ bottoms, where neither is negative.

    Student's t on the cluster-robust error of the ratio's logarithm: costs and times are skewed and cannot be
    negative. Where the clusters show no spread there is no interval, since a point would claim certainty.
    """
    margins = []
    for level in levels:
        top, bottom = level.sum(tops), level.sum(bottoms)
        top_share = divide(top, level.sum_by_group(top)[level.group])
        bottom_share = divide(bottom, level.sum_by_group(bottom)[level.group])
        count = level.sum_by_group((top > 0) | (bottom > 0))
        variance = level.sum_by_group((top_share - bottom_share) ** 2) * divide(count, count - 1)
        margins.append(stdtrit(np.maximum(count - 1, 1), 0.975) * np.sqrt(variance))
    margin = np.max(margins, axis=0)
    factor = np.exp(np.where(margin > 1e-9, margin, np.nan))
    return ratio / factor, ratio * factor
