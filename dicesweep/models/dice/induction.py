"""Backward induction over one die's lattice, with the later dice read from a table.

With T = S + L + (dice not yet thrown), V is T × reward less all that no choice can change:
V = T × reward - M - L + α T × (dice not yet thrown). It is small, so float32 holds it.

    stop     = g_next(S + L, max(M, L)) - min(M, L)        g_next = 0 after the last die
    continue = mean of max(stop, continue) after a fair throw - α T
    g(S, M)  = 1 + mean of max(stop, continue) after the die's first throw

g is what the remaining dice gain over one throw each. `mesh` says where it is tabulated.
"""

import math

import numpy as np

from dicesweep.jit import inlined, kernel
from dicesweep.lanes import WIDTH, Lanes, load, store
from dicesweep.models.dice.evidence import DICE, FACES, finished_dice, imagined_evidence, log_ratio
from dicesweep.models.dice.lattice import Lattice
from dicesweep.models.dice.mesh import COLUMNS, KNOTS, ROWS, TOLERANCE
from dicesweep.observer import Floats, Ints, Whole

ROW, DIE = (COLUMNS + 1) * WIDTH, (ROWS + 1) * (COLUMNS + 1) * WIDTH  # strides of the table
BLOCK = (DICE - 1) * DIE  # g[die stopped on, row, column, α]; the last row, M = ∞, is 0
Tables = Floats  # (blocks of WIDTH α, BLOCK)


@kernel
def aligned(size: int) -> Floats:
    """Zeros that start on a cache line, so that no Lanes straddle two."""
    spare = np.zeros(size + WIDTH, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + size]


@kernel
def state_ratios(states: Lattice, E: Floats) -> Floats:
    """L of every state, from the evidence E[face, hits, misses]."""
    L = np.zeros(states.throws.size)
    for i in range(L.size):
        for f in range(FACES):
            L[i] += E[f, states.hits[i, f], states.throws[i] - states.hits[i, f]]
    return L


@kernel
def _locate(L: Floats, S: float, M: float, die: Whole, cell: Ints, terms: Floats) -> None:
    """What every α shares: each state's table cell, its place in it, min(M, L) and T."""
    for i in range(L.size):
        terms[2, i], terms[3, i] = min(M, L[i]), min(S + L[i] + (DICE - 1 - die), 1e30)
    if die == DICE - 1:
        return
    per_share = COLUMNS / max(die, 1)
    for i in range(L.size):
        best, total = np.float32(min(max(M, L[i]), 1e30)), np.float32(min(S + L[i], 1e30))
        power = np.sqrt(best) * np.sqrt(np.sqrt(best))
        v = power / (np.float32(1) + power)
        r = np.uint32(v * np.float32(ROWS) + np.float32(0.5))
        r = min(np.uint32(r - np.uint32(v < KNOTS[r])), np.uint32(ROWS - 1))
        column = np.float32(per_share) * (total - best) / max(best, np.float32(1e-30))
        c = min(np.int32(column), np.int32(COLUMNS - 1))
        cell[i] = r * ROW + c * WIDTH
        terms[0, i], terms[1, i] = (v - KNOTS[r]) / (KNOTS[r + 1] - KNOTS[r]), column - np.float32(c)


@inlined
def _stop(g: Floats, die: Whole, cell: Ints, terms: Floats, i: Whole, alpha: Lanes) -> Lanes:
    if die == DICE - 1:
        return alpha * 0.0 - terms[2, i]
    at = die * DIE + cell[i]
    low, high = load(g, at), load(g, at + ROW)
    low += (load(g, at + WIDTH) - low) * terms[1, i]
    high += (load(g, at + ROW + WIDTH) - high) * terms[1, i]
    return low + (high - low) * terms[0, i] - terms[2, i]


@inlined
def _after_throw(V: Floats, children: Ints, i: Whole) -> Lanes:
    left = load(V, children[i, 0]) + load(V, children[i, 1]) + load(V, children[i, 2])
    right = load(V, children[i, 3]) + load(V, children[i, 4]) + load(V, children[i, 5])
    return (left + right) * (1 / FACES)


@kernel
def _sweep(
    states: Lattice, cell: Ints, terms: Floats, die: Whole, alphas: Floats, g: Floats, V: Floats, low: int, high: int
) -> None:
    """V = max(stop, continue) for the states from `high - 1` down to `low`."""
    alpha, children, slot = load(alphas, 0), states.children, states.slot
    for signed in range(high - 1, low - 1, -1):
        i = np.uint64(signed)  # spares the test for a negative index
        value = _stop(g, die, cell, terms, i, alpha)
        if children[i, 0] >= 0:
            value = max(value, _after_throw(V, children, i) - alpha * terms[3, i])
        store(V, slot[i], value)


