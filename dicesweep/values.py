"""Readers for option values, which come as Python objects, TOML values or command-line text."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from dicesweep.errors import nearest

Reader = Callable[[Any], Any]  # raises ValueError with what to give instead


class Span(NamedTuple):
    low: float
    high: float


def number(low: float = -math.inf, high: float = math.inf, *, whole: bool = False, strict: bool = False) -> Reader:
    """A number from `low` to `high`, or between them if `strict`."""
    wanted = "give a whole number" if whole else "give a number"
    if high < math.inf:
        wanted += f" strictly between {low:g} and {high:g}" if strict else f" from {low:,.9g} to {high:,.9g}"
    elif low > -math.inf:
        wanted += f" above {low:g}" if strict else f" of at least {low:g}"

    def read(value: Any) -> float:
        try:
            x = math.nan if isinstance(value, bool) else float(value)
        except (TypeError, ValueError):
            x = math.nan
        if not (math.isfinite(x) and (low < x < high if strict else low <= x <= high)) or (whole and x % 1):
            raise ValueError(wanted + ".")
        return int(x) if whole else x

    return read


def whole(low: int, high: float = math.inf) -> Reader:
    return number(low, high, whole=True)


def one_of(*choices: str) -> Reader:
    def read(value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(f"choose from {', '.join(choices)}.{nearest(str(value), choices)}")
        return str(value).lower()

    return read


def flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("give true or false.")
    return value


def listed(value: Any) -> list[Any]:
    several = isinstance(value, Iterable) and not isinstance(value, str | Mapping) and not hasattr(value, "columns")
    return list(value) if several else [value]


def several(read: Reader, *, commas: bool = True) -> Reader:
    """One value or a list, without repeats. Text is split at commas, unless they can be data."""

    def read_all(value: Any) -> tuple[Any, ...]:
        items: list[Any] = []
        for given in listed(value):
            for part in given.split(",") if commas and isinstance(given, str) else [given]:
                if (item := read(part.strip() if isinstance(part, str) else part)) not in items:
                    items.append(item)
        return tuple(items)

    return read_all


def span(read: Reader) -> Reader:
    def read_span(value: Any) -> Span:
        ends = value.split(":") if isinstance(value, str) else listed(value)
        if len(ends) != 2 or read(ends[0]) >= read(ends[1]):
            raise ValueError("give LOW:HIGH, with LOW below HIGH.")
        return Span(read(ends[0]), read(ends[1]))

    return read_span


def values_or_span(read: Reader) -> Reader:
    def read_either(value: Any) -> Any:
        values = (span if isinstance(value, Span) or ":" in str(value) else several)(read)(value)
        if not values:
            raise ValueError("give at least one value.")
        return values

    return read_either


def pairs(read: Reader = str) -> Reader:
    """NAME=VALUE texts, or a mapping."""

    def read_pairs(value: Any) -> tuple[tuple[str, Any], ...]:
        items = list(value.items()) if isinstance(value, Mapping) else [str(v).split("=", 1) for v in listed(value)]
        if any(len(item) != 2 or not item[0].strip() for item in items):
            raise ValueError("give it as NAME=VALUE.")
        return tuple((name.strip(), read(value)) for name, value in items)

    return read_pairs


def sources(value: Any) -> tuple[Any, ...]:
    """Paths, URLs or DataFrames."""
    items = listed(value)
    if not items or not all(isinstance(item, str | os.PathLike) or hasattr(item, "columns") for item in items):
        raise ValueError("give a path, a URL or a DataFrame.")
    return tuple(os.fspath(item) if isinstance(item, os.PathLike) else item for item in items)


def table(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError("give a table of names and values.")
    return {name.replace("-", "_"): item for name, item in value.items()}
