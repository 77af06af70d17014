"""Rivals, extra terms, evidence, pooling and the table of people."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import betaln, log_expit, logsumexp
from scipy.stats import norm

import dicesweep
from dicesweep.analysis.comparison import cohort_shares
from dicesweep.analysis.pooling import pool
from dicesweep.analysis.results import stored_grids
from dicesweep.fitting.terms import fit_terms
from tests.helpers import BEADS


@pytest.fixture(scope="module")
def noisy():
    return dicesweep.simulate(n=5, rounds=40, alpha=0.01, beta=15, seed=2, **BEADS)


@pytest.fixture(scope="module")
def run(fit, noisy):
    return fit(noisy, terms="intercept,count", model=["exact", "rising-cost"], **BEADS)


def test_rivals_match_statsmodels(run):
    table = run.table("comparison").set_index(["participant", "model"])
    for person, rows in run.table("rewards").query("model == 'exact'").groupby("participant"):
        for rival, columns in {"constant": [], "count": ["draws"], "threshold": ["r_stop"]}.items():
            expected = sm.Logit(rows["y"], rows[columns].assign(one=1)).fit(disp=0)
            found = table.loc[(person, rival), ["loglik", "aic", "bic"]]
            assert found.tolist() == pytest.approx([expected.llf, expected.aic, expected.bic], abs=1e-7)
        evidence = betaln(rows["y"].sum() + 1, (1 - rows["y"]).sum() + 1)
        assert table["log_evidence"][person, "constant"] == pytest.approx(evidence, abs=1e-3)


def test_extra_terms_match_statsmodels(run, noisy):
    for row in run.table("comparison").query("model == 'exact+intercept+count' and beta > 0").itertuples():
        rows = dicesweep.rewards(noisy[noisy["participant"] == row.participant], alpha=row.alpha, **BEADS)
        expected = sm.Logit(rows["y"], rows.assign(one=1)[["x", "one", "draws"]]).fit(disp=0)
        assert_allclose([row.beta, row.intercept, row.count, row.loglik], [*expected.params, expected.llf], atol=1e-4)
        assert row.aic == pytest.approx(8 - 2 * expected.llf)


@pytest.mark.parametrize("terms", [("count",), ("intercept",), ("count", "intercept")])
def test_terms_are_refitted_where_beta_meets_a_bound(terms):
    rng = np.random.default_rng(3)
    x, drawn = rng.normal(0, 0.05, 400), rng.integers(10, size=400)
    y = (30 * x + 0.5 - 0.1 * drawn + rng.logistic(size=400) > 0) * 1
    Z = pd.DataFrame({"intercept": 1.0, "count": drawn})[list(terms)].to_numpy(float)
    free, at_zero, at_max = fit_terms(terms, np.c_[x, -x, x / 1000], SimpleNamespace(y=y, drawn=drawn)).T
    expected = sm.Logit(y, np.c_[x, Z]).fit(disp=0)
    assert_allclose(free, [expected.llf, *expected.params], rtol=1e-6)
    for found, beta, offset in ((at_zero, 0, 0 * x), (at_max, 10_000, 10 * x)):
        expected = sm.Logit(y, Z, offset=offset).fit(disp=0)
        assert_allclose(found, [expected.llf, beta, *expected.params], rtol=1e-6)


def test_evidence_is_the_mean_likelihood_on_the_stored_grid(run, noisy):
    grid, person = run.record["grid"], noisy["participant"][0]
    rows = dicesweep.rewards(noisy[noisy["participant"] == person], alpha=grid["alpha"], **BEADS)
    toward = (rows["x"] * (2 * rows["y"] - 1)).to_numpy().reshape(-1, len(grid["alpha"]), 1)
    expected = log_expit(toward * grid["beta"]).sum(axis=0)
    stored = run.table("grids").query("model == 'exact' and participant == @person")["loglik"].iloc[0]
    assert_allclose(stored, expected.ravel(), rtol=1e-5)
    assert run.estimates["log_evidence"][0] == pytest.approx(logsumexp(expected) - np.log(expected.size), abs=1e-3)


def test_cohort_shares_match_dirichlet_draws():
    counts = np.array([14, 4, 2])
    share, exceedance = cohort_shares(np.repeat(np.eye(3) * 50, counts, axis=0))
    assert_allclose(share, (counts + 1) / 23)
    leads = np.bincount(np.random.default_rng(0).dirichlet(counts + 1, 200_000).argmax(axis=1)) / 200_000
    odds = np.exp(np.log(2) + betaln(15, 5) + betaln(20, 3) + 20 * np.log(3))  # differing shares against equal ones
    assert_allclose(exceedance, (odds * leads + 1 / 3) / (odds + 1), atol=2e-3)
    assert_allclose(cohort_shares(np.zeros((20, 3)))[1], 1 / 3)


def test_pooling_is_blind_to_groups_and_beats_lone_fits(fit, beads):
    plain, grouped = fit(beads, **BEADS).estimates, fit(beads.assign(group=beads["true_beta"] > 30), **BEADS).estimates
    assert_allclose(plain[["alpha_pooled", "beta_pooled"]], grouped[["alpha_pooled", "beta_pooled"]])
    truth = beads.drop_duplicates("participant").reset_index()
    for name in ("alpha", "beta"):
        errors = [(plain[column] - truth[f"true_{name}"]).abs().mean() for column in (f"{name}_pooled", name)]
        assert errors[0] < errors[1]


def test_people_have_their_conditions_as_columns(fit):
    rows = [("007", "a b", "AA", 1), ("007", "a b", "ABAA", 0), ("007", "-1", "A", 1), ("7", "-1", "BBB", 1)]
    trials = pd.DataFrame(rows, columns=["participant", "kind", "seen", "correct"])
    scores = pd.DataFrame({"participant": ["7", "007"], "IQ": [90, 110]})
    people = fit(trials, by="kind", participants=scores, **BEADS).table("people").set_index("participant")
    first = people.loc["007"]
    assert first[["IQ", "samples_kind_a_b", "share_at_most_two_kind_a_b", "accuracy_kind_a_b"]].tolist() == [
        110,
        3,
        0.5,
        0.5,
    ]
    assert first["certainty_at_stop_kind_a_b"] == pytest.approx(0.49 / 0.58)
    assert people["samples_kind_minus1"].tolist() == [1, 3]
    assert np.isnan(people["samples_kind_a_b"]["7"])


def test_exclusions_come_before_pooling_and_are_counted(fit, beads):
    means = beads[beads["trial"] != 1].groupby("participant")["seen"].agg(lambda seen: seen.str.len().mean())
    run = fit(beads.assign(group="g"), exclude="trial=1", min_samples=3, **BEADS)
    kept = fit(beads[(beads["trial"] != 1) & beads["participant"].map(means >= 3)], **BEADS).estimates
    assert 0 < len(kept) < 60
    assert_allclose(run.estimates.query("status != 'excluded'")["alpha_pooled"], kept["alpha_pooled"])
    counts = run.table("exclusions").set_index("reason")
    assert counts["trials"]["excluded by trial=1"] == 60
    assert counts["fits_excluded"]["fewer than 3 samples on average"] == 60 - len(kept)


def test_the_evidence_of_rivals_and_terms_matches_a_direct_sum(fit, noisy):
    trials = noisy[noisy["participant"] == noisy["participant"][0]][:15]
    run = fit(trials, terms="intercept", **BEADS)
    found, grid = run.table("comparison").set_index("model")["log_evidence"], run.record["grid"]
    rows = dicesweep.rewards(trials, alpha=grid["alpha"], **BEADS)
    x, first = rows["x"].to_numpy().reshape(-1, len(grid["alpha"])), rows[rows["alpha"] == 0]
    sign = 2 * first["y"].to_numpy() - 1
    logits = np.geomspace(0.5, 500, 32)[:, None, None] * (
        np.linspace(0.25, 1.5, 48)[:, None] - first["r_stop"].to_numpy()
    )
    assert found["threshold"] == pytest.approx(logsumexp(log_expit(logits * sign).sum(axis=2), b=1 / 32 / 48), abs=1e-3)
    intercepts = np.linspace(-8, 8, 81)
    logliks = [log_expit(sign[:, None, None] * (x[..., None] * grid["beta"] + c)).sum(axis=0) for c in intercepts]
    weights = norm.pdf(intercepts, 0, 2.5)[:, None, None] * 0.2 / logliks[0].size
    assert found["exact+intercept"] == pytest.approx(logsumexp(logliks, b=weights), abs=0.05)


def test_a_weak_fit_is_drawn_to_its_cohort(fit):
    def pooled(alpha):
        cohort = dicesweep.simulate(n=100, rounds=20, alpha=alpha, beta=60, **BEADS)
        weak = pd.DataFrame({"participant": ["weak"], "seen": "ABAA", "choice": "A"})
        return fit(pd.concat([weak, cohort]), **BEADS).estimates["alpha_pooled"][0]

    assert 0.001 < pooled(0.003) < 0.006 < 0.015 < pooled(0.03) < 0.06


def test_misfit_draws_together_people_who_sampled_alike(fit, beads):
    run = fit(beads, **BEADS)
    grids, alike = partial(stored_grids, run.store, "exact"), np.full(60, 5.0)
    trusted, doubted = (
        np.arcsinh(pool(grids, run.estimates["participant"], alike, misfit)[0] / 0.001) for misfit in (0, 1)
    )
    assert_allclose(doubted, (trusted + trusted.mean()) / 2)
