"""The kernels against their baselines, side by side on one core."""

import warnings
from functools import partial

import numpy as np
import pandas as pd

import dicesweep
from benchmarks import studies
from benchmarks.measure import SCRATCH, duration, header, in_turns, one_core, row, seconds
from dicesweep.fitting.decisions import decisions
from dicesweep.fitting.gambles.grid_sum import grid_sum
from dicesweep.fitting.gambles.job import FITTED, evidence_work
from dicesweep.fitting.irls import fit_betas
from dicesweep.fitting.solving import shared_tables
from dicesweep.models.colours import Box
from dicesweep.models.dice.observers import dice_observer
from dicesweep.observer import Trials
from dicesweep.settings import Settings
from dicesweep.sweep import sharing
from dicesweep.trials.gambles import read_choices
from dicesweep.trials.reader import read_study
from tests.helpers import BEADS, HIT_MISS, throws
from tests.reference import colours, fits, gambles, plain

ALPHAS = np.geomspace(1e-5, 0.05, 64)


def faster(work, baseline, theirs, ours, target):
    row(
        work,
        baseline,
        duration(theirs),
        duration(ours),
        f"{theirs / ours:,.{1 if theirs < 100 * ours else 0}f}×",
        f"{target}×",
    )


def plain_rewards(trials):
    rounds = (studies.histories(own) for _, own in trials.groupby("participant"))
    return np.array([np.subtract(*plain.hit_miss(h, ALPHAS, plain.TABLE_2[len(h) - 1])) for r in rounds for h in r])


def hit_miss():
    one = throws(*np.random.default_rng(1).integers(1, 7, (4, 7)))
    study, observer = read_study([one], Settings()), dice_observer("hit-miss", reserve=0)
    ours = partial(observer.rewards, decisions(study.samples, study.rules), ALPHAS)
    np.testing.assert_allclose(ours().x, plain_rewards(one), atol=1e-12)
    faster("Hit-miss, one round, 64 α", "`plain.py`", *in_turns(partial(plain_rewards, one), ours), 20)

    trials = studies.thesis_like()
    ours = partial(dicesweep.rewards, trials, alpha=ALPHAS, **HIT_MISS)
    theirs = seconds(partial(plain_rewards, trials), 1, warm=False)
    faster("`rewards`, 250 people, 64 α", "`plain.py`", theirs, seconds(ours), 200)

    table = ours()
    people = [
        (own["x"].to_numpy().reshape(-1, 64), own["y"].to_numpy()[::64]) for _, own in table.groupby("participant")
    ]
    cells = table.assign(cell=table.groupby(["participant", "alpha"]).ngroup())[["cell", "x", "y"]]
    ours = seconds(lambda: [fit_betas(x, y, signed=True) for x, y in people])
    faster("Their 16,000 β fits", "R's `glm`", fits.r_glm(cells, strict=False)[1], ours, 100)


def box():
    task = colours.MarkovTask(colours.box_beliefs(25), 25)
    counts = np.array([state for state in task.index if sum(state) < 25], np.int16)
    zeros = np.zeros(len(counts), np.int8)
    ours = partial(Box(cap=25).rewards, Trials(counts[:, None], zeros * np.nan, zeros, zeros, zeros, zeros), ALPHAS)
    warnings.filterwarnings("ignore", "infinite horizon")
    np.testing.assert_allclose(ours().x[:, 30], task.x(ALPHAS[30]), atol=1e-12)
    faster(
        "Box values, 64 α", "QuantEcon", seconds(lambda: [task.x(alpha) for alpha in ALPHAS]), seconds(ours, 101), 100
    )


def exact_tables():
    alphas, observer = ALPHAS[::2].copy(), dice_observer("exact")
    graphs = [sharing.graph(shared) for shared in shared_tables(observer, alphas)]
    ours = seconds(lambda: [sharing.get(*graph, num_workers=1) for graph in graphs], 3)
    plain.ExactOnGrid(alphas, 5), plain.lattice(40)
    theirs = seconds(lambda: plain.ExactOnGrid(alphas, 40), 1, warm=False)
    faster("Exact tables, horizon 40, 32 α", "`plain.ExactOnGrid`", theirs, ours, 15)


def evidence():
    trials, settings = dicesweep.simulate(task="gambles", n=100, model="Q"), Settings(task="gambles")
    job, people = evidence_work(read_choices([trials], settings), settings)[1]
    ours = partial(grid_sum, job.grids[FITTED], list(people.values()))
    direct = partial(gambles.log_evidence, gammas=(-5, 5), choices=gambles.counts(trials), points=41)
    np.testing.assert_allclose(ours().log_evidence, blocked_numpy(gambles.counts(trials)), atol=1e-4)
    theirs = seconds(partial(direct, gambles.model_q_by_expm), 1, warm=False)
    faster("Evidence of Q, 100 people, 41⁴ points", "batched `expm`", theirs, seconds(ours), 25)
    faster(
        "Evidence of Q, 100 people, 41⁴ points",
        "blocked NumPy",
        *in_turns(partial(blocked_numpy, gambles.counts(trials)), ours),
        3,
    )


def blocked_numpy(choices, points=41):
    """The closed form, in blocks that fit the cache, with 17 Gauss nodes for the sum over m."""
    a, b, m, gamma = (np.linspace(*gambles.RANGES[name], points) for name in ("a", "b", "m", "Q"))
    basis = np.linalg.qr(np.polynomial.legendre.legvander(2 * m - 1, 16))[0]
    nodes, vectors = np.linalg.eigh(basis.T @ (m[:, None] * basis))
    weights, total = vectors[0] ** 2, np.zeros(len(choices))
    for power in a:
        for plan, final in zip(*gambles.model_q(power, b[:, None, None], gamma[:, None]), strict=True):
            logs = np.log(1e-5 + (1 - 1e-5) * gambles.joint(plan, final, nodes[:, None, None]))
            total += weights.repeat(points) @ np.exp(logs.reshape(-1, 68) @ choices.T)
    return np.log(total / points**3)


def reading():
    header("Reading and checking a million rows", "`pandas.read_csv`", "`check`", "Ratio", "Target")
    for name, people, options in (
        ("dice", 25_000, {"fresh_dice": True, "rounds": 2}),
        ("beads", 10_000, BEADS | {"rounds": 100}),
    ):
        trials = dicesweep.simulate(n=people * (2 if name == "dice" else 1), alpha=0.01, beta=60, **options)
        trials = trials[trials["participant"] < trials["participant"][1_000_000 - 1]]
        trials.filter(regex="^(?!true_|loaded)").to_csv(path := SCRATCH / "million.csv", index=False)
        check = partial(dicesweep.check, path, **(BEADS if name == "beads" else {}))
        theirs, ours = in_turns(partial(pd.read_csv, path), check, repeats=11)
        row(name, duration(theirs), duration(ours), f"{ours / theirs:.2g}×", "at most 3×")


if __name__ == "__main__":
    with one_core():
        header("Work", "Baseline", "Baseline's time", "Ours", "Faster by", "Target")
        for benchmark in (hit_miss, box, exact_tables, evidence, reading):
            benchmark()
