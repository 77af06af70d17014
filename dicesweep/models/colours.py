"""The beads and box observers: backward induction on the counts (a, b) of two colours."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dicesweep.jit import kernel
from dicesweep.lanes import WIDTH, load, padded, store
from dicesweep.observer import Draws, Floats, Ints, Rewards, Trials

LOOK_AHEAD = 2000  # draws, when there is no cap and x has not settled sooner


@kernel
def solve_capped(next_a: Floats, stop: Floats, rising: bool, counts: Ints, alphas: Floats) -> Floats:
    """x, shape (rows, α), from P(next is a) and the reward for stopping, both indexed [a, b].

    continue[a, b] = next_a V[a + 1, b] + (1 - next_a) V[a, b + 1] - cost
    V = max(stop, continue), and V = stop at the cap. Draw n costs α, or n α if `rising`.
    """
    cap = len(stop) - 1
    x, V, advantage = np.empty((len(counts), alphas.size)), np.empty((cap + 1, WIDTH)), np.empty(cap * cap * WIDTH)
    for first in range(0, alphas.size, WIDTH):
        for a in range(cap + 1):
            V[a] = stop[a, cap - a]
        for n in range(cap - 1, -1, -1):
            cost = load(alphas, first) * (n + 1 if rising else 1)
            for a in range(n + 1):
                p = next_a[a, n - a]
                go = load(V, (a + 1) * WIDTH) * p + load(V, a * WIDTH) * (1 - p) - cost
                store(advantage, (n * cap + a) * WIDTH, go - stop[a, n - a])
                store(V, a * WIDTH, max(go, stop[a, n - a]))
        for i in range(len(counts)):
            a, b = counts[i, 0], counts[i, 1]
            store(x, i * alphas.size + first, load(advantage, ((a + b) * cap + a) * WIDTH))
    return x


@kernel
def solve_uncapped(ratio: float, leads: Ints, alphas: Floats) -> Floats:
    """x with no cap, where only the lead d = |a - b| matters: look ahead until V settles."""
    odds = math.log(ratio / (1 - ratio))
    sure = min(int(37 / odds) + 2, leads.max() + LOOK_AHEAD)  # from here on stop = 1, or is out of reach
    stop = 1 / (1 + np.exp(-odds * np.arange(sure + 1)))
    x, V = np.empty((leads.size, alphas.size)), np.empty((sure + 1, WIDTH))
    advantage, change = np.empty((sure, WIDTH)), np.empty(WIDTH)
    for first in range(0, alphas.size, WIDTH):
        alpha = load(alphas, first)
        for d in range(sure + 1):
            V[d] = stop[d]
        for _ in range(LOOK_AHEAD):
            behind, moved = load(V, WIDTH), alpha * 0.0
            for d in range(sure):
                p = stop[d] * ratio + (1 - stop[d]) * (1 - ratio)
                go = load(V, (d + 1) * WIDTH) * p + behind * (1 - p) - alpha
                behind = load(V, d * WIDTH)
                moved = max(moved, go - behind)
                store(advantage, d * WIDTH, go - stop[d])
                store(V, d * WIDTH, max(go, stop[d]))
            store(change, 0, moved)
            if change.max() < 1e-15:
                break
        for i in range(leads.size):
            store(x, i * alphas.size + first, load(advantage, min(leads[i], sure - 1) * WIDTH))
    return x


@dataclass(frozen=True, kw_only=True)
class TwoColours(ABC):
    name: str = "exact"
    cap: int | None

    @abstractmethod
    def beliefs(self, ratio: float) -> tuple[Floats, Floats]:
        """P(next is a) and P(a is the majority), indexed [a, b]."""

    def certainty(self, trials: Trials) -> Floats:
        stop = np.empty(trials.y.size)
        for ratio, rows in _by_ratio(trials.ratio):
            stop[rows] = self._stop(ratio, trials.seen[rows, 0])
        return stop

    def choose(self, trials: Trials) -> Ints:
        return np.asarray(trials.counts.argmax(axis=1))

    def rewards(self, trials: Trials, alphas: Floats, tables: None = None) -> Rewards:
        lanes = padded(alphas)
        x = np.empty((trials.y.size, lanes.size))
        for ratio, rows in _by_ratio(trials.ratio):
            counts = trials.seen[rows, 0]
            if self.cap is None:
                x[rows] = solve_uncapped(ratio, np.abs(counts[:, 0] - counts[:, 1]), lanes)
            else:
                x[rows] = solve_capped(*_plan(self, ratio), self.name == "rising-cost", counts, lanes)
        x = x[:, : alphas.size]
        return Rewards(x, np.broadcast_to(self.certainty(trials)[:, None], x.shape))

    def _stop(self, ratio: float, counts: Ints) -> Floats:
        if self.cap is None:
            return _jar_posterior(ratio, np.abs(counts[:, 0] - counts[:, 1]))
        return _plan(self, ratio)[1][counts[:, 0], counts[:, 1]]


@dataclass(frozen=True, kw_only=True)
class Beads(TwoColours):
    def beliefs(self, ratio: float) -> tuple[Floats, Floats]:
        counts = np.arange((self.cap or 0) + 1)
        jar_a = _jar_posterior(ratio, counts[:, None] - counts)
        return jar_a * ratio + (1 - jar_a) * (1 - ratio), jar_a

    def draw(self, rng: np.random.Generator, ratio: Floats, length: int) -> Draws:
        jar = rng.integers(2, size=ratio.size)
        odd_one = rng.random((ratio.size, length)) >= ratio[:, None]
        return Draws((odd_one ^ jar[:, None]).astype(np.int8)[:, None], jar)


@dataclass(frozen=True, kw_only=True)
class Box(TwoColours):
    cap: int  # the number of boxes

    def prior(self, ratio: float) -> Floats:
        """The chance of each number of boxes of colour a. With no ratio, all but a tie are alike."""
        number, told = np.arange(self.cap + 1), round(ratio * self.cap)
        possible = np.isin(number, (told, self.cap - told)) if ratio else 2 * number != self.cap
        return possible / np.count_nonzero(possible)

    def beliefs(self, ratio: float) -> tuple[Floats, Floats]:
        """Q[a, b], the chance of one order of these colours, is Q[a + 1, b] + Q[a, b + 1]."""
        N, a = self.cap, np.arange(self.cap + 1)
        Q = np.zeros((2, N + 2, N + 2))  # in all, and with a as the majority
        Q[0, a, N - a] = self.prior(ratio) / np.array([float(math.comb(N, k)) for k in a])
        Q[1, a, N - a] = Q[0, a, N - a] * (2 * a > N)
        for n in range(N - 1, -1, -1):
            a = np.arange(n + 1)
            Q[:, a, n - a] = Q[:, a + 1, n - a] + Q[:, a, n - a + 1]
        total = np.maximum(Q[0, :-1, :-1], 1e-300)
        return Q[0, 1:, :-1] / total, Q[1, :-1, :-1] / total

    def draw(self, rng: np.random.Generator, ratio: Floats, length: int) -> Draws:
        number = np.empty(ratio.size, np.int64)
        for told, rows in _by_ratio(ratio):
            number[rows] = rng.choice(self.cap + 1, rows.size, p=self.prior(told))
        boxes = rng.permuted(np.arange(self.cap) >= number[:, None], axis=1)
        return Draws(boxes.astype(np.int8)[:, None, :length], (2 * number < self.cap).astype(np.int64))


def _jar_posterior(ratio: float, lead: Ints) -> Floats:
    return np.asarray((1 + np.tanh(lead * (math.log(ratio / (1 - ratio)) / 2))) / 2)


def _by_ratio(ratios: Floats) -> list[tuple[float, Ints]]:
    """Each ratio, with 0 for none, and its rows."""
    ratios = np.fmax(ratios, 0.0)
    return [(float(ratio), np.flatnonzero(ratios == ratio)) for ratio in np.unique(ratios)]


@lru_cache(maxsize=32)
def _plan(observer: TwoColours, ratio: float) -> tuple[Floats, Floats]:
    next_a, majority_a = observer.beliefs(ratio)
    return next_a, np.maximum(majority_a, 1 - majority_a)
