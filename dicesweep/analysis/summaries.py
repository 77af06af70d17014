"""The stored summaries of a sweep, completed with a row for everyone who was not fitted."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from dicesweep.observer import Floats
from dicesweep.sweep.job import SUMMARY
from dicesweep.sweep.store import Store
from dicesweep.trials.study import Study

NUMBERS = (
    "alpha",
    "beta",
    "loglik",
    "alpha_low",
    "alpha_high",
    "log_evidence",
    "certainty",
    "simulated_samples",
    "alpha_pooled",
    "beta_pooled",
)


def stored_summary(store: Store, model: str, fits: pd.DataFrame, failures: Mapping[int, str]) -> pd.DataFrame:
    """`fits`, with the model's stored columns, and a status and reason for those that have none."""
    parts = [table for _, table in store.parts(SUMMARY, model)]
    stored = (
        pa.concat_tables(parts).to_pandas().set_index("fit") if parts else pd.DataFrame({"status": []}, dtype="str")
    )
    rows = fits.assign(model=model).join(stored)
    failed = rows.index.isin(list(failures))
    rows["status"] = rows["status"].mask(failed, "failed").fillna("excluded")
    return rows.assign(reason=[failures.get(fit, "") for fit in rows.index])


def profile_summaries(store: Store, study: Study, failures: Mapping[str, Mapping[int, str]]) -> dict[str, pd.DataFrame]:
    return {model: _profile_summary(store, model, study, failures.get(model, {})) for model in store.record["models"]}


def _profile_summary(store: Store, model: str, study: Study, failures: Mapping[int, str]) -> pd.DataFrame:
    rows = stored_summary(store, model, study.fits, failures)
    rows = rows.assign(**{name: np.nan for name in NUMBERS if name not in rows}, n_decisions=study.decisions)
    rows["reason"] = rows["reason"].where(rows["status"] == "failed", study.reasons())
    return rows.assign(**criteria(rows["loglik"].to_numpy(), 2, study.decisions))


def criteria(loglik: Floats, parameters: int, observations: object) -> dict[str, Floats]:
    penalty = parameters * np.log(np.maximum(np.asarray(observations), 1))
    return {"aic": 2 * parameters - 2 * loglik, "bic": penalty - 2 * loglik}
