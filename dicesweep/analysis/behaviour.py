"""The plain measures that papers report beside any model, and the table with a row per person."""

import re
from collections.abc import Container, Mapping

import numpy as np
import pandas as pd

from dicesweep.trials.study import Study

ESTIMATES = ("alpha", "beta", "alpha_low", "alpha_high", "alpha_pooled", "beta_pooled", "status")
MEASURES = ("trials", "samples", "share_at_most_two", "certainty_at_stop", "accuracy")


def behaviour_table(study: Study, summary: pd.DataFrame) -> pd.DataFrame:
    """A row per fit. Means are over finished trials; for dice, "at most two" counts dice."""
    return study.fits.assign(
        trials=study.trial_counts,
        samples=study.mean_samples(),
        share_at_most_two=study.mean_samples((study.samples.lengths <= 2).mean(axis=1)),
        certainty_at_stop=summary["certainty"],
        accuracy=study.per_fit(study.correct),
        simulated_samples=summary["simulated_samples"],
    )


def _unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_2"
    return name


def people_table(study: Study, behaviour: pd.DataFrame, summaries: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A row per person, with each condition's columns under names that SPSS accepts."""
    values = behaviour[list(MEASURES)].copy()
    for model, rows in summaries.items():
        for name in ESTIMATES:
            values[name if len(summaries) == 1 else f"{name}_{model}"] = rows[name]
    values.index = pd.Index(study.fits["participant"])
    columns, by = {str(name): cells for name, cells in study.people.items()}, study.keys[1:]
    for levels, fits in study.fits.groupby(by, sort=False).indices.items() if by else [((), slice(None))]:
        named = zip(by, levels if isinstance(levels, tuple) else [levels], strict=True)
        suffix = "".join(f"_{column}_{level}" for column, level in named)
        for measure, cells in values.iloc[fits].reindex(study.people["participant"]).reset_index(drop=True).items():
            title = re.sub(r"[^\w.]", "_", re.sub(r"_-(?=\d)", "_minus", f"{measure}{suffix}"))[:60].rstrip(".")
            columns[_unused(title, columns)] = cells
    return pd.DataFrame(columns)


def exclusions_table(study: Study) -> pd.DataFrame:
    """By group and reason: the trials left out, the fits they belong to, and those left with nothing."""
    empty = study.decisions == 0
    silent = np.setdiff1d(np.flatnonzero(empty), study.dropped["fit"])
    fit = np.concatenate([study.dropped["fit"], silent]).astype(np.int64)
    rows = pd.DataFrame(
        {
            "group": study.fits["group"].take(fit).array,
            "reason": pd.array([*study.dropped["reason"], *["no decisions"] * silent.size], dtype="str"),
            "trial": np.arange(fit.size) < len(study.dropped),
            "fit": fit,
            "emptied": np.where(empty[fit] & ~pd.Series(fit).duplicated(keep="last"), fit, np.nan),
        }
    )
    counts = {"trials": ("trial", "sum"), "fits_affected": ("fit", "nunique"), "fits_excluded": ("emptied", "nunique")}
    return rows.groupby(["group", "reason"], as_index=False).agg(**counts)
