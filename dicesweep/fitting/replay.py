"""A fitted model plays the task again, to see whether it samples as much as the person did."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dicesweep.fitting.play import draw_length, play
from dicesweep.observer import Floats, Ints, Trials
from dicesweep.trials.samples import Rules, spans
from dicesweep.trials.study import Study

MOST_TRIALS = 24
FEWEST_SHARING = 10  # people a trial, for the longest of them to show enough of its sequence


class Sequences(NamedTuple):
    labels: list[Any]  # of the rounds or trials
    symbols: Ints  # (labels, dice, length), and -1 past what anyone saw


def common_sequences(study: Study) -> Sequences | None:
    """The faces or colours of each round or trial, if everyone met the same."""
    (trial, labels), lengths = pd.factorize(study.label), study.samples.lengths
    if not lengths.any() or np.bincount(trial).min() < FEWEST_SHARING:
        return None
    symbols = np.full((labels.size, lengths.shape[1], lengths.max()), -1, np.int8)
    starts = np.arange(0, symbols.size, symbols.shape[2]).reshape(symbols.shape[:2])
    places = spans(starts[trial].ravel(), lengths.ravel())
    symbols.ravel()[places] = study.samples.symbols
    return Sequences(labels.tolist(), symbols) if (symbols.ravel()[places] == study.samples.symbols).all() else None


class Replay(NamedTuple):
    seed: tuple[int, int]
    sequences: Sequences | None  # with none, the trials are drawn afresh

    def mean_samples(
        self, observer: Any, logit: Callable[[Trials], Floats], rules: Rules, ratio: Floats, labels: Any
    ) -> float:
        """`ratio` and `labels` are those of the person's own trials."""
        rng = np.random.default_rng(self.seed)
        chosen = rng.permutation(ratio.size)[:MOST_TRIALS]
        if self.sequences is None:
            symbols = observer.draw(rng, ratio[chosen], draw_length(rules)).symbols
        else:
            symbols = self.sequences.symbols[[self.sequences.labels.index(label) for label in labels[chosen]]]
        return float(play(observer, logit, rules, symbols, ratio[chosen], rng).totals.mean())
