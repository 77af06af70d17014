"""The layouts of the beads and box tasks: a row per trial, per draw, or per person."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dicesweep.errors import InputError
from dicesweep.observer import Flags, Floats, Ints
from dicesweep.settings import MOST_SAMPLES, Settings
from dicesweep.trials.column import Column, fold, starts_of, to_number
from dicesweep.trials.files import read_sheet
from dicesweep.trials.formats import column_name
from dicesweep.trials.layout import (
    Layout,
    flag_numbering,
    flag_repeated_people,
    flag_too_long,
    labelled,
    ranks,
    trial_numbers,
)
from dicesweep.trials.samples import Samples, own_colours, run_sums, spans, take_runs
from dicesweep.trials.sheet import Sheet, some

DRAW_COLUMNS = ("colour", "color", "bead")
COUNT_PREFIXES = ("draws", "dtd", "trial", "beads", "boxes", "")
NAMES = r"trial|ratio|seen|choice|colou?r|bead|draws?|(draws|dtd|trial|beads|boxes)_?\d+"
MAIN_PAIR = 0.9  # if two colours make this share of all samples, a third beside one of them is a slip


def read_colours(sheet: Sheet, settings: Settings) -> Layout:
    trial: Ints
    if settings.sequences:
        sheet, colours, lengths = _read_counts(sheet, settings)
        trial = np.arange(len(sheet))
    elif "seen" not in sheet and (names := [name for name in DRAW_COLUMNS if name in sheet]):
        sheet, trial, colours, lengths = _read_draws(sheet, names[0], settings)
    elif "seen" not in sheet and any(re.fullmatch(r"draws|(draws|dtd|trial)_?\d+", name) for name in sheet.columns):
        raise InputError(
            f"{sheet.files.texts[0]} holds numbers of draws but no colours. Give --sequences, a table of "
            "trial and seen, with the colours that each trial would show."
        )
    else:
        colours, lengths = _read_letters(sheet, "seen")
        sheet, trial = _numbered(sheet), np.arange(len(sheet))
    trials = sheet.firsts(trial)
    finished = (lengths > 0) | ~trials["trial"].blank  # a name alone in its row is a dropout or a note, not a stop
    if "choice" in sheet:
        finished = ~sheet["choice"].labels().last_filled(trial, len(trials)).blank
    ratio = _read_ratio(sheet, trial, settings)
    symbols = _symbols(trials, colours, lengths, settings)
    _flag_impossible(trials, symbols, lengths, ratio, finished, settings)
    return Layout(sheet, trial, Samples.of(symbols, lengths[:, None], ratio, finished))


def _numbered(sheet: Sheet) -> Sheet:
    """A sheet with a row per trial, and a label for each."""
    if "trial" not in sheet:
        return sheet.assign(trial=Column.of(ranks(sheet["participant"].codes)))
    sheet = labelled(sheet, "trial")
    sheet.flag_doubled()
    return sheet


def _read_letters(sheet: Sheet, name: str) -> tuple[Column, Ints]:
    """Every sample's colour, row after row, and the number in each row."""
    column = sheet[name]
    texts = pc.utf8_upper(pa.array(column.texts, pa.large_string()))
    spaced = ~pc.utf8_is_alnum(texts).to_numpy(zero_copy_only=False)
    texts = texts.to_numpy(zero_copy_only=False)
    used = np.bincount(column.codes, minlength=texts.size) > 0
    texts[spaced] = [re.sub(r"[\s,;|/'\"\[\]-]", "", "" if text == "N/A" else text) for text in texts[spaced]]
    texts[~used] = ""
    if "N" not in "".join(texts[texts != "NA"]):  # R's mark for an empty cell
        texts[texts == "NA"] = ""
    sizes = np.fromiter(map(len, texts), np.int64, texts.size)
    letters = np.frombuffer("".join(texts).encode("utf-32-le"), np.int32)
    alphabet = np.flatnonzero(np.bincount(letters))
    recode = np.zeros(letters.max(initial=0) + 1, np.int8 if alphabet.size < 128 else np.int32)
    recode[alphabet] = np.arange(alphabet.size)
    if odd := {chr(code) for code in alphabet if not chr(code).isalnum()}:
        rule = "it must have one letter for each sample, as in 'BBR'. Correct this cell."
        sheet.flag_cells(name, np.array([not odd.isdisjoint(text) for text in texts])[column.codes], rule)
    if column.typed_number and (ord("0") in alphabet or sizes.max() > 15):
        raise InputError(
            f"{sheet.files.texts[0]}: '{name}' is stored as numbers, which lose leading zeros and late digits. "
            "Store it as text, or use letters for the colours."
        )
    names = np.array([chr(code) for code in alphabet], object)
    return Column(take_runs(recode[letters], sizes, column.codes), names), sizes.take(column.codes)