@kernel
def gain_rows(states: Lattice, L: Floats, alphas: Floats, die: Whole, rows: Ints, later: Floats) -> Floats:
    """The `rows` of g for `die`, from the `later` dice, in otherwise empty tables for WIDTH α.

    g is convex along a row, so the row is halved only where its middle leaves the chord.
    """
    g, V, solved = aligned(BLOCK), aligned(states.room), aligned(WIDTH)
    cell, terms = np.empty(L.size, np.int32), np.empty((4, L.size), np.float32)
    table, bent = g.reshape(DICE - 1, ROWS + 1, COLUMNS + 1, WIDTH), np.empty((COLUMNS + 1, WIDTH), np.bool_)

    def solve(M: float, column: int, into: Floats) -> None:
        _locate(L, M * (1 + (die - 1) * column / COLUMNS), M, die, cell, terms)
        _sweep(states, cell, terms, die, alphas, later, V, 1, L.size)
        store(into, 0, _after_throw(V, states.children, 0) + 1.0)

    for r in rows:
        M, row = (np.float64(KNOTS[r]) / (1 - KNOTS[r])) ** (4 / 3), table[die - 1, r]
        solve(M, 0, row[0])
        solve(M, COLUMNS, row[COLUMNS])
        bent[:], half = die > 1, COLUMNS // 2  # after one die, S = M
        while half:
            for c in range(half, COLUMNS, 2 * half):
                allowed = TOLERANCE * (M * (1 + (die - 1) * c / COLUMNS) + DICE - die)
                if bent[c].any():
                    solve(M, c, solved)
                for a in range(WIDTH):
                    chord = (row[c - half, a] + row[c + half, a]) / 2
                    row[c, a] = solved[a] if bent[c, a] else chord
                    bent[c - half // 2, a] = bent[c + half // 2, a] = chord - row[c, a] > allowed
            half //= 2
    return g


@kernel
def solve_die(
    states: Lattice,
    L: Floats,
    S: float,
    M: float,
    die: Whole,
    wanted: Ints,
    rows: Ints,
    alphas: Floats,
    g: Tables,
    out: Floats,
) -> None:
    """Write x and r_stop of the states `wanted`, in falling order, to `out[:, rows]`."""
    V, ends, single = aligned(states.room), aligned(2 * WIDTH), alphas.astype(np.float32)
    cell, terms = np.empty(L.size, np.int32), np.empty((4, L.size), np.float32)
    _locate(L, S, M, die, cell, terms)
    later = DICE - 1 - die
    for first in range(0, alphas.size, WIDTH):
        lanes, table, done = single[first:], g[first // WIDTH], L.size
        for k in range(wanted.size):
            i = wanted[k]
            _sweep(states, cell, terms, die, lanes, table, V, i + 1, done)
            done, T = i + 1, S + L[i] + later
            store(ends, 0, _after_throw(V, states.children, i))
            store(ends, WIDTH, _stop(table, die, cell, terms, i, load(lanes, 0)))
            for a in range(WIDTH):
                alpha, stop = alphas[first + a], np.float64(ends[WIDTH + a])
                out[0, rows[k], first + a] = (ends[a] - stop) / T - alpha
                out[1, rows[k], first + a] = (stop + M + L[i]) / T - alpha * later


@kernel
def solve_from_start(
    states: Lattice,
    L: Floats,
    log_G: Floats,
    seen: Ints,
    die: Ints,
    state: Ints,
    past: Ints,
    order: Ints,
    alphas: Floats,
    g: Tables,
    out: Floats,
) -> None:
    """One pass for each run of rows, in `order`, that share their finished dice."""
    start = 0
    for end in range(1, order.size + 1):
        if end == order.size or past[order[end]] != past[order[start]]:
            rows, d = order[start:end], np.int64(die[order[start]])
            S, M, log_scale = finished_dice(log_G, seen[rows[0]], d, 0.0)
            solve_die(states, L * math.exp(-log_scale), S, M, d, state[rows], rows, alphas, g, out)
            start = end


@kernel
def solve_from_seen(
    states: Lattice, log_G: Floats, seen: Ints, die: Ints, rows: Ints, alphas: Floats, g: Tables, out: Floats
) -> None:
    """One pass for each row, over the states that start at its own counts."""
    root = np.zeros(1, np.int64)
    for k in range(rows.size):
        history, d = seen[rows[k]], np.int64(die[rows[k]])
        S, M, log_scale = finished_dice(log_G, history, d, log_ratio(log_G, history[d]))
        L = state_ratios(states, imagined_evidence(log_G, history[d], np.int64(states.throws[-1]), log_scale))
        solve_die(states, L, S, M, d, root, rows[k : k + 1], alphas, g, out)
