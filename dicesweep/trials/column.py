"""A column of cells as text, with each distinct text stored and read once."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dicesweep.observer import Flags, Floats, Ints

Texts = NDArray[np.object_]
MISSING = frozenset({"", "na", "n/a", "nan", "null", "#n/a", "#null!", "<na>", "."})
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?%?", re.IGNORECASE | re.ASCII)


def to_number(text: str) -> float:
    """The number in `text`, with a decimal point or comma, or NaN."""
    text = text.replace("\N{MINUS SIGN}", "-").replace(" %", "%")
    if not NUMBER.fullmatch(text):
        return np.nan
    value = float(text.replace(",", ".").rstrip("%")) / (100 if text.endswith("%") else 1)
    return value if np.isfinite(value) else np.nan


def to_text(value: Any) -> str:
    """A typed cell as a person would type it: 3.0 is 3."""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None else str(value).strip()


def fold(text: str) -> str:
    """What stays of a label when letter case, spacing and the spelling of a number are ignored."""
    number = to_number(text)
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()) if np.isnan(number) else to_text(number)


def number_rows(*codes: Ints) -> Ints:
    """Number the distinct combinations of `codes` in order of first appearance."""
    key, size = np.zeros(codes[0].size, np.int64), 1
    for column in codes:
        span = int(column.max(initial=0)) + 1
        if size * span > 2**62:
            key, size = _numbered(key), key.size
        key *= span
        key += column
        size *= span
    return np.asarray(_numbered(key))


def _numbered(key: Ints) -> Any:
    """Rows that are in order already, as most are, need no hash table."""
    if (key[1:] < key[:-1]).any():
        return pd.factorize(key)[0]
    changes = np.flatnonzero(starts_of(key))
    return (
        np.arange(key.size)
        if changes.size == key.size
        else np.arange(changes.size).repeat(np.diff(changes, append=key.size))
    )


def starts_of(*keys: Ints) -> Flags:
    """Where any of the sorted `keys` changes."""
    new: Flags = np.zeros(keys[0].size, bool)
    new[:1] = True
    for key in keys:
        new[1:] |= key[1:] != key[:-1]
    return new


def first_rows(numbers: Ints) -> Ints:
    """The first row of each number that `number_rows` gave."""
    ordered = (numbers[1:] >= numbers[:-1]).all()
    return np.flatnonzero(starts_of(numbers if ordered else np.maximum.accumulate(numbers)))


class Column(NamedTuple):
    codes: Ints
    texts: Texts  # distinct
    typed_number: bool = False  # the file held numbers, so leading zeros are lost

    @classmethod
    def of(cls, cells: Any) -> Self:
        codes, distinct = pd.factorize(pd.Series(cells))
        typed = any(isinstance(value, int | float | np.number) for value in distinct)
        return cls(codes % (len(distinct) + 1), np.array([*distinct, None], object), typed).map(to_text)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        starts = np.cumsum([0, *(part.texts.size for part in parts)])
        codes = np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=False)])
        texts = np.concatenate([part.texts for part in parts])
        return cls(codes, texts, any(part.typed_number for part in parts)).map(str)

    @property
    def cells(self) -> Texts:
        return self.texts[self.codes]

    @property
    def blank(self) -> Flags:
        return self._spread(self.texts == "")

    @property
    def missing(self) -> Flags:
        return self.test(lambda text: text.lower() in MISSING)

    def test(self, check: Callable[[str], Any]) -> Flags:
        return self._spread(np.array([bool(check(text)) for text in self.texts], bool))

    def _spread(self, of_texts: Flags) -> Flags:
        return of_texts.take(self.codes) if of_texts.any() else np.zeros(self.codes.size, bool)

    def map(self, change: Callable[[Any], str]) -> Self:
        recode, texts = pd.factorize(np.array([change(text) for text in self.texts], object))
        return self._replace(
            codes=self.codes if texts.size == recode.size else recode.take(self.codes), texts=np.asarray(texts, object)
        )

    def take(self, rows: Ints | Flags | slice) -> Self:
        return self._replace(codes=self.codes[rows])

    def numbers(self) -> Floats:
        return np.array([to_number(text) for text in self.texts], float).take(self.codes)

    def used(self) -> Texts:
        """The texts that some row holds, the commonest first."""
        counts = np.bincount(self.codes, minlength=self.texts.size)
        return self.texts[np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]]

    def labels(self) -> Self:
        """Spellings of one label become the commonest of them, and missing values empty."""
        spelling = dict.fromkeys(MISSING, "")
        for text in self.used():
            spelling.setdefault(fold(text), text if np.isnan(to_number(text)) else fold(text))
        return self.map(lambda text: spelling.get(fold(text), ""))

    def identifiers(self) -> Self:
        """Identifiers stay as typed, unless a program saved every one of them as 3.0."""
        if all(re.fullmatch(r"(\d+[.,]0+)?", text) for text in self.used()):
            return self.map(lambda text: re.sub(r"[.,]0+$", "", text))
        return self if "".join(self.texts).isascii() else self.map(lambda text: unicodedata.normalize("NFC", text))

    def last_filled(self, owner: Ints, owners: int) -> Self:
        """For each owner, the last of its cells that is not blank."""
        codes, filled = np.full(owners, self.texts.size), ~self.blank
        codes[owner[filled]] = self.codes[filled]
        return self._replace(codes=codes, texts=np.append(self.texts, "")).map(str)
