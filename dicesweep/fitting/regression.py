"""Logistic regression on a few columns, for the rivals and the extra terms."""

import math

import numpy as np

from dicesweep.jit import kernel
from dicesweep.observer import Floats


@kernel
def _objective(X: Floats, sign: Floats, offset: Floats, b: Floats, precision: Floats) -> tuple[float, Floats]:
    """The log-likelihood less Σ precision b² / 2, and its [curvature | slope] matrix."""
    k = b.size
    value, system = 0.0, np.zeros((k, k + 1))
    for j in range(k):
        value -= precision[j] * b[j] ** 2 / 2
        system[j, j], system[j, k] = precision[j], -precision[j] * b[j]
    for i in range(sign.size):
        z = offset[i]
        for j in range(k):
            z += X[i, j] * b[j]
        z *= sign[i]
        e = math.exp(-abs(z))
        value += min(z, 0.0) - math.log(1 + e)
        residual, weight = sign[i] * (e if z > 0 else 1.0) / (1 + e), e / (1 + e) ** 2
        for j in range(k):
            system[j, k] += residual * X[i, j]
            for m in range(k):
                system[j, m] += weight * X[i, j] * X[i, m]
    return value, system


@kernel
def _eliminate(system: Floats) -> float:
    """Leave the Newton step in the last column, and return the log determinant of the curvature."""
    k, log_det = len(system), 0.0
    for j in range(k):
        system[j, j] += 1e-10 * system[j, j] + 1e-14  # a column may repeat another, or be all 0
    for j in range(k):
        pivot = system[j, j]
        log_det += math.log(pivot)
        for m in range(k + 1):
            system[j, m] /= pivot
        for i in range(k):
            factor = system[i, j] if i != j else 0.0
            for m in range(k + 1):
                system[i, m] -= factor * system[j, m]
    return log_det


@kernel
def regress(X: Floats, sign: Floats, offset: Floats, precision: Floats, start: Floats) -> tuple[Floats, float, float]:
    """Coefficients, objective and log determinant, by Newton steps that move no logit past a radius.

    `sign` is 2y - 1. With separated choices the objective stops within 1e-9 of its supremum.
    """
    k, b, trial = start.size, start.copy(), start.copy()
    value, system = _objective(X, sign, offset, b, precision)
    log_det, radius = _eliminate(system), 10.0
    for _ in range(300):
        reach = 1e-300
        for i in range(sign.size):
            moved = 0.0
            for j in range(k):
                moved += X[i, j] * system[j, k]
            reach = max(reach, abs(moved))
        for j in range(k):
            trial[j] = b[j] + min(radius / reach, 1.0) * system[j, k]
        reached, trial_system = _objective(X, sign, offset, trial, precision)
        gain = reached - value
        if gain > 0:
            b, trial, value, system = trial, b, reached, trial_system
            log_det = _eliminate(system)
        if abs(gain) < 1e-10:
            break
        radius = radius * 3 if gain > 0 else min(radius, reach) / 4
    return b, value, log_det
