"""The exact observer and the search, on seeded simulated people."""

import numpy as np
import pandas as pd

import dicesweep
from benchmarks import studies
from benchmarks.measure import header, row
from dicesweep.fitting.irls import fit_betas
from tests.helpers import DATA, throws
from tests.reference import fits, plain


def profiles(trials, alphas, **options):
    for _, own in dicesweep.rewards(trials, alpha=alphas, **options).groupby("participant"):
        yield fit_betas(own["x"].to_numpy().reshape(-1, alphas.size), own["y"].to_numpy()[:: alphas.size])[1]


def search():
    trials = dicesweep.simulate(n=500, model="hit-miss", alpha="0.0002:0.03", beta="10:1000", fresh_dice=True, seed=11)
    grid, people = np.r_[0, np.geomspace(1e-6, 0.5, 1499)], trials.groupby("participant")
    best = [next(profiles(own, grid, model="hit-miss")).max() for _, own in people]
    row(
        "Most by which a 1,500-point grid beats the search, 500 people",
        (best - dicesweep.fit(trials, model="hit-miss").estimates["loglik"]).max(),
        "0.01",
    )


def lattice():
    """The finer solve is plain.py's, on a mesh twice as fine as its own, at each person's α and 96 others."""
    trials = dicesweep.simulate(n=200, reserve=0, alpha="0.001:0.02", beta="20:300", fresh_dice=True, seed=12)
    found = dicesweep.fit(trials, reserve=0).estimates.dropna(subset="alpha")
    alphas = np.union1d(found["alpha"], np.r_[0, np.geomspace(1e-4, 0.06, 95)])
    dice = [[list(faces) for _, faces in own.groupby("die")["face"]] for _, own in trials.groupby("participant")]
    x = [[] for _ in found.index]
    for block in np.array_split(alphas, 6):
        solver = plain.ExactOnGrid(block, 40, step=1 / 128)
        for parts, i in zip(x, found.index, strict=True):
            parts.append(np.vstack([np.subtract(*solver.rewards(dice[i][: d + 1])) for d in range(4)]))
    losses = []
    for parts, i in zip(x, found.index, strict=True):
        y = np.concatenate([[1] * (len(faces) - 1) + [0] for faces in dice[i]])
        profile = np.array([fits.best_loglik(column, y) for column in np.hstack(parts).T])
        losses.append(profile.max() - profile[alphas == found["alpha"][i]][0])
    row(
        f"Log-likelihood lost at the reported α, 95th percentile of {len(losses)} people",
        np.quantile(losses, 0.95),
        "0.01",
    )
    row("The same, largest", max(losses), "0.1")


def enumeration():
    rng, errors = np.random.default_rng(13), []
    for horizon, checked in [(10, (1, 2, 3, 4))] * 20 + [(40, (3, 4))] * 6:
        dice = [rng.choice(6, rng.integers(1, horizon), p=rng.dirichlet([4] * 6)) + 1 for _ in range(4)]
        alpha = rng.uniform(0, 0.02)
        found = dicesweep.rewards(throws(*dice), alpha=alpha, horizon=horizon, reserve=0)
        for die in checked:
            errors += list(
                found["x"][found["die"] == die] - np.subtract(*plain.exact_by_enumeration(dice[:die], alpha, horizon))
            )
    row("Largest error in x against enumeration, random histories", np.abs(errors).max(), "0.0005")


def policy(alpha=0.005, rounds=200_000):
    trials = dicesweep.simulate(
        n=rounds // 1000, rounds=1000, alpha=alpha, beta=10_000, fresh_dice=True, reserve=0, seed=14
    )
    played = trials.groupby(["participant", "round"])["correct"].agg(["first", "size"])
    payoff = played["first"] - alpha * played["size"]
    value = dicesweep.rewards(throws([1], [1]), alpha=alpha, reserve=0)[["r_continue", "r_stop"]].max(axis=None) - alpha
    row(
        f"Mean payoff of the optimal policy, 200,000 rounds, α = {alpha}",
        f"{payoff.mean():.4f} ± {payoff.sem():.4f}",
        f"computed: {value:.4f}",
    )
    rng, G, fixed = np.random.default_rng(15), plain.face_evidence(0), {}
    for n in range(1, 41):
        p = rng.uniform(1 / 6, 1, (rounds, 1))
        counts = np.concatenate(
            [
                rng.multinomial(n, np.c_[p, np.tile((1 - p) / 5, 5)])[:, None],
                rng.multinomial(n, [1 / 6] * 6, (rounds, 3)),
            ],
            1,
        )
        L = G[counts, n - counts].mean(axis=2)
        fixed[n] = (L.max(axis=1) / L.sum(axis=1)).mean() - 4 * n * alpha
    row(f"The best fixed number of throws ({max(fixed, key=fixed.get)} a die)", f"{max(fixed.values()):.4f}", "lower")


def recovery():
    for rounds in (50, 1):
        agreement = dicesweep.recover(n=200, rounds=rounds, fresh_dice=True, seed=16, **studies.SPANS).table(
            "agreement"
        )
        for name, value in agreement.set_index("estimate")["spearman"].items():
            row(f"Rank correlation of `{name}` with the truth, {rounds} round(s)", value, "0.95" if rounds > 1 else "")


def horizon():
    alphas = [0, 0.001, 0.002, 0.005, 0.01, 0.02]
    x = pd.DataFrame(
        {
            n: dicesweep.rewards(DATA / "example.csv", alpha=alphas, horizon=n).set_index("alpha")["x"]
            for n in (10, 20, 40, 80)
        }
    )
    header("α", "Horizon 10", "20", "40")
    for alpha, changes in x.sub(x.pop(80), axis=0).abs().groupby("alpha").max().iterrows():
        row(alpha, *(f"{change:.1g}" for change in changes))


if __name__ == "__main__":
    header("Check", "Measured", "Bound")
    for check in (search, enumeration, policy, recovery, lattice, horizon):
        check()
