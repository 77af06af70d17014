"""Recovery: people simulated from each model, set against what the fit makes of them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dicesweep.analysis import gambles, simulation
from dicesweep.fitting.decisions import decisions
from dicesweep.fitting.regression import FIXED, regress
from dicesweep.fitting.rivals import PARAMETERS
from dicesweep.observer import Floats, Ints, Trials
from dicesweep.trials.study import Study

RIVAL_PEOPLE = 100
# Precisions of a rule's slope and intercept, which keep them finite.
RIDGE = {"constant": (1.0, 0.1), "count": (1.0, 0.1), "threshold": (0.01, 0.01)}


def _predictor(rival: str, observer: Any, trials: Trials) -> Floats:
    return np.asarray(observer.certainty(trials) if rival == "threshold" else trials.drawn * (rival == "count"))


def _best_rule(rival: str, observer: Any, trials: Trials) -> Floats:
    z, precision = _predictor(rival, observer, trials), np.array([*RIDGE[rival], FIXED])
    return regress(z[:, None], trials.drawn, trials.y, precision).coefficients[:2, 0]


def _rival_logit(rival: str, observer: Any, rules: Floats, person: Ints, trials: Trials) -> Floats:
    slope, intercept = rules[person].T
    return np.asarray(slope * _predictor(rival, observer, trials) + intercept)


def rival_people(task: simulation.Task, study: Study) -> dict[str, pd.DataFrame]:
    """Each rival's trials, under the rules that best imitate the first people of `study`."""
    bounds = study.bounds[: RIVAL_PEOPLE + 1]
    people, simulated = [decisions(samples, study.rules) for samples in study.samples.split(bounds)], {}
    for rival in (name for name in PARAMETERS if name != "threshold" or hasattr(task.observer, "certainty")):
        rules = np.array([_best_rule(rival, task.observer, trials) for trials in people])
        simulated[rival] = task.run(partial(_rival_logit, rival, task.observer, rules), np.zeros(len(rules), np.int64))
    return simulated


def as_one_study(parts: Mapping[str, pd.DataFrame], column: str) -> pd.DataFrame:
    """Simulated studies as one, each named in `column` and in its people's identifiers."""
    named = [
        part.assign(participant=part["participant"] + f"-{name}", **{column: name}) for name, part in parts.items()
    ]
    return pd.concat(named, ignore_index=True)


def truths(trials: pd.DataFrame) -> pd.DataFrame:
    """A row per person, with the columns that say how they were simulated."""
    columns = ["participant", *(name for name in trials.columns if name.startswith("true_"))]
    return trials[columns].drop_duplicates("participant").reset_index(drop=True)


def _agreement(model: str, rows: pd.DataFrame, pairs: Sequence[tuple[str, str]]) -> list[dict[str, Any]]:
    """Rank correlations, which are empty where the truth does not vary."""
    table = []
    for estimate, parameter in pairs:
        both = rows[[estimate, f"true_{parameter}"]].dropna()
        found, true = both.iloc[:, 0], both.iloc[:, 1]
        spearman = np.corrcoef(found.rank(), true.rank())[0, 1] if both.nunique().min() > 1 else np.nan
        measures = {"spearman": spearman, "median_true": true.median(), "median_estimate": found.median()}
        table.append({"model": model, "estimate": estimate, "people": len(both), **measures})
    return table


def _confusion(rows: pd.DataFrame, models: Sequence[str]) -> pd.DataFrame:
    """The share of each model's people for whom each model has the most evidence."""
    shares = pd.crosstab(rows["true_model"], rows["best_model"], normalize="index")
    true = [model for model in models if model in shares.index]
    return shares.reindex(index=true, columns=list(models), fill_value=0.0).rename_axis(columns=None).reset_index()


def profile_recovery(
    truth: pd.DataFrame, summaries: Mapping[str, pd.DataFrame], comparison: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    models = list(comparison["model"].unique())
    evidence = comparison["log_evidence"].to_numpy(float).reshape(-1, len(models))
    best = pd.Series(np.array(models)[np.nan_to_num(evidence, nan=-np.inf).argmax(axis=1)])
    columns = ["alpha", "beta", "alpha_low", "alpha_high", "alpha_pooled", "beta_pooled", "status"]
    fitted = next(iter(summaries.values()))[columns]
    for model, rows in summaries.items():  # an observer's people are scored by that observer
        fitted = fitted.mask(truth["true_model"] == model, rows[columns], axis=0)
    rows = truth.join(fitted).assign(best_model=best.where(~np.isnan(evidence).any(axis=1)))
    pairs, agreement = [(name + kind, name) for name in ("alpha", "beta") for kind in ("", "_pooled")], []
    for model in summaries:
        own = rows[(rows["true_model"] == model) & rows["beta"].notna()]
        scored = _agreement(model, own, pairs)
        scored[0]["interval_coverage"] = own["true_alpha"].between(own["alpha_low"], own["alpha_high"]).mean()
        agreement += scored
    return {"recover": rows, "agreement": pd.DataFrame(agreement), "confusion": _confusion(rows, models)}


def gambles_recovery(truth: pd.DataFrame, summaries: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    factors, columns = gambles.log_bayes_factors(summaries), list(gambles.SHOWN)
    R, Q = (summaries[model].reindex(columns=columns) for model in gambles.MODELS)
    best = pd.Series(np.where(factors > 0, "Q", "R")).where(~np.isnan(factors))
    rows = truth.join(R.mask(truth["true_model"] == "Q", Q, axis=0)).assign(log_bayes_factor=factors, best_model=best)
    pairs = [(name, name) for name in columns if truth[f"true_{name}"].nunique() > 1 or name == "a"]
    agreement = [
        row for model, own in rows.groupby("true_model", sort=False) for row in _agreement(str(model), own, pairs)
    ]
    return {"recover": rows, "agreement": pd.DataFrame(agreement), "confusion": _confusion(rows, gambles.MODELS)}
