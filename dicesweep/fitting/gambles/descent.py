"""Many small, bounded minimisations at once."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from dicesweep.observer import Floats, Ints

Objective = Callable[[Ints, Floats], Floats]  # problems (n,) and points (n, probes, parameters) to (n, probes)
PROBE = 1e-4
SHARES = np.array([2, 1, 0.4, 0.1, 0.01])  # of a step, tried together


def minimise(objective: Objective, starts: Floats, bounds: Floats) -> tuple[Floats, Floats]:
    """The local minimum from each start, and its value, by Newton steps on finite differences.

    With x = low + (high - low) sin²t the bounds vanish. Negative curvature is followed downhill.
    """
    low, width = bounds[0], bounds[1] - bounds[0]
    free = np.flatnonzero(width)
    k, unit = free.size, np.eye(low.size)[free]
    pairs = np.array(list(combinations(range(k), 2)), np.int64).reshape(-1, 2).T
    probes = PROBE * np.vstack([unit, -unit, unit[pairs[0]] + unit[pairs[1]]])

    def at(problems: Ints, t: Floats) -> Floats:
        return objective(problems, low + width * np.sin(t) ** 2)

    t = np.arcsin(np.sqrt(np.clip((starts - low) / np.where(width, width, 1), 1e-4, 1 - 1e-4)))
    active = np.arange(len(t))
    value = at(active, t[:, None])[:, 0]
    for _ in range(200 if k else 0):
        up, down, both = np.split(at(active, t[active, None] + probes) - value[active, None], [k, 2 * k], axis=1)
        curvature = (up + down)[:, None] * np.eye(k)
        curvature[:, pairs[1], pairs[0]] = both - up[:, pairs[0]] - up[:, pairs[1]]
        sizes, directions = np.linalg.eigh(curvature / PROBE**2)
        along = np.einsum("nij,ni->nj", directions, (down - up) / (2 * PROBE)) / np.maximum(np.abs(sizes), 1e-6)
        step = np.einsum("nij,nj->ni", directions, along.clip(-0.15, 0.15)) @ unit
        tried = t[active, None] + SHARES[:, None] * step[:, None]
        values = at(active, tried)
        gain, best = value[active] - values.min(axis=1), values.argmin(axis=1)
        t[active[gain > 0]], value[active[gain > 0]] = tried[gain > 0, best[gain > 0]], values.min(axis=1)[gain > 0]
        active = active[gain > 1e-8]
        if not active.size:
            break
    return low + width * np.sin(t) ** 2, value


def local_peaks(curves: Floats, most: int) -> Ints:
    """For each row, the columns of its `most` highest local maxima, then of other high points."""
    edged = np.pad(curves, ((0, 0), (1, 1)), constant_values=-np.inf)
    is_peak = (curves >= edged[:, :-2]) & (curves >= edged[:, 2:])
    return np.lexsort((-curves, ~is_peak), axis=1)[:, :most]
