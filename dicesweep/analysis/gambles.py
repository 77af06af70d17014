"""Gambles: the tables of a fit, and simulated people."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from dicesweep.analysis.simulation import check_size, names
from dicesweep.analysis.summaries import stored_summary
from dicesweep.fitting.gambles.job import FITTED, grids_of
from dicesweep.fitting.gambles.priors import Grid
from dicesweep.models.gambles import PARAMETERS, pair_chances, take_chances
from dicesweep.observer import Floats
from dicesweep.settings import Settings
from dicesweep.sweep.store import Store
from dicesweep.trials.gambles import PER_DOLLAR, Choices, read_means

MODELS = ("R", "Q")
SHOWN = ("a", "b", "gamma", "m", "w")
ESTIMATES = [
    "participant",
    "group",
    "model",
    *SHOWN,
    "g2",
    "g2_grid",
    "log_evidence",
    *(f"{p}_grid" for p in SHOWN),
    "status",
    "reason",
]
NESTED = {"nested w": "w = 0.5 against w free", "nested gamma": "γ = 0 against γ free"}
CURVE_GAMBLES = 100  # the commonest
Summaries = Mapping[str, pd.DataFrame]


def summaries_of(store: Store, choices: Choices, failures: Mapping[str, Mapping[int, str]]) -> dict[str, pd.DataFrame]:
    people = choices.people[["participant", "group"]]
    return {model: stored_summary(store, model, people, failures.get(model, {})) for model in MODELS}


def estimates_table(summaries: Summaries) -> pd.DataFrame:
    rows = pd.concat([rows.reindex(columns=ESTIMATES) for rows in summaries.values()])
    return rows.sort_index(kind="stable").reset_index(drop=True)


def log_bayes_factors(summaries: Summaries, column: str = "log_evidence") -> Floats:
    """Above 0 favours Q."""
    R, Q = (summaries[model].reindex(columns=[column])[column].to_numpy(float) for model in MODELS)
    return np.asarray(Q - R)


def fit_results(summaries: Summaries, choices: Choices, settings: Settings) -> dict[str, pd.DataFrame]:
    factors = log_bayes_factors(summaries)
    results = {"estimates": estimates_table(summaries), "people": choices.people.assign(log_bayes_factor=factors)}
    whole = ~np.isnan(factors)
    if not whole.any():
        return results
    trials, grids = np.count_nonzero(whole[choices.person]), {m: grids_of(m, settings, tested=True) for m in MODELS}
    totals, tests = [], []
    for model, sign in zip(MODELS, (-1, 1), strict=True):
        sums, grid = summaries[model][whole].sum(numeric_only=True), grids[model][FITTED]
        totals.append(
            {"model": model, "people": whole.sum(), "favoured_by": np.count_nonzero(sign * factors > 0)}
            | {name: sums[name] for name in ("g2", "g2_grid", "log_evidence")}
            | {
                "bic": sums["g2"] + grid.free * whole.sum() * np.log(trials),
                "log_bayes_factor": sign * np.nansum(factors),
            }
        )
        for label in (label for label in NESTED if label in grids[model]):
            gain = max((sums["g2"] - sums[f"g2 {label}"]) * (grids[model][label].free - grid.free), 0)
            df = whole.sum()
            tests.append((model, NESTED[label], gain, df, chdtrc(df, gain), df * np.log(trials) - gain))
    checks: list[tuple[Any, ...]] = [
        (*label.split(), log_bayes_factors(summaries, f"log_evidence {label}"))
        for label in grids["R"]
        if label.split()[0] in ("points", "prior")
    ]
    checks.append(("points", str(settings.points), factors))
    people = choices.people[["participant"]]
    return results | {
        "totals": pd.DataFrame(totals),
        "tests": pd.DataFrame(tests, columns=["model", "test", "g2_difference", "df", "p_value", "bic_difference"]),
        "robustness": pd.concat(
            [people.assign(varied=what, value=value, log_bayes_factor=bf) for what, value, bf in checks]
        ),
        "choices": _observed_and_predicted(summaries, choices, grids["R"][FITTED].alternative),
        "gamma": _gamma_curve(grids["Q"][FITTED], choices),
    }


def _layout(gambles: Floats, unit: str = "cents") -> pd.DataFrame:
    win, loss = (gambles[:, :2] * PER_DOLLAR[unit]).round(9).T
    return pd.DataFrame({"win": win, "loss": loss, "first_outcome": np.where(gambles[:, 2], "win", "loss")})


def _observed_and_predicted(summaries: Summaries, choices: Choices, alternative: bool) -> pd.DataFrame:
    """Per gamble, in cents: the shares who take it, and what each person's best fit expects."""
    trials = pd.DataFrame({"plan": choices.pair // 2, "final": choices.pair % 2})
    for model, rows in summaries.items():
        *shape, m = rows[list(PARAMETERS)].to_numpy(float)[choices.person].T
        plan, final = take_chances(model, alternative, choices.gambles[choices.gamble], *shape)
        trials[f"plan_{model}"], trials[f"final_{model}"] = plan, m * plan + (1 - m) * final
    return _layout(choices.gambles).join(trials.groupby(choices.gamble).mean())


def _gamma_curve(grid: Grid, choices: Choices) -> pd.DataFrame:
    """Model Q's log-likelihood a person, averaged over people and a coarse grid of the other parameters."""
    counts = np.bincount(4 * choices.gamble + choices.pair, minlength=4 * len(choices.gambles)).reshape(-1, 4)
    common = np.argsort(-counts.sum(axis=1))[:CURVE_GAMBLES]
    a, b, w, m = (values[..., None] for values in np.ix_(*(grid.axis(name).values(5) for name in ("a", "b", "w", "m"))))
    gammas, per_person = np.linspace(-20, 20, 161), counts.sum() / counts[common].sum() / len(choices.people)
    curve = []
    for gamma in gammas:
        chances = take_chances("Q", grid.alternative, choices.gambles[common], a, b, w, gamma)
        curve.append((np.log(pair_chances(*chances, m)).mean(axis=(1, 2, 3, 4)) * counts[common].T).sum() * per_person)
    return pd.DataFrame({"gamma": gammas, "loglik": curve})


def simulate_people(settings: Settings, models: Sequence[str], n: int, rng: np.random.Generator) -> pd.DataFrame:
    """`n` people of each model, drawn from the prior, who play the gambles of Table SI1 `rounds` times (2)."""
    gambles = np.tile(read_means((), settings)[0], (settings.single("rounds", 2), 1))
    check_size(n * len(models) * len(gambles))
    parts = []
    for model in models:
        grid = Grid.of(model, settings)
        theta = np.array([rng.choice(axis.values(1001), n, p=np.exp(axis.log_weights(1001))) for axis in grid.axes])
        plan, final = take_chances(model, grid.alternative, gambles, *theta[:4, :, None])
        planned = rng.random(plan.shape) < plan
        taken = np.where(rng.random(plan.shape) < theta[4, :, None], planned, rng.random(plan.shape) < final)
        truth = {f"true_{name}": theta[PARAMETERS.index(name)].repeat(len(gambles)) for name in SHOWN}
        layout = _layout(np.tile(gambles, (n, 1)), settings.stake_unit)
        parts.append(layout.assign(plan=planned.ravel() * 1, final=taken.ravel() * 1, true_model=model, **truth))
    trials = pd.concat(parts, ignore_index=True)
    person, trial = np.divmod(np.arange(len(trials)), len(gambles))
    return pd.DataFrame({"participant": names(n * len(models))[person], "trial": trial + 1}).join(trials)
