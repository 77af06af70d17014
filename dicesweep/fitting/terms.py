"""The observer with extra terms: logistic(β x + intercept + count × samples so far)."""

import numpy as np

from dicesweep.fitting.axes import BETA_MAX, GRID_BETAS
from dicesweep.fitting.evidence import log_evidence
from dicesweep.fitting.regression import regress
from dicesweep.jit import kernel
from dicesweep.observer import Floats, Trials

PRIOR_SD = {"intercept": 2.5, "count": 0.5}  # of normal priors about 0
NEGLIGIBLE = 20.0  # grid cells this far below the best add nothing to the evidence


def _columns(terms: tuple[str, ...], trials: Trials) -> Floats:
    return np.stack([trials.drawn if term == "count" else np.ones(trials.y.size) for term in terms], 1, dtype=float)


def fit_terms(terms: tuple[str, ...], x: Floats, trials: Trials) -> Floats:
    """Rows of the log-likelihood, β and each term's coefficient, with a column for each α."""
    return _fit_terms(np.ascontiguousarray(x.T), _columns(terms, trials), 2.0 * trials.y - 1).T


def terms_evidence(terms: tuple[str, ...], x: Floats, trials: Trials) -> float:
    """The sum over the (α, β) grid, with the terms integrated out by Laplace's method."""
    precision = np.array([PRIOR_SD[term] ** -2 for term in terms])
    grid = _marginal_grid(np.ascontiguousarray(x.T), _columns(terms, trials), 2.0 * trials.y - 1, precision)
    return float(log_evidence(grid + np.log(precision).sum() / 2))


@kernel
def _fit_terms(x: Floats, Z: Floats, sign: Floats) -> Floats:
    """The fit is concave, so where the free β breaks a bound the best β is that bound."""
    n, k = Z.shape
    out, X = np.empty((len(x), k + 2)), np.empty((n, k + 1))
    for a in range(len(x)):
        for i in range(n):
            X[i, 0] = x[a, i]
            for j in range(k):
                X[i, j + 1] = Z[i, j]
        b, loglik, _ = regress(X, sign, np.zeros(n), np.zeros(k + 1), np.zeros(k + 1))
        beta = min(max(b[0], 0.0), BETA_MAX)
        if beta != b[0]:
            b, loglik, _ = regress(Z, sign, beta * x[a], np.zeros(k), b[1:] * (beta / b[0]))
        out[a, 0], out[a, 1] = loglik, beta
        for j in range(k):
            out[a, j + 2] = b[b.size - k + j]
    return out


@kernel
def _marginal_grid(x: Floats, Z: Floats, sign: Floats, precision: Floats) -> Floats:
    grid = np.full((len(x), GRID_BETAS.size), -np.inf)
    for a in range(len(x)):
        best = -np.inf
        b: Floats = np.zeros(precision.size)
        for j in range(GRID_BETAS.size):
            b, value, log_det = regress(Z, sign, GRID_BETAS[j] * x[a], precision, b)
            grid[a, j], best = value - log_det / 2, max(best, value)
            if value < best - NEGLIGIBLE:
                break
    return grid
