"""What every layout is read into, and the steps that several layouts share."""

from typing import NamedTuple

import numpy as np

from dicesweep.observer import Flags, Ints
from dicesweep.settings import MOST_SAMPLES, Settings
from dicesweep.trials.column import Column, number_rows
from dicesweep.trials.samples import Samples
from dicesweep.trials.sheet import Sheet


class Layout(NamedTuple):
    sheet: Sheet  # with a `round` or `trial` column
    trial: Ints  # of each row, in order of first appearance
    samples: Samples


def ranks(owner: Ints) -> Ints:
    """1 for each owner's first row, 2 for its second, and so on."""
    order, rank = np.argsort(owner, kind="stable"), np.empty(owner.size, np.int64)
    rank[order] = np.arange(owner.size) - np.searchsorted(owner[order], owner[order]) + 1
    return rank


def labelled(sheet: Sheet, name: str) -> Sheet:
    """`sheet` with a round or trial label in every row; "1" if it has no such column."""
    if name not in sheet:
        return sheet.assign(**{name: Column(np.zeros(len(sheet), np.int32), np.array(["1"], object))})
    return sheet.assign(**{name: sheet[name].labels()})


def trial_numbers(sheet: Sheet, name: str, settings: Settings) -> Ints:
    return number_rows(sheet["participant"].codes, sheet[name].codes, *(sheet[by].labels().codes for by in settings.by))


def flag_numbering(sheet: Sheet, name: str, rows: Ints, number: Ints, new_trial: Flags, new_run: Flags) -> None:
    """Flag repeats and gaps in the sample numbers of the ordered `rows`. A new run may start again."""
    before, first = np.roll(number, 1), min(number[number >= 0].min(initial=1), 1)
    good = (new_run & (number == first)) | (~new_trial & ((number == before + 1) | (before < 0))) | (number < 0)
    repeat = ~good & ~new_run & (number == before)
    doubled = sheet.flag_doubled()[rows] if repeat.any() or not good.all() else repeat
    earlier = dict(zip(rows[repeat], np.roll(rows, 1)[repeat], strict=True))
    sheet.flag(
        rows[repeat & ~doubled],
        lambda i: (
            f"this {name} is also in {sheet.place(earlier[i], i)}. Number each round or trial of a person "
            "apart, or name the column that tells them apart with --by."
        ),
    )
    rule = f"the {name} before it is missing or out of order. Restore that row, or correct the number."
    sheet.flag_cells(name, rows[~good & ~repeat & ~doubled], rule)


def flag_too_long(sheet: Sheet, rows: Flags | Ints) -> None:
    sheet.flag(rows, f"more than {MOST_SAMPLES:,} samples in a row, which is past the limit. Remove this trial.")


def flag_repeated_people(sheet: Sheet, settings: Settings) -> None:
    """For layouts with a row per person."""
    codes = [sheet["participant"].codes, *(sheet[by].labels().codes for by in settings.by if by in sheet)]
    sheet.flag_repeats(codes, "this person is also in {}. Keep one row, or name the column that differs with --by.")
