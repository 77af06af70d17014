"""The RUN folder. Only the client touches it, and every file appears whole or not at all.

A batch of finished fits is its Parquet files and then a commit mark with their checksums.
`run.json` names its one writer: a later start takes over, and the earlier stops at its next write.
"""

import json
import posixpath
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.implementations.memory import MemoryFileSystem

from dicesweep.errors import InputError, RunError
from dicesweep.locations import reaching, redacted
from dicesweep.sweep.job import SUMMARY, Tables

FORMAT = 1
RECORD, PROGRESS, COMMITS = "run.json", "progress.json", "commits"
DATASETS = (SUMMARY, "profiles", "rewards", "grids")
LITTER = ("Thumbs.db", "desktop.ini")
IN_MEMORY = "<memory>"  # the name of a store with no folder


def parquet_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    repeated = [
        field.name for field in table.schema if not pa.types.is_floating(field.type) and not field.type.num_fields
    ]
    pq.write_table(table, sink, use_dictionary=repeated, write_statistics=repeated, compression="snappy")
    return bytes(sink.getvalue())


class Store:
    def __init__(self, place: str) -> None:
        """Look at `place` without changing it."""
        self.name = redacted(place)
        self.owner = uuid4().hex[:12]
        self.batches: dict[str, dict[str, Any]] = {}  # commit marks, by path
        with reaching(place) as (self.fs, self.root):
            self.record: dict[str, Any] = self._read_record()
            self.foreign = not self.record and self._holds_files()
        if self.record.get("format", 0) > FORMAT:
            raise InputError(f"{self.name} was written by a newer dicesweep. Upgrade to open it.")

    @classmethod
    def in_memory(cls) -> "Store":
        """A store whose files go when it does. fsspec's own memory is global, and never freed."""
        store = cls(f"memory://dicesweep-{uuid4().hex}")
        store.name, store.fs = IN_MEMORY, MemoryFileSystem(skip_instance_cache=True)
        store.fs.store, store.fs.pseudo_dirs = {}, [""]
        return store

    @classmethod
    def finished_run(cls, place: str) -> "Store":
        store = cls(place)
        store.require_run()
        store.verify()
        if store.record["state"] == "running" or sorted(store.batches) != store.record["batches"]:
            raise InputError(f"{store.name} is unfinished or damaged. Run its command again to complete it.")
        return store

    def require_run(self) -> None:
        if not self.record:
            raise InputError(f"{self.name} is not a run: it has no {RECORD} from dicesweep. Check the path.")

    def _path(self, name: str) -> str:
        return posixpath.join(self.root, name)

    def _holds_files(self) -> bool:
        names = map(posixpath.basename, self.fs.ls(self.root, detail=False) if self.fs.isdir(self.root) else [])
        return self.fs.isfile(self.root) or any(name and name[0] != "." and name not in LITTER for name in names)

    def _read_record(self) -> dict[str, Any]:
        record = self.read_json(RECORD)
        return record if record.get("program") == "dicesweep" else {}

    def read_json(self, name: str) -> dict[str, Any]:
        with suppress(FileNotFoundError, NotADirectoryError, ValueError):
            if isinstance(content := json.loads(self.read(name)), dict):
                return content
        return {}

    def read(self, name: str) -> bytes:
        return bytes(self.fs.cat_file(self._path(name)))

    def _files(self, folder: str) -> list[str]:
        return [posixpath.relpath(path, self.root) for path in self.fs.find(self._path(folder))]

    def _intact(self, checksums: Mapping[str, int]) -> bool:
        try:
            return all(zlib.crc32(self.read(name)) == checksum for name, checksum in checksums.items())
        except FileNotFoundError:
            return False

    def verify(self) -> None:
        """Accept the batches that are committed, readable, and repeat no fit."""
        self.batches, taken = {}, set[tuple[str, int]]()
        for name in sorted(self._files(COMMITS)):
            mark = self.read_json(name) if name.endswith(".json") else {}
            fits = {(model, fit) for model, numbers in mark.get("fits", {}).items() for fit in numbers}
            ours = mark.get("run") == self.record["run"]
            if ours and taken.isdisjoint(fits) and self._intact(mark["files"]):
                self.batches[name] = mark
                taken |= fits

    def admit(self, identity: Mapping[str, Any], *, overwrite: bool) -> bool:
        """Refuse to replace what must stay. Return whether this very run is here, finished and whole."""
        if self.foreign:
            raise InputError(f"{self.name} exists and is not a run, so it is never replaced. Choose another --out.")
        if self.record and self.record["identity"] == identity:
            self.verify()
            outputs = self.record["outputs"]
            whole = sorted(self.batches) == self.record["batches"] and all(
                map(self.fs.exists, map(self._path, outputs))
            )
            parquet = {name: checksum for name, checksum in outputs.items() if name.endswith(".parquet")}
            return bool(self.record["state"] == "finished" and whole and self._intact(parquet))
        if self.record and not overwrite:
            old, new = (
                known["settings"] | {"data": known["data"], "command": known["command"]}
                for known in (self.record["identity"], identity)
            )
            changed = ", ".join(name for name in new if old.get(name) != new[name])
            raise InputError(
                f"{self.name} holds a run that differs in: {changed}. "
                "Choose another --out, or replace it with --overwrite."
            )
        return False

    def claim(self, identity: Mapping[str, Any], **details: Any) -> None:
        """Become the one writer, and remove everything of ours but the accepted batches."""
        same, outputs = self.record.get("identity") == identity, self.record.get("outputs", {})
        self.record = {
            "program": "dicesweep",
            "format": FORMAT,
            "state": "running",
            "run": self.record["run"] if same else self.owner,
            "owner": self.owner,
            "identity": identity,
            "batches": [],
            "outputs": outputs,
            **details,
        }
        self._put(RECORD, _json(self.record))
        self._remove([name for name in outputs if posixpath.basename(name) == name])
        self.record["outputs"] = {}
        self._tidy()

    def _tidy(self) -> None:
        kept = {*self.batches, *(name for mark in self.batches.values() for name in mark["files"])}
        found = [name for folder in (COMMITS, *DATASETS) for name in self._files(folder)]
        found += [
            name
            for name in map(posixpath.basename, self.fs.ls(self.root, detail=False))
            if name.endswith(".unfinished")
        ]
        self._check_owner()
        self._remove([name for name in found if name not in kept and _is_ours(name)])

    def _remove(self, names: Sequence[str]) -> None:
        for name in names:
            with suppress(FileNotFoundError):
                self.fs.rm_file(self._path(name))
            if "/" in name:
                with suppress(OSError):  # only an empty folder goes
                    self.fs.rmdir(self._path(posixpath.dirname(name)))

    def _check_owner(self) -> None:
        if self._read_record().get("owner") != self.record["owner"]:
            raise RunError(f"Another run has taken over {self.name}, so this one stops.")

    def _put(self, name: str, data: bytes) -> None:
        folder, file = posixpath.split(self._path(name))
        unfinished = f"{folder}/.{file}.{self.owner}.unfinished"
        try:
            self.fs.makedirs(folder, exist_ok=True)
            self.fs.pipe_file(unfinished, data)
            self.fs.mv(unfinished, self._path(name))
        except Exception as problem:  # each file system has errors of its own
            with suppress(Exception):
                self.fs.rm_file(unfinished)
            if name != RECORD:
                self._check_owner()  # a new owner clears away our unfinished files
            raise RunError(
                redacted(f"{name} cannot be written to {self.name}: {problem}. ")
                + "Finished fits are kept: put this right, and the same command goes on from there."
            ) from None

    def write(self, name: str, data: bytes) -> int:
        """Write a file as the run's owner, and return its checksum."""
        self._check_owner()
        self._put(name, data)
        return zlib.crc32(data)

    def commit(self, results: Mapping[str, Sequence[Tables]]) -> None:
        """Store the tables of each model as one batch."""
        batch, files = f"batch-{self.owner}-{len(self.batches):05d}", {}
        fits: dict[str, list[int]] = {}
        try:
            for model, parts in results.items():
                for dataset in parts[0]:
                    table = pa.concat_tables([tables[dataset] for tables in parts])
                    name = f"{dataset}/model={model}/{batch}.parquet"
                    files[name] = self.write(name, parquet_bytes(table))
                fits[model] = [fit for tables in parts for fit in tables[SUMMARY]["fit"].to_pylist()]
            mark = {"run": self.record["run"], "fits": fits, "files": files}
            self.write(f"{COMMITS}/{batch}.json", json.dumps(mark).encode())
        except RunError:
            self._remove(list(files))
            raise
        self.batches[f"{COMMITS}/{batch}.json"] = mark

    def done(self) -> dict[str, set[int]]:
        fits: dict[str, set[int]] = defaultdict(set)
        for mark in self.batches.values():
            for model, numbers in mark["fits"].items():
                fits[model].update(numbers)
        return fits

    def parts(
        self, dataset: str, model: str, columns: list[str] | None = None, holding: set[int] | None = None
    ) -> Iterator[tuple[list[int], pa.Table]]:
        """The fit numbers and the table of each batch, or of those `holding` some of these fits."""
        for mark in self.batches.values():
            for name in mark["files"]:
                if name.startswith(f"{dataset}/model={model}/") and not (
                    holding and holding.isdisjoint(mark["fits"][model])
                ):
                    yield mark["fits"][model], self.table(name, columns)

    def table(self, name: str, columns: list[str] | None = None) -> pa.Table:
        return pq.ParquetFile(pa.BufferReader(self.read(name))).read(columns)

    def output(self, name: str, data: bytes) -> None:
        """Write one of the run's top-level results."""
        self.record["outputs"][name] = self.write(name, data)
        self.write(RECORD, _json(self.record))

    def finish(self, state: str, **details: Any) -> None:
        self._tidy()
        self.record |= {"state": state, "batches": sorted(self.batches), **details}
        self.write(RECORD, _json(self.record))
        self._remove([PROGRESS])


def _is_ours(name: str) -> bool:
    return posixpath.basename(name).startswith("batch-") or name.endswith(".unfinished")


def _json(content: Mapping[str, Any]) -> bytes:
    return json.dumps(content, indent=1, ensure_ascii=False).encode()
