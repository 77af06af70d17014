"""Likelihoods on a grid of parameters, and the evidence that they give under a prior."""

import numpy as np

from dicesweep.jit import kernel
from dicesweep.lanes import SINGLE, WIDTH, load, log_logistic, store
from dicesweep.observer import Floats, Ints


def log_evidence(loglik: Floats, log_prior: Floats | float | None = None, axis: int | None = None) -> Floats:
    """log Σ prior × likelihood over `axis`, or over everything. The default prior is uniform."""
    if log_prior is None:
        log_prior = -np.log(loglik.size if axis is None else loglik.shape[axis])
    joint = loglik + np.asarray(log_prior, loglik.dtype)
    top = joint.max(axis=axis, keepdims=True)
    total = np.exp(np.maximum(joint - top, -60)).sum(axis=axis, dtype=np.float64)
    return np.asarray(np.log(total) + top.squeeze(axis))


def loglik_grid(x: Floats, y: Ints, slopes: Floats, bounds: Ints) -> Floats:
    """Σ log P(y) under logistic(slope × x), as float32 [fit, column of x, slope].

    Each fit has the rows between two neighbouring `bounds`. Slopes come in 16s.
    """
    sign = (2 * y - 1).astype(np.float32)
    return _loglik_grid(np.ascontiguousarray(x, np.float32), sign, slopes.astype(np.float32), bounds)


@kernel
def _loglik_grid(x: Floats, sign: Floats, slopes: Floats, bounds: Ints) -> Floats:
    grid = np.empty((bounds.size - 1, x.shape[1], slopes.size), np.float32)
    for fit in range(len(grid)):
        own, side = x[bounds[fit] : bounds[fit + 1]], sign[bounds[fit] : bounds[fit + 1]]
        for k in range(x.shape[1]):
            for first in range(0, slopes.size, WIDTH):
                slope = load(slopes, first)
                total = lost = slope * 0.0
                for i in range(side.size):  # Kahan's sum, so that many trials keep float32's digits
                    term = log_logistic(slope * (own[i, k] * side[i]), SINGLE) - lost
                    total, lost = total + term, (total + term) - total - term
                store(grid[fit, k], first, total)
    return grid
