"""Is pooled α more reliable than the number of samples, and still an estimate of α?"""

import numpy as np
import pandas as pd

import dicesweep
from benchmarks import studies
from benchmarks.measure import header, real_data, row

MEASURES = ("alpha", "alpha_pooled", "samples")


def fitted(trials, **options):
    run = dicesweep.fit(trials, **options)
    return run.estimates.assign(samples=run.table("behaviour")["samples"])


def halves(name, by, **options):
    trials = pd.read_csv(real_data() / f"{name}.csv", dtype={"participant": str, by: str})
    own = trials.groupby(["participant", by])
    splits = {"first, second": own.cumcount() < own["seen"].transform("size") / 2, "odd, even": own.cumcount() % 2 == 0}
    for split, first in splits.items():
        one, other = (fitted(trials[half], task=name, by=by, **options) for half in (first, ~first))
        for level, both in one.merge(other, on=["participant", by]).groupby(by):
            row(
                f"{name}, {by} {level}",
                split,
                *(f"{both[f'{m}_x'].corr(both[f'{m}_y'], 'spearman'):.3f}" for m in MEASURES),
            )


def recovery(name, rounds, **options):
    trials = dicesweep.simulate(n=500, rounds=rounds, seed=21, **studies.SPANS, **options)
    rows = fitted(trials, **options).merge(trials[["participant", "true_alpha"]].drop_duplicates())
    row(name, rounds, *(f"{np.abs(rows[m].corr(rows['true_alpha'], 'spearman')):.3f}" for m in MEASURES))


if __name__ == "__main__":
    header("Real data", "Halves", "α", "Pooled α", "Samples")
    halves("box", "condition")
    halves("beads", "cost", max_draws=20)
    header("Simulated task", "Rounds or trials", "α", "Pooled α", "Samples")
    recovery("dice", 1)
    recovery("beads", 4, task="beads", ratio=0.7, max_draws=20)
    recovery("box", 10, task="box")
