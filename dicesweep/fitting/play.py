"""Simulated choices: continue with chance logistic(logit), until a stop, a cap or the last sample."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dicesweep.observer import Floats, Ints, Trials
from dicesweep.trials.samples import Rules, Samples

LONGEST = 250  # samples drawn for a die or an uncapped trial; one that uses them all is unfinished
STRIDE = 10  # decisions solved at a time


def draw_length(rules: Rules) -> int:
    return rules.cap if rules.cap > 0 else LONGEST


def play(
    observer: Any,
    logit: Callable[[Trials], Floats],
    rules: Rules,
    symbols: Ints,
    ratio: Floats,
    rng: np.random.Generator,
) -> Samples:
    """Play trials that would show `symbols`, of shape (trials, dice, length); -1 ends a sequence."""
    n, dice, length = symbols.shape
    caps = getattr(observer, "caps", None) or (rules.cap,) * dice
    seen, lengths = np.zeros((n, dice, rules.symbols), np.int16), np.zeros((n, dice), np.int64)
    finished, kinds = np.ones(n, bool), np.arange(rules.symbols)
    for die, cap in enumerate(caps):
        available = np.count_nonzero(symbols[:, die] >= 0, axis=1)
        last = min(cap, length) if cap > 0 else length
        active, start = np.flatnonzero(finished), rules.forced
        while active.size:
            drawn = np.arange(start, min(start + STRIDE, last + 1))
            shown = np.pad(symbols[active, die, : drawn[-1]], ((0, 0), (1, 0)), constant_values=-1)
            states = np.repeat(seen[active, None], drawn.size, axis=1)
            states[:, :, die] = np.cumsum(shown[..., None] == kinds, axis=1)[:, start:]
            go_on = (drawn != cap) & (drawn <= available[active, None])
            if go_on.any():
                row, column = np.nonzero(go_on)
                dies = np.full(row.size, die, np.int8)
                asked = Trials(
                    states[go_on], ratio[active[row]], active[row], dies, drawn[column].astype(np.int16), dies * 0
                )
                go_on[row, column] = logit(asked) + rng.logistic(size=row.size) > 0
            spent = go_on & (drawn == available[active, None])
            ends = ~go_on | spent
            over, at = ends.any(axis=1), ends.argmax(axis=1)
            ended, at = active[over], at[over]
            lengths[ended, die], seen[ended], finished[ended] = drawn[at], states[over, at], ~spent[over, at]
            active, start = active[~over], start + STRIDE
    return Samples.of(symbols[np.arange(length) < lengths[..., None]], lengths, ratio, finished)
