"""What the faces of a die say about its being loaded. Kept in logs: L passes 1e308 in 400 throws."""

import math
from functools import lru_cache

import numpy as np

from dicesweep.jit import kernel
from dicesweep.observer import Floats, Ints, Whole

DICE, FACES = 4, 6
# Past this ratio the unthrown dice (L = 1 each) count for nothing, and only ratios between
# the thrown ones matter: these are scaled down together.
LOG_CERTAIN = math.log(1e15)


def log_face_evidence(throws: int, steps: int) -> Floats:
    """log G[h, m] for all h + m up to at least `throws`."""
    return _cached_evidence(throws + 128 - throws % 128, steps)


@lru_cache(maxsize=4)
def _cached_evidence(size: int, steps: int) -> Floats:
    return _log_face_evidence(size, steps)


@kernel
def _log_face_evidence(size: int, steps: int) -> Floats:
    """G[h, m] = mean over p of (6p)^h (6(1-p)/5)^m, on `steps` midpoints of (1/6, 1).

    With no steps the integral is exact, by parts: G[h, m] = (1 + 5h G[h-1, m+1]) / (m + 1).
    """
    log_G = np.zeros((size, size))
    p = 1 / 6 + (np.arange(steps) + 0.5) * (5 / 6) / steps
    hit, miss = np.log(6 * p), np.log(1.2 * (1 - p))
    for h in range(size):
        for m in range(size - h):
            if steps:
                top, total = -np.inf, 0.0
                for s in range(steps):
                    top = max(top, h * hit[s] + m * miss[s])
                for s in range(steps):
                    total += math.exp(h * hit[s] + m * miss[s] - top)
                log_G[h, m] = top + math.log(total / steps)
            else:
                earlier = math.log(5 * h) + log_G[h - 1, m + 1] if h else -np.inf
                log_G[h, m] = np.logaddexp(0.0, earlier) - math.log(m + 1)
    return log_G


@kernel
def log_ratio(log_G: Floats, counts: Ints) -> float:
    """log L of a die, with L = mean over faces f of G[c_f, n - c_f]."""
    n, top, total = 0, -np.inf, 0.0
    for c in counts:
        n += c
    for c in counts:
        top = max(top, log_G[c, n - c])
    for c in counts:
        total += math.exp(log_G[c, n - c] - top)
    return top + math.log(total / FACES)


@kernel
def finished_dice(log_G: Floats, seen: Ints, die: Whole, log_L: float) -> tuple[float, float, float]:
    """S and M of the dice before `die`, and the log of the scale that they were divided by.

    The scale is 1 unless one of them, or `log_L`, passes LOG_CERTAIN.
    """
    top, S, M = log_L, 0.0, 0.0
    for d in range(die):
        top = max(top, log_ratio(log_G, seen[d]))
    log_scale = max(top - LOG_CERTAIN, 0.0)
    for d in range(die):
        L = math.exp(log_ratio(log_G, seen[d]) - log_scale)
        S, M = S + L, max(M, L)
    return S, M, log_scale


@kernel
def imagined_evidence(log_G: Floats, counts: Ints, depth: Whole, log_scale: float) -> Floats:
    """E[f, h, m] = G / 6 of face f after h more hits and m more misses, scaled."""
    n, E = 0, np.zeros((FACES, depth + 1, depth + 1))
    for c in counts:
        n += c
    for f in range(FACES):
        for h in range(depth + 1):
            for m in range(depth + 1 - h):
                E[f, h, m] = math.exp(log_G[counts[f] + h, n - counts[f] + m] - log_scale) / FACES
    return E


@kernel
def log_ratios(log_G: Floats, seen: Ints) -> Floats:
    """log L of every die, shape (rows, dice)."""
    log_L = np.empty((len(seen), DICE))
    for i in range(len(seen)):
        for d in range(DICE):
            log_L[i, d] = log_ratio(log_G, seen[i, d])
    return log_L
