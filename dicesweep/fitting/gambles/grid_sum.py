"""Each person's likelihood, summed over a whole grid of parameters."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dicesweep.fitting.evidence import log_evidence
from dicesweep.fitting.gambles.priors import Grid
from dicesweep.jit import kernel
from dicesweep.lanes import DOUBLE, SINGLE, WIDTH, decay, load, log, padded, store
from dicesweep.models.gambles import pair_chances, take_chances
from dicesweep.observer import Floats, Ints

SINGLE_UP_TO = 150  # trials; float32 then keeps the log evidence well within 1e-4
SIDE_BY_SIDE = 6  # values of m: enough sums to keep the core busy, and a table that fits its first cache
AT_ONCE = 400_000  # cells × (people + gambles)


class Gambler(NamedTuple):
    gambles: Floats  # (gambles, 3)
    counts: Ints  # (gambles, 4): how often each pair of plan and final choice was made


class GridSum(NamedTuple):
    log_evidence: Floats  # (people,)
    peaks: Floats  # (people, γ points): the best log-likelihood at each γ
    places: Floats  # (people, γ points, 4): its a, b, w and γ


@kernel
def _sum_over_memory(
    plan: Floats, final: Floats, m: Floats, log_prior: Floats, starts: Ints, entry: Ints, count: Floats, series: Any
) -> Floats:
    """max over m of ℓ, and log Σ prior(m) exp ℓ, as (2, people, cells), from chances [gamble, cell].

    ℓ = Σ count × log P(pair), over a person's entries 4 × gamble + pair. m comes in sixes.
    """
    (gambles, cells), people, row = plan.shape, starts.size - 1, SIDE_BY_SIDE * WIDTH
    out = np.empty((2, people, cells), plan.dtype)
    spare = np.empty(4 * gambles * row + people * m.size * WIDTH + 64, plan.dtype)
    table = spare[-spare.ctypes.data % 64 // spare.itemsize :]  # on a cache line: log P of six m, then everyone's ℓ
    for first in range(0, cells, WIDTH):
        zero = load(plan, first) * 0.0
        for j in range(0, m.size, SIDE_BY_SIDE):
            for g in range(gambles):
                chances = load(plan, g * cells + first), load(final, g * cells + first)
                for step in range(SIDE_BY_SIDE):
                    for pair, chance in enumerate(pair_chances(*chances, m[j + step])):
                        store(table, (4 * g + pair) * row + step * WIDTH, log(chance, series))
            for person in range(people):
                a = b = c = d = e = f = zero
                for k in range(starts[person], starts[person + 1]):
                    at, times = entry[np.uint64(k)] * row, count[np.uint64(k)]
                    a += load(table, at) * times
                    b += load(table, at + WIDTH) * times
                    c += load(table, at + 2 * WIDTH) * times
                    d += load(table, at + 3 * WIDTH) * times
                    e += load(table, at + 4 * WIDTH) * times
                    f += load(table, at + 5 * WIDTH) * times
                for step, loglik in enumerate((a, b, c, d, e, f)):
                    store(table, 4 * gambles * row + (person * m.size + j + step) * WIDTH, loglik)
        for person in range(people):
            own, total = 4 * gambles * row + person * m.size * WIDTH, zero
            best = top = zero - np.inf
            for j in range(m.size):
                loglik = load(table, own + j * WIDTH)
                best, top = max(best, loglik), max(top, loglik + log_prior[j])
            for j in range(m.size):
                total += decay(load(table, own + j * WIDTH) + log_prior[j] - top, series)
            store(out, person * cells + first, best)
            store(out, (people + person) * cells + first, top + log(total, series))
    return out


def grid_sum(grid: Grid, people: Sequence[Gambler]) -> GridSum:
    """People are summed together where they need the same precision, which keeps each one's result their own."""
    long = np.array([person.counts.sum() > SINGLE_UP_TO for person in people])
    parts = [
        _grid_sum(grid, [people[i] for i in np.flatnonzero(long == double).tolist()], double)
        for double in np.unique(long)
    ]
    back = np.argsort(long, kind="stable").argsort()
    return GridSum(*(np.concatenate(column)[back] for column in zip(*parts, strict=True)))


def _grid_sum(grid: Grid, people: Sequence[Gambler], double: bool) -> GridSum:
    dtype: Any = np.float64 if double else np.float32
    series = DOUBLE if double else SINGLE
    gambles, which = np.unique(np.concatenate([person.gambles for person in people]), axis=0, return_inverse=True)
    counts = np.concatenate([person.counts for person in people])
    row, pair = np.nonzero(counts)
    starts = np.cumsum([0, *(np.count_nonzero(person.counts) for person in people)])
    choices: tuple[Ints, Ints, Floats] = starts, 4 * which.ravel()[row] + pair, counts[row, pair].astype(dtype)
    *outer, gamma, m = (axis.values(grid.points) for axis in grid.axes)
    *outer_prior, gamma_prior, m_prior = (axis.log_weights(grid.points) for axis in grid.axes)
    m, m_prior = (
        np.pad(m, (0, -m.size % SIDE_BY_SIDE), "edge").astype(dtype),
        np.r_[m_prior, [-np.inf] * (-m.size % SIDE_BY_SIDE)].astype(dtype),
    )
    settings = np.stack(np.meshgrid(*outer, indexing="ij")).reshape(3, -1)
    prior = np.sum(np.meshgrid(*outer_prior, indexing="ij"), axis=0).ravel()

    evidence, peaks = np.full(len(people), -np.inf), np.full((len(people), gamma.size), -np.inf)
    where, step = np.zeros(peaks.shape, np.int64), max(AT_ONCE // (len(people) + len(gambles)) // gamma.size, 1)
    for first in range(0, prior.size, step):
        a, b, w = settings[:, first : first + step, None]
        chances = take_chances(grid.model, grid.alternative, gambles[:, None, None], a, b, w, gamma)
        plan, final = (padded(chance.reshape(len(gambles), -1)).clip(0, 1).astype(dtype) for chance in chances)
        best, summed = _sum_over_memory(plan, final, m, m_prior, *choices, series)[..., : a.size * gamma.size]
        cell_prior = (prior[first : first + step, None] + gamma_prior).ravel()
        evidence = np.logaddexp(evidence, log_evidence(summed, cell_prior, axis=1))
        best = best.reshape(len(people), a.size, gamma.size)
        better = np.nonzero(best.max(axis=1) > peaks)
        rivals = best[better[0], :, better[1]]
        where[better], peaks[better] = first + rivals.argmax(axis=1), rivals.max(axis=1)
    return GridSum(evidence, peaks, np.dstack([settings.T[where], np.broadcast_to(gamma, where.shape)]))
