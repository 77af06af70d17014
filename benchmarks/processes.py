"""Whole commands, from start to exit, against their yardsticks."""

import numpy as np

import dicesweep
from benchmarks import studies
from benchmarks.measure import SCRATCH, command, duration, header, median_cost, process, real_data, remove, row, seconds
from tests.reference import plain


def within(work, cost, yardstick, theirs, target):
    row(
        work,
        duration(cost.seconds),
        f"{cost.megabytes:.0f}",
        yardstick,
        duration(theirs),
        f"{cost.seconds / theirs:.2f}×",
        f"{target}×",
    )


def main():
    real, thesis, exact = real_data(), SCRATCH / "thesis.csv", SCRATCH / "exact.csv"
    studies.thesis_like().to_csv(thesis, index=False)
    studies.with_groups(dicesweep.simulate(n=250, rounds=2, seed=7, **studies.SPANS)).to_csv(exact, index=False)
    beads = [real / "beads.csv", "--task", "beads", "--max-draws", 20, "--by", "cost"]
    fits = {
        "`fit --preset thesis`, 250 people": ([thesis, "--preset", "thesis"], 2.5),
        "Default `fit`, 250 people × 2 rounds": ([exact], 4),
        "Real beads, with groups and report": ([*beads, "--participants", real / "beads_participants.csv"], 4),
        "Real box, with groups and report": ([real / "box.csv", "--task", "box", "--by", "condition"], 4),
    }
    header("Command", "Time", "Peak MB", "Yardstick", "Its time", "Ratio", "At most")
    for work, (arguments, target) in fits.items():
        command("fit", *arguments)
        turns = [(command("fit", *arguments), process("-m", "benchmarks.empty_dask")) for _ in range(5)]
        ours, empty = map(median_cost, zip(*turns, strict=True))
        within(work, ours, "empty Dask script", empty.seconds, target)

    alphas = np.geomspace(1e-5, 0.05, 32)
    plain.ExactOnGrid(alphas, 5), plain.lattice(40)
    tables = seconds(lambda: plain.ExactOnGrid(alphas, 40), 1, warm=False)
    uncached = command("fit", exact, repeats=3, before=lambda: remove(SCRATCH / "cache"))
    within("Default `fit`, empty table cache", uncached, "plain tables for 32 α", tables, 0.5)
    power = command("power", "--n", "207:43", "--rounds", 2, "--alpha-ratio", 2, "--studies", 200, repeats=3)
    within(
        "`power`, 200 studies of 250 people", power, "the default `fit`", command("fit", exact, repeats=3).seconds, 10
    )

    dicesweep.simulate(SCRATCH / "gambles.csv", task="gambles", n=1000)
    dicesweep.simulate(few := SCRATCH / "few.csv", n=25, rounds=2, **studies.SPANS)
    header("Command", "Time", "Peak MB")
    others = {
        "`--help`": lambda: process("-m", "dicesweep", "--help", repeats=5),
        "First ever `fit --preset thesis` (compiles)": lambda: command(
            "fit", thesis, "--preset", "thesis", NUMBA_CACHE_DIR=str(SCRATCH / "a")
        ),
        "First ever `demo` (compiles, builds tables)": lambda: command(
            "demo", NUMBA_CACHE_DIR=str(SCRATCH / "b"), DICESWEEP_CACHE=str(SCRATCH / "c")
        ),
        "`gambles fit`, 1,000 people, 101 points": lambda: command(
            "gambles", "fit", SCRATCH / "gambles.csv", "--points", 101
        ),
        "`fit --horizon 100`, 25 people, empty table cache": lambda: command("fit", few, "--horizon", 100),
    }
    for work, measure in others.items():
        cost = measure()
        row(work, duration(cost.seconds), f"{cost.megabytes:.0f}")


if __name__ == "__main__":
    main()
