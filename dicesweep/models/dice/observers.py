"""The two dice observers, which differ in what an imagined throw shows."""

import hashlib
import math
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np

from dicesweep.lanes import WIDTH, padded
from dicesweep.models.dice import enumeration, induction
from dicesweep.models.dice.evidence import DICE, FACES, imagined_evidence, log_face_evidence, log_ratios
from dicesweep.models.dice.lattice import NEGLIGIBLE, Lattice, find, lattice
from dicesweep.models.dice.mesh import ROWS
from dicesweep.models.distinct import distinct
from dicesweep.observer import Draws, Floats, Ints, Rewards, Stages, Trials

# Row d: the limits of each die for a decision on die d. Table 4 is Table 2 with 30 steps.
TABLE_2 = ((31, 5, 2, 2), (0, 20, 2, 2), (0, 0, 20, 2), (0, 0, 0, 20))
TABLE_3 = ((10, 1, 1, 1), (0, 10, 1, 1), (0, 0, 10, 1), (0, 0, 0, 10))
PARTS = 8  # tasks for the table of one die and 16 α
LONGEST_ENUMERATED = 10  # the futures of hit-miss grow as the eighth power of the horizon


@dataclass(frozen=True, kw_only=True)
class Dice:
    name: str
    limits: tuple[enumeration.Limits, ...]
    reserve: int
    steps: int

    @property
    def caps(self) -> tuple[int, ...] | None:
        """The throws of each die at which no choice is left, if there is no reserve."""
        return None if self.reserve else tuple(self.limits[d][d] for d in range(DICE))

    def certainty(self, trials: Trials) -> Floats:
        log_L = log_ratios(self._log_G(trials), trials.seen)
        return np.asarray(1 / np.exp(log_L - log_L.max(axis=1, keepdims=True)).sum(axis=1))

    def draw(self, rng: np.random.Generator, ratio: Floats, length: int) -> Draws:
        """Fresh dice for each round, one loaded on one face with p ~ U(1/6, 1)."""
        n = ratio.size
        faces = rng.integers(FACES, size=(n, DICE, length), dtype=np.int8)
        die, face, p = rng.integers(DICE, size=n), rng.integers(FACES, size=(n, 1)), rng.uniform(1 / FACES, 1, (n, 1))
        other = (face + rng.integers(1, FACES, size=(n, length))) % FACES
        faces[np.arange(n), die] = np.where(rng.random((n, length)) < p, face, other)
        return Draws(faces, die)

    def choose(self, trials: Trials) -> Ints:
        """The likeliest die."""
        return np.asarray(log_ratios(self._log_G(trials), trials.seen).argmax(axis=1))

    def _log_G(self, trials: Trials) -> Floats:
        return log_face_evidence(
            int(trials.seen.sum(axis=2).max()) + max(*self.limits[0], self.reserve) + 2, self.steps
        )

    def _throws_left(self, die: Ints, drawn: Ints) -> Ints:
        return np.asarray(np.maximum(np.diagonal(self.limits)[die] - drawn, self.reserve))


@dataclass(frozen=True, kw_only=True)
class EnumeratedDice(Dice):
    """Hit-miss look-ahead with no approximation."""

    def seconds(self, lengths: Ints) -> float:
        futures = math.prod((n + 1) * (n + 2) / 2 for n in self.limits[0])
        return float(lengths[:, 0].sum() * futures * 2.5e-9)

    def rewards(self, trials: Trials, alphas: Floats, tables: None = None) -> Rewards:
        firsts, kind = distinct(trials.seen.reshape(-1, DICE * FACES))
        seen, die = trials.seen[firsts], trials.die[firsts]
        left = self._throws_left(die, trials.drawn[firsts])
        out = enumeration.solve_decisions(self._log_G(trials), seen, die, left, self.limits, padded(alphas))
        return Rewards(*out[:, :, : alphas.size].take(kind, axis=1))


