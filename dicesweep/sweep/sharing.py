"""Shared arrays as Dask tasks, read from the cache where it has them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import numpy as np
from dask.threaded import get

from dicesweep.observer import Floats
from dicesweep.sweep import cache
from dicesweep.sweep.job import Shared

Graph = dict[Any, Any]


@dataclass(frozen=True)
class _Step:
    """Hides a function's arguments from Dask, which would search them for keys."""

    function: Callable[[Floats | None], Floats]

    def __call__(self, earlier: Floats | None) -> Floats:
        return np.asarray(self.function(earlier))


def _add(*parts: Floats | None) -> Floats:
    first, *rest = (part for part in parts if part is not None)
    return sum(rest, first)


def join(*arrays: Floats) -> Floats:
    """Concatenate along the first axis, starting on a cache line, where vector loads are fastest."""
    shape = (sum(map(len, arrays)), *arrays[0].shape[1:])
    memory = np.empty(sum(array.nbytes for array in arrays) + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return np.concatenate(arrays, out=memory[start : start - 64].view(arrays[0].dtype).reshape(shape))


def graph(shared: Shared) -> tuple[Graph, str]:
    """The tasks that compute `shared`, and the key of the last."""
    tasks: Graph = {}
    total = None
    for stage in shared.stages:
        group, earlier = f"tables-{uuid4().hex}", total
        tasks |= {(group, i): (_Step(function), earlier) for i, function in enumerate(stage)}
        total = f"gather-{group}"
        tasks[total] = (_add, earlier, *((group, i) for i in range(len(stage))))
    return tasks, str(total)


def cached(shared: Shared) -> Floats | None:
    return cache.load(shared.key) if shared.key else None


def keep(shared: Shared, array: Floats) -> None:
    if shared.key:
        cache.save(shared.key, array)


def compute_here(wanted: Sequence[Shared]) -> list[Floats]:
    """The arrays, on this process's threads and with no cluster."""
    arrays = [cached(shared) for shared in wanted]
    graphs = {i: graph(shared) for i, shared in enumerate(wanted) if arrays[i] is None}
    tasks = {key: task for part, _ in graphs.values() for key, task in part.items()}
    for i, array in zip(graphs, get(tasks, [last for _, last in graphs.values()]), strict=True):
        arrays[i] = array
        keep(wanted[i], array)
    return [array for array in arrays if array is not None]
