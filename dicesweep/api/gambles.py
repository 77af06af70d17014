"""The commands that compare the quantum and reference-point models."""

import hashlib
from typing import Any

import pandas as pd

from dicesweep.analysis import gambles
from dicesweep.api.inputs import data_sources
from dicesweep.api.run import Pipeline, Run
from dicesweep.console import say
from dicesweep.fitting.gambles.job import evidence_work
from dicesweep.fitting.gambles.means import fit_means
from dicesweep.settings import Settings
from dicesweep.trials.gambles import read_choices, read_means


def gambles_fit(data: Any, out: Any = None, **options: Any) -> Run:
    """Each person's best fits and log evidence under models R and Q, and their Bayes factor."""
    settings = Settings.read("gambles_fit", options | {"out": out})
    pipeline = Pipeline("gambles_fit", settings)
    with pipeline.stage("read"):
        choices = read_choices(data_sources(data), settings)
    for note in choices.notes:
        say(note)
    run = pipeline.run(
        choices.digest(),
        evidence_work(choices, settings),
        choices.people["group"].tolist(),
        lambda store, failures: gambles.fit_results(gambles.summaries_of(store, choices, failures), choices, settings),
        simulated=bool(choices.people["participant"].str.startswith("simulated-").all()),
    )
    if "totals" in run.tables:
        R, Q = run.table("totals").to_dict("records")
        favoured = f"{Q['favoured_by']} people favour Q, {R['favoured_by']} R"
        say(f"Total log Bayes factor of Q over R: {Q['log_bayes_factor']:.2f}. {favoured}.")
    return run


def gambles_means(table: Any = None, out: Any = None, **options: Any) -> pd.DataFrame:
    """Least-squares fits of seven variants to `table` of mean choices, or to Table SI1."""
    settings = Settings.read("gambles_means", options | {"out": out})
    offers, shares = read_means(() if table is None else data_sources(table), settings)
    means = fit_means(offers, shares, settings.seed)
    if settings.out:
        digest = hashlib.sha256(offers.tobytes() + shares.tobytes()).hexdigest()
        Pipeline("gambles_means", settings).run(digest, [], [], lambda store, failures: {"means": means})
    return means
