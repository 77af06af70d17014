"""Who took part: identifiers, groups, covariates and the scores of --participants."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from dicesweep.errors import InputError
from dicesweep.settings import MOST_PEOPLE, Settings
from dicesweep.trials.column import Column, first_rows, fold, number_rows
from dicesweep.trials.files import check_renames, read_sheet
from dicesweep.trials.formats import column_name
from dicesweep.trials.sheet import Findings, Sheet, some

NAMES = "participant|group|correct"


def identified(sheet: Sheet) -> Sheet:
    """`sheet` with a checked `participant` column, numbered in order of first appearance."""
    stand_ins = ["dicemetapartid", *(["column_1"] if "dicedtd1" in sheet else [])]
    column = sheet[next((name for name in ("participant", *stand_ins) if name in sheet), "participant")].identifiers()
    person = number_rows(column.codes)
    if person.max() >= MOST_PEOPLE:
        raise InputError(f"{sheet.files.texts[0]} has more people than the limit of {MOST_PEOPLE:,}.")
    sheet = sheet.assign(participant=Column(person, column.texts[column.codes[first_rows(person)]]))
    rule = "every row needs its person. Fill it in, or delete the row if it is a note or a total."
    sheet.flag_cells("participant", column.blank, rule)
    return sheet


def read_participants(sheet: Sheet, settings: Settings, findings: Findings) -> Sheet | None:
    if not settings.participants:
        check_renames([pair for pair in settings.column if not settings.sequences], sheet)
        return None
    table = read_sheet(settings.participants, NAMES + "|dicemetapartid", findings, settings.column)
    check_renames([pair for pair in settings.column if not settings.sequences], sheet, table)
    table = identified(table)
    repeated = table.flag_repeats([table["participant"].codes], "this person is also in {}. Keep one row.")
    return table.take(~repeated)


def _per_person(sheet: Sheet, name: str, column: Column) -> Column:
    person = sheet["participant"]
    value = column.last_filled(person.codes, person.texts.size)
    recode = pd.Index(value.texts).get_indexer(pd.Index(column.texts))
    differs = ~column.blank & (recode[column.codes] != value.codes[person.codes])
    sheet.flag_cells(name, differs, "another row of this person differs. For a condition, use a column with --by.")
    return value


def people_table(sheet: Sheet, table: Sheet | None, settings: Settings) -> pd.DataFrame:
    """A row per person, in the data's order: participant, group, then text and numeric columns."""
    names = sheet["participant"].texts
    people = pd.DataFrame({"participant": names, "group": ""})
    if "group" in sheet:
        people["group"] = _per_person(sheet, "group", sheet["group"].labels()).cells
    if table is not None:
        joined = pd.DataFrame(dict(_columns(table, settings)), pd.Index(table["participant"].cells))
        if missing := [name for name in names if name not in joined.index]:
            sheet.findings.notes.append(
                f"Not in --participants, so without its groups and scores: {some(missing, 50)}."
            )
        if "group" in joined:
            stated = people.set_index("participant")["group"].reindex(joined.index, fill_value="").map(fold)
            clash = (stated != "") & (joined["group"] != "") & (stated != joined["group"].map(fold))
            table.flag_cells("group", clash.to_numpy(bool), "the data give this person another group. Correct one.")
            listed = joined.pop("group").reindex(names, fill_value="").to_numpy()
            people["group"] = Column.of(np.where(listed != "", listed, people["group"])).labels().cells
        people = people.join(joined, on="participant")
    for name in settings.covariate:
        if find_column(people, name) is None:
            (sheet if table is None or name in sheet else table).require(name)
            values = _values(sheet, name, settings, _per_person(sheet, name, sheet[name].labels()))
            people[name] = values
    return people


def find_column(people: pd.DataFrame, name: str) -> str | None:
    return next((title for title in people.columns if column_name(title) == column_name(name)), None)


def _columns(table: Sheet, settings: Settings) -> Iterator[tuple[str, object]]:
    """Every named column under its own title, or under ours if --column gave it one."""
    renamed = {column_name(theirs): ours for ours, theirs in settings.column if theirs in table}
    for name, title in table.titles.items():
        if name == "group":
            yield name, table[name].labels().cells
        elif name not in ("participant", "dicemetapartid", "column_1", *renamed):
            yield renamed.get(column_name(title), title), _values(table, name, settings, table[name].labels())


def _values(sheet: Sheet, name: str, settings: Settings, labels: Column) -> Any:
    """Numbers if every filled cell is one. Text among numbers is an error only in a covariate."""
    numbers, filled = labels.numbers(), ~labels.blank
    text = np.isnan(numbers) & filled
    if text.sum() * 2 >= filled.sum():
        return labels.cells
    if text.any() and column_name(name) not in map(column_name, settings.covariate):
        sheet.findings.notes.append(f"'{name}' is not tested as a score: it holds text, {some(labels.cells[text], 3)}.")
        return labels.cells
    sheet.numbers(name, np.isfinite, "the rest of the column holds numbers. Correct or empty it.", optional=True)
    return numbers
