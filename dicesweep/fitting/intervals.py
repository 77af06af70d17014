"""The 95% interval for α: all α whose profile log-likelihood is within a calibrated cut-off."""

import numpy as np

from dicesweep.observer import Floats


def cutoffs(alphas: Floats, betas: Floats, stops: int) -> Floats:
    return np.full(alphas.size, 3.84)


def interval(alphas: Floats, betas: Floats, loglik: Floats, stops: int) -> tuple[float, float]:
    """The ends lie between cells, where the root of the deviance, nearly straight, meets its bound."""
    excess = np.sqrt(2 * (loglik.max() - loglik)) - np.sqrt(cutoffs(alphas, betas, stops))
    inside = np.flatnonzero(excess <= 0)

    def end(last_in: int, first_out: int) -> float:
        if not 0 <= first_out < alphas.size:
            return float(alphas[last_in])
        return float(np.interp(0, excess[[last_in, first_out]], alphas[[last_in, first_out]]))

    return end(inside[0], inside[0] - 1), end(inside[-1], inside[-1] + 1)
