"""The rows of one or more files, which remember where they came from and what is wrong with them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from dicesweep.errors import InputError, nearest
from dicesweep.observer import Flags, Floats, Ints
from dicesweep.trials.column import Column, first_rows, fold, number_rows
from dicesweep.trials.formats import column_name

ROWS_LISTED_SINGLY = 20
YES_NO = {"1": 1, "true": 1, "yes": 1, "wahr": 1, "0": 0, "false": 0, "no": 0, "falsch": 0}


@dataclass
class Findings:
    """Errors stop the run, all at once. Notes are told to the user."""

    errors: dict[tuple[str, str], list[int]] = field(default_factory=lambda: defaultdict(list))
    notes: list[str] = field(default_factory=list)

    def raise_errors(self) -> None:
        lines = []
        for (file, cause), listed in self.errors.items():
            rows = np.unique(listed)
            if rows.size <= ROWS_LISTED_SINGLY:
                lines += [(file, row, f"row {row}: {cause}") for row in rows]
            else:
                runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
                spans = ", ".join(f"{run[0]} to {run[-1]}" if run.size > 1 else str(run[0]) for run in runs)
                lines.append((file, rows[0], f"rows {spans}: {cause}"))
        if lines:
            raise InputError("\n".join(f"{file}, {text}" for file, _, text in sorted(lines)))


def some(names: Iterable[object], most: int = 10) -> str:
    texts = [f"'{name}'" for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")


@dataclass(frozen=True)
class Sheet:
    columns: Mapping[str, Column]  # by `column_name`
    titles: Mapping[str, str]  # each name as the file spells it
    unusable: Mapping[str, str]  # why a column cannot be read, should it be asked for
    files: Column
    rows: Ints
    decimal_comma: bool
    findings: Findings

    def __len__(self) -> int:
        return self.rows.size

    def __contains__(self, name: str) -> bool:
        return column_name(name) in self.columns

    def __getitem__(self, name: str) -> Column:
        self.require(name)
        return self.columns[column_name(name)]

    def require(self, *names: str) -> None:
        problems = [self.unusable[key] for key in map(column_name, names) if key in self.unusable]
        for name in names:
            if name not in self:
                problems.append(
                    f"{self.files.texts[0]} has no column '{name}'.{nearest(name, self.columns)} Its columns are "
                    f"{some(self.titles.values(), 30)}. Rename yours, or give --column {name}=YOURS."
                )
        if problems:
            raise InputError("\n".join(problems))

    def take(self, rows: Ints | Flags) -> Self:
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, files=self.files.take(rows), rows=self.rows[rows])

    def firsts(self, numbers: Ints) -> Self:
        """The first row of each number that `number_rows` gave."""
        return self if numbers[-1] == len(self) - 1 else self.take(first_rows(numbers))

    def assign(self, **columns: Column) -> Self:
        return replace(self, columns={**self.columns, **columns})

    def flag(self, rows: Flags | Ints, cause: str | Callable[[int], str]) -> None:
        """Record an error, as its cause and its fix, in each of `rows`."""
        for i in (np.flatnonzero(rows) if rows.dtype == bool else rows).tolist():
            text = cause if isinstance(cause, str) else cause(i)
            self.findings.errors[self.files.texts[self.files.codes[i]], text].append(self.rows[i])

    def flag_cells(self, name: str, rows: Flags | Ints, rule: str) -> None:
        column, title = self[name], self.titles.get(column_name(name), name)

        def cause(i: int) -> str:
            text = column.texts[column.codes[i]]
            return f"'{title}' is {repr(text[:60]) if text else 'empty'}, but {rule}"

        self.flag(rows, cause)

    def place(self, i: int, beside: int) -> str:
        """Row `i`, as named in a message about row `beside`."""
        elsewhere = self.files.codes[i] != self.files.codes[beside]
        return f"row {self.rows[i]}" + (f" of {self.files.texts[self.files.codes[i]]}" if elsewhere else "")

    def numbers(self, name: str, valid: Callable[[Floats], Flags], rule: str, *, optional: bool = False) -> Floats:
        """The column as numbers, with NaN in missing cells and in those flagged for breaking `rule`."""
        column = self[name]
        values = column._replace(codes=np.arange(column.texts.size)).numbers()
        values = np.where(valid(values), values, np.nan)[column.codes]
        self.flag_cells(name, np.isnan(values) & ~column.missing if optional else np.isnan(values), rule)
        self._flag_thousands(name)
        return values

    def _flag_thousands(self, name: str) -> None:
        """1,250 is 1.25 or 1250, unless the file or the column's other cells settle it."""
        mark = "." if self.decimal_comma else ","
        marked = {text for text in self[name].texts if mark in text}
        if marked and all(re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,](?!000)\d{3}|[1-9]\d{0,2},000", t) for t in marked):
            rule = f"the '{mark}' could mark decimals or thousands. Save numbers with no thousands separator."
            self.flag_cells(name, self[name].test(marked.__contains__), rule)

    def whole_numbers(self, name: str, low: int, high: float, rule: str, *, optional: bool = False) -> Ints:
        """The column as integers, with -1 in missing and flagged cells."""
        values = self.numbers(name, lambda x: (x >= low) & (x <= high) & (x % 1 == 0), rule, optional=optional)
        return np.fmax(values, -1).astype(np.int64)

    def yes_or_no(self, name: str, *, optional: bool = False) -> Floats:
        column = self[name]
        values = np.array([YES_NO.get(fold(text), np.nan) for text in column.texts], float)[column.codes]
        bad = np.isnan(values) & ~column.missing if optional else np.isnan(values)
        self.flag_cells(name, bad, "it must be 1 for yes or 0 for no. Correct this cell.")
        return values

    def flag_repeats(self, codes: Iterable[Ints], cause: str) -> Flags:
        """Flag each row whose `codes` an earlier row has; `cause` names that row as {}."""
        numbers = number_rows(*codes)
        if numbers[-1] == len(self) - 1:
            return np.zeros(len(self), bool)
        original = first_rows(numbers)[numbers]
        repeated: Flags = original != np.arange(len(self))
        self.flag(repeated, lambda i: cause.format(self.place(original[i], i)))
        return repeated

    def flag_doubled(self) -> Flags:
        cause = "this row equals {} in every column. Delete one of the two."
        return self.flag_repeats((column.codes for column in self.columns.values()), cause)
