"""Least-squares fits of the seven model variants to mean choices."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dicesweep.errors import InputError
from dicesweep.fitting.gambles.descent import minimise
from dicesweep.models.gambles import take_chances
from dicesweep.observer import Floats

BOUNDS = np.array([[0.01, 0.01, 0, -10], [3, 10, 1, 10]])  # a, b, w, γ
BANDS, DRAWS, STARTS = 20, 300, 3  # of γ; random points in each; the best of these
RIVAL = 0.03  # Q's local optima within this of its best R² are listed


class Variant(NamedTuple):
    model: str
    alternative: bool = False
    weighted: bool = False
    markov: bool = False


VARIANTS = {
    "R": Variant("R"),
    "R alternative": Variant("R", alternative=True),
    "R weighted": Variant("R", weighted=True),
    "Q": Variant("Q"),
    "Q alternative": Variant("Q", alternative=True),
    "Q weighted": Variant("Q", weighted=True),
    "Q Markov": Variant("Q", markov=True),
}


def predictions(variant: Variant, gambles: Floats, theta: Floats) -> Floats:
    """(..., 2, gambles): P(take) in the plan and in the end, from (..., 4) of a, b, w and γ."""
    return np.stack(
        take_chances(variant.model, variant.alternative, gambles, *np.moveaxis(theta, -1, 0)[..., None]), -2
    )


def _optima(variant: Variant, gambles: Floats, shares: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The distinct local optima, best first, and their share of variance left unexplained."""

    def unexplained(_: Any, theta: Floats) -> Floats:
        return np.asarray(((predictions(variant, gambles, theta) - shares) ** 2).mean(axis=(-2, -1)) / shares.var())

    bounds = BOUNDS.copy()
    bounds[:, 2] = bounds[:, 2] if variant.weighted else 0.5
    bounds[:, 3] *= not variant.markov
    draws = rng.random((BANDS, DRAWS, 4))
    draws[..., 3] = (draws[..., 3] + np.arange(BANDS)[:, None]) / BANDS
    draws[..., :2] **= 2  # more of the small powers and weights
    draws = bounds[0] + draws * (bounds[1] - bounds[0])
    best = np.array([unexplained(None, band) for band in draws]).argsort(axis=1)[:, :STARTS, None]
    points, values = minimise(unexplained, np.take_along_axis(draws, best, 1).reshape(-1, 4), bounds)
    kept: list[int] = []
    for i in values.argsort():
        if all(np.abs(points[i] - points[j]).max() > 0.1 for j in kept):
            kept.append(i)
    return points[kept], values[kept]


def fit_means(gambles: Floats, shares: Floats, seed: int) -> pd.DataFrame:
    if len(gambles) < 3 or not shares.var() > 1e-12:
        raise InputError("Least squares need at least three gambles, with shares that differ.")
    rng, rows = np.random.default_rng(seed), []
    for name, variant in VARIANTS.items():
        points, values = _optima(variant, gambles, shares, rng)
        listed, k = (
            np.count_nonzero(values < values[0] + RIVAL) if name == "Q" else 1,
            3 + variant.weighted - variant.markov,
        )
        for rank, ((a, b, w, gamma), value) in enumerate(zip(points[:listed], values, strict=False), 1):
            adjusted = 1 - value * (shares.size - 1) / (shares.size - k)
            rows.append((name, rank, k, a, b, gamma + 0.0, w, 1 - value, adjusted))
    return pd.DataFrame(rows, columns=["model", "optimum", "parameters", "a", "b", "gamma", "w", "r2", "adjusted_r2"])
