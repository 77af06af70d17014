"""Where the gain of the later dice, g(S, M), is tabulated.

Rows are nearly even in v = M^¾ / (1 + M^¾), which covers M from 0 to infinity and is finest near
M = 1. Columns are even in S / M, from 1 to the number of finished dice.
"""

from itertools import combinations_with_replacement

import numpy as np

from dicesweep.models.dice.evidence import FACES
from dicesweep.observer import Floats

ROWS, COLUMNS = 448, 32  # intervals; COLUMNS is a power of two
TOLERANCE = 6e-5  # in reward: how far a row may bend between solved columns


def _knots() -> Floats:
    """g has a kink where M equals the L of a likely stop, so the nearest row moves onto each."""

    def G(h: int, m: int) -> float:
        return (1 + (5 * h * G(h - 1, m + 1) if h else 0)) / (m + 1)

    knots = np.linspace(0, 1, ROWS + 1)
    for n in range(5, 0, -1):
        six_faces = [c for c in combinations_with_replacement(range(n + 1), FACES) if sum(c) == n]
        for L in [G(h, n - h) for h in range(n + 1)] + [sum(G(h, n - h) for h in c) / FACES for c in six_faces]:
            v = L**0.75 / (1 + L**0.75)
            knots[round(v * ROWS)] = v
    return knots.astype(np.float32)


KNOTS = _knots()
