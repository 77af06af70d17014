"""Real participants, from the folder named by DICESWEEP_REAL_DATA."""

import numpy as np
import pandas as pd
import pytest

import dicesweep
from tests.reference import colours, fits


def slow_loglik(trials, beliefs_of, cap, alpha):
    x, y = [], []
    for ratio, rows in trials.groupby("ratio"):
        tree, steps = colours.game_tree(beliefs_of(ratio), cap, alpha), colours.decisions(rows, cap)
        x, y = x + [np.subtract(*tree(a, b)) for a, b, _ in steps], y + [step[2] for step in steps]
    return fits.best_loglik(np.array(x), np.array(y))


def assert_sample_matches(run, trials, by, beliefs_of, cap):
    for row in run.estimates.dropna(subset="alpha").sample(5, random_state=0).to_dict("records"):
        own = trials[(trials["participant"] == row["participant"]) & (trials[by] == row[by])]
        assert slow_loglik(own, beliefs_of, cap, row["alpha"]) == pytest.approx(row["loglik"], abs=1e-5)
        assert (
            max(slow_loglik(own, beliefs_of, cap, a) for a in [0, *np.geomspace(1e-5, 0.5, 60)]) < row["loglik"] + 0.01
        )


def test_beads(fit, real):
    run = fit(real / "beads.csv", task="beads", max_draws=20, by="cost", participants=real / "beads_participants.csv")
    assert len(run.estimates) == 342
    assert run.estimates.groupby("cost")["alpha"].median().tolist() == pytest.approx([0, 0.0008, 0.006], rel=0.25)
    people = run.table("people")
    assert (people["alpha_pooled_cost_0.4"] > people["alpha_pooled_cost_0"]).sum() >= 110
    rise = run.table("groups").query("contrast == 'cost: 0.4 - 0' and parameter == 'alpha'").iloc[0]
    assert rise["effect_low"] > 1 and rise["p_holm"] < 0.001
    trials = pd.read_csv(real / "beads.csv", dtype={"participant": str, "cost": str})
    assert_sample_matches(run, trials, "cost", colours.beads_beliefs, 20)


def test_box(fit, real):
    run = fit(real / "box.csv", task="box", by="condition")
    assert len(run.estimates) == 1044
    beliefs = colours.box_beliefs(25)
    assert_sample_matches(run, pd.read_csv(real / "box.csv").assign(ratio=0), "condition", lambda _: beliefs, 25)


@pytest.mark.parametrize(
    ("unit", "points", "factors", "g2_grid"),
    [
        ("published_unit", 21, {"half-range": 98.85, "reduced-normal": 159.93}, {"R": 7019.93}),
        ("published_unit", 41, {"fitted": 74.46}, {"R": 7016.71, "Q": 6997.61}),
        (
            "participant",
            41,
            {"fitted": -139.11, "half-range": 34.16, "reduced-normal": 100.57},
            {"R": 6079.10, "Q": 6440.21},
        ),
    ],
)
def test_gambles(client, real, unit, points, factors, g2_grid):
    run = dicesweep.gambles_fit(real / "gambles.csv", column={"participant": unit}, points=points, client=client)
    totals = run.table("totals").set_index("model")
    found = run.table("robustness").groupby("value")["log_bayes_factor"].sum().rename({str(points): "fitted"})
    assert found[list(factors)].to_dict() == pytest.approx(factors, abs=0.01)
    assert totals["g2_grid"][list(g2_grid)].to_dict() == pytest.approx(g2_grid, abs=0.01)
