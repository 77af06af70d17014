"""β by IRLS, the search for α, the thesis's procedure, and the intervals."""

import shutil

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import expit, log_expit

import dicesweep
from dicesweep.fitting.axes import LATTICE
from dicesweep.fitting.evidence import loglik_grid
from dicesweep.fitting.irls import fit_betas
from tests.helpers import BEADS, DATA, HIT_MISS, read, throws
from tests.reference import fits


@pytest.fixture(scope="module")
def cells():
    rng = np.random.default_rng(0)
    x = rng.normal(0.01, 0.03, (80, 20)) * np.geomspace(0.1, 10, 20)
    y = (rng.random(80) < expit(x[:, :10].sum(axis=1) * 20)).astype(np.int8)
    return x, y


@pytest.fixture(scope="module")
def traps(fit):
    return fit(DATA / "traps.csv", **HIT_MISS)


def test_beta_matches_statsmodels(cells):
    x, y = cells
    expected = [sm.GLM(y, column, sm.families.Binomial()).fit(tol=1e-13) for column in x.T]
    betas, logliks = fit_betas(x, y, signed=True)
    assert_allclose(betas, [result.params[0] for result in expected], rtol=1e-6)
    assert_allclose(logliks, [result.llf for result in expected], rtol=1e-10)
    assert_allclose(fit_betas(-x, y, signed=True)[0], -betas, rtol=1e-9)
    assert_allclose(fit_betas(-x, y)[0], np.maximum(-betas, 0), rtol=1e-9)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_reported_beta_matches_r(traps):
    inner = traps.estimates.query("status in ('ok', 'alpha_at_zero')")
    rows = traps.table("rewards").merge(inner[["participant"]]).rename(columns={"participant": "cell"})
    assert_allclose(inner["beta"], fits.r_glm(rows[["cell", "x", "y"]], strict=True)[0], rtol=1e-6)


def test_the_likelihood_grid_matches_scipy(cells):
    (x, y), betas = cells, np.geomspace(0.5, 1e4, 48)
    expected = log_expit((x.T * (2 * y - 1))[..., None] * betas).sum(axis=1)
    assert_allclose(loglik_grid(x, y, betas, np.array([0, y.size]))[0], expected, rtol=2e-6, atol=2e-5)


def test_every_trap_is_avoided(traps):
    both = traps.estimates.merge(read("expected_traps.csv"), on="participant", suffixes=("", "_expected"))
    assert_allclose(both["loglik"], both["loglik_expected"], rtol=0, atol=0.01)
    assert ((both["status"] == "beta_at_max") == (both["beta_expected"] == 10_000)).all()
    assert (both.query("kind == 'alpha_at_zero'")["status"] == "alpha_at_zero").all()
    assert both["beta"].between(0, 10_000).all()


def test_no_fine_grid_beats_the_search(fit):
    trials = dicesweep.simulate(n=60, alpha="0.0005:0.03", beta="10:500", seed=3, model="hit-miss")
    grid = np.r_[0, np.geomspace(1e-6, 0.5, 1499)]
    found = fit(trials, model="hit-miss").estimates.set_index("participant")["loglik"]
    for person, rows in dicesweep.rewards(trials, alpha=grid, model="hit-miss").groupby("participant"):
        x, y = rows["x"].to_numpy().reshape(-1, grid.size), rows["y"].to_numpy()[:: grid.size]
        assert fit_betas(x, y)[1].max() < found[person] + 0.01


def test_reported_values_follow_from_the_stored_rewards(fit, beads):
    run = fit(beads, **BEADS)
    estimates = run.estimates.set_index("participant")
    for person, rows in run.table("rewards").groupby("participant"):
        row = estimates.loc[person]
        assert row["loglik"] == pytest.approx(fits.loglik(rows["x"], rows["y"], row["beta"]), abs=1e-9)
        assert row["loglik"] == pytest.approx(fits.best_loglik(rows["x"], rows["y"]), abs=1e-7)
        assert (row["aic"], row["bic"]) == pytest.approx(
            (4 - 2 * row["loglik"], 2 * np.log(len(rows)) - 2 * row["loglik"])
        )
    assert (estimates["alpha_low"].le(estimates["alpha"]) & estimates["alpha"].le(estimates["alpha_high"])).all()


