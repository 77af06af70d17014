"""The client's loop: keep tiles in flight, each through its own rounds, and store what finishes."""

from __future__ import annotations

import json
import math
import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

import numpy as np
from distributed import Future, KilledWorker
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar

from dicesweep.console import console, say
from dicesweep.errors import RunError
from dicesweep.sweep import dashboard, sharing, tiles
from dicesweep.sweep.cluster import Connection
from dicesweep.sweep.job import SUMMARY, Job, Shared, Tables, Work
from dicesweep.sweep.progress import Progress
from dicesweep.sweep.store import PROGRESS, Store
from dicesweep.sweep.tiles import Tile

MOST_BATCHES = 300  # of five files each
BATCH_SECONDS = 1.0  # at least this long between batches
IN_FLIGHT = 3  # tiles per worker
Failures = dict[str, dict[int, str]]  # the reason, by model and fit


def sweep(work: Sequence[Work], store: Store, connection: Connection, groups: Sequence[str]) -> Failures:
    """Solve every unit that `store` lacks. `groups` labels each fit number on the dashboard."""
    driver = _Driver(work, store, connection, groups)
    columns = TextColumn("Fitting"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    try:
        with Bar(*columns, console=console, auto_refresh=False, redirect_stdout=False) as bar:
            task = bar.add_task("", total=driver.progress.total)
            driver.run(lambda done: bar.update(task, completed=done, refresh=True))
    except BaseException:
        with suppress(RunError):
            driver.flush()
            driver.note(stopped=True)
        raise
    finally:
        driver.release()
    driver.flush()
    return driver.failures


class _Driver:
    def __init__(self, work: Sequence[Work], store: Store, connection: Connection, groups: Sequence[str]) -> None:
        self.store, self.connection, self.client, self.groups = store, connection, connection.client, groups
        stored = store.done()
        left = [Work(job, {n: unit for n, unit in units.items() if n not in stored[job.name]}) for job, units in work]
        self.waiting = deque(tile for part in left for tile in tiles.cut(part, connection.planned))
        total = sum(len(units) for _, units in work)
        self.progress = Progress(
            total, total - sum(len(units) for _, units in left), sum(tile.cost for tile in self.waiting)
        )
        self.sweep, self.axes = uuid4().hex, work[0].job.scatter
        self.shared: dict[str, Future[Any] | None] = {}
        self.handlers: dict[Future[Any], Callable[[Future[Any]], None]] = {}  # of all that is in flight
        self.flying = 0
        self.arrivals: SimpleQueue[Future[Any]] = SimpleQueue()
        self.unstored: dict[str, list[Tables]] = defaultdict(list)
        self.stored, self.stored_at = self.progress.done, time.monotonic()
        self.points: list[tuple[float, float, str]] = []
        self.by_group: dict[str, deque[tuple[float, float]]] = defaultdict(lambda: deque(maxlen=1000))
        self.failures: Failures = defaultdict(dict)

    def run(self, show: Callable[[int], None]) -> None:
        told = -math.inf
        while self.waiting or self.handlers:
            while self.waiting and self.flying < IN_FLIGHT * max(self.progress.workers, self.connection.planned):
                self.flying += 1
                tile = self.waiting.popleft()
                self._submit(tile, tile, 0)
            with suppress(Empty):
                future = self.arrivals.get(timeout=0.25)
                if future.status == "cancelled":
                    raise self.connection.lost()
                self.handlers.pop(future)(future)
            enough = self.progress.done - self.stored >= self.progress.total / MOST_BATCHES
            if enough and time.monotonic() - self.stored_at >= BATCH_SECONDS:
                self.flush()
            if time.monotonic() - told >= 0.5:
                self.progress.workers = self.connection.tend(self.progress.cost_left)
                self._tell(show)
                told = time.monotonic()
        self._tell(show)

    def _tell(self, show: Callable[[int], None]) -> None:
        snapshot = self.progress.snapshot()
        show(self.progress.done)
        with self.connection.watched():
            dashboard.publish(self.client, self.sweep, self.axes, snapshot, self.points)
        for x, y, group in self.points:
            self.by_group[group].append((x, y))
        self.points = []
        self.note(stopped=False)

    def note(self, *, stopped: bool) -> None:
        """Write what `status` shows."""
        snapshot = self.progress.snapshot()
        self.store.write(PROGRESS, json.dumps(snapshot | {"medians": self._medians(), "stopped": stopped}).encode())

    def _medians(self) -> dict[str, str]:
        """The dashboard's scatter, in words."""
        return {
            f"Median in {group or 'everyone'}": ", ".join(
                f"{axis} {value:.3g}" for axis, value in zip(self.axes, np.median(points, axis=0), strict=True)
            )
            for group, points in self.by_group.items()
        }

    def _watch(self, future: Future[Any], handler: Callable[[Future[Any]], None]) -> None:
        self.handlers[future] = handler
        future.add_done_callback(self.arrivals.put)

    def _task(self, name: str, function: Callable[..., Any], *args: Any, priority: int = 0) -> Future[Any]:
        with self.connection.watched():
            return self.client.submit(function, *args, key=f"{name}-{uuid4().hex}", priority=priority)

    def _submit(self, tile: Tile, state: Tile | Future[Any], round_: int) -> None:
        """One round of a tile. Later rounds go first, so that fits finish and leave memory."""
        shared = self._shared(tile.job)
        cells = self._task("refine" if round_ else "scan", tiles.evaluate, state, shared, priority=round_)
        reduced = self._task("reduce", tiles.reduce, cells, shared, priority=round_ + 1)
        news = self._task("collect", tiles.news, reduced, priority=1000)
        self._watch(news, partial(self._advance, tile, reduced, round_))

    def _shared(self, job: Job) -> Future[Any] | None:
        if job.name not in self.shared:
            wanted = job.shared()
            arrays = [sharing.cached(shared) for shared in wanted]
            if any(array is None for array in arrays):
                say(f"Building the tables of {job.name}.")
            parts = [
                self._build(shared) if array is None else self._task("cached-tables", sharing.join, array)
                for shared, array in zip(wanted, arrays, strict=True)
            ]
            self.shared[job.name] = self._task("join-tables", sharing.join, *parts) if parts else None
        return self.shared[job.name]

    def _build(self, shared: Shared) -> Future[Any]:
        future: Future[Any] = self.client.get(*sharing.graph(shared), sync=False)
        self._watch(future, lambda done: sharing.keep(shared, self._result(done)))
        return future

    def _result(self, future: Future[Any]) -> Any:
        with self.connection.watched():
            return future.result()

    def _advance(self, tile: Tile, reduced: Future[Any], round_: int, future: Future[Any]) -> None:
        if future.status == "error" and isinstance(future.exception(), KilledWorker):
            self._retry_in_halves(tile)
            return
        news, progress = self._result(future), self.progress
        progress.cells += news.evaluated
        if news.results is None:
            progress.refinements, progress.deepest = progress.refinements + 1, max(progress.deepest, round_ + 1)
            self._submit(tile, reduced, round_ + 1)
        else:
            self._settle(tile, news)

    def _retry_in_halves(self, tile: Tile) -> None:
        """A tile whose workers keep dying may hold a unit that kills them."""
        units = list(tile.units.items())
        if len(units) == 1:
            self._settle(tile, tiles.News(0, {units[0][0]: "its workers died, perhaps for lack of memory"}, []))
            return
        self.flying -= 1
        halves = units[: len(units) // 2], units[len(units) // 2 :]
        self.waiting.extendleft(Tile(tile.job, dict(half), tile.cost / 2) for half in halves)

    def _settle(self, tile: Tile, news: tiles.News) -> None:
        progress = self.progress
        self.flying -= 1
        progress.done, progress.failed = progress.done + len(tile.units), progress.failed + len(news.failures)
        progress.cost_left, progress.cost_done = progress.cost_left - tile.cost, progress.cost_done + tile.cost
        self.failures[tile.job.name].update(news.failures)
        for tables in news.results or []:
            self.unstored[tile.job.name].append(tables)
            rows = zip(*(tables[SUMMARY][name].to_pylist() for name in ("fit", *self.axes)), strict=True)
            self.points += [(x, y, self.groups[fit]) for fit, x, y in rows if math.isfinite(x + y)]

    def flush(self) -> None:
        results, self.unstored = self.unstored, defaultdict(list)
        if results:
            self.store.commit(results)
        self.stored, self.stored_at = self.progress.done, time.monotonic()

    def release(self) -> None:
        """Let go of all tasks, so that a cluster that stays open drops them."""
        for future in (*self.handlers, *self.shared.values()):
            if future is not None:
                future.release()
        self.handlers.clear()
