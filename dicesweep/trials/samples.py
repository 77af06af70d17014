"""What was sampled in each round or trial, as plain arrays."""

from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from dicesweep.observer import Flags, Floats, Ints
from dicesweep.settings import Settings


def spans(starts: Ints, sizes: Ints) -> Ints:
    """The indices of consecutive runs, one after another."""
    ends = np.cumsum(sizes, dtype=np.int64)
    indices: Ints = np.repeat(starts - ends + sizes, sizes)
    return indices + np.arange(indices.size)


def take_runs(values: Ints, sizes: Ints, wanted: Ints) -> Ints:
    """The `wanted` ones among consecutive runs of `values`. Arrow copies each as a string of bytes."""
    offsets = np.r_[0, np.cumsum(sizes, dtype=np.int64)] * values.itemsize
    runs = pa.Array.from_buffers(pa.large_binary(), sizes.size, [None, pa.py_buffer(offsets), pa.py_buffer(values)])
    return np.frombuffer(runs.take(wanted).buffers()[2], values.dtype)


def run_sums(values: Floats | Ints | Flags, sizes: Ints) -> Any:
    """The totals of consecutive runs of `values`, which may be empty."""
    totals, filled = np.zeros(sizes.size, np.result_type(values, np.int64)), sizes > 0
    totals[filled] = np.add.reduceat(values, (np.cumsum(sizes) - sizes)[filled], dtype=totals.dtype)
    return totals


class Rules(NamedTuple):
    """When a person had a choice."""

    symbols: int  # faces or colours
    forced: int  # samples of each die before the first decision
    cap: int  # samples at which the stop is forced, or -1

    @classmethod
    def of(cls, settings: Settings) -> Self:
        if settings.task == "dice":
            return cls(6, 1, -1)
        return cls(len(own_colours(settings)) or 2, settings.min_draws, settings.cap or -1)


def own_colours(settings: Settings) -> str:
    """The letters that a user's own observer counts, if it names them."""
    return next((str(model.colours).upper() for model in settings.model if hasattr(model, "colours")), "")


class Samples(NamedTuple):
    symbols: Ints  # every face or colour in turn, from 0
    lengths: Ints  # (trials, dice)
    ratio: Floats
    finished: Flags  # the trial ended in a stop

    @classmethod
    def of(cls, symbols: Ints, lengths: Ints, ratio: Floats, finished: Flags) -> Self:
        return cls(symbols.astype(np.int8), np.ascontiguousarray(lengths, np.int16), ratio, finished)

    @property
    def totals(self) -> Ints:
        return np.asarray(self.lengths.sum(axis=1, dtype=np.int64))

    def take(self, trials: Ints) -> Self:
        symbols = take_runs(self.symbols, self.totals, trials).copy()  # kernels are compiled for writable arrays
        return type(self)(symbols, self.lengths[trials], self.ratio[trials], self.finished[trials])

    def split(self, bounds: Ints) -> list[Self]:
        """The trials between each two neighbouring `bounds`."""
        at = np.concatenate([[0], np.cumsum(self.totals)])[bounds].tolist()
        return [
            type(self)(self.symbols[a:b], self.lengths[i:j], self.ratio[i:j], self.finished[i:j])
            for i, j, a, b in zip(bounds.tolist(), bounds[1:].tolist(), at, at[1:], strict=False)
        ]

    def decisions(self, rules: Rules) -> Ints:
        """How many decisions each trial holds."""
        choices = np.maximum(self.lengths + 1 - rules.forced, 0).sum(axis=1)
        return np.asarray(np.maximum(choices - (~self.finished | (self.lengths[:, 0] == rules.cap)), 0))
