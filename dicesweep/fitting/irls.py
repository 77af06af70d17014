"""The best β for each α, by iteratively reweighted least squares on P(y = 1) = logistic(β x)."""

import numpy as np

from dicesweep.fitting.axes import BETA_MAX
from dicesweep.jit import inlined, kernel
from dicesweep.lanes import DOUBLE, WIDTH, Lanes, decay, if_positive, load, log_logistic, padded, store
from dicesweep.observer import Floats, Ints

NO_GAIN = 1e-9  # in log-likelihood: rounding in x cannot pass for signal or for its absence


def fit_betas(x: Floats, y: Ints, *, signed: bool = False) -> Floats:
    """Rows of β and the log-likelihood for the columns of x, with 0 ≤ β ≤ BETA_MAX, or |β| if `signed`."""
    return _fit_betas(padded(x), 2.0 * y - 1, signed)[:, : x.shape[1]]


@inlined
def _score(x: Floats, first: int, sign: Floats, beta: Lanes) -> tuple[Lanes, Lanes]:
    """Σ (y - p) x and Σ p (1 - p) x²: the slope and the curvature of the log-likelihood."""
    slope = curvature = beta * 0.0
    for i in range(sign.size):
        toward = load(x, i * x.shape[1] + first) * sign[i]
        e = decay(toward * beta, DOUBLE)
        likelier = 1.0 / (e + 1.0)
        slope += toward * likelier * if_positive(toward * beta, e, 1.0)
        curvature += toward * toward * e * likelier * likelier
    return slope, curvature


@kernel
def _fit_betas(x: Floats, sign: Floats, signed: bool) -> Floats:
    """The log-likelihood is concave, so its slope at the bounds tells whether one of them wins.

    Otherwise β ← β + slope / curvature, or the middle of the bracket if that would leave it.
    """
    out, moving = np.zeros((2, x.shape[1])), np.zeros(WIDTH)
    for first in range(0, x.shape[1], WIDTH):
        zero = load(out, first)
        slope, curvature = _score(x, first, sign, zero)
        side = if_positive(slope, 1.0, -1.0 if signed else 1.0)
        signal = slope * side * BETA_MAX - NO_GAIN
        separated = _score(x, first, sign, side * BETA_MAX)[0] * side * BETA_MAX + NO_GAIN
        high = if_positive(signal, BETA_MAX, zero)
        size = low = if_positive(separated, high, zero)
        for _ in range(200):
            step = size + slope * side / max(curvature, 1e-300)
            step = if_positive(max(low - step, step - high), (low + high) * 0.5, step)
            store(moving, 0, max(step - size, size - step) - step * 1e-9)
            size = step
            if moving.max() <= 0:
                break
            slope, curvature = _score(x, first, sign, size * side)
            low, high = if_positive(slope * side, size, low), if_positive(slope * side, high, size)
            high = max(high, low)
        loglik = zero
        for i in range(sign.size):
            loglik += log_logistic(load(x, i * x.shape[1] + first) * sign[i] * size * side, DOUBLE)
        store(out[0], first, size * side + 0.0)
        store(out[1], first, loglik)
    return out
