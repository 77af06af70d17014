"""From the bytes of a file to its header, its columns of text and their row numbers."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dicesweep.errors import InputError
from dicesweep.observer import Ints
from dicesweep.trials.column import Column, to_text

HEADER_WITHIN = 50  # rows
TEXT = pa.dictionary(pa.int32(), pa.string())
Known = Callable[[str], bool]  # whether a cell is the name of a column that we read
CODED = re.compile(r"participant|face|throw|die|round|trial|ratio|draws?|win|loss|plan|final|correct")


class Grid(NamedTuple):
    header: list[str]
    columns: list[Column]
    rows: Ints  # as a spreadsheet numbers them
    decimal_comma: bool = False


def column_name(text: str) -> str:
    return re.sub(r"[\s._-]+", "_", text.casefold()).strip("_\ufeff")


def _header_score(cells: Sequence[str], known: Known) -> tuple[int, int]:
    return len({cell for cell in cells if known(cell)}), sum(map(bool, cells))


def _below_header(columns: list[Column], rows: Ints, known: Known) -> Grid:
    """The header is the first row that names the most columns; a title may stand above it."""
    top = [[column.texts[column.codes[i]] for column in columns] for i in range(min(rows.size, HEADER_WITHIN))]
    scores = [_header_score(cells, known) for cells in top]
    at = max(range(len(top)), key=lambda i: (scores[i][0], scores[i][1] > 1))
    return Grid(top[at], [column.take(slice(at + 1, None)) for column in columns], rows[at + 1 :])


def _trimmed(cells: Any) -> Column:
    cells = cells.combine_chunks()
    trimmed, codes = pc.utf8_trim_whitespace(cells.dictionary), cells.indices.to_numpy()
    if trimmed != cells.dictionary:
        merged = trimmed.dictionary_encode()
        trimmed, codes = merged.dictionary, merged.indices.to_numpy()[codes]
    return Column(codes, trimmed.to_numpy(zero_copy_only=False))


def _split(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader(io.StringIO(line, newline=""), delimiter=delimiter), [])]


def _parse(data: bytes, delimiter: str, width: int) -> tuple[pa.Table, list[int]]:
    """Every row in `width` columns of text, and the numbers of the rows that held more."""
    names, ragged = [str(i) for i in range(width)], {}

    def set_aside(row: Any) -> str:
        ragged[row.number] = _split(row.text, delimiter)
        return "skip"

    def read(handler: Callable[[Any], str] | None) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=handler is None, block_size=1 << 22),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=b'"' in data,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )

    with suppress(pa.ArrowInvalid):
        return read(None), []
    table = read(set_aside)  # titles, and typed rows that leave out their last cells; one thread can number them
    late = pa.table([[cells[i] if i < len(cells) else "" for cells in ragged.values()] for i in range(width)], names)
    even = np.setdiff1d(np.arange(1, len(table) + len(ragged) + 1), list(ragged), assume_unique=True)
    table = pa.concat_tables([table, late.cast(table.schema)]).take(np.argsort(np.r_[even, list(ragged)]))
    return table, [row for row, cells in ragged.items() if any(cells[width:])]


def read_text(name: str, data: bytes, known: Known) -> Grid:
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        lines = data.decode()[:100_000].splitlines()[:HEADER_WITHIN]
    except UnicodeDecodeError as problem:
        row = data.count(b"\n", 0, problem.start) + 1
        raise InputError(
            f"{name}, row {row}: this is not UTF-8 text. Save the file again as 'CSV UTF-8', or as .xlsx."
        ) from None
    if not any(line.strip() for line in lines):
        raise InputError(f"{name} is empty.")
    splits = [(_split(line, delimiter), delimiter) for line in lines for delimiter in ",;\t"]
    header, delimiter = max(splits, key=lambda split: _header_score(split[0], known))
    table, long = _parse(data, delimiter, len(header))
    rows = np.arange(1, len(table) + 1)
    grid = _below_header([_trimmed(cells) for cells in table.columns], rows, known)
    if long := [row for row in long if row > rows.size - grid.rows.size]:
        raise InputError(
            f"{name}, row {', '.join(map(str, long))}: more cells than the header has names. "
            f"Put quotes around text or decimals that hold a '{delimiter}', or name the extra column."
        )
    if b'"' in data:
        _refuse_open_quotes(name, grid, delimiter)
    return grid._replace(decimal_comma=delimiter == ";")


def _refuse_open_quotes(name: str, grid: Grid, delimiter: str) -> None:
    """A quote that is never closed takes the following rows into its cell."""
    row_inside = re.compile(f"[\r\n]([^\r\n{delimiter}]*{delimiter}){{{max(len(grid.header) - 1, 1)}}}")
    for column in grid.columns:
        for row in grid.rows[column.test(lambda text: ("\n" in text or "\r" in text) and row_inside.search(text))][:1]:
            raise InputError(f"{name}, row {row}: a quotation mark is never closed. Close it or remove it.")


def read_frame(frame: pd.DataFrame) -> Grid:
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    columns = [Column.of(cells if cells.dtype != object else cells.map(_hashable)) for _, cells in frame.items()]
    return Grid([to_text(name) for name in frame.columns], columns, np.arange(len(frame)) + 2)


def _hashable(cell: Any) -> Any:
    return " ".join(map(to_text, cell)) if isinstance(cell, list | tuple | np.ndarray) else cell


def read_workbook(name: str, data: bytes, known: Known) -> Grid:
    sheets = pd.read_excel(io.BytesIO(data), None, header=None, dtype=object, na_filter=False, engine="calamine")
    grids = {
        title: _below_header(read_frame(cells).columns, np.arange(len(cells)) + 1, known)
        for title, cells in sheets.items()
        if cells.size
    }
    if not grids:
        raise InputError(f"{name} is empty.")
    scores = {title: _header_score(grid.header, known)[0] for title, grid in grids.items()}
    best = [title for title in grids if scores[title] == max(scores.values())]
    if len(best) > 1 and scores[best[0]]:
        raise InputError(
            f"{name}: the sheets {', '.join(map(repr, best))} could each be the data. "
            "Save the ones to use as files of their own."
        )
    return grids[best[0]]


def read_parquet(name: str, data: bytes, known: Known) -> Grid:
    return read_frame(pd.read_parquet(io.BytesIO(data)))


def read_spss(name: str, data: bytes, known: Known) -> Grid:
    """Value labels replace their codes, as SPSS shows them, except where the code is the datum."""
    import pyreadstat

    frame, meta = pyreadstat.read_sav(io.BytesIO(data))
    for column, labels in meta.variable_value_labels.items():
        if not CODED.fullmatch(column_name(column)) and frame[column].dropna().isin(list(labels)).all():
            frame[column] = frame[column].map(labels)
    return read_frame(frame)


# By their first bytes, since extensions mislead.
SIGNATURES = {b"PK\x03\x04": read_workbook, b"\xd0\xcf\x11\xe0": read_workbook, b"PAR1": read_parquet}
SIGNATURES |= dict.fromkeys((b"$FL2", b"$FL3"), read_spss)


def read_bytes(name: str, data: bytes, known: Known) -> Grid:
    return SIGNATURES.get(data[:4], read_text)(name, data, known)
