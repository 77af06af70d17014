"""How near the inner loops come to the core's rate of vector arithmetic.

An operation is one add, multiply, fused multiply-add, divide or comparison on 16 lanes, counted from the source.
"""

import numpy as np
from numba import njit

import dicesweep
from benchmarks.measure import header, one_core, row, seconds
from dicesweep.fitting import evidence, irls
from dicesweep.fitting.gambles.grid_sum import grid_sum
from dicesweep.fitting.gambles.job import FITTED, evidence_work
from dicesweep.lanes import WIDTH, load, store
from dicesweep.models import colours
from dicesweep.models.dice import induction
from dicesweep.models.dice.observers import _unthrown
from dicesweep.settings import Settings
from dicesweep.trials.gambles import read_choices

REPEATS = 1_000_000


@njit
def fused(values):
    a, b, c, d = load(values, 0), load(values, 16), load(values, 32), load(values, 48)
    e, f, g, h = a + 1.0, b + 1.0, c + 1.0, d + 1.0
    for _ in range(REPEATS):
        a, b, c, d = a * 0.9 + 0.1, b * 0.9 + 0.1, c * 0.9 + 0.1, d * 0.9 + 0.1
        e, f, g, h = e * 0.9 + 0.1, f * 0.9 + 0.1, g * 0.9 + 0.1, h * 0.9 + 0.1
    store(values, 0, a + b + c + d + e + f + g + h)


@njit
def scores(x, sign):
    slope, curvature = irls._score(x, 0, sign, load(x, 0))
    store(x, 0, slope / curvature * 1e-3)


def loops(rng):
    """The name, the precision, the operations, and the call."""
    states, L = _unthrown("sorted", 40, 0, 0.0)
    cell, terms = np.empty(L.size, np.int32), np.empty((4, L.size), np.float32)
    induction._locate(L, 1.5, 1.0, 2, cell, terms)
    arrays = [induction.aligned(size) for size in (WIDTH, induction.BLOCK, states.room)]
    yield (
        "Exact dice, one pass",
        np.float32,
        15 * L.size,
        lambda: induction._sweep(states, cell, terms, 2, *arrays, 1, L.size),
    )
    plan, counts = colours._plan(colours.Box(cap=25), 0.0), np.zeros((1, 2), np.int16)
    yield "Beads and box", np.float64, 5 * 325 * 100, lambda: colours.solve_capped(*plan, False, counts, np.zeros(1600))
    x, y = rng.normal(0, 0.03, (5000, WIDTH)), rng.integers(2, size=5000)
    yield "An IRLS step", np.float64, 36 * y.size, lambda sign=2.0 * y - 1: scores(x, sign)
    slopes, bounds = np.geomspace(0.5, 1e4, 48), np.arange(0, 5001, 250)
    yield "Likelihood grid", np.float32, 37 * 3 * x.size, lambda: evidence.loglik_grid(x, y, slopes, bounds)
    settings = Settings(task="gambles")
    job, people = evidence_work(read_choices([dicesweep.simulate(task="gambles", n=100)], settings), settings)[0]
    operations = 41**4 / WIDTH * (68 * 21 + sum(np.count_nonzero(p.counts) + 23 for p in people.values()))
    yield "Gambles grid", np.float32, operations, lambda: grid_sum(job.grids[FITTED], list(people.values()))


if __name__ == "__main__":
    with one_core():
        peak = {kind: 8 * REPEATS / seconds(lambda k=kind: fused(np.ones(64, k))) for kind in (np.float32, np.float64)}
        header("Loop", "Billions of operations a second", "Share of the core's peak")
        for name, kind, operations, call in loops(np.random.default_rng(0)):
            rate = operations / seconds(call, 11)
            row(name, f"{rate / 1e9:.1f}", f"{rate / peak[kind]:.0%}")
