"""Paths and URLs: opening them through fsspec, and naming them without their secrets."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import fsspec
from fsspec.implementations.local import make_path_posix

from dicesweep.errors import InputError


def redacted(text: str) -> str:
    """`text` with the password and the query taken out of every URL."""
    return re.sub(r"(://[^\s?]*)\?\S*", r"\1", re.sub(r"://[^\s/]*@", "://", text))


@contextmanager
def reaching(place: str) -> Iterator[tuple[Any, str]]:
    """The file system of `place` and its path there. A failure to reach it is the user's to fix."""
    try:
        yield fsspec.url_to_fs(place, use_listings_cache=False) if "://" in place else _local(place)
    except InputError:
        raise
    except Exception as problem:  # each file system has errors of its own
        raise InputError(redacted(f"{place} cannot be opened: {problem}")) from None


def _local(place: str) -> tuple[Any, str]:
    return fsspec.filesystem("file"), make_path_posix(place)
