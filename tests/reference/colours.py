"""The beads and box tasks from first principles: a game tree, and QuantEcon's backward induction."""

from functools import cache
from math import comb

import numpy as np
from scipy import sparse


def beads_beliefs(ratio):
    """A function from counts to P(next is a) and P(a is the majority)."""

    def beliefs(a, b):
        for_a, for_b = ratio**a * (1 - ratio) ** b, ratio**b * (1 - ratio) ** a
        return (for_a * ratio + for_b * (1 - ratio)) / (for_a + for_b), for_a / (for_a + for_b)

    return beliefs


def box_beliefs(boxes, ratio=None):
    numbers = [k for k in range(boxes + 1) if 2 * k != boxes]
    if ratio:
        numbers = [round(ratio * boxes), boxes - round(ratio * boxes)]

    @cache
    def beliefs(a, b):
        weights = {k: comb(k, a) * comb(boxes - k, b) for k in numbers}
        total = sum(weights.values())
        if not total:
            return 0.5, 0.5
        next_a = sum(w * (k - a) for k, w in weights.items()) / max(boxes - a - b, 1) / total
        return next_a, sum(w for k, w in weights.items() if 2 * k > boxes) / total

    return beliefs


def game_tree(beliefs, cap, alpha, *, rising=False):
    """A function from counts to the rewards for continuing and for stopping."""

    @cache
    def choices(a, b):
        next_a, majority = beliefs(a, b)
        stop = max(majority, 1 - majority)
        if a + b == cap:
            return -np.inf, stop
        cost = alpha * (a + b + 1 if rising else 1)
        return next_a * max(choices(a + 1, b)) + (1 - next_a) * max(choices(a, b + 1)) - cost, stop

    return choices


class MarkovTask:
    """The task as sparse state-action pairs, built once. The last state is the end."""

    def __init__(self, beliefs, cap):
        self.cap, self.index = cap, {(a, n - a): n * (n + 1) // 2 + a for n in range(cap + 1) for a in range(n + 1)}
        end, pairs = len(self.index), []  # state, action, reward at no cost, successors
        for (a, b), state in self.index.items():
            next_a, majority = beliefs(a, b)
            pairs.append((state, 0, max(majority, 1 - majority), {end: 1.0}))
            if a + b < cap:
                pairs.append((state, 1, 0.0, {self.index[a + 1, b]: next_a, self.index[a, b + 1]: 1 - next_a}))
        pairs.append((end, 0, 0.0, {end: 1.0}))
        self.state, self.action, self.free = (np.array([pair[k] for pair in pairs]) for k in range(3))
        rows, columns, chances = zip(
            *((i, s, p) for i, pair in enumerate(pairs) for s, p in pair[3].items()), strict=True
        )
        self.Q = sparse.csr_matrix((chances, (rows, columns)))

    def x(self, alpha):
        """The advantage of continuing in each state below the cap, in the order of `index`."""
        from quantecon.markov import DiscreteDP, backward_induction

        R, go = self.free - alpha * self.action, np.flatnonzero(self.action)
        values = backward_induction(DiscreteDP(R, self.Q, 1.0, self.state, self.action), self.cap + 1)[0][0]
        return (R + self.Q @ values)[go] - R[go - 1]


def decisions(trials, cap):
    """(a, b, y) of every choice in rows of `seen`."""
    return [
        (seen[:k].count(seen[:1] or "?"), k - seen[:k].count(seen[:1] or "?"), int(k < len(seen)))
        for seen in trials["seen"].fillna("")
        for k in range(min(len(seen) + 1, cap))
    ]
