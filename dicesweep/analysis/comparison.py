"""Comparing models: per fit, and across the cohort."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import digamma, entr, gammainc, gammaincinv, gammaln, softmax

from dicesweep.analysis.summaries import criteria
from dicesweep.fitting.evidence import log_evidence
from dicesweep.fitting.rivals import PARAMETERS
from dicesweep.observer import Floats


def comparison_table(summaries: Mapping[str, pd.DataFrame], keys: list[str], terms: tuple[str, ...]) -> pd.DataFrame:
    """A row per fit and model: the observers, each with the terms, then the rivals."""
    first = next(iter(summaries.values()))
    sources = [(name, rows, "", 2) for name, rows in summaries.items()]
    if terms:
        sources += [("+".join([name, *terms]), rows, "terms_", 2 + len(terms)) for name, rows in summaries.items()]
    sources += [(name, first, f"{name}_", k) for name, k in PARAMETERS.items() if f"{name}_loglik" in first]
    parts = []
    for name, rows, prefix, k in sources:
        values = rows.reindex(
            columns=[prefix + column for column in ("loglik", "log_evidence", "alpha", "beta", *terms)]
        )
        loglik, evidence, *estimates = values.to_numpy(float).T
        columns = {"model": name, "parameters": k, "loglik": loglik, **criteria(loglik, k, rows["n_decisions"])}
        extra = dict(zip(("alpha", "beta", *terms), estimates, strict=True)) if terms else {}
        parts.append(rows[[*keys, "group"]].assign(**columns, log_evidence=evidence, **extra))
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)


def cohort_shares(evidence: Floats) -> tuple[Floats, Floats]:
    """Each model's expected share of people, and its protected exceedance probability.

    `evidence` is (people, models). People's models are draws from shares with a flat Dirichlet
    prior, fitted by variational Bayes. Protection allows that all shares may simply be equal.
    """
    models = evidence.shape[1]
    counts = np.ones(models)
    for _ in range(1000):
        expected_log = digamma(counts) - digamma(counts.sum())
        belongs = softmax(evidence + expected_log, axis=1)
        counts, before = 1 + belongs.sum(axis=0), counts
        if np.abs(counts - before).max() < 1e-8:
            break
    differing = (
        (belongs * evidence + entr(belongs)).sum() + gammaln(models) + gammaln(counts).sum() - gammaln(counts.sum())
    )
    all_equal = softmax([log_evidence(evidence, axis=1).sum(), differing])[0]
    # A Dirichlet share leads when its gamma variate does.
    quantiles = gammaincinv(counts[:, None], (np.arange(1000) + 0.5) / 1000)
    leads = np.array([gammainc(np.delete(counts, k)[:, None], quantiles[k]).prod(axis=0).mean() for k in range(models)])
    return counts / counts.sum(), (1 - all_equal) * leads / leads.sum() + all_equal / models


def cohort_table(comparison: pd.DataFrame) -> pd.DataFrame:
    """A row per model, over the fits that every model has. A person's fits count as one."""
    names = list(comparison["model"].unique())
    wide = {name: comparison[name].to_numpy(float).reshape(-1, len(names)) for name in ("aic", "bic", "log_evidence")}
    whole = ~np.isnan(wide["log_evidence"]).any(axis=1)
    table = pd.DataFrame({"model": names, **{name: values[whole].sum(axis=0) for name, values in wide.items()}})
    if not whole.any():
        return table.iloc[:0].assign(best_by_aic=0.0, share=0.0, protected_exceedance=0.0)
    people = (
        pd.DataFrame(wide["log_evidence"][whole])
        .groupby(comparison["participant"].to_numpy()[:: len(names)][whole])
        .sum()
    )
    share, exceedance = cohort_shares(people.to_numpy())
    wins = np.bincount(wide["aic"][whole].argmin(axis=1), minlength=len(names)) / whole.sum()
    return table.assign(best_by_aic=wins, share=share, protected_exceedance=exceedance)
