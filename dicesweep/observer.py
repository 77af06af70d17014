"""The interface between a task and the fit: all that a new task has to write."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Whole = int | np.integer[Any]
# Tables built in steps: each function gets the sum of what the earlier stages returned, or None.
Stages = Sequence[Sequence[Callable[[Floats | None], Floats]]]


class Trials(NamedTuple):
    """Stop-or-continue decisions, a row each. A row holds all that had been seen by then."""

    seen: Ints  # (rows, dice, symbols): how often each face or colour came up; beads are one die
    ratio: Floats  # the trial's ratio, or NaN
    trial: Ints  # the number of the round or trial in the study
    die: Ints  # from 0
    drawn: Ints  # samples of this die so far
    y: Ints  # 1 to continue, 0 to stop

    @property
    def counts(self) -> Ints:
        """(rows, symbols): the counts of the die in hand, or of the colours."""
        return self.seen[np.arange(self.y.size), self.die]

    def take(self, rows: slice | Ints | Flags) -> Self:
        return type(self)._make(column[rows] for column in self)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return parts[0] if len(parts) == 1 else cls._make(map(np.concatenate, zip(*parts, strict=True)))


class Rewards(NamedTuple):
    """Arrays of shape (rows, α values). The reward for continuing is `r_stop + x`."""

    x: Floats
    r_stop: Floats | None = None

    def take(self, rows: Any, columns: Any = slice(None)) -> Self:
        return type(self)._make(None if array is None else array[rows, columns] for array in self)


class Draws(NamedTuple):
    """What simulated trials would show, however long they were sampled."""

    symbols: Ints  # (trials, dice, length), from 0
    truth: Ints  # the right answer of each trial


class Observer(Protocol):
    """An ideal observer. It must be picklable; docs/own-task.md lists the optional members."""

    @property
    def name(self) -> str: ...

    def rewards(self, trials: Trials, alphas: Floats, tables: Any) -> Rewards:
        """The advantage of continuing at each decision, for each cost per sample."""


@dataclass(frozen=True)
class FunctionObserver:
    """An observer from a bare function of (trials, α values) that returns x."""

    function: Callable[[Trials, Floats], Floats]

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", "own").strip("<>")

    def rewards(self, trials: Trials, alphas: Floats, tables: None) -> Rewards:
        return Rewards(np.asarray(self.function(trials, alphas), float))
