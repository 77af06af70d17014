"""Simple accounts of the same choices that need no ideal observer."""

import numpy as np

from dicesweep.fitting.evidence import log_evidence, loglik_grid
from dicesweep.fitting.regression import FIXED, regress
from dicesweep.observer import Floats, Ints
from dicesweep.trials.samples import run_sums

PARAMETERS = {"constant": 1, "count": 2, "threshold": 2}
# The priors are uniform on these grids. The last two read logistic(slope × (level - z)).
CHANCES = (np.arange(256) + 0.5) / 256
GRIDS = {
    "count": (np.sinh(np.linspace(np.arcsinh(-3), np.arcsinh(200), 48)), np.geomspace(0.005, 10, 32)),
    "threshold": (np.linspace(0.25, 1.5, 48), np.geomspace(0.5, 500, 32)),
}


def fit_rivals(y: Ints, drawn: Ints, certainty: Floats | None, bounds: Ints) -> dict[str, Floats]:
    """Each rival's log-likelihood and log evidence, for the fits between `bounds`. `threshold` needs a certainty."""
    sizes = np.diff(bounds)
    went_on = run_sums(y, sizes)
    stopped = sizes - went_on
    by_chance = np.outer(went_on, np.log(CHANCES)) + np.outer(stopped, np.log1p(-CHANCES))
    results = {
        "constant_loglik": np.sum([n * np.log(np.maximum(n, 1) / sizes) for n in (went_on, stopped)], axis=0),
        "constant_log_evidence": log_evidence(by_chance, axis=1),
    }
    rivals = {name: z for name, z in (("count", drawn), ("threshold", certainty)) if z is not None}
    fitted = regress(np.stack(list(rivals.values()), axis=1), drawn, y, np.array([0, 0, FIXED]), bounds=bounds)
    for (name, z), loglik in zip(rivals.items(), fitted.objective.reshape(sizes.size, -1).T, strict=True):
        levels, slopes = GRIDS[name]
        grids = loglik_grid(levels - z[:, None], y, slopes, bounds).reshape(sizes.size, -1)
        results |= {f"{name}_loglik": loglik, f"{name}_log_evidence": log_evidence(grids, axis=1)}
    return results
