"""The two layouts of the dice task: a row per throw, and the lab's export with a row per person."""

import re

import numpy as np

from dicesweep.errors import InputError
from dicesweep.observer import Ints
from dicesweep.settings import MOST_SAMPLES, Settings
from dicesweep.trials.column import Column, first_rows, number_rows, starts_of
from dicesweep.trials.files import read_sheet
from dicesweep.trials.layout import (
    Layout,
    flag_numbering,
    flag_repeated_people,
    flag_too_long,
    labelled,
    trial_numbers,
)
from dicesweep.trials.samples import Samples
from dicesweep.trials.sheet import Findings, Sheet

DICE = 4
NAMES = r"round|die|throw|face|dicemetapartid|dicedtd\d+"
RETURN = (
    "the person returns to an earlier die. The limited dice task (ten throws, free choice of die) is not "
    "modelled. If this is a new round, number the rounds in a column 'round'."
)


def read_dice(sheet: Sheet, settings: Settings) -> Layout:
    return (_read_counts if "dicedtd1" in sheet and "face" not in sheet else _read_throws)(sheet, settings)


def _rounds(faces: Ints, lengths: Ints) -> Samples:
    return Samples.of(faces, lengths, np.full(len(lengths), np.nan), lengths[:, -1] > 0)


def _read_throws(sheet: Sheet, settings: Settings) -> Layout:
    if settings.sequences:
        raise InputError("--sequences is for data with counts in diceDtD1 to diceDtD8, but these have a row per throw.")
    sheet.require("die", "face")
    sheet = labelled(sheet, "round")
    trial, label = trial_numbers(sheet, "round", settings), sheet["die"].labels()
    thrown = ~(label.blank & sheet["face"].missing)  # a dropout may have a row with no throw
    throws = sheet if thrown.all() else sheet.take(thrown)
    owner, label = trial[thrown], label.take(thrown)
    throws.flag_cells("round", throws["round"].blank, "every throw needs its round. Fill it in.")
    throws.flag_cells("die", label.blank, "every throw needs its die. Fill it in.")
    rule = "a die shows 1 to 6. Correct this cell, or add 1 to the column if your task counts faces from 0."
    face = throws.whole_numbers("face", 1, 6, rule)
    number = throws.whole_numbers("throw", 0, 1e9, "throws are counted in whole numbers.") if "throw" in sheet else None
    if number is not None and set(label.used()) <= {"1", "2", "3", "4", ""}:
        order, die = _by_numbers(throws, owner, np.fmax(label.numbers(), 0).astype(np.int64) - 1, number)
    else:
        order, die = _by_rows(throws, owner, label)
    owner = owner[order]
    if number is not None:
        flag_numbering(throws, "throw", order, number[order], starts_of(owner), starts_of(owner, die))
    lengths = np.bincount(owner * DICE + die, minlength=(trial.max() + 1) * DICE)
    flag_too_long(throws, order[np.cumsum(lengths)[lengths > MOST_SAMPLES] - 1])
    return Layout(sheet, trial, _rounds(face[order] - 1, lengths.reshape(-1, DICE)))


def _by_numbers(throws: Sheet, owner: Ints, die: Ints, number: Ints) -> tuple[Ints, Ints]:
    """The rows in order of die and throw, and the die of each."""
    usable = np.flatnonzero(die >= 0)
    if (number < 0).any():  # a flagged cell keeps its place
        number = np.where(number < 0, np.where(starts_of(owner, die), 0, np.roll(number, 1) + 1), number)
    order = usable[np.argsort(((owner * DICE + die) << 31 | number)[usable], kind="stable")]
    skipped = die[order] - np.where(starts_of(owner[order]), -1, np.roll(die[order], 1)) > 1
    throws.flag_cells("die", order[skipped], "the die before it has no throw, and each needs one. Restore its rows.")
    return order, die[order]


