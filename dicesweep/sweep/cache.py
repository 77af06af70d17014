"""Shared arrays on the user's disk. They hold nothing of any person. A fault here costs only time."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import numpy as np
from platformdirs import user_cache_path

from dicesweep.observer import Floats

LARGEST = 500 * 10**6  # bytes; the arrays unused for longest go first


def folder() -> Path:
    return Path(os.environ.get("DICESWEEP_CACHE") or user_cache_path("dicesweep"))


def _path(key: str) -> Path:
    return folder() / f"tables-{hashlib.sha256(key.encode()).hexdigest()[:32]}.npz"


def load(key: str) -> Floats | None:
    array = None
    # A zip file checks its own checksum, and damage can raise nearly anything.
    with suppress(Exception), _path(key).open("rb") as file, np.load(file) as stored:
        array = stored["array"] if stored["key"] == key else None
        os.utime(_path(key))
    return array


def save(key: str, array: Floats) -> None:
    unfinished = folder() / f"tables-unfinished-{uuid4().hex}.npz"
    with suppress(OSError):
        try:
            folder().mkdir(parents=True, exist_ok=True)
            np.savez(unfinished, array=array, key=key)
            unfinished.replace(_path(key))
        finally:
            unfinished.unlink(missing_ok=True)
        total = 0
        for path in sorted(folder().glob("tables-*.npz"), key=lambda path: -path.stat().st_mtime):
            total += path.stat().st_size
            if total > LARGEST:
                path.unlink()
