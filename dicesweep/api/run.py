"""A stored run, and the one path by which every command makes one."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib.metadata import version
from typing import Any

import pandas as pd
import pyarrow as pa

import dicesweep
from dicesweep.console import say
from dicesweep.errors import InputError
from dicesweep.settings import ENGINE, OPTIONS, Settings
from dicesweep.spreadsheet import csv_bytes
from dicesweep.sweep.cluster import connect
from dicesweep.sweep.driver import Failures, sweep
from dicesweep.sweep.job import Work
from dicesweep.sweep.store import IN_MEMORY, Store, parquet_bytes
from dicesweep.values import Span

PACKAGES = ("dask", "distributed", "numba", "numpy", "pandas", "pyarrow", "scipy", "bokeh")
IN_THE_DIGEST = ("column", "sequences", "participants")  # they matter through what they make us read
Results = Mapping[str, pd.DataFrame]


class Run:
    """The results in a RUN folder: `Run("results").estimates`."""

    def __init__(self, place: Any) -> None:
        self.store = place if isinstance(place, Store) else Store.finished_run(str(place))

    @property
    def record(self) -> dict[str, Any]:
        """The content of run.json."""
        return self.store.record

    @property
    def failed(self) -> int:
        """How many fits raised an error. The same command tries them again."""
        return int(self.record["failed"])

    @cached_property
    def estimates(self) -> pd.DataFrame:
        return self.table("estimates")

    @property
    def tables(self) -> list[str]:
        return [name.removesuffix(".parquet") for name in self.record["outputs"] if name.endswith(".parquet")]

    def table(self, name: str) -> pd.DataFrame:
        """One of `tables`, or a whole dataset: profiles, rewards or grids."""
        if name in self.tables:
            return pd.DataFrame(self.store.table(f"{name}.parquet").to_pandas())
        parts = [
            table.to_pandas().assign(model=model)
            for model in self.record["models"]
            for _, table in self.store.parts(name, model)
        ]
        if not parts:
            raise InputError(f"{self.store.name} has no table '{name}'. It has {', '.join(self.tables)}.")
        return pd.DataFrame(pd.concat(parts, ignore_index=True))

    def __repr__(self) -> str:
        statuses = self.estimates["status"].value_counts().items() if "estimates" in self.tables else ()
        return f"<Run in {self.store.name}: {', '.join(f'{n} {status}' for status, n in statuses) or self.tables[0]}>"


def report(run: Any, *, shareable: bool = False) -> str:
    """Write the report of a finished run again, and return where it is."""
    store = run.store if isinstance(run, Run) else Store.finished_run(str(run))
    if store.name == IN_MEMORY:
        raise InputError("This run is in memory only. For a report, run it again with `out`, a folder.")
    _write_report(store, shareable=shareable)
    return f"{store.name.rstrip('/')}/report.html"


def _write_report(store: Store, *, shareable: bool = False) -> None:
    from dicesweep.reporting.page import render

    store.output("report.html", render(store, shareable=shareable).encode())


def _plain(value: Any) -> Any:
    """A setting as JSON."""
    if isinstance(value, Span):
        return f"{value.low!r}:{value.high!r}"
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return value.name if hasattr(value, "rewards") else value


class Pipeline:
    """Check the RUN folder, sweep what it lacks, and write the results."""

    def __init__(self, command: str, settings: Settings) -> None:
        self.command, self.settings, self.seconds = command, settings, dict[str, float]()
        self.store = Store(settings.out) if settings.out else Store.in_memory()

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] = round(time.perf_counter() - start, 3)

    def run(
        self,
        digest: str,
        work: Sequence[Work],
        groups: Sequence[str],
        conclude: Callable[[Store, Failures], Results],
        **details: Any,
    ) -> Run:
        store, settings = self.store, self.settings
        chosen = [name for name in OPTIONS[self.command] if name not in (*ENGINE, *IN_THE_DIGEST)]
        own = {"own observer": details.pop("fingerprints")} if "fingerprints" in details else {}
        identity = {
            "command": self.command,
            "data": digest,
            "settings": {n: _plain(getattr(settings, n)) for n in chosen} | own,
        }
        if store.admit(identity, overwrite=settings.overwrite):
            say(f"{store.name} already holds this run, finished. Nothing was changed.")
            return Run(store)
        versions = {"dicesweep": dicesweep.__version__, "python": sys.version.split()[0]}
        details |= {"models": [job.name for job, _ in work], "versions": versions | {n: version(n) for n in PACKAGES}}
        with self.stage("sweep"):
            failures = self._sweep(work, groups, identity, details)
        with self.stage("analysis"):
            for name, frame in conclude(store, failures).items():
                if settings.out:
                    store.output(f"{name}.csv", csv_bytes(frame))
                store.output(f"{name}.parquet", parquet_bytes(pa.Table.from_pandas(frame, preserve_index=False)))
        if settings.out:
            with self.stage("report"):
                _write_report(store)
        failed = [reason for reasons in failures.values() for reason in reasons.values()]
        store.finish("failed" if failed else "finished", failed=len(failed), seconds=self.seconds)
        if failed:
            say(f"{len(failed)} fits failed, the first with {failed[0]}. The same command tries them again.")
        if settings.out:
            say(f"Results are in {store.name}. Open report.html there first.")
        return Run(store)

    def _sweep(self, work: Sequence[Work], groups: Sequence[str], identity: Any, details: dict[str, Any]) -> Failures:
        store, done = self.store, self.store.done()
        if stored := sum(map(len, done.values())):
            say(f"Resuming: {stored:,} fits are already stored.")
        if all(done[job.name].issuperset(units) for job, units in work):
            store.claim(identity, **details)
            return {}
        with connect(self.settings, store.root) as connection:
            store.claim(identity, **details)
            return sweep(work, store, connection, groups)
