"""Logistic regression on x, an intercept and a count, for the rivals and the extra terms.

Each column of x is a regression of its own, and 16 are fitted side by side.
"""

from typing import NamedTuple

import numpy as np

from dicesweep.jit import inlined, kernel
from dicesweep.lanes import DOUBLE, WIDTH, Lanes, decay, if_positive, load, log_logistic, padded, store
from dicesweep.observer import Floats, Ints

FIXED = np.inf  # the precision of a coefficient that keeps its starting value
Triple = tuple[Lanes, Lanes, Lanes]  # for x, the intercept and the count


class Regression(NamedTuple):
    coefficients: Floats  # (3, columns)
    objective: Floats  # the log-likelihood less Σ precision b² / 2
    determinant: Floats  # of the curvature in the coefficients that are not fixed


def regress(
    x: Floats, count: Ints, y: Ints, precision: Floats, start: Floats | None = None, bounds: Ints | None = None
) -> Regression:
    """The mode of P(y = 1) = logistic(b₀ x + b₁ + b₂ count), under normal priors about 0; precision 0 is flat.

    With `bounds`, the rows between each two neighbours are fitted apart, and their columns follow one another.
    """
    lanes, free, bounds = padded(x), precision != FIXED, np.array([0, y.size]) if bounds is None else bounds
    out = np.zeros((bounds.size - 1, 5, lanes.shape[1]))
    if start is not None:
        out[:, :3] = padded(start)
    _regress_runs(lanes, count.astype(float), 2.0 * y - 1, free * 1.0, np.where(free, precision, 0.0), bounds, out)
    rows = out[:, :, : x.shape[1]].swapaxes(0, 1).reshape(5, -1)
    return Regression(rows[:3], *rows[3:])


@kernel
def _regress_runs(
    x: Floats, count: Floats, sign: Floats, free: Floats, precision: Floats, bounds: Ints, out: Floats
) -> None:
    for run in range(len(out)):
        first, last = bounds[run], bounds[run + 1]
        _regress(x[first:last], count[first:last], sign[first:last], free, precision, out[run])


@inlined
def _newton(
    x: Floats, first: int, count: Floats, sign: Floats, free: Floats, precision: Floats, b: Triple
) -> tuple[Lanes, Triple, Lanes]:
    """The objective at b, the step H⁻¹ g from its slope g and curvature H, and det H."""
    g0, g1, g2 = b[0] * -precision[0], b[1] * -precision[1], b[2] * -precision[2]
    value = (g0 * b[0] + g1 * b[1] + g2 * b[2]) * 0.5
    h00 = h01 = h02 = h11 = h12 = h22 = b[0] * 0.0
    for i in range(sign.size):
        own = load(x, i * x.shape[1] + first)
        z = (own * b[0] + b[1] + b[2] * count[i]) * sign[i]
        e = decay(z, DOUBLE)
        likelier = 1.0 / (e + 1.0)
        residual, weight = if_positive(z, e, 1.0) * likelier * sign[i], e * likelier * likelier
        u, v, w = own * free[0], free[1], count[i] * free[2]
        value += log_logistic(z, DOUBLE)
        g0, g1, g2 = g0 + residual * u, g1 + residual * v, g2 + residual * w
        h00, h01, h02 = h00 + weight * u * u, h01 + weight * u * v, h02 + weight * u * w
        h11, h12, h22 = h11 + weight * (v * v), h12 + weight * (v * w), h22 + weight * (w * w)
    # H = L D Lᵀ. The small ridge is for a column that repeats another, or is all 0.
    ridge = precision + (1 - free) + 1e-14
    d0 = h00 * (1 + 1e-10) + ridge[0]
    l1, l2 = h01 / d0, h02 / d0
    d1 = h11 * (1 + 1e-10) + ridge[1] - l1 * h01
    l3 = (h12 - l1 * h02) / d1
    d2 = h22 * (1 + 1e-10) + ridge[2] - l2 * h02 - l3 * l3 * d1
    step2 = (g2 - l2 * g0 - l3 * (g1 - l1 * g0)) / d2
    step1 = (g1 - l1 * g0) / d1 - l3 * step2
    return value, (g0 / d0 - l1 * step1 - l2 * step2, step1, step2), d0 * d1 * d2


@inlined
def _either(test: Lanes, then: Triple, otherwise: Triple) -> Triple:
    return (
        if_positive(test, then[0], otherwise[0]),
        if_positive(test, then[1], otherwise[1]),
        if_positive(test, then[2], otherwise[2]),
    )


@inlined
def _regress(x: Floats, count: Floats, sign: Floats, free: Floats, precision: Floats, out: Floats) -> None:
    """Newton steps that move no logit past a radius, which grows after a gain and shrinks after a loss.

    With separated choices the objective stops within 1e-9 of its supremum.
    """
    moving = np.empty(WIDTH)
    for first in range(0, x.shape[1], WIDTH):
        b = load(out[0], first), load(out[1], first), load(out[2], first)
        value, step, determinant = _newton(x, first, count, sign, free, precision, b)
        radius = b[0] * 0.0 + 10.0  # 0 once a lane has settled
        for _ in range(300):
            reach = radius * 0.0 + 1e-300
            for i in range(sign.size):
                moved = load(x, i * x.shape[1] + first) * step[0] + step[1] + step[2] * count[i]
                reach = max(reach, max(moved, 0.0 - moved))
            share = min(radius / reach, 1.0)
            trial = b[0] + share * step[0], b[1] + share * step[1], b[2] + share * step[2]
            reached, next_step, next_determinant = _newton(x, first, count, sign, free, precision, trial)
            gain = reached - value
            b, step = _either(gain, trial, b), _either(gain, next_step, step)
            value, determinant = max(reached, value), if_positive(gain, next_determinant, determinant)
            radius = if_positive(gain, radius * 3.0, min(radius, reach) * 0.25)
            radius = if_positive(max(gain, 0.0 - gain) - 1e-10, radius, 0.0)
            store(moving, 0, radius)
            if not moving.any():
                break
        for row, lanes in enumerate((*b, value, determinant)):
            store(out[row], first, lanes)