def _read_draws(sheet: Sheet, name: str, settings: Settings) -> tuple[Sheet, Ints, Column, Ints]:
    sheet = labelled(sheet, "trial")
    sheet.flag_cells("trial", sheet["trial"].blank & ~sheet[name].missing, "every draw needs its trial. Fill it in.")
    trial, colour = trial_numbers(sheet, "trial", settings), sheet[name].labels()
    order = np.flatnonzero(~colour.blank)  # a row with no colour is a choice, or a trial with no draw
    if "draw" in sheet:
        number = sheet.whole_numbers("draw", 0, 1e9, "draws are counted in whole numbers.", optional=True)
        sheet.flag_cells("draw", sheet["draw"].missing & ~colour.blank, "every draw needs its number. Fill it in.")
        order = order[np.lexsort((number[order], trial[order]))]
        flag_numbering(sheet, "draw", order, number[order], starts_of(trial[order]), starts_of(trial[order]))
    else:
        order = order[np.argsort(trial[order], kind="stable")]
    return sheet, trial, colour.take(order).map(str.upper), np.bincount(trial[order], minlength=trial.max() + 1)


def _read_counts(sheet: Sheet, settings: Settings) -> tuple[Sheet, Column, Ints]:
    """Numbers of draws, in a column for each trial or in `draws`, with the colours in --sequences."""
    fixed = read_sheet(settings.sequences, "trial|ratio|seen|sequence|beads", sheet.findings, settings.column)
    fixed = labelled(fixed, "trial")
    colours, sizes = _read_letters(fixed, next((name for name in ("sequence", "beads") if name in fixed), "seen"))
    fixed.flag_repeats([fixed["trial"].codes], "this trial is also in {}. Keep one row.")
    fixed.flag_cells("trial", fixed["trial"].blank, "every sequence needs its trial. Fill it in.")
    fixed.flag(sizes == 0, "this trial has no colours. Fill them in.")
    sheet.findings.raise_errors()
    labels = list(fixed["trial"].cells)
    if "draws" in sheet:
        sheet, position = _numbered(sheet), {fold(label): k for k, label in enumerate(labels)}
        which = np.array([position.get(fold(text), -1) for text in sheet["trial"].texts])[sheet["trial"].codes]
        sheet.flag_cells("trial", which < 0, f"--sequences has only the trials {some(labels)}.")
    else:
        flag_repeated_people(sheet, settings)
        names = _count_columns(sheet, labels)
        for name, size in zip(names, sizes, strict=True):
            _counts(sheet, name, size)
        sheet.findings.raise_errors()  # while each count is still under its own column's name
        draws = Column.join([sheet[name] for name in names])
        row, which = np.divmod(np.arange(len(sheet) * len(labels)), len(labels))
        draws = draws.take(which * len(sheet) + row)
        sheet = sheet.take(row).assign(trial=fixed["trial"].take(which), draws=draws)
    lengths = np.clip(_counts(sheet, "draws", np.where(which < 0, np.inf, sizes[which])), 0, sizes[which])
    extra = {name: column.take(which) for name, column in fixed.columns.items() if name not in sheet}
    choice = sheet["choice"].cells if "choice" in sheet else "made"
    sheet = sheet.assign(**extra).assign(choice=Column.of(np.where(sheet["draws"].missing, "", choice)))
    return sheet, colours.take(spans((np.cumsum(sizes) - sizes)[which], lengths)), lengths


def _counts(sheet: Sheet, name: str, available: Floats) -> Ints:
    counts = sheet.whole_numbers(name, 0, 1e9, "a number of draws is a whole number.", optional=True)
    rule = "--sequences has fewer colours for this trial. Correct the count, or add the rest."
    sheet.flag_cells(name, counts > available, rule)
    return counts


def _count_columns(sheet: Sheet, labels: list[str]) -> list[str]:
    """The column of each trial: draws1, DTD_1, trial 1 and so on."""
    names = {name.replace("_", ""): name for name in sheet.columns}
    keys = [column_name(label).replace("_", "") for label in labels]
    prefix = max(COUNT_PREFIXES, key=lambda prefix: sum(prefix + key in names for key in keys))
    chosen = [names.get(prefix + key, prefix + key) for key in keys]
    sheet.require(*chosen)
    if unlisted := [name for key, name in names.items() if re.fullmatch(prefix + r"\d+", key) and name not in chosen]:
        raise InputError(f"--sequences has no row for the trial in {some(unlisted)}. Add it, or delete the column.")
    return chosen


