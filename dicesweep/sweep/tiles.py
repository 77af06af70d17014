"""The tasks that workers run on a tile of units: evaluate, reduce, and tell the client."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

import dicesweep
from dicesweep.errors import RunError
from dicesweep.observer import Floats
from dicesweep.sweep.job import SUMMARY, Job, Tables, Work

SHORTEST, LONGEST = 0.25, 2.0  # seconds of work in a tile; a round of tasks costs about 0.01
TILES_PER_WORKER = 3


@dataclass(frozen=True, repr=False)
class Tile:
    job: Job
    units: Mapping[int, Any]
    cost: float
    records: Mapping[int, Any] = field(default_factory=dict)
    cells: Mapping[int, Any] = field(default_factory=dict)
    failures: Mapping[int, str] = field(default_factory=dict)
    evaluated: int = 0  # cells in the latest round
    results: list[Tables] | None = None
    version: str = field(default_factory=lambda: dicesweep.__version__)


@dataclass(frozen=True)
class News:
    evaluated: int
    failures: Mapping[int, str]
    results: list[Tables] | None  # None while some unit wants more points


def cut(work: Work, workers: int) -> list[Tile]:
    """Neighbouring units in tiles of about equal cost."""
    costs = {fit: work.job.cost(unit) for fit, unit in work.units.items()}
    size = min(max(sum(costs.values()) / workers / TILES_PER_WORKER, SHORTEST), LONGEST)
    tiles, fits, cost = [], [], 0.0
    for position, fit in enumerate(costs, 1):
        fits.append(fit)
        cost += costs[fit]
        if cost >= size or position == len(costs):
            tiles.append(Tile(work.job, {fit: work.units[fit] for fit in fits}, cost))
            fits, cost = [], 0.0
    return tiles


def _surviving(
    step: Callable[[list[int]], Mapping[int, Any]], fits: list[int], failures: dict[int, str]
) -> dict[int, Any]:
    """`step` on all `fits`. If it raises, halve them until the ones at fault are alone."""
    try:
        return dict(step(fits)) if fits else {}
    except Exception as problem:
        if len(fits) == 1:
            failures[fits[0]] = f"{type(problem).__name__}: {problem}"
            return {}
    half = len(fits) // 2
    return _surviving(step, fits[:half], failures) | _surviving(step, fits[half:], failures)


def evaluate(tile: Tile, shared: Floats | None) -> Tile:
    if tile.version != dicesweep.__version__:
        raise RunError(f"A worker has dicesweep {dicesweep.__version__}, but this is {tile.version}. Install the same.")
    job, failures = tile.job, dict(tile.failures)
    started = _surviving(lambda fits: {fit: job.start(tile.units[fit]) for fit in fits}, list(tile.units), failures)
    records = {**tile.records, **started}

    def step(fits: list[int]) -> dict[int, Any]:
        return dict(zip(fits, job.evaluate([records[fit] for fit in fits], shared), strict=True))

    cells = _surviving(step, [fit for fit, record in records.items() if len(record.points)], failures)
    evaluated = sum(len(records[fit].points) for fit in cells)
    return replace(tile, units={}, records=records, cells=cells, failures=failures, evaluated=evaluated)


def reduce(tile: Tile, shared: Floats | None) -> Tile:
    job, failures = tile.job, dict(tile.failures)

    def step(fits: list[int]) -> dict[int, Any]:
        return {fit: job.reduce(tile.records[fit], tile.cells[fit]) for fit in fits}

    records = {**tile.records, **_surviving(step, list(tile.cells), failures)}
    records = {fit: record for fit, record in records.items() if fit not in failures}
    if any(len(record.points) for record in records.values()):
        return replace(tile, records=records, cells={}, failures=failures)

    def finish(fits: list[int]) -> dict[int, Tables]:
        tables = job.finish([records[fit] for fit in fits], shared)
        return {fits[0]: tables | {SUMMARY: tables[SUMMARY].add_column(0, "fit", pa.array(fits, pa.int64()))}}

    results = list(_surviving(finish, list(records), failures).values())
    return replace(tile, records={}, cells={}, failures=failures, results=results)


def news(tile: Tile) -> News:
    """The small part of a tile that travels to the client."""
    return News(tile.evaluated, tile.failures, tile.results)
