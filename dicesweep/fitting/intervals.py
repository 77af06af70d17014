"""The 95% interval for α: it spans all α whose deviance is within a calibrated cut-off."""

import numpy as np

from dicesweep.observer import Floats

# The 95th percentile of the deviance at the true α in simulated people, by their number of stops.
# Few stops are often separated, which lifts it above the large-sample 2.71 and 3.84; a single
# stop leaves too little to separate. benchmarks/validate_intervals.py tests these on fresh people.
LOG_STOPS = np.log([1, 3, 4, 10, 40, 400])
AT_ZERO = (3.9, 5.2, 5.2, 4.1, 3.0, 2.71)
INSIDE = (3.9, 5.6, 5.6, 4.4, 4.4, 3.84)


def interval(alphas: Floats, loglik: Floats, stops: int) -> tuple[float, float]:
    """The ends lie between cells, where the root of the deviance, nearly straight, meets its bound.

    The cut-off rises from AT_ZERO to INSIDE over the two standard errors next to α = 0.
    """
    root = np.sqrt(2 * (loglik.max() - loglik))
    signed = np.where(np.arange(root.size) < loglik.argmax(), -root, root)
    at_zero, inside = (np.interp(np.log(max(stops, 1)), LOG_STOPS, table) for table in (AT_ZERO, INSIDE))
    excess = root - np.sqrt(at_zero + (inside - at_zero) * np.minimum(np.abs(signed - signed[0]) / 2, 1))
    within = np.flatnonzero(excess <= 0)

    def end(last_in: int, first_out: int) -> float:
        if not 0 <= first_out < alphas.size:
            return float(alphas[last_in])
        return float(np.interp(0, excess[[last_in, first_out]], alphas[[last_in, first_out]]))

    return end(within[0], within[0] - 1), end(within[-1], within[-1] + 1)
