"""Which α to try next, and which wins. Both follow from one person's sorted cells alone."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dicesweep.fitting.axes import SCAN
from dicesweep.jit import kernel
from dicesweep.observer import Floats

TIE = 1e-6  # of the α within this of the best log-likelihood, the smallest wins
SETTLED = 1e-4  # a peak is found when both its neighbours are this close in log-likelihood
RIVAL = 3.0  # separation can lift a peak by this much between two coarse neighbours
COARSE, FINE, FINEST = 5e-3, 1e-3, 1e-9  # gaps between neighbours, as a share of α
SPLIT = 8  # new points in a gap
MOST_CELLS = 1500  # past this, as for an observer with noisy x, only the best peak is followed
THESIS_FLOOR = 1.1e-7


class Search(NamedTuple):
    scans: bool  # whether the scan that everyone starts with counts as cells
    refine: Callable[[Floats, Floats], Floats]  # new α values; none when the search is over
    best: Callable[[Floats, Floats], int]
    signed: bool  # whether β may be negative
    alpha_max: float
    floor: float  # the α reported for a peak at 0


@kernel
def _smallest_best(alphas: Floats, loglik: Floats) -> int:
    return int(np.argmax(loglik >= loglik.max() - TIE))


@kernel
def _refine_peaks(alphas: Floats, loglik: Floats) -> Floats:
    """Split the gaps beside every peak that could still win, and the gap left of a plateau."""
    last, top, best = alphas.size - 1, loglik.max(), _smallest_best(alphas, loglik)
    split = np.zeros(last, np.bool_)
    for i in range(last + 1):
        left, right = max(i - 1, 0), min(i + 1, last)
        drop = loglik[i] - min(loglik[left], loglik[right])
        if loglik[i] < max(loglik[left], loglik[right]) or drop <= SETTLED or (last > MOST_CELLS and i != best):
            continue
        gap = (alphas[right] - alphas[left]) / 2 / max(alphas[i], SCAN[1])
        if gap > FINEST and loglik[i] + 2 * drop + (RIVAL if gap > COARSE else 0) > top:
            split[left:right] = True
    if best and alphas[best] - alphas[best - 1] > FINE * max(alphas[best], SCAN[1]):
        split[best - 1] = True
    new, n = np.empty(SPLIT * last), 0
    for i in range(last):
        for k in range(1, SPLIT + 1 if split[i] else 0):
            new[n] = alphas[i] + (alphas[i + 1] - alphas[i]) * k / (SPLIT + 1)
            n += 1
    return new[:n]


def _ten(low: float, high: float) -> Floats:
    return np.linspace(low, high, 10)


_THESIS_START, _THESIS_ABOVE = _ten(0, 0.01), _ten(0.01, 0.1)
_THESIS_BELOW = [_ten(0, high) for high in (1.1e-3, 1.1e-4, 1.1e-5, 1.1e-6)]


def _thesis_walk(alphas: Floats, loglik: Floats) -> tuple[Floats, int]:
    """Follow the thesis's grids: the α still to evaluate, or none and the winning cell."""
    cell = {alpha: i for i, alpha in enumerate(alphas.tolist())}
    grids, winner = [_THESIS_START], 0
    for grid in grids:
        if missing := [alpha for alpha in grid.tolist() if alpha not in cell]:
            return np.array(missing), winner
        cells = [cell[alpha] for alpha in grid.tolist()]
        k = int(loglik[cells].argmax())
        winner = cells[k]
        if grid is _THESIS_START:
            grids += _THESIS_BELOW if k == 0 else [_THESIS_ABOVE if k == 9 else _ten(grid[k - 1], grid[k + 1])]
        elif k:
            break
    return np.empty(0), winner


def _thesis_refine(alphas: Floats, loglik: Floats) -> Floats:
    return _thesis_walk(alphas, loglik)[0]


def _thesis_best(alphas: Floats, loglik: Floats) -> int:
    return _thesis_walk(alphas, loglik)[1]


SEARCHES = {
    None: Search(True, _refine_peaks, _smallest_best, signed=False, alpha_max=SCAN[-1], floor=0.0),
    "thesis": Search(False, _thesis_refine, _thesis_best, signed=True, alpha_max=0.1, floor=THESIS_FLOOR),
}
