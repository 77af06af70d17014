"""Races against what a user would write instead, on the same data and two cores.

Each side is timed from a DataFrame to its estimates, with its libraries loaded and its kernels compiled,
and pays for starting its own workers. Our time includes intervals, pooling, rivals and group tests.
"""

import time
import warnings
from functools import cache

import numpy as np
import pandas as pd
import statsmodels.api as sm
from distributed import Client
from joblib import Parallel, delayed
from scipy.optimize import minimize

import dicesweep
from benchmarks import studies
from benchmarks.measure import duration, header, real_data, row, seconds
from dicesweep.fitting.decisions import decisions
from dicesweep.models.colours import Beads
from dicesweep.settings import Settings
from dicesweep.trials.reader import read_study
from tests.reference import colours, fits, plain

# The optimisers work on asinh(α / 0.0005) and log β, within our bounds.
BOUNDS = np.array([[0, np.arcsinh(1000)], [np.log(0.01), np.log(1e4)]])
STARTS = [(0.3, 2), (2, 4), (4, 3), (6, 2)]


def alpha_beta(point):
    return 0.0005 * np.sinh(point[0]), np.exp(point[1])


@cache
def plain_x(history, low, high):
    """A worker solves each history once, as the thesis did for die 1."""
    return np.subtract(*plain.hit_miss(history, np.linspace(low, high, 10), plain.TABLE_2[len(history) - 1]))


def thesis_person(trials):
    from benchmarks.peers import plain_x  # the importable one, whose cache outlives a task

    warnings.simplefilter("ignore")
    histories, y = list(studies.histories(trials)), trials["die"].diff(-1).eq(0).to_numpy(float)

    def best(low, high):
        x = np.array([plain_x(history, low, high) for history in histories])
        logliks = np.nan_to_num([sm.GLM(y, column, sm.families.Binomial()).fit().llf for column in x.T])
        return np.argmax(logliks), max(logliks)

    (k, loglik), grid = best(0, 0.01), np.linspace(0, 0.01, 10)
    if k:
        return (best(0.01, 0.1) if k == 9 else best(grid[k - 1], grid[k + 1]))[1]
    return next((value for k, value in (best(0, 1.1 * 10.0**-n) for n in range(3, 7)) if k), loglik)


def thesis_on_dask(trials):
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as client:
        start = time.perf_counter()
        client.run(thesis_person, trials[trials["participant"] == trials["participant"].iloc[0]])
        loading = time.perf_counter() - start
        people = [own for _, own in trials.groupby("participant", sort=False)]
        return client.gather(client.map(thesis_person, people)), loading


def box_person(task, trials):
    warnings.simplefilter("ignore")
    steps = np.array([(task.index[a, b], y) for a, b, y in colours.decisions(trials, 25)])
    x = cache(lambda alpha: task.x(alpha)[steps[:, 0]])

    def loss(point):
        alpha, beta = alpha_beta(point)
        return -fits.loglik(x(alpha), steps[:, 1], beta)

    return -min(minimize(loss, start, bounds=BOUNDS, method="L-BFGS-B").fun for start in STARTS)


def quantecon_on_joblib(trials):
    task = colours.MarkovTask(colours.box_beliefs(25), 25)
    people = trials.groupby(["participant", "condition"], sort=False)
    return Parallel(2)(delayed(box_person)(task, own) for _, own in people), 0


def bads_person(trials):
    from pybads import BADS

    study = read_study([trials], Settings(task="beads", max_draws=20))
    rows, observer = decisions(study.samples, study.rules), Beads(cap=20)

    def loss(point):
        alpha, beta = alpha_beta(point)
        return -fits.loglik(observer.rewards(rows, np.array([alpha])).x[:, 0], rows.y, beta)

    plausible, options = (
        np.array([[0.1, 1], [5, 6]]),
        {"display": "off", "random_seed": 0, "uncertainty_handling": False},
    )
    return -BADS(loss, np.array([2.0, 4.0]), *BOUNDS.T, *plausible, options=options).optimize()["fval"]


def bads_on_joblib(trials):
    return Parallel(2)(delayed(bads_person)(own) for _, own in trials.groupby(["participant", "cost"], sort=False)), 0


def race(job, name, peer, trials, **options):
    start = time.perf_counter()
    logliks, loading = peer(trials)
    theirs = time.perf_counter() - start - loading
    ours = seconds(lambda: dicesweep.fit(trials, workers=2, **options), 3)
    keys = ["participant", *([options["by"]] if "by" in options else [])]
    found = trials[keys].drop_duplicates().merge(dicesweep.fit(trials, **options).estimates)["loglik"]
    lead = found - logliks
    worse = f"{(lead < -0.001).sum()} (at most {max(-lead.min(), 0):.1g})"
    row(
        job,
        name,
        duration(theirs),
        duration(ours),
        f"{theirs / ours:,.1f}×",
        f"{sum(logliks):,.1f}",
        f"{found.sum():,.1f}",
        worse,
    )


if __name__ == "__main__":
    header("Job", "Peer", "Its time", "Ours", "Faster by", "Its log L", "Ours", "Fits where ours is worse by 0.001")
    race(
        "250 dice participants", "`plain.py`, statsmodels, Dask", thesis_on_dask, studies.thesis_like(), preset="thesis"
    )
    box = pd.read_csv(real_data() / "box.csv")
    race("Real box data", "QuantEcon, SciPy, joblib", quantecon_on_joblib, box, task="box", by="condition")
    beads = pd.read_csv(real_data() / "beads.csv", dtype={"participant": str, "cost": str})
    fifty = beads[beads.groupby(["participant", "cost"], sort=False).ngroup() < 50]
    race("50 real beads fits", "PyBADS, joblib", bads_on_joblib, fifty, task="beads", max_draws=20, by="cost")
