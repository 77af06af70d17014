"""From what was sampled to the decisions that an observer is asked about."""

import numpy as np

from dicesweep.jit import kernel
from dicesweep.observer import Ints, Trials
from dicesweep.trials.samples import Rules, Samples


def decisions(samples: Samples, rules: Rules) -> Trials:
    return _rows(samples, rules, samples.decisions(rules), np.zeros(len(samples.lengths), np.int64))


def endings(samples: Samples, rules: Rules) -> Trials:
    """A row for the last state of each trial, whether or not it was a decision."""
    free = rules._replace(forced=0)
    return _rows(samples, free, np.ones(len(samples.lengths), np.int64), samples.totals + samples.lengths.shape[1] - 1)


def _rows(samples: Samples, rules: Rules, counts: Ints, skipped: Ints) -> Trials:
    seen, trial, die, drawn, y = _walk(samples.symbols, samples.lengths, rules.symbols, rules.forced, counts, skipped)
    return Trials(seen, samples.ratio[trial], trial, die, drawn, y)


@kernel
def _walk(
    symbols: Ints, lengths: Ints, kinds: int, forced: int, counts: Ints, skipped: Ints
) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    """Of the states of each trial with at least `forced` samples, `counts` after the first `skipped`."""
    n, dice = counts.sum(), lengths.shape[1]
    seen, now = np.empty((n, dice * kinds), np.int16), np.empty(dice * kinds, np.int16)
    trial, die, drawn, y = np.empty(n, np.int32), np.empty(n, np.int8), np.empty(n, np.int16), np.empty(n, np.int8)
    row = sample = 0
    for t in range(len(lengths)):
        now[:], state = 0, 0
        for d in range(dice):
            for k in range(lengths[t, d] + 1):
                if k:
                    now[d * kinds + symbols[sample]] += 1
                    sample += 1
                if k >= forced:
                    if skipped[t] <= state < skipped[t] + counts[t]:
                        for j in range(now.size):
                            seen[row, j] = now[j]
                        trial[row], die[row], drawn[row], y[row] = t, d, k, k < lengths[t, d]
                        row += 1
                    state += 1
    return seen.reshape(n, dice, kinds), trial, die, drawn, y
