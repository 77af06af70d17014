"""The rows of groups.csv: every contrast that the study's design allows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from dicesweep.analysis.contrasts import PARAMETERS, Regression, Test, holm
from dicesweep.analysis.designs import Design, factor
from dicesweep.analysis.pooling import Grids
from dicesweep.analysis.population import coarse_likelihoods
from dicesweep.observer import Floats
from dicesweep.trials.people import find_column
from dicesweep.trials.sheet import some
from dicesweep.trials.study import Study

COLUMNS = ["parameter", "model", "contrast", "adjusted_for", "n", "effect_type", *Test._fields, "p_holm", "compares"]
FEWEST = 4  # people


def _scores(study: Study) -> list[str]:
    return [str(name) for name, cells in study.people.items() if pd.api.types.is_float_dtype(cells)]


def has_design(study: Study) -> bool:
    return bool(study.keys[1:] or _scores(study) or (study.people["group"] != "").any())


def stored_likelihoods(grids: Grids, fits: int) -> Floats:
    """The coarse likelihoods by fit number; all 0 for a fit with no grid."""
    likelihoods = np.zeros((fits, 0, 0), np.float32)
    for numbers, batch in grids():
        coarse = coarse_likelihoods(batch)
        likelihoods = likelihoods if likelihoods.size else np.zeros((fits, *coarse.shape[1:]), np.float32)
        likelihoods[numbers] = coarse
    return likelihoods


def _designs(
    study: Study, fits: pd.DataFrame, covariates: tuple[str, ...], notes: list[str]
) -> Iterator[tuple[str, Design]]:
    """Each design, raw and then adjusted, with the names of what it is adjusted for."""
    people = fits["participant"]
    about = study.people.set_index("participant").loc[people].set_axis(fits.index)
    group = factor("group", fits["group"], people, notes)
    conditions = [entry for key in study.keys[1:] if (entry := factor(key, fits[key], people, notes))]
    if group and (ungrouped := people[fits["group"] == ""].unique()).size:
        notes.append(f"Left out of the group contrasts for having no group: {some(ungrouped)}.")
    titles = list(dict.fromkeys(find_column(about, name) or name for name in covariates))
    for adjusted in [[], titles] if titles else [[]]:
        if group or conditions:
            yield ", ".join(adjusted), Design(people, group, conditions, about[adjusted])
        for score in (name for name in _scores(study) if name not in adjusted):
            for within in (None, group) if group else (None,):
                yield ", ".join(adjusted), Design(people, within, conditions, about[adjusted], about[score])


def group_rows(study: Study, model: str, grids: Grids, covariates: tuple[str, ...], notes: list[str]) -> pd.DataFrame:
    """One model's tests. Holm's adjustment runs over all of them."""
    likelihoods, samples = stored_likelihoods(grids, len(study.fits)), study.mean_samples()
    samples = np.where(np.isnan(samples), study.per_fit(study.samples.totals), samples)
    fits, rows = study.fits.iloc[np.flatnonzero(likelihoods.any(axis=(1, 2)))], list[list[Any]]()
    for adjusted, design in _designs(study, fits, covariates, notes) if len(fits) else ():
        used, person = fits.index[design.rows], pd.factorize(design.people)[0]
        regression = None
        if design.people.nunique() >= FEWEST:
            regression = Regression(design.X, person, likelihoods[used], samples[used])
        for name, words, weights, people in design.contrasts():
            obstacle = regression.obstacle(weights) if regression else f"fewer than {FEWEST} people have its values"
            if regression is None or obstacle:
                notes.append(f"'{name}'{f' adjusted for {adjusted}' if adjusted else ''} is left out: {obstacle}.")
                continue
            for parameter in PARAMETERS:
                kind = "difference" if parameter == "samples" else "ratio"
                rows.append(
                    [
                        parameter,
                        model,
                        name,
                        adjusted,
                        people,
                        kind,
                        *regression.test(parameter, weights),
                        np.nan,
                        words,
                    ]
                )
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.assign(p_holm=holm(table["p_value"].to_numpy(float)))
