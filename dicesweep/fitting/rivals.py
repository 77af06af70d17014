"""Simple accounts of the same choices that need no ideal observer."""

import numpy as np

from dicesweep.fitting.evidence import log_evidence, loglik_grid
from dicesweep.fitting.regression import FIXED, regress
from dicesweep.observer import Floats, Ints

PARAMETERS = {"constant": 1, "count": 2, "threshold": 2}
# The priors are uniform on these grids. The last two read logistic(slope × (level - z)).
CHANCES = (np.arange(256) + 0.5) / 256
GRIDS = {
    "count": (np.sinh(np.linspace(np.arcsinh(-3), np.arcsinh(200), 48)), np.geomspace(0.005, 10, 32)),
    "threshold": (np.linspace(0.25, 1.5, 48), np.geomspace(0.5, 500, 32)),
}


def fit_rivals(y: Ints, drawn: Ints, certainty: Floats | None) -> dict[str, float]:
    """The log-likelihood and log evidence of each rival. `threshold` needs a certainty."""
    counts = np.array([y.sum(), y.size - y.sum()])
    results = {
        "constant_loglik": float(counts @ np.log(np.maximum(counts, 1) / y.size)),
        "constant_log_evidence": float(log_evidence(counts[0] * np.log(CHANCES) + counts[1] * np.log1p(-CHANCES))),
    }
    rivals = {name: z for name, z in (("count", drawn), ("threshold", certainty)) if z is not None}
    logliks = regress(np.stack(list(rivals.values()), axis=1), drawn, y, np.array([0, 0, FIXED])).objective
    for (name, z), loglik in zip(rivals.items(), logliks, strict=True):
        levels, slopes = GRIDS[name]
        results[f"{name}_loglik"] = float(loglik)
        results[f"{name}_log_evidence"] = float(log_evidence(loglik_grid((levels[:, None] - z).T, y, slopes)))
    return results
