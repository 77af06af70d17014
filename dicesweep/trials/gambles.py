"""Two-stage gambles: people's planned and final choices, or a table of their means."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dicesweep.observer import Floats, Ints
from dicesweep.settings import Settings
from dicesweep.trials.column import first_rows, fold, number_rows
from dicesweep.trials.files import check_renames, read_sheet
from dicesweep.trials.people import people_table
from dicesweep.trials.reader import open_data
from dicesweep.trials.sheet import Findings, Sheet

COLUMNS = ("win", "loss", "first_outcome", "plan", "final")
OUTCOMES = {"win": 1, "won": 1, "loss": 0, "lose": 0, "lost": 0}
PER_DOLLAR = {"cents": 100, "dollars": 1}
LARGEST_STAKE = 1e9
# Barkan and Busemeyer's (2003) means, as Table SI1 of Busemeyer, Wang and Shiffrin (2015) gives them.
TABLE_SI1 = str(Path(__file__).with_name("table_si1.csv"))


class Choices(NamedTuple):
    people: pd.DataFrame
    gambles: Floats  # distinct rows of (win, loss, won), in dollars
    person: Ints  # of each trial
    gamble: Ints
    pair: Ints  # 2 × plan + final
    notes: tuple[str, ...]

    def digest(self) -> str:
        arrays = (self.gambles, self.person, self.gamble, self.pair)
        return hashlib.sha256(
            self.people.to_csv(lineterminator="\n").encode() + b"".join(a.tobytes() for a in arrays)
        ).hexdigest()


def _gambles(sheet: Sheet, unit: str) -> Floats:
    sheet.require(*COLUMNS)
    rule = "a stake is an amount of 0 or more, up to a billion. Give a loss as the amount lost, with no minus sign."
    stakes = [
        sheet.numbers(name, lambda x: (x >= 0) & (x <= LARGEST_STAKE), rule) / PER_DOLLAR[unit] for name in COLUMNS[:2]
    ]
    outcome = sheet["first_outcome"]
    won = np.array([OUTCOMES.get(fold(text), np.nan) for text in outcome.texts])[outcome.codes]
    sheet.flag_cells("first_outcome", np.isnan(won), "it must be 'win' or 'loss'. Correct this cell.")
    return np.column_stack([*stakes, won])


def read_choices(sources: Sequence[Any], settings: Settings) -> Choices:
    sheet, table = open_data(sources, "|".join(("trial", *COLUMNS)), settings)
    gambles = _gambles(sheet, settings.stake_unit)
    pair = 2 * sheet.yes_or_no("plan") + sheet.yes_or_no("final")
    if "trial" in sheet:
        sheet.flag_doubled()
    people = people_table(sheet, table, settings)
    sheet.findings.raise_errors()
    if settings.stake_unit == "cents" and gambles[:, :2].max() < 0.1:
        sheet.findings.notes.append("Every stake is under 10 cents. If they are dollars, give --stake-unit dollars.")
    gamble = number_rows(*(pd.factorize(column)[0] for column in gambles.T))
    person, notes = sheet["participant"].codes, tuple(sheet.findings.notes)
    return Choices(people, gambles[first_rows(gamble)], person, gamble, pair.astype(np.int64), notes)


def read_means(sources: Sequence[Any], settings: Settings) -> tuple[Floats, Floats]:
    """The gambles, and the shares who take each in the plan and in the end. With no sources, Table SI1."""
    renames = settings.column if sources else ()
    sheet = read_sheet(sources or [TABLE_SI1], "|".join(COLUMNS), Findings(), renames)
    check_renames(renames, sheet)
    gambles = _gambles(sheet, settings.stake_unit if sources else "cents")
    rule = "it must be the share who take the gamble, from 0 to 1."
    shares = np.stack([sheet.numbers(name, lambda x: (x >= 0) & (x <= 1), rule) for name in COLUMNS[3:]])
    sheet.findings.raise_errors()
    return gambles, shares
