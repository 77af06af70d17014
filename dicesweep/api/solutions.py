"""The commands that solve an observer here, with no cluster."""

from typing import Any

import numpy as np
import pandas as pd

from dicesweep.analysis import gambles, simulation
from dicesweep.api.inputs import data_sources, load_study
from dicesweep.console import say
from dicesweep.errors import InputError
from dicesweep.fitting import datasets, plan, solving
from dicesweep.fitting.decisions import decisions
from dicesweep.locations import reaching, redacted
from dicesweep.settings import Settings
from dicesweep.spreadsheet import csv_bytes
from dicesweep.values import Span


def rewards(data: Any, **options: Any) -> pd.DataFrame:
    """The observer's rewards for continuing and stopping at every decision, for each `alpha`."""
    settings = Settings.read("rewards", options)
    settings.require("alpha")
    if isinstance(settings.alpha, Span):
        raise InputError("--alpha takes a list here, such as 0,0.01.")
    observer, alphas = plan.one_observer(settings), np.array(settings.alpha)
    study = plan.within_reach(load_study(data_sources(data), settings), [observer], settings)
    for reason, count in study.dropped["reason"].value_counts().items():
        say(f"{count} {study.trial_name}s have no rewards: {reason}.")
    trials = decisions(study.samples, study.rules)
    solved = solving.solve_here(observer, trials, alphas)
    columns = datasets.reward_columns(study.trial_name, study.label, trials, alphas, solved)
    labels = {key: study.fits[key].tolist() for key in study.keys}
    table = datasets.labelled(labels, np.repeat(study.fit[trials.trial], alphas.size), columns)
    return pd.DataFrame(table.to_pandas(split_blocks=False))


def simulate(out: Any = None, **options: Any) -> pd.DataFrame:
    """Trials of `n` simulated people with costs `alpha` and sensitivities `beta`, as CSV if `out` is given."""
    settings = Settings.read("simulate", options | {"out": out})
    settings.require("n")
    if str(settings.out).lower().endswith((".xlsx", ".xls", ".sav", ".parquet")):
        raise InputError("simulate writes CSV, so give --out a name that ends in .csv.")
    rng, n = np.random.default_rng(settings.seed), settings.single("n")
    if settings.task == "gambles":
        trials = gambles.simulate_people(settings, [str(model).upper() for model in settings.model] or ["R"], n, rng)
    else:
        settings.require("alpha", "beta")
        task = simulation.Task(plan.one_observer(settings), settings, rng)
        alphas, betas = (simulation.parameter(settings, name, n, rng) for name in ("alpha", "beta"))
        trials = simulation.with_truth(task.observe(alphas, betas), true_alpha=alphas, true_beta=betas)
    if settings.out:
        _save(trials, settings.out, overwrite=settings.overwrite)
    return trials


def _save(trials: pd.DataFrame, place: str, *, overwrite: bool) -> None:
    with reaching(place) as (fs, path):
        if fs.exists(path) and not overwrite and (fs.isdir(path) or b"\nsimulated-" not in fs.cat_file(path, 0, 1000)):
            raise InputError(
                f"{redacted(place)} exists and is no simulation. Choose another --out, or add --overwrite."
            )
        fs.makedirs(fs._parent(path), exist_ok=True)
        fs.pipe_file(path, csv_bytes(trials))
    say(f"Wrote {trials['participant'].nunique():,} simulated people to {redacted(place)}.")
