"""The states that imagined throws of one die can reach."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from dicesweep.lanes import WIDTH
from dicesweep.models.dice.evidence import FACES
from dicesweep.observer import Flags, Ints

PLACES = 128 ** np.arange(FACES)  # six counts make one integer key
# Tables treat a state as a stop when fair throws reach it with a smaller chance than this.
NEGLIGIBLE = 5e-8


class Lattice(NamedTuple):
    """States in order of throws, then of key. Two levels of values are live at a time."""

    hits: Ints  # (states, 6): imagined hits of each face
    throws: Ints
    keys: Ints
    slot: Ints  # where the state's value lives in the work array
    children: Ints  # (states, 6): the slots after each face of a fair throw; -1 at the end
    room: int  # the size of the work array


def _unpack(keys: Ints) -> Ints:
    return (keys[..., None] // PLACES % 128).astype(np.int8)


def _any_face(keys: Ints) -> Ints:
    return keys[:, None] + PLACES


def _any_face_sorted(keys: Ints) -> Ints:
    """Counts stay in falling order if a throw adds to the first of the equal counts."""
    counts, after = _unpack(keys), _any_face(keys)
    for f in range(1, FACES):
        after[:, f] = np.where(counts[:, f] == counts[:, f - 1], after[:, f - 1], after[:, f])
    return after


def _hit_or_miss(keys: Ints) -> Ints:
    """Whichever face is loaded, one throw in six hits it."""
    return np.asarray(keys[:, None] + PLACES.sum() * (np.arange(FACES) == 0))


STEPS: dict[str, Callable[[Ints], Ints]] = {"faces": _any_face, "sorted": _any_face_sorted, "hit-miss": _hit_or_miss}


@lru_cache(maxsize=64)
def lattice(kind: str, depth: int, negligible: float = 0.0) -> Lattice:
    """All states within `depth` throws. Those rarer than `negligible` have no children."""
    levels: list[Ints] = [np.zeros(1, np.int64)]
    links: list[tuple[Flags, Ints]] = []
    chance: Any = np.ones(1)
    for _ in range(depth):
        inner = chance >= negligible
        reached, child = np.unique(STEPS[kind](levels[-1][inner]).ravel(), return_inverse=True)
        chance = np.bincount(child, np.repeat(chance[inner], FACES) / FACES)
        levels.append(reached)
        links.append((inner, child.astype(np.int32).reshape(-1, FACES)))
    sizes = [level.size for level in levels]
    half, ends = max(sizes), np.cumsum(sizes)
    children = np.full((ends[-1], FACES), -1, np.int32)
    for t, (inner, after) in enumerate(links):
        children[ends[t] - sizes[t] : ends[t]][inner] = (after + (t + 1) % 2 * half) * WIDTH
    slot = np.concatenate([(np.arange(size) + t % 2 * half) * WIDTH for t, size in enumerate(sizes)])
    throws = np.repeat(np.arange(depth + 1), sizes)
    keys = np.concatenate(levels) + throws * 128**FACES
    hits = np.concatenate([_unpack(level) for level in levels])
    return Lattice(hits, throws.astype(np.int8), keys, slot.astype(np.int32), children, 2 * half * WIDTH)


def find(states: Lattice, counts: Ints) -> Ints:
    """The index of each row of face counts in a sorted lattice."""
    keys = np.sort(counts, axis=1)[:, ::-1] @ PLACES + counts.sum(axis=1) * 128**FACES
    return np.asarray(np.searchsorted(states.keys, keys))
