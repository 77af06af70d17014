"""From the user's files to a checked study."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dicesweep.errors import InputError, nearest
from dicesweep.observer import Ints
from dicesweep.settings import Settings
from dicesweep.trials import colours, dice, people
from dicesweep.trials.column import Column, Texts, first_rows, fold, number_rows
from dicesweep.trials.files import read_sheet
from dicesweep.trials.formats import column_name
from dicesweep.trials.layout import Layout
from dicesweep.trials.samples import Rules
from dicesweep.trials.sheet import Findings, Sheet, some
from dicesweep.trials.study import Study

# A --by column keeps its name in every output, so it cannot take the name of one of ours.
RESERVED = {
    *("participant", "group", "model", "fit", "alpha", "beta", "loglik", "status", "reason", "aic", "bic"),
    *("die", "throw", "draws", "x", "y", "samples", "n_decisions", "intercept", "count"),
}


def open_data(sources: Sequence[Any], names: str, settings: Settings) -> tuple[Sheet, Sheet | None]:
    """The data and the participants' table, each with a checked `participant` column."""
    findings, beside = Findings(), (*settings.participants, *settings.sequences)
    sheet = read_sheet(sources, f"{people.NAMES}|{names}", findings, settings.column, beside)
    table = people.read_participants(sheet, settings, findings)
    return people.identified(sheet), table


def read_study(sources: Sequence[Any], settings: Settings) -> Study:
    for name in RESERVED.intersection(map(column_name, settings.by)):
        advice = "Groups are compared without it." if name == "group" else f"Use --column kind={name} --by kind."
        raise InputError(f"--by cannot be '{name}', which the results use. {advice}")
    is_dice = settings.task == "dice"
    sheet, table = open_data(sources, f"{dice.NAMES}|{colours.NAMES}", settings)
    _check_task(sheet, settings)
    layout = (dice.read_dice if is_dice else colours.read_colours)(sheet, settings)
    layout.sheet.findings.notes.extend(_misspelt(sheet, settings))
    persons = people.people_table(sheet, table, settings)
    return _assemble(layout, persons, "round" if is_dice else "trial", settings)


def _check_task(sheet: Sheet, settings: Settings) -> None:
    is_dice, has_dice = settings.task == "dice", "face" in sheet or "dicedtd1" in sheet
    if is_dice and not has_dice and "die" not in sheet and ("seen" in sheet or "ratio" in sheet):
        raise InputError(f"{sheet.files.texts[0]} has no column 'face'. For colours, set --task beads or --task box.")


def _misspelt(sheet: Sheet, settings: Settings) -> Iterator[str]:
    """A misspelt optional column would change the result unseen."""
    optional = ("round", "throw") if settings.task == "dice" else ("trial", "ratio", "choice")
    others = [name for name in sheet.columns if name not in map(column_name, settings.by) and not name[-1].isdigit()]
    for name in (*optional, "group", "correct"):
        close = [other for other in others if abs(len(other) - len(name)) <= 1 and len(set(other) ^ set(name)) <= 1]
        if name not in sheet and (hint := nearest(name, close)):
            yield f"There is no column '{name}'.{hint} If so, rename it or use --column."


def _assemble(layout: Layout, persons: pd.DataFrame, trial_name: str, settings: Settings) -> Study:
    sheet, trial, samples = layout
    size, trials = len(samples.lengths), sheet.firsts(trial)
    correct = np.full(size, np.nan)
    if "correct" in sheet:
        answers = sheet.yes_or_no("correct", optional=True)
        correct[trial[~np.isnan(answers)]] = answers[~np.isnan(answers)]
    sheet.require(*settings.by)
    conditions = {name: trials[name].labels() for name in settings.by}
    for name, column in conditions.items():
        trials.flag_cells(name, column.blank & (samples.totals > 0), "--by needs a value in every trial. Fill it in.")
    person = trials["participant"].codes
    excluded = _excluded(sheet, trial, persons, person, settings)
    sheet.findings.raise_errors()

    fit = number_rows(person, *(column.codes for column in conditions.values()))
    firsts = first_rows(fit)
    by_person = np.argsort(person[firsts], kind="stable")
    fit, firsts = np.argsort(by_person)[fit], firsts[by_person]
    fits = persons[["participant", "group"]].take(person[firsts]).reset_index(drop=True)
    for name, column in conditions.items():
        fits.insert(fits.shape[1] - 1, name, column.take(firsts).cells)
    in_order = bool((np.diff(fit) >= 0).all())
    order = np.arange(size) if in_order else np.argsort(fit, kind="stable")
    study = Study(
        rules=Rules.of(settings),
        trial_name=trial_name,
        fits=fits,
        people=persons,
        fit=fit[order],
        label=_typed(trials[trial_name])[order],
        correct=correct[order],
        samples=samples if in_order else samples.take(order),
        dropped=pd.DataFrame({"fit": [], "label": [], "reason": []}).astype({"fit": int}),
        notes=tuple(sheet.findings.notes),
    )
    if settings.exclude:
        study = study.without(excluded[order] != "", excluded[order])
    if not settings.min_samples:
        return study
    few = study.mean_samples() < settings.min_samples
    return study.without(few[study.fit], f"fewer than {settings.min_samples:g} samples on average")


def _typed(labels: Column) -> Texts | Ints:
    """Round and trial labels, as integers if they all are."""
    if all(re.fullmatch(r"\d{1,15}", text, re.ASCII) for text in labels.used()):
        return labels.numbers().astype(np.int64)
    return labels.cells


def _excluded(sheet: Sheet, trial: Ints, persons: pd.DataFrame, person: Ints, settings: Settings) -> Texts:
    """For each trial, the first --exclude rule that it matches."""
    reasons = np.full(person.size if settings.exclude else 0, "", object)
    for name, value in reversed(settings.exclude):
        title = None if name in sheet and column_name(name) != "group" else people.find_column(persons, name)
        column = Column.of(persons[title]).take(person[trial]) if title else sheet[name]
        read = str.strip if column_name(name) == "participant" else fold
        wanted = read(value.strip())
        matches = column.test(lambda text: read(text) == wanted)  # noqa: B023
        if not matches.any():
            sheet.findings.notes.append(f"--exclude {name}={value} matches nothing. Its values: {some(column.used())}.")
        reasons[trial[matches]] = f"excluded by {name}={value}"
    return reasons
