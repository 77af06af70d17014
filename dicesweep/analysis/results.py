"""From a stored sweep of profile fits to the tables that users read."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd

from dicesweep.analysis import behaviour, groups
from dicesweep.analysis.comparison import cohort_table, comparison_table
from dicesweep.analysis.pooling import pool
from dicesweep.analysis.summaries import profile_summaries
from dicesweep.console import say
from dicesweep.fitting.datasets import grid_array
from dicesweep.fitting.rivals import PARAMETERS
from dicesweep.observer import Flags, Floats, Ints
from dicesweep.settings import Settings
from dicesweep.sweep.store import Store
from dicesweep.trials.study import Study

ESTIMATES = [
    *("group", "model", "alpha", "beta", "loglik", "n_decisions", "status", "reason", "alpha_low", "alpha_high"),
    *("alpha_pooled", "beta_pooled", "aic", "bic", "log_evidence"),
]
Results = dict[str, pd.DataFrame]
Failures = Mapping[str, Mapping[int, str]]


def stored_grids(store: Store, model: str, among: Flags | None = None) -> Iterator[tuple[Ints, Floats]]:
    for numbers, table in store.parts("grids", model):
        fits, grids = np.array(numbers), grid_array(table)
        yield (fits, grids) if among is None else (fits[among[fits]], grids[among[fits]])


def with_pooling(store: Store, study: Study, summaries: Results, cohorts: Mapping[str, Flags] | None = None) -> Results:
    """`summaries` with pooled α and β: over everyone, or over each model's own cohort."""
    rivals = next(iter(summaries.values())).reindex(columns=[f"{name}_log_evidence" for name in PARAMETERS]).max(axis=1)
    pooled = {}
    for model, rows in summaries.items():
        cohort = cohorts[model] if cohorts else None
        fitted = rows["loglik"].notna() & (True if cohort is None else cohort)
        misfit = (rivals > rows["log_evidence"])[fitted].sum() / max(fitted.sum(), 1)
        grids, people = partial(stored_grids, store, model, cohort), rows["participant"].where(fitted)
        alpha, beta = pool(grids, people, study.mean_samples(), misfit)
        pooled[model] = rows.assign(alpha_pooled=alpha, beta_pooled=beta)
    return pooled


def estimates_table(summaries: Mapping[str, pd.DataFrame], study: Study) -> pd.DataFrame:
    rows = pd.concat([rows[[*study.keys, *ESTIMATES]] for rows in summaries.values()])
    return rows.sort_index(kind="stable").reset_index(drop=True)


def profile_results(store: Store, study: Study, settings: Settings, failures: Failures) -> dict[str, pd.DataFrame]:
    summaries = with_pooling(store, study, profile_summaries(store, study, failures))
    measures = behaviour.behaviour_table(study, next(iter(summaries.values())))
    comparison = comparison_table(summaries, study.keys, settings.terms)
    results = {
        "estimates": estimates_table(summaries, study),
        "comparison": comparison,
        "cohort": cohort_table(comparison),
        "behaviour": measures,
        "people": behaviour.people_table(study, measures, summaries),
        "exclusions": behaviour.exclusions_table(study),
    }
    if groups.has_design(study):
        notes: list[str] = []
        tests = [
            groups.group_rows(study, m, partial(stored_grids, store, m), settings.covariate, notes) for m in summaries
        ]
        results["groups"] = pd.concat(tests, ignore_index=True)
        store.record["group_notes"] = list(dict.fromkeys(notes))
        for note in store.record["group_notes"]:
            say(note)
    return results