def test_statuses_and_flat_profiles(fit):
    seen = {"never looks": [""] * 8, "contrary": ["AB"] * 3 + [""] * 30 + ["A" * 19], "absent": [None]}
    trials = pd.DataFrame(
        [(name, text) for name, texts in seen.items() for text in texts], columns=["participant", "seen"]
    )
    run = fit(trials.assign(choice=np.where(trials["seen"].isna(), "", "A")), **BEADS)
    rows = run.estimates.set_index("participant")
    assert rows["status"].to_dict() == {"never looks": "beta_at_max", "contrary": "no_signal", "absent": "excluded"}
    assert np.isnan(rows["alpha"]["contrary"])
    assert rows["reason"]["absent"] == "no decisions"
    flat = run.table("profiles").query("participant == 'never looks'")
    assert rows["alpha"]["never looks"] == flat["alpha"][flat["loglik"] >= flat["loglik"].max() - 1e-6].min() < 0.25


def thesis_by_hand(trials):
    def best(low, high):
        grid = np.linspace(low, high, 10)
        table = dicesweep.rewards(trials, alpha=grid, **HIT_MISS)
        scores = [
            max(fits.best_loglik(s * rows["x"], rows["y"]) for s in (1, -1)) for _, rows in table.groupby("alpha")
        ]
        return grid, int(np.argmax(scores))

    grid, k = best(0, 0.01)
    if k:
        grid, k = best(0.01, 0.1) if k == 9 else best(grid[k - 1], grid[k + 1])
        return grid[k]
    return next((grid[k] for grid, k in (best(0, 1.1 * 10.0**-n) for n in range(3, 7)) if k), 1.1e-7)


def test_the_thesis_preset_follows_the_published_grids(fit):
    trials = read("traps.csv")
    extra = [throws([1], [1], [1], [1], participant="once"), throws([1] * 20, [1], [1], [1], participant="long")]
    run = fit(pd.concat([trials, *(part.assign(round=1) for part in extra), trials.assign(round=2)]), preset="thesis")
    rows = run.estimates.set_index("participant")
    assert rows["status"][["once", "long"]].tolist() == ["excluded"] * 2
    for person, own in trials.groupby("participant"):
        if rows["status"][person] != "beta_at_max":
            assert rows["alpha"][person] == pytest.approx(thesis_by_hand(own), rel=1e-9)
    assert (rows["beta"] < 0).any() or (run.table("profiles")["beta"] < 0).any()
    assert (
        len(run.table("rewards")) == (run.table("profiles").groupby("participant").size() * rows["n_decisions"]).sum()
    )


def test_many_rounds_give_the_truth_back_within_the_intervals(fit):
    trials = dicesweep.simulate(n=150, rounds=10, alpha="0.001:0.02", beta="20:300", fresh_dice=True, seed=5)
    rows = fit(trials).estimates.merge(trials[["participant", "true_alpha", "true_beta"]].drop_duplicates())
    assert 0.9 <= rows["true_alpha"].between(rows["alpha_low"], rows["alpha_high"]).mean() <= 0.99
    for name in ("alpha", "beta"):
        assert rows[name].corr(rows[f"true_{name}"], "spearman") > 0.9
        assert rows[f"{name}_pooled"].corr(rows[f"true_{name}"], "spearman") > 0.9
        assert (rows[f"{name}_pooled"] / rows[f"true_{name}"]).median() == pytest.approx(1, abs=0.1)


def test_intervals_cover_a_true_zero(fit):
    trials = dicesweep.simulate(n=500, alpha=0, beta="20:300", model="hit-miss", fresh_dice=True, seed=6)
    assert 0.92 <= (fit(trials, model="hit-miss").estimates["alpha_low"] == 0).mean() <= 0.98


def test_a_cost_past_the_range_is_flagged(fit):
    def eager(trials, alphas):
        return 2 - trials.drawn[:, None] / 2 - alphas

    trials = pd.DataFrame({"participant": "p", "seen": ["A", "AB", "ABA", "AB"]})
    row = fit(trials, model=eager, **BEADS).estimates.iloc[0]
    assert (row["status"], row["alpha"]) == ("alpha_at_max", 0.5)


def test_x_between_the_shared_alphas_is_close_to_its_own_solve(fit):
    run = fit(trials := read("traps.csv"), horizon=10)
    for person, stored in run.table("rewards").groupby("participant"):
        solved = dicesweep.rewards(trials[trials["participant"] == person], alpha=stored["alpha"].iloc[0], horizon=10)
        assert_allclose(stored["x"], solved["x"], rtol=0, atol=5e-4)
    refined = run.table("profiles").query("participant == 'T03' and alpha < 0.02")
    assert refined["loglik"].is_unique and not refined["alpha"].isin(LATTICE).all()
