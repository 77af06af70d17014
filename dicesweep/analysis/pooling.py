"""Pooled α and β: posterior means under a prior learnt from the cohort, blind to group and condition.

The posterior is only as good as the model. The more of the cohort some rival describes better,
the further each α moves towards the α of people who took as many samples.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.special import softmax

from dicesweep.fitting.axes import GRID_ALPHAS, GRID_BETAS, GRID_SHAPE
from dicesweep.observer import Floats, Ints

UNIT = 1e-3  # α is averaged as asinh(α / UNIT), and β as log β
SCALES = np.stack(np.meshgrid(np.arcsinh(GRID_ALPHAS / UNIT), np.log(GRID_BETAS), indexing="ij")).reshape(2, -1)
EM_STEPS, SMOOTHING = 15, 1.5  # stopping early and smoothing, in cells, keep the prior from spikes
FURTHEST = 0.5  # the share of the way that α moves if rivals win every fit
FEWEST = 20  # fits, to learn how α goes with the number of samples
LEARN_FROM = 3000  # fits
Grids = Callable[[], Iterator[tuple[Ints, Floats]]]  # batches of fit numbers and their flat grids


def _likelihoods(grids: Floats) -> Floats:
    return np.asarray(np.exp(np.maximum(grids - grids.max(axis=1, keepdims=True), -60)).astype(float))


def _smoother(size: int) -> Floats:
    cells = np.arange(size)
    return np.asarray(softmax(-(((cells[:, None] - cells) / SMOOTHING) ** 2) / 2, axis=1))


def learn_prior(likelihoods: Floats) -> Floats:
    """EM for the weights of a mixture with a bump on every cell."""
    over_alpha, over_beta = map(_smoother, GRID_SHAPE)
    weights = np.full(GRID_SHAPE, 1 / likelihoods.shape[1])
    for _ in range(EM_STEPS):
        prior = (over_alpha.T @ weights @ over_beta).ravel()
        support = (1 / (likelihoods @ prior) @ likelihoods).reshape(GRID_SHAPE)
        weights = weights * (over_alpha @ support @ over_beta.T) / len(likelihoods)
    return np.asarray((over_alpha.T @ weights @ over_beta).ravel())


def pool(grids: Grids, participants: "pd.Series[str]", samples: Floats, misfit: float) -> tuple[Floats, Floats]:
    """Pooled α and β by fit number, NaN where `participants` is, for having no grid.

    `misfit` is the share of fits that a rival wins.
    """
    pooled = np.full((2, len(participants)), np.nan)
    lots = pd.util.hash_pandas_object(participants, index=False).to_numpy()
    taught = lots <= np.sort(lots[participants.notna()])[:LEARN_FROM].max(initial=0)
    if lessons := [batch[taught[fits]] for fits, batch in grids() if taught[fits].any()]:
        prior = learn_prior(_likelihoods(np.concatenate(lessons)))
        for fits, batch in grids():
            total, *sums = np.vstack([prior, prior * SCALES]) @ _likelihoods(batch).T
            pooled[:, fits] = np.divide(sums, total)
    known = ~np.isnan(pooled[0] + samples)
    if known.sum() >= FEWEST:
        powers = np.vander(np.log1p(samples[known]), 4)
        typical = np.maximum(powers @ np.linalg.lstsq(powers, pooled[0, known], rcond=1e-10)[0], 0)
        pooled[0, known] += FURTHEST * misfit * (typical - pooled[0, known])
    return np.minimum(UNIT * np.sinh(pooled[0]), GRID_ALPHAS[-1]), np.exp(pooled[1])
