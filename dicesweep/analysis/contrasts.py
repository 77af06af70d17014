"""Tests of linear contrasts on α, β and the number of samples, with errors clustered by person."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from dicesweep.analysis.population import Effects, fit_population
from dicesweep.observer import Floats, Ints

PARAMETERS = ("alpha", "beta", "samples")


class Test(NamedTuple):
    effect: float
    effect_low: float
    effect_high: float
    p_value: float


class Regression:
    """One design matrix, with no intercept column, fitted for all three outcomes."""

    def __init__(self, X: Floats, person: Ints, likelihoods: Floats, samples: Floats) -> None:
        self.X, self.person = X - X.mean(axis=0), person
        self.weights = np.linalg.pinv(self.X, rcond=1e-9).T  # least squares: estimate = outcome @ weights
        self.leverage = (self.X * self.weights).sum(axis=1) + 1 / len(X)
        slopes = samples @ self.weights
        residuals = samples - samples.mean() - self.X @ slopes
        plain = Effects(slopes, residuals[:, None] * self.weights, np.zeros((X.shape[1],) * 2))
        self.effects = dict(zip(PARAMETERS, (*fit_population(likelihoods, self.X), plain), strict=True))

    def obstacle(self, contrast: Floats) -> str | None:
        """Why `contrast` cannot be estimated, if so."""
        pull = self.weights @ contrast
        if not np.allclose(pull @ self.X, contrast, atol=1e-6):
            return "a combination that it needs has nobody, or it cannot be told from another term"
        if (np.abs(pull[self.leverage > 1 - 1e-6]) > 1e-9).any() or self._freedom(contrast) < 0.5:
            return "it rests on a single person"
        return None

    def _freedom(self, contrast: Floats) -> float:
        """Satterthwaite's degrees of freedom, were all people equally variable."""
        shares = np.bincount(self.person, (self.weights @ contrast) ** 2)
        return float(shares.sum() ** 2 / (shares @ shares) - 1)

    def test(self, parameter: str, contrast: Floats) -> Test:
        """The effect is a ratio for α and β, and a difference for samples."""
        estimate, influence, floor = self.effects[parameter]
        pulls = np.bincount(self.person, influence @ contrast / np.sqrt(np.maximum(1 - self.leverage, 1e-6)))
        effect, error = estimate @ contrast, np.sqrt(pulls @ pulls + contrast @ floor @ contrast)
        freedom = self._freedom(contrast)
        margin = stdtrit(freedom, 0.975) * error
        ends = np.array([effect, effect - margin, effect + margin])
        p_value = 2 * stdtr(freedom, -abs(effect) / error) if error > 1e-12 else np.nan
        return Test._make([*(ends if parameter == "samples" else np.exp(np.minimum(ends, 700))), p_value])


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment. Missing values stay missing and do not count."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(p_values.size, np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(order.size, 0, -1)), 1)
    return adjusted
