"""A task of your own: beads from one of three jars, each with 60% of its own colour. Data are simulated."""

import sys

import numpy as np

import dicesweep

CAP = 12
JARS = 0.2 + 0.4 * np.eye(3)  # [jar, colour]


class ThreeJars:
    name = "three-jars"
    colours = "RGB"  # the letters in `seen`, in the order of trials.counts

    def rewards(self, trials, alphas, tables):
        """continue = E[V after one more bead] - α, and V = max(stop, continue), on the counts (r, g, b)."""
        counts = np.moveaxis(np.indices((CAP + 1,) * 3), 0, -1)
        belief = np.exp(counts @ np.log(JARS).T)
        belief /= belief.sum(axis=-1, keepdims=True)
        stop, next_bead = belief.max(axis=-1)[..., None], belief @ JARS
        V, x = stop + 0 * alphas, np.zeros((*counts.shape[:3], alphas.size))
        for drawn in range(CAP - 1, -1, -1):
            r, g, b = np.nonzero(counts.sum(axis=-1) == drawn)
            after = np.stack([V[r + 1, g, b], V[r, g + 1, b], V[r, g, b + 1]], axis=1)
            x[r, g, b] = np.einsum("sc,sca->sa", next_bead[r, g, b], after) - alphas - stop[r, g, b]
            V[r, g, b] = stop[r, g, b] + np.maximum(x[r, g, b], 0)
        return x[tuple(trials.counts.T)]

    def draw(self, rng, ratio, length):
        """Optional: with this, dicesweep can simulate the task."""
        jar = rng.integers(3, size=ratio.size)
        beads = rng.multinomial(1, JARS[jar][:, None, None], (jar.size, 1, length)).argmax(axis=-1)
        return dicesweep.Draws(beads, truth=jar)


task = {"task": "beads", "max_draws": CAP, "model": ThreeJars()}
trials = dicesweep.simulate(n=40, rounds=10, alpha=[0.005, 0.03], beta=60, **task)
trials["group"] = np.where(trials["true_alpha"] > 0.01, "hasty", "careful")
cluster = sys.argv[1] if len(sys.argv) > 1 else "local"  # or slurm, or a scheduler's address
run = dicesweep.fit(trials, "three-jars-run", cluster=cluster, **task)
print(run.table("groups")[["parameter", "contrast", "effect", "p_holm"]])