def _read_ratio(sheet: Sheet, trial: Ints, settings: Settings) -> Floats:
    ratio = np.full(trial.max() + 1, settings.ratio or np.nan)
    needed = settings.task == "beads" and settings.ratio is None and settings.uses_our_model
    if "ratio" not in sheet:
        if needed:
            raise InputError("Beads need the share of the majority colour: give --ratio, or a column 'ratio'.")
        return ratio
    rule = "it must be the majority colour's share, strictly between 0.5 and 1, such as 0.85."
    sheet = sheet.assign(ratio=sheet["ratio"].map(_share))
    given = sheet.numbers("ratio", lambda x: (x > 0.5) & (x < 1), rule, optional=True)
    filled = ~np.isnan(given)
    if settings.ratio is None:
        ratio[trial[filled]] = given[filled]
    other = f"--ratio is {settings.ratio}" if settings.ratio else "another row of this trial differs"
    sheet.flag_cells("ratio", filled & (given != ratio[trial]), f"{other}. Keep one of the two.")
    sheet.flag_cells("ratio", needed & np.isnan(ratio[trial]) & sheet["ratio"].missing, rule)
    return ratio


def _share(text: str) -> str:
    """85:15 is 0.85."""
    parts = [to_number(part.strip()) for part in text.split(":")]
    return str(max(parts) / 100) if len(parts) == 2 and sum(parts) == 100 else text


def _symbols(trials: Sheet, colours: Column, lengths: Ints, settings: Settings) -> Ints:
    """Each sample as 0 for the trial's first colour and 1 for the other, or as the observer's own."""
    if letters := own_colours(settings):
        index = {letter: k for k, letter in enumerate(letters)}
        symbols = np.array([index.get(text, -1) for text in colours.texts], np.int8)[colours.codes]
        trials.flag(run_sums(symbols < 0, lengths) > 0, f"the observer knows only the colours {some(letters)}.")
        return symbols
    filled, starts, codes = lengths > 0, (np.cumsum(lengths) - lengths)[lengths > 0], colours.codes
    if colours.texts.size > 2:
        low, high = (np.repeat(end.reduceat(codes, starts), lengths[filled]) for end in (np.minimum, np.maximum))
        third = run_sums((codes != low) & (codes != high), lengths) > 0
        trials.flag(third, "this trial has more than two colours. Correct it, with one letter for each sample.")
        pair = colours.used()[:2]
        main = run_sums(colours.test(set(pair).__contains__), lengths)
        if main.sum() >= MAIN_PAIR * codes.size:
            slip = ~third & (main > 0) & (main < lengths)
            trials.flag(slip, f"this trial mixes the study's colours, {some(pair)}, with another. Correct it.")
    return np.asarray(codes != np.repeat(codes[starts], lengths[filled])).view(np.int8)


def _flag_impossible(
    trials: Sheet, symbols: Ints, lengths: Ints, ratio: Floats, finished: Flags, settings: Settings
) -> None:
    cap, option = settings.cap, "--boxes" if settings.task == "box" else "--max-draws"
    if cap is None:
        flag_too_long(trials, lengths > MOST_SAMPLES)
    else:
        trials.flag(lengths > cap, lambda i: f"{lengths[i]} samples, but {option} is {cap}. Correct one of the two.")
    trials.flag(
        finished & (lengths < settings.min_draws),
        lambda i: (
            f"a stop after {lengths[i]} samples, but --min-draws is {settings.min_draws}. Correct one of the two."
        ),
    )
    if settings.task != "box" or own_colours(settings):
        return
    N, other = settings.boxes, run_sums(symbols > 0, lengths)
    most, fewest, told = np.maximum(other, lengths - other), np.minimum(other, lengths - other), np.round(ratio * N)
    uneven = (np.abs(ratio - told / N) > 0.0051) | (2 * told == N)
    trials.flag(uneven, lambda i: f"a ratio of {ratio[i]} is no whole majority of {N} boxes. Correct it, or --boxes.")
    impossible = ~uneven & (lengths <= N) & ((most > told) | (fewest > N - told) | (2 * fewest == N))
    trials.flag(
        impossible, lambda i: f"{most[i]} of one colour and {fewest[i]} of the other cannot come from these boxes."
    )