def _by_rows(throws: Sheet, owner: Ints, label: Column) -> tuple[Ints, Ints]:
    """The rows of each round as they stand, and the die of each, counted as the labels change."""
    usable = np.flatnonzero(~label.blank)
    order = usable[np.argsort(owner[usable], kind="stable")]
    owner, codes = owner[order], label.codes[order]
    changes, new_die = starts_of(owner, codes), np.zeros(order.size, bool)
    new_die[first_rows(number_rows(owner, codes))] = True
    throws.flag(order[changes & ~new_die], RETURN)
    count = np.cumsum(new_die)
    die = count - np.maximum.accumulate(count * starts_of(owner))
    throws.flag_cells(
        "die", order[new_die & (die >= DICE)], "this round has had four dice. Correct the label or the round."
    )
    return order, np.minimum(die, DICE - 1)


def read_faces(settings: Settings, findings: Findings) -> dict[tuple[int, int], Ints]:
    """The faces, from 0, of each round and die, from 0, in --sequences."""
    sheet = labelled(read_sheet(settings.sequences, "round|die|faces", findings, settings.column), "round")
    sheet.require("die", "faces")
    rounds = sheet.whole_numbers("round", 1, 1000, "rounds count from 1.")
    dice = sheet.whole_numbers("die", 1, DICE, "dice count from 1 to 4, in the order thrown.")
    faces = sheet["faces"].map(lambda text: re.sub(r"[\s,;'-]", "", text))
    rule = "it must list faces from 1 to 6. A spreadsheet rounds long numbers, so format the column as text."
    spoilt = faces.test(lambda text: not re.fullmatch("[1-6]+", text) or (faces.typed_number and len(text) > 15))
    sheet.flag_cells("faces", spoilt, rule)
    sheet.flag_repeats([rounds + 1, dice + 1], "this round and die are also in {}. Keep one row.")
    findings.raise_errors()
    return {
        (r - 1, d - 1): np.array(list(text), np.int8) - 1 for r, d, text in zip(rounds, dice, faces.cells, strict=True)
    }


def _read_counts(sheet: Sheet, settings: Settings) -> Layout:
    if not settings.sequences:
        raise InputError(
            f"{sheet.files.texts[0]} holds the number of throws but no faces. Give --sequences, a table of "
            "round, die and faces, from the code or the stimulus list of the task that your lab ran. "
            "The sequences of the demo are simulated, and are not those of any real study."
        )
    faces = read_faces(settings, sheet.findings)
    last = max(int(name[7:]) for name in sheet.columns if re.fullmatch(r"dicedtd\d{1,3}", name))
    names = [f"diceDtD{k + 1}" for k in range(last + -last % DICE)]
    sheet.require(*names)
    flag_repeated_people(sheet, settings)
    rule = f"a count of throws is a whole number, up to {MOST_SAMPLES:,}. Leave it empty for a die not reached."
    counts = np.stack([sheet.whole_numbers(name, 0, MOST_SAMPLES, rule, optional=True) for name in names], axis=1)
    known = np.zeros((len(names), max(counts.max(), 0)), np.int8)
    for k, name in enumerate(names):
        sequence = faces.get((k // DICE, k % DICE), known[k, :0])
        rule = f"--sequences has {sequence.size} faces for round {k // DICE + 1}, die {k % DICE + 1}. Add the rest."
        sheet.flag_cells(name, counts[:, k] > sequence.size, rule)
        known[k, : sequence.size] = sequence[: known.shape[1]]
        if k % DICE:
            unthrown = (counts[:, k - 1] == 0) | sheet[names[k - 1]].missing
            sheet.flag_cells(name, unthrown & (counts[:, k] > 0), "the die before it has no throw, and each needs one.")
    sheet.findings.raise_errors()
    counts, rounds = np.maximum(counts, 0), len(names) // DICE
    seen = np.broadcast_to(known, (len(sheet), *known.shape))[np.arange(known.shape[1]) < counts[..., None]]
    trial = np.arange(len(sheet) * rounds)
    sheet = sheet.take(trial // rounds).assign(round=Column.of(trial % rounds + 1))
    return Layout(sheet, trial, _rounds(seen, counts.reshape(-1, DICE)))
