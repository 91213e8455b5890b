"""Fits a + b·x to weighted passes and fails, for many samples at once."""

import numpy as np
from scipy.special import expit

from milepost.scorers.grouping import Floats

_MAX_STEPS = 100
_MAX_HALVINGS = 30
_DAMPING = 1e-12  # keeps the Hessian invertible where passes and fails do not overlap


def fit(x: Floats, passes: Floats, fails: Floats, penalty: float) -> tuple[Floats, Floats]:
    """Minimises the weighted log loss plus `penalty`·b²/2, by Newton's method, and returns a and b.

    `passes` and `fails` hold a row of weights for each sample, with a column for each `x`. They are scaled to sum to
    1, so the penalty means the same however many trials there are.
    """
    total = (passes + fails).sum(axis=1, keepdims=True)
    passes, fails = passes / total, fails / total
    design = np.column_stack([np.ones_like(x), x - x.mean()])
    ridge = np.array([0.0, penalty])

    def loss(theta: Floats) -> Floats:
        z = theta @ design.T
        log_loss = ((passes + fails) * np.logaddexp(0, z) - passes * z).sum(axis=1)
        return np.asarray(log_loss + (ridge * theta**2).sum(axis=1) / 2)

    theta = np.zeros((len(passes), 2))
    current = loss(theta)
    for _ in range(_MAX_STEPS):
        step = _newton_step(design, passes, fails, ridge, theta)
        for _ in range(_MAX_HALVINGS):
            proposed = loss(theta - step)
            if not (worse := proposed > current + 1e-14).any():
                break
            step[worse] /= 2
        theta, gain, current = theta - step, current - proposed, proposed
        if gain.max() < 1e-13:
            break
    return theta[:, 0] - theta[:, 1] * x.mean(), theta[:, 1]


def _newton_step(design: Floats, passes: Floats, fails: Floats, ridge: Floats, theta: Floats) -> Floats:
    chance = expit(theta @ design.T)
    gradient = ((passes + fails) * chance - passes) @ design + ridge * theta
    products = (design[:, :, None] * design[:, None, :]).reshape(-1, 4)
    hessian = (((passes + fails) * chance * (1 - chance)) @ products).reshape(-1, 2, 2) + np.diag(ridge + _DAMPING)
    return np.asarray(np.linalg.solve(hessian, gradient[:, :, None])[:, :, 0], dtype=float)
