"""Power: studies drawn from fitted pools of simulated people, and tested as `fit` would test them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr

from dicesweep.analysis.contrasts import PARAMETERS, Regression
from dicesweep.observer import Floats, Ints

LEVEL = 0.05
TESTS = (*PARAMETERS, "samples_rank")


def rank_test(first: Floats, second: Floats) -> float:
    """The two-sided p-value of the Mann-Whitney test, by its normal approximation with ties."""
    ranks = pd.Series(np.concatenate([first, second])).rank().to_numpy()
    variance = ranks.var(ddof=1) * first.size * second.size / ranks.size
    return float(2 * ndtr(-abs((ranks[: first.size] - ranks.mean()).sum()) / np.sqrt(variance))) if variance else 1.0


def rejection_rates(
    likelihoods: Floats,
    samples: Floats,
    pools: Sequence[Ints],
    sizes: Sequence[int],
    studies: int,
    rng: np.random.Generator,
) -> dict[str, float]:
    """How often each test tells apart two groups of `sizes`, drawn from the fit numbers in `pools`."""
    X, person, contrast = np.repeat([0.0, 1.0], sizes)[:, None], np.arange(sum(sizes)), np.ones(1)
    p_values = []
    for _ in range(studies):
        groups = [rng.choice(pool, size) for pool, size in zip(pools, sizes, strict=True)]
        drawn = np.concatenate(groups)
        regression = Regression(X, person, likelihoods[drawn], samples[drawn])
        tested = [regression.test(parameter, contrast).p_value for parameter in PARAMETERS]
        p_values.append([*tested, rank_test(*(samples[group] for group in groups))])
    return dict(zip(TESTS, (np.array(p_values) < LEVEL).mean(axis=0), strict=True))
