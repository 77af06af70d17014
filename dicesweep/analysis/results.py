"""From a stored sweep of profile fits to the tables that users read."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd

from dicesweep.analysis import behaviour, groups
from dicesweep.analysis.comparison import cohort_table, comparison_table
from dicesweep.analysis.pooling import pool
from dicesweep.analysis.summaries import profile_summary
from dicesweep.console import say
from dicesweep.fitting.datasets import grid_array
from dicesweep.fitting.rivals import PARAMETERS
from dicesweep.observer import Floats, Ints
from dicesweep.settings import Settings
from dicesweep.sweep.store import Store
from dicesweep.trials.study import Study

ESTIMATES = [
    *("group", "model", "alpha", "beta", "loglik", "n_decisions", "status", "reason", "alpha_low", "alpha_high"),
    *("alpha_pooled", "beta_pooled", "aic", "bic", "log_evidence"),
]
Failures = Mapping[str, Mapping[int, str]]


def stored_grids(store: Store, model: str) -> Iterator[tuple[Ints, Floats]]:
    for fits, table in store.parts("grids", model):
        yield np.array(fits), grid_array(table)


def pooled_summaries(store: Store, study: Study, failures: Failures) -> dict[str, pd.DataFrame]:
    summaries = {
        model: profile_summary(store, model, study, failures.get(model, {})) for model in store.record["models"]
    }
    rivals = next(iter(summaries.values())).reindex(columns=[f"{name}_log_evidence" for name in PARAMETERS]).max(axis=1)
    for model, rows in summaries.items():
        fitted = rows["loglik"].notna()
        misfit = (rivals > rows["log_evidence"]).sum() / max(fitted.sum(), 1)
        pooled = pool(
            partial(stored_grids, store, model), rows["participant"].where(fitted), study.mean_samples(), misfit
        )
        summaries[model] = rows.assign(alpha_pooled=pooled[0], beta_pooled=pooled[1])
    return summaries


def estimates_table(summaries: Mapping[str, pd.DataFrame], study: Study) -> pd.DataFrame:
    rows = pd.concat([rows[[*study.keys, *ESTIMATES]] for rows in summaries.values()])
    return rows.sort_index(kind="stable").reset_index(drop=True)


def profile_results(store: Store, study: Study, settings: Settings, failures: Failures) -> dict[str, pd.DataFrame]:
    summaries = pooled_summaries(store, study, failures)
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
