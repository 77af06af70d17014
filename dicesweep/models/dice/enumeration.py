"""The hit-miss observer under short limits, where every future can be visited.

The recurrence is that of `induction`, but g is solved afresh for each (S, M), in float64.
"""

from typing import Any

import numpy as np
from numba.extending import overload

from dicesweep.jit import inlined, kernel
from dicesweep.lanes import WIDTH, Lanes, load, store
from dicesweep.models.dice.evidence import DICE, finished_dice, imagined_evidence, log_ratio
from dicesweep.observer import Floats, Ints

HIT, MISS = 1 / 6, 5 / 6
Limits = tuple[int, ...]  # of each die


@inlined
def _last_die_twice(G: Floats, S: float, M: float, alpha: Lanes) -> Lanes:
    """g of a last die that may be thrown twice, written out."""
    both, one, none = min(M, G[2, 0]), min(M, G[1, 1]), min(M, G[0, 2])
    hit = min(alpha * (S + G[1, 0]) + (HIT * both + MISS * one), min(M, G[1, 0]))
    miss = min(alpha * (S + G[0, 1]) + (HIT * one + MISS * none), min(M, G[0, 1]))
    return 1.0 - hit * HIT - miss * MISS


@inlined
def _stop_third_die(G: Floats, S: float, M: float, L: float, alpha: Lanes) -> Lanes:
    return _last_die_twice(G, S + L, max(M, L), alpha) - min(M, L)


@inlined
def _last_two_dice_twice(G: Floats, S: float, M: float, alpha: Lanes) -> Lanes:
    """g of dice 3 and 4 when each may be thrown twice, as in Table 2, written out."""
    one = _stop_third_die(G, S, M, G[1, 1], alpha)
    hit = one * MISS - alpha * (S + G[1, 0] + 1) - HIT * M  # after two hits, die 4 gains nothing
    miss = one * HIT + _stop_third_die(G, S, M, G[0, 2], alpha) * MISS - alpha * (S + G[0, 1] + 1)
    hit = max(hit, _stop_third_die(G, S, M, G[1, 0], alpha))
    miss = max(miss, _stop_third_die(G, S, M, G[0, 1], alpha))
    return hit * HIT + miss * MISS + 1.0


def _gain(G: Floats, limits: tuple[int, ...], S: float, M: float, alpha: Lanes, V: Floats) -> Lanes:
    """g(S, M) of the unthrown dice, which have these `limits`."""


@overload(_gain, strict=False)  # type: ignore[untyped-decorator]
def _compile_gain(G: Any, limits: Any, S: Any, M: Any, alpha: Any, V: Any) -> Any:
    """Recursion on the length of `limits` ends at compile time, which numba's cache needs."""
    if len(limits) == 0:
        return lambda G, limits, S, M, alpha, V: alpha * 0.0
    later = len(limits) - 1

    def gain(G: Floats, limits: tuple[int, ...], S: float, M: float, alpha: Lanes, V: Floats) -> Lanes:
        longest = 0
        for limit in limits:
            longest = max(longest, limit)
        if G[longest, 0] <= M:  # no later die can catch up
            return alpha * 0.0
        if later == 1 and limits[0] == limits[-1] == 2:
            return _last_two_dice_twice(G, S, M, alpha)
        return _throw(G, G, limits[0], limits[1:], S, M, alpha, V) + 1.0

    return gain


@inlined
def _throw(
    G: Floats, L: Floats, depth: int, limits: tuple[int, ...], S: float, M: float, alpha: Lanes, V: Floats
) -> Lanes:
    """The mean V after one more throw of a die with ratios L[hits, misses] and `depth` throws left."""
    base = len(limits) * V.shape[1]
    for t in range(depth, 0, -1):
        for h in range(t + 1):
            ratio, at = L[h, t - h], base + h * WIDTH
            value = _gain(G, limits, S + ratio, max(M, ratio), alpha, V) - min(M, ratio)
            if t < depth:
                after = load(V, at + WIDTH) * HIT + load(V, at) * MISS
                value = max(value, after - alpha * (S + ratio + len(limits)))
            store(V, at, value)
    return load(V, base + WIDTH) * HIT + load(V, base) * MISS


@inlined
def _choices(
    G: Floats, L: Floats, limits: tuple[int, ...], S: float, M: float, alpha: Lanes, V: Floats
) -> tuple[Lanes, Lanes]:
    """x and r_stop at the seen counts."""
    T = S + L[0, 0] + len(limits)
    stop = _gain(G, limits, S + L[0, 0], max(M, L[0, 0]), alpha, V) - min(M, L[0, 0])
    after = _throw(G, L, len(L) - 1, limits, S, M, alpha, V)
    return (after - stop) / T - alpha, (stop + M + L[0, 0]) / T - alpha * len(limits)


@kernel
def solve_decisions(
    log_G: Floats, seen: Ints, die: Ints, depth: Ints, limits: tuple[Limits, ...], alphas: Floats
) -> Floats:
    """x and r_stop, shape (2, rows, α), with `depth` throws left on each row's die."""
    longest = max([max(row) for row in limits])
    G = np.exp(log_G[: longest + 2, : longest + 2])
    out = np.empty((2, len(seen), alphas.size))
    V = np.empty((DICE, (max(longest, depth.max()) + 2) * WIDTH))
    for i in range(len(seen)):
        d = np.int64(die[i])
        S, M, log_scale = finished_dice(log_G, seen[i], d, log_ratio(log_G, seen[i, d]))
        L, row = imagined_evidence(log_G, seen[i, d], depth[i], log_scale).sum(axis=0), limits[d]
        for first in range(0, alphas.size, WIDTH):
            alpha = load(alphas, first)
            if d == 0:
                x, stop = _choices(G, L, row[1:], S, M, alpha, V)
            elif d == 1:
                x, stop = _choices(G, L, row[2:], S, M, alpha, V)
            elif d == 2:
                x, stop = _choices(G, L, row[3:], S, M, alpha, V)
            else:
                x, stop = _choices(G, L, row[4:], S, M, alpha, V)
            store(out[0, i], first, x)
            store(out[1, i], first, stop)
    return out
