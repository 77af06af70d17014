"""The observer with extra terms: logistic(β x + intercept + count × samples so far)."""

import numpy as np

from dicesweep.fitting.axes import BETA_MAX, GRID_BETAS
from dicesweep.fitting.evidence import log_evidence
from dicesweep.fitting.regression import FIXED, regress
from dicesweep.observer import Floats, Trials

PRIOR_SD = {"intercept": 2.5, "count": 0.5}  # of normal priors about 0, in the order of `regress`
NEGLIGIBLE = 20.0  # grid cells this far below the best add nothing to the evidence


def fit_terms(terms: tuple[str, ...], x: Floats, trials: Trials) -> Floats:
    """Rows of the log-likelihood, β and each term's coefficient, with a column for each α.

    The fit is concave, so where the free β breaks a bound the best β is that bound.
    """
    flat = [0.0 if term in terms else FIXED for term in PRIOR_SD]
    b, loglik, _ = regress(x, trials.drawn, trials.y, np.array([0.0, *flat]))
    beta = b[0].clip(0, BETA_MAX)
    if (out := beta != b[0]).any():
        start = np.vstack([beta[out], b[1:, out] * beta[out] / b[0, out]])
        b[:, out], loglik[out], _ = regress(x[:, out], trials.drawn, trials.y, np.array([FIXED, *flat]), start)
    return np.vstack([loglik, beta, *(b[1 + list(PRIOR_SD).index(term)] for term in terms)])


def terms_evidence(terms: tuple[str, ...], x: Floats, trials: Trials) -> float:
    """The sum over the (α, β) grid, with the terms integrated out by Laplace's method.

    The objective is concave in β, so an α is left once it has fallen far below the best.
    """
    precision = np.array([FIXED, *(sd**-2 if term in terms else FIXED for term, sd in PRIOR_SD.items())])
    grid = np.full((GRID_BETAS.size, x.shape[1]), -np.inf)
    alive, before, best = np.arange(x.shape[1]), np.full(x.shape[1], -np.inf), -np.inf
    b: Floats = np.zeros((3, x.shape[1]))
    for row, beta in zip(grid, GRID_BETAS, strict=True):
        b[0] = beta
        b, objective, determinant = regress(x[:, alive], trials.drawn, trials.y, precision, b)
        row[alive], best = objective - np.log(determinant) / 2, max(best, objective.max())
        keep = (objective > before) | (objective > best - NEGLIGIBLE)
        if not keep.any():
            break
        alive, b, before = alive[keep], b[:, keep], objective[keep]
    return float(log_evidence(grid) - sum(np.log(PRIOR_SD[term]) for term in terms))
