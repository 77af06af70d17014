"""Finding equal histories, so that what people share is solved once."""

import numpy as np

from dicesweep.jit import kernel
from dicesweep.observer import Ints


@kernel
def distinct(rows: Ints) -> tuple[Ints, Ints]:
    """The first row of each kind, and each row's kind, by a hash table with linear probing."""
    n, size = len(rows), 2 * len(rows) + 1
    table, firsts, kind = np.full(size, -1), np.empty(n, np.int64), np.empty(n, np.int64)
    kinds = 0
    for i in range(n):
        code = 0
        for value in rows[i]:
            code = (code + value) * 1_000_003
        at = code % size
        while table[at] >= 0 and not _same(rows[firsts[table[at]]], rows[i]):
            at = (at + 1) % size
        if table[at] < 0:
            table[at], firsts[kinds] = kinds, i
            kinds += 1
        kind[i] = table[at]
    return firsts[:kinds], kind


@kernel
def _same(a: Ints, b: Ints) -> bool:
    differences = 0
    for i in range(a.size):
        differences += a[i] != b[i]
    return differences == 0
