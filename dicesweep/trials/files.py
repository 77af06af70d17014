"""From paths, folders, URLs and DataFrames to one sheet."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dicesweep.errors import InputError, nearest
from dicesweep.locations import reaching, redacted
from dicesweep.trials.column import Column
from dicesweep.trials.formats import Grid, Known, column_name, read_bytes, read_frame
from dicesweep.trials.sheet import Findings, Sheet, some

LARGEST_FILE = 500 * 10**6  # bytes
EXTENSIONS = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet", ".sav")
Renames = Sequence[tuple[str, str]]  # our name, their name


def read_sheet(
    sources: Sequence[Any], names: str, findings: Findings, renames: Renames = (), beside: Sequence[Any] = ()
) -> Sheet:
    """All of `sources` as one sheet. `names` is a pattern for the columns that mark the header.

    A folder stands for its tables, but for those `beside` the data, such as the participants' file.
    """
    theirs = {column_name(name) for _, name in renames}

    def known(cell: str) -> bool:
        return column_name(cell) in theirs or bool(re.fullmatch(names, column_name(cell)))

    sheets = [_sheet(name, grid, renames, findings) for name, grid in _grids(sources, known, beside)]
    sheet = sheets[0] if len(sheets) == 1 else _join(sheets)
    if not len(sheet):
        raise InputError(f"{sheet.files.texts[0]} has a header but no rows.")
    return sheet


def _grids(sources: Sequence[Any], known: Known, beside: Sequence[Any]) -> Iterator[tuple[str, Grid]]:
    taken = set()
    for source in beside:
        if isinstance(source, str):
            with reaching(source) as (_, path):
                taken.add(path)
    for number, source in enumerate(sources, 1):
        if not isinstance(source, str):
            yield "The DataFrame" if len(sources) == 1 else f"DataFrame {number}", read_frame(source)
            continue
        with reaching(source) as (fs, path):
            if not fs.exists(path):
                raise InputError(f"{redacted(source)} does not exist. Check the path.")
            files = {path: source}
            if fs.isdir(path):
                tables = [file for file in sorted(fs.ls(path, detail=False)) if _is_table(file) and file not in taken]
                files = {file: f"{source.rstrip('/')}/{file.rpartition('/')[2]}" for file in tables}
            if not files:
                raise InputError(f"The folder {redacted(source)} holds no table ({', '.join(EXTENSIONS)}).")
        for file, name in files.items():
            with reaching(name):
                if (fs.size(file) or 0) > LARGEST_FILE:
                    raise InputError(f"{redacted(name)} is over the limit of {LARGEST_FILE // 10**6} MB a file.")
                grid = read_bytes(redacted(name), fs.cat_file(file), known)
            yield redacted(name), grid


def _is_table(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return name.endswith(EXTENSIONS) and not name.startswith((".", "~$"))


def _data_rows(grid: Grid) -> Any:
    """All rows but empty ones, repeats of the header, and the extra header rows of Qualtrics."""
    empty, repeat = np.arange(grid.rows.size), np.arange(grid.rows.size)
    for title, column in zip(grid.header, grid.columns, strict=True):
        empty = empty[column.take(empty).blank]
        repeat = repeat[np.asarray(column.texts == title)[column.codes[repeat]]]
    keep = np.ones(grid.rows.size, bool)
    keep[empty] = keep[repeat] = False
    for i in range(min(2, keep.size)):
        cells = {title: column.texts[column.codes[i]] for title, column in zip(grid.header, grid.columns, strict=True)}
        questions = cells.get("ResponseId") == "Response ID" or cells.get("StartDate") == "Start Date"
        if questions or any(cell.startswith('{"ImportId"') for cell in cells.values()):
            keep[: i + 1] = False
    return keep


def _sheet(file: str, grid: Grid, renames: Renames, findings: Findings) -> Sheet:
    columns, titles, unusable = {}, {}, {}
    keep = _data_rows(grid)
    for position, (title, column) in enumerate(zip(grid.header, grid.columns, strict=True), 1):
        name = column_name(title) or f"column_{position}"
        column = column if keep.all() else column.take(keep)
        if not title and column.blank.all():
            continue
        if name in columns:
            unusable[name] = f"{file} has two columns named '{title}'. Rename or delete one."
            name = f"{name}_{position}"
        columns[name], titles[name] = column, title or name
    found = [(column_name(ours), column_name(their)) for ours, their in renames if column_name(their) in columns]
    displaced = {f"{ours}_of_the_file": columns[ours] for ours, _ in found if ours in columns}  # still tells rows apart
    columns |= displaced | {ours: columns[their] for ours, their in found}
    titles |= {ours: titles[their] for ours, their in found}
    unusable = {name: why for name, why in unusable.items() if name not in dict(found)} | {
        ours: unusable[their] for ours, their in found if their in unusable
    }
    rows = grid.rows[keep]
    files = Column(np.zeros(rows.size, np.int32), np.array([file], object))
    return Sheet(columns, titles, unusable, files, rows, grid.decimal_comma, findings)


def _join(sheets: list[Sheet]) -> Sheet:
    titles = {name: title for sheet in reversed(sheets) for name, title in sheet.titles.items()}
    unusable = {name: why for sheet in sheets for name, why in sheet.unusable.items()}
    columns = {}
    for name, title in titles.items():
        if without := [sheet.files.texts[0] for sheet in sheets if name not in sheet]:
            unusable[name] = (
                f"{some(without)}: no column '{title}', which the other files have. Add it, or move the file."
            )
        columns[name] = Column.join([sheet.columns.get(name, sheet.files.map(lambda _: "")) for sheet in sheets])
    files, rows = Column.join([sheet.files for sheet in sheets]), np.concatenate([sheet.rows for sheet in sheets])
    return Sheet(columns, titles, unusable, files, rows, any(s.decimal_comma for s in sheets), sheets[0].findings)


def check_renames(renames: Renames, *sheets: Sheet) -> None:
    """A misspelt --column would otherwise leave an optional column unread."""
    known = {name: title for sheet in sheets for name, title in sheet.titles.items()}
    for ours, theirs in renames:
        if column_name(theirs) not in known:
            raise InputError(
                f"--column {ours}={theirs}: {sheets[0].files.texts[0]} has no column '{theirs}'."
                f"{nearest(theirs, known)} Its columns are {some(dict.fromkeys(known.values()), 30)}."
            )
