"""How often the 95% interval holds the true α, for 1,000 seeded simulated people in each cell."""

import dicesweep
from benchmarks.measure import header, row

TASKS = {
    "dice, exact": {},
    "dice, hit-miss": {"model": "hit-miss"},
    "beads": {"task": "beads", "ratio": 0.7, "max_draws": 20},
    "box": {"task": "box"},
}


def coverage(seed, task, **truth):
    fresh = {} if "task" in task else {"fresh_dice": True}
    trials = dicesweep.simulate(n=1000, beta="20:300", seed=seed, **truth, **task, **fresh)
    rows = dicesweep.fit(trials, **task).estimates.merge(trials[["participant", "true_alpha"]].drop_duplicates())
    return rows["true_alpha"].between(rows["alpha_low"], rows["alpha_high"]).mean()


if __name__ == "__main__":
    header("Task", "One round, α = 0", "α from 0.001 to 0.02", "Ten rounds, α = 0", "α from 0.001 to 0.02")
    cells = [{"rounds": rounds, "alpha": alpha} for rounds in (1, 10) for alpha in (0, "0.001:0.02")]
    for name, task in TASKS.items():
        row(name, *(f"{coverage(500 + k, task, **cell):.1%}" for k, cell in enumerate(cells)))
