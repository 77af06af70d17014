"""The simulated studies that several benchmarks use."""

import numpy as np
import pandas as pd

import dicesweep

SPANS = {"alpha": "0.001:0.02", "beta": "20:300"}


def thesis_like(people=250, seed=7):
    """One round on shared faces, of people within the thesis's limits."""
    trials = dicesweep.simulate(n=2 * people, model="hit-miss", seed=seed, **SPANS)
    longest = trials.groupby("participant")["throw"].max()
    return with_groups(trials[trials["participant"].isin(longest.index[longest.between(2, 19)][:people])])


def with_groups(trials):
    person = pd.factorize(trials["participant"])[0]
    return trials.assign(group=np.where(person % 6, "control", "patient"))


def histories(trials):
    """The faces of each die so far, at every decision of one round."""
    dice = []
    for die, face in zip(trials["die"], trials["face"], strict=True):
        dice = [*dice, (face,)] if die > len(dice) else [*dice[:-1], (*dice[-1], face)]
        yield tuple(dice)
