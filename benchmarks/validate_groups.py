"""Error rates and power of the group tests. Each figure is from 1,000 studies of a large fitted pool."""

from functools import partial

import numpy as np

from benchmarks.measure import header, row
from dicesweep import fit
from dicesweep.analysis import groups, recovery, results, simulation
from dicesweep.analysis.contrasts import Regression
from dicesweep.analysis.sample_size import rejection_rates
from dicesweep.fitting import plan
from dicesweep.settings import Settings

POOL, STUDIES = 6000, 1000
DESIGNS = {
    "dice, 207 and 38, one round": ({}, 1, (207, 38)),
    "beads, 40 and 40, four trials": ({"task": "beads", "ratio": 0.7, "max_draws": 20}, 4, (40, 40)),
}


def truths(shape, rng):
    """A third of people have α = 0, except in the plain population."""
    if shape == "plain":
        return np.exp(rng.uniform(np.log([0.001, 20]), np.log([0.02, 300]), (POOL, 2))).T
    if shape == "skewed":
        alphas, betas = 0.001 * np.exp(rng.gamma(2, 0.6, POOL)), 200 * np.exp(-rng.gamma(2, 0.45, POOL))
    else:
        first = rng.random(POOL) < 0.4
        alphas, betas = rng.lognormal(np.log([np.where(first, 0.012, 0.002), np.where(first, 35, 150)]), 0.3)
    return np.minimum(alphas, 0.1) * (rng.random(POOL) > 1 / 3), betas


def fitted_pools(options, rounds, arms, rng):
    """The likelihoods and mean samples of each arm's people, and the fit numbers of each arm."""
    settings = Settings(rounds=(rounds,), **options)
    task = simulation.Task(plan.one_observer(settings), settings, rng)
    parts = {name: task.observe(alphas.clip(0, 0.5).round(4), betas) for name, (alphas, betas) in arms.items()}
    run = fit(recovery.as_one_study(parts, "arm"), **options)
    likelihoods = groups.stored_likelihoods(partial(results.stored_grids, run.store, "exact"), len(run.estimates))
    samples = run.table("behaviour")["samples"].fillna(0).to_numpy()
    return likelihoods, samples, dict(zip(arms, np.arange(len(samples)).reshape(len(arms), -1), strict=True))


def error_rates(design, shape, rng):
    (options, rounds, sizes), (alphas, betas) = DESIGNS[design], truths(shape, rng)
    changes = {"none": (1, 1), "β / 4": (1, 0.25), "α × 4": (4, 1), "α × 2": (2, 1), "α × 5": (5, 1)}
    arms = {name: (alphas * a, betas * b) for name, (a, b) in changes.items() if shape == "plain" or a in (1, 4)}
    likelihoods, samples, pools = fitted_pools(options, rounds, arms, rng)
    for name, pool in pools.items():
        drawn = (50, 50) if name == "α × 5" and options else sizes
        rates = rejection_rates(likelihoods, samples, (pools["none"], pool), drawn, STUDIES, rng)
        row(design.replace("40", str(drawn[1])), shape, name, *(f"{rate:.1%}" for rate in rates.values()))


def confounded(design, rng):
    """A score sets α and β, and the groups differ in nothing but that score."""
    (options, rounds, sizes), score = DESIGNS[design], rng.normal([[0], [1]], 1, (2, POOL))
    arms = {
        str(k): (rng.lognormal(np.log(0.003) + 0.6 * z, 0.6), rng.lognormal(np.log(80) - 0.4 * z, 0.5))
        for k, z in enumerate(score)
    }
    likelihoods, samples, pools = fitted_pools(options, rounds, arms, rng)
    rejections = []
    for _ in range(STUDIES):
        drawn = np.concatenate([rng.choice(pool, size) for pool, size in zip(pools.values(), sizes, strict=True)])
        tests = Regression(
            np.c_[drawn >= POOL, score.ravel()[drawn]], np.arange(drawn.size), likelihoods[drawn], samples[drawn]
        )
        rejections.append(
            [tests.test(name, np.array([1.0, 0])).p_value < 0.05 for name in ("alpha", "beta", "samples")]
        )
    row(design, "by a covariate", "none, once adjusted", *(f"{rate:.1%}" for rate in np.mean(rejections, axis=0)), "")


if __name__ == "__main__":
    header("Design", "Population", "True difference", "Test of α", "Of β", "Of samples", "Rank test of samples")
    for k, design in enumerate(DESIGNS):
        for seed, shape in enumerate(("plain", "skewed", "two clusters")):
            error_rates(design, shape, np.random.default_rng([31, k, seed]))
        confounded(design, np.random.default_rng([32, k]))
