"""Models R and Q against SciPy and a direct grid sum."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import logsumexp
from scipy.stats import chi2

import dicesweep
from dicesweep.models.gambles import rotation_terms, take_chances, unitary_entry
from tests.reference import gambles as reference

MODELS = {"R": reference.model_r, "Q": reference.model_q}


@pytest.fixture(scope="module")
def trials():
    return dicesweep.simulate(task="gambles", model=["R", "Q"], n=4)


def loglik(model, choices, a, b, gamma, m, w=0.5, alt=False):
    chances = 1e-5 + (1 - 1e-5) * reference.joint(*MODELS[model](a, b, gamma, w, alt), m)
    return np.log(chances).reshape(*chances.shape[:-2], 68) @ choices.T


def test_the_unitary_matches_expm_even_where_an_eigenvalue_is_zero():
    singular = [(1.0, -1.0, 1.0), (-1.0, 1.0, -1.0)]
    assert np.linalg.det(rotation_terms(*singular[0])[0]) == pytest.approx(0)
    cases = [*singular, *np.random.default_rng(0).uniform([-1, -1, -10], [1, 1, 10], (100, 3))]
    for case in cases:
        found = [[unitary_entry(rotation_terms(*case), i, j) for j in range(4)] for i in range(4)]
        assert_allclose(found, reference.unitary(*case), rtol=0, atol=1e-12)


def test_a_worked_example():
    plan, final = take_chances("Q", False, np.array([[2.0, 1, 1], [2, 1, 0]]), 0.7, 2.0, 0.5, 2.5)
    assert_allclose([plan[0], *final], [0.66995, 0.65928, 0.69627], atol=1e-5)


@pytest.mark.parametrize(("rounds", "points"), [(1, 2), (2, 13), (8, 6), (200, 7)])
def test_evidence_matches_a_direct_grid_sum(client, rounds, points):
    trials = dicesweep.simulate(task="gambles", model=["R", "Q"], n=2, rounds=rounds).iloc[5:]
    estimates = dicesweep.gambles_fit(trials, points=points, client=client).estimates
    for name, model in MODELS.items():
        expected = reference.log_evidence(model, reference.RANGES[name], reference.counts(trials), points)
        assert_allclose(estimates.query("model == @name")["log_evidence"], expected, rtol=0, atol=1e-4)


def test_own_priors_weights_and_utility(client, trials, tmp_path):
    options = {"range": {"a": "0.5:1", "b": 1.5}, "sigma": {"m": 0.3}, "mean": {"m": 0.2}, "weight": "0.4:0.7"}
    dollars = trials.assign(win=trials["win"] / 100, loss=trials["loss"] / 100)
    run = dicesweep.gambles_fit(
        dollars, tmp_path, points=5, utility="alternative", markov=True, stake_unit="dollars", client=client, **options
    )
    a, m, w = (
        axis[..., None] for axis in np.meshgrid(*(np.linspace(*ends, 5) for ends in ((0.5, 1), (0, 1), (0.4, 0.7))))
    )
    weights = np.exp(-(((m - 0.2) / 0.3) ** 2))
    logliks = loglik("Q", reference.counts(trials), a, 1.5, 0.0, m, w, alt=True)
    found = run.estimates.query("model == 'Q'")
    assert_allclose(found["log_evidence"], logsumexp(logliks, (0, 1, 2), weights / weights.sum()), rtol=0, atol=1e-4)
    assert_allclose(found["g2_grid"], -2 * logliks.max(axis=(0, 1, 2)), atol=1e-4)


def test_the_continuous_optimum_is_real_and_scipy_finds_no_better(client, trials):
    run = dicesweep.gambles_fit(trials, points=21, client=client)
    rng, choices = np.random.default_rng(0), reference.counts(trials).repeat(2, axis=0)
    for row, own in zip(run.estimates.itertuples(), choices, strict=True):
        bounds = np.array([reference.RANGES[name] for name in ("a", "b", row.model, "m")])
        assert row.g2 == pytest.approx(-2 * loglik(row.model, own, row.a, row.b, row.gamma, row.m))
        for start in rng.uniform(*bounds.T, (4, 4)):
            assert (
                row.g2 < minimize(lambda p, r=row, c=own: -2 * loglik(r.model, c, *p), start, bounds=bounds).fun + 1e-3
            )
    totals = run.table("totals").set_index("model")
    assert totals["log_bayes_factor"]["Q"] == pytest.approx(totals["log_evidence"]["Q"] - totals["log_evidence"]["R"])
    assert_allclose(totals["bic"] - totals["g2"], 4 * 8 * np.log(len(trials)))


def test_least_squares_reach_the_best_known_fits(tmp_path):
    best = [0.7794, 0.7848, 0.8027, 0.8282, 0.8574, 0.8453, 0.7872]
    table = dicesweep.gambles_means(out=tmp_path)
    assert_allclose(table.query("optimum == 1")["r2"], best, atol=1e-4)
    assert ((table["gamma"] - 2.626).abs().lt(0.01) & (table["r2"] - 0.8228).abs().lt(1e-4)).any()
    assert_allclose(pd.read_csv(tmp_path / "means.csv")["r2"], dicesweep.gambles_means(reference.TABLE)["r2"])


def test_each_model_is_mostly_recovered(client):
    run = dicesweep.recover(task="gambles", n=30, rounds=10, points=11, client=client)
    assert (np.diag(run.table("confusion")[["R", "Q"]]) > 0.7).all()


@pytest.mark.parametrize(("column", "value"), [("plan", 2), ("final", ""), ("first_outcome", "draw"), ("loss", -100)])
def test_a_bad_cell_is_named(trials, column, value):
    spoilt = trials.astype(object)
    spoilt.loc[3, column] = value
    with pytest.raises(dicesweep.InputError, match=f"row 5: '{column}' is"):
        dicesweep.gambles_fit(spoilt)


def test_a_grid_too_large_is_refused(trials, tmp_path):
    with pytest.raises(dicesweep.InputError, match="Lower --points"):
        dicesweep.gambles_fit(trials, tmp_path / "run", points=1001)
    assert not (tmp_path / "run").exists()


def test_nested_tests_and_named_priors_agree_with_separate_fits(client, trials):
    def run(**options):
        return dicesweep.gambles_fit(trials, points=21, client=client, **options)

    def total(run, column):
        return run.table("totals").set_index("model")[column]["Q"]

    full = run()
    gain = total(run(markov=True), "g2") - total(full, "g2")
    row = full.table("tests").query("test == 'γ = 0 against γ free'").iloc[0]
    expected = [gain, chi2.sf(gain, 8), 8 * np.log(len(trials)) - gain]
    assert row[["g2_difference", "p_value", "bic_difference"]].tolist() == pytest.approx(expected, rel=1e-3)
    halves = {"a": "0.65:1.15", "b": "1:2", "m": "0.25:0.75", "gamma_r": "1:3", "gamma_q": "-2.5:2.5"}
    named = full.table("robustness").query("value == 'half-range'")["log_bayes_factor"].sum()
    assert named == pytest.approx(total(run(range=halves), "log_bayes_factor"), abs=1e-4)