@dataclass(frozen=True, kw_only=True)
class TabulatedDice(Dice):
    """Either look-ahead with one horizon on every die, and the later dice read from tables."""

    six_faces: bool

    @property
    def horizon(self) -> int:
        return self.limits[0][0]

    @property
    def tables_key(self) -> str:
        return f"dice {self.six_faces} {self.horizon} {self.steps} {_source_digest()}"

    def seconds(self, lengths: Ints) -> float:
        beyond = np.maximum(lengths - max(self.horizon - self.reserve, 0), 0).sum()
        return float(np.count_nonzero(lengths) * (self.horizon / 40) ** 5 + beyond / 4) * 1e-3

    def table_stages(self, alphas: Floats) -> Stages:
        """Each die's table needs the next die's. Its rows are shared between PARTS tasks."""
        return [[partial(self._rows, alphas, die, part) for part in range(PARTS)] for die in range(DICE - 1, 0, -1)]

    def _rows(self, alphas: Floats, die: int, part: int, later: Floats | None) -> Floats:
        states, L = _unthrown("sorted" if self.six_faces else "hit-miss", self.horizon, self.steps, NEGLIGIBLE)
        later = np.zeros(0, np.float32) if later is None else later.ravel()
        g = induction.gain_rows(states, L, alphas.astype(np.float32), die, np.arange(part, ROWS, PARTS), later)
        return g.reshape(WIDTH, -1)

    def rewards(self, trials: Trials, alphas: Floats, tables: Floats) -> Rewards:
        firsts, kind = distinct(trials.seen.reshape(-1, DICE * FACES))
        log_G, lanes, unique = self._log_G(trials), padded(alphas), trials.take(firsts)
        g, out = tables.reshape(-1, induction.BLOCK), np.empty((2, firsts.size, lanes.size))
        left = self._throws_left(unique.die, unique.drawn)
        shared = (unique.drawn + left == self.horizon) & self.six_faces
        if shared.any():
            states, L = _unthrown("sorted", self.horizon, self.steps, 0.0)
            finished = unique.seen * (np.arange(DICE) < unique.die[:, None])[:, :, None]
            past = distinct(np.sort(finished).reshape(-1, DICE * FACES))[1]
            state, rows = find(states, unique.counts * shared[:, None]), np.flatnonzero(shared)
            order = rows[np.lexsort((-state[rows], past[rows]))]
            induction.solve_from_start(states, L, log_G, unique.seen, unique.die, state, past, order, lanes, g, out)
        for depth in np.unique(left[~shared]):
            states, rows = (
                lattice("faces" if self.six_faces else "hit-miss", depth),
                np.flatnonzero(~shared & (left == depth)),
            )
            induction.solve_from_seen(states, log_G, unique.seen, unique.die, rows, lanes, g, out)
        return Rewards(*out[:, :, : alphas.size].take(kind, axis=1))


@lru_cache(maxsize=8)
def _unthrown(kind: str, horizon: int, steps: int, negligible: float) -> tuple[Lattice, Floats]:
    """The states of a die from its first throw, and their L."""
    states = lattice(kind, horizon, negligible)
    E = imagined_evidence(log_face_evidence(horizon, steps), np.zeros(FACES, np.int16), horizon, 0.0)
    return states, induction.state_ratios(states, E)


@cache
def _source_digest() -> str:
    """Changes with the code that makes the tables, so that a cached table is never stale."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def dice_observer(name: str, horizon: int | None = None, reserve: int = 10, steps: int | None = None) -> Dice:
    """`exact` or `hit-miss`, with its own limits and p grid unless others are given."""
    if name == "exact":
        limits = ((horizon or 40,) * DICE,) * DICE
        return TabulatedDice(name=name, limits=limits, reserve=reserve, steps=steps or 0, six_faces=True)
    limits, steps = ((horizon,) * DICE,) * DICE if horizon else TABLE_2, 15 if steps is None else steps
    if horizon and horizon > LONGEST_ENUMERATED:
        return TabulatedDice(name=name, limits=limits, reserve=reserve, steps=steps, six_faces=False)
    return EnumeratedDice(name=name, limits=limits, reserve=reserve, steps=steps)
