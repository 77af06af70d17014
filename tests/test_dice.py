"""The dice observers against the literal oracle, plain solvers and stored values."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import dicesweep
from dicesweep.models.dice.evidence import log_face_evidence
from dicesweep.sweep import cache
from tests.helpers import DATA, HIT_MISS, read, throws
from tests.reference import oracle, plain

KEYS = ["participant", "round", "die", "throw", "alpha"]
faces = st.lists(st.integers(1, 6), min_size=1, max_size=2)


def against_stored(name, **options):
    expected = read(name)
    found = dicesweep.rewards(DATA / "example.csv", alpha=expected["alpha"].unique(), **options)
    both = expected.merge(found, on=KEYS, suffixes=("_stored", ""), validate="1:1")
    assert len(both) == len(expected) == len(found)
    return both.assign(x_stored=both["r_continue_stored"] - both["r_stop_stored"])


def last_choice(dice, alpha, **options):
    """The rewards after the last throw of `dice`, asked for with one more throw to follow."""
    table = dicesweep.rewards(throws(*dice, *[[1]] * (len(dice) < 4)), alpha=alpha, **options)
    return table[table["die"] == len(dice)].iloc[-1]


def test_hit_miss_matches_the_stored_values():
    both = against_stored("expected_hit_miss.csv", **HIT_MISS)
    for name in ("r_continue", "r_stop", "x"):
        assert_allclose(both[name], both[f"{name}_stored"], rtol=0, atol=1e-10)


@pytest.mark.parametrize("horizon", [10, 40])
def test_exact_matches_the_stored_values(horizon):
    both = against_stored(f"expected_exact_{horizon}.csv", horizon=horizon, reserve=0)
    assert_allclose(both["x"], both["x_stored"], rtol=0, atol=1e-4)
    assert_allclose(both["r_stop"], both["r_stop_stored"], rtol=0, atol=5e-4)


@settings(max_examples=15)
@given(st.lists(faces, min_size=1, max_size=4), st.floats(0, 0.1), st.sampled_from([0, 3, 15]))
def test_hit_miss_matches_the_oracle(dice, alpha, steps):
    found = last_choice(dice, alpha, horizon=3, steps=steps, **HIT_MISS)
    expected = oracle.rewards(dice, alpha, [3] * 4, "hit-miss", steps)
    assert_allclose([found["r_continue"], found["r_stop"]], expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize(("model", "tolerance"), [("hit-miss", 1e-12), ("exact", 1e-4)])
def test_the_reserve_extends_only_the_die_in_hand(model, tolerance):
    dice = [[1, 2], [3, 3, 4], [5, 5, 5, 2]]
    found = last_choice(dice, 0.004, model=model, horizon=3, reserve=2, steps=15)
    go, stop = oracle.rewards(dice, 0.004, [3, 3, 6, 3], model)
    assert found["x"] == pytest.approx(go - stop, abs=tolerance)


@pytest.mark.parametrize(("horizon", "dice_checked"), [(10, (2, 3, 4)), (40, (4,))])
def test_exact_matches_enumeration_on_random_histories(horizon, dice_checked):
    rng, alphas = np.random.default_rng(horizon), [0, 0.003, 0.02]
    for _ in range(6):
        dice = [rng.choice(6, rng.integers(1, horizon), p=rng.dirichlet([2] * 6)) + 1 for _ in range(4)]
        found = dicesweep.rewards(throws(*dice), alpha=alphas, horizon=horizon, reserve=0)
        for (die, alpha), rows in found[found["die"].isin(dice_checked)].groupby(["die", "alpha"]):
            go, stop = plain.exact_by_enumeration(dice[:die], alpha, horizon)
            assert_allclose(rows["x"], go - stop, rtol=0, atol=5e-4)


def test_hit_miss_from_tables_matches_the_plain_solver():
    dice = [[1, 2, 2], [3, 3, 4, 3]]
    go, stop = plain.hit_miss(dice, np.array([0.002]), [12] * 4)[:, 0]
    assert last_choice(dice, 0.002, horizon=12, **HIT_MISS)["x"] == pytest.approx(go - stop, abs=2e-4)


@pytest.mark.parametrize("steps", [0, 15])
def test_face_evidence_matches_the_incomplete_beta_function(steps):
    assert_allclose(np.exp(log_face_evidence(100, steps)[:50, :50]), plain.face_evidence(steps)[:50, :50], rtol=1e-10)


@pytest.mark.parametrize("model", ["hit-miss", "exact"])
def test_a_thousand_throws_overflow_nothing(fit, model):
    fair = np.resize(np.arange(1, 7), 1000)
    trials = pd.concat([throws([2], [6] * 1000, [1], [3, 3]), throws(fair, fair[:200], [1], [1], participant="q")])
    found = dicesweep.rewards(trials, alpha=[0, 0.01], model=model)
    assert found[["r_continue", "r_stop"]].abs().lt(1 + 1e-6).all(axis=None)
    certain = found.query("participant == 'p' and die == 2 and throw == 1000")
    assert_allclose(certain["x"], [0, -0.01], atol=1e-6)
    assert_allclose(certain["r_stop"], [1, 0.98], atol=1e-6)
    assert np.isfinite(fit(trials, model=model).estimates["loglik"]).all()


def test_a_round_at_the_limit_is_excluded_only_with_no_reserve(fit):
    trials = pd.concat([throws([1], [2] * 20, [3], [4]).assign(round=1), throws([1, 1], [2], [3], [4]).assign(round=2)])
    row = fit(trials, **HIT_MISS).estimates.iloc[0]
    assert row["n_decisions"] == 5
    assert "round 1: a die reaches the limit" in row["reason"]
    assert fit(trials, model="hit-miss").estimates["n_decisions"][0] == 28


def test_the_optimal_policy_earns_its_computed_value():
    trials = dicesweep.simulate(n=100, rounds=200, alpha=0.01, beta=10_000, fresh_dice=True, horizon=10, reserve=0)
    rounds = trials.groupby(["participant", "round"])["correct"].agg(["first", "size"])
    payoff = rounds["first"] - 0.01 * rounds["size"]
    first = dicesweep.rewards(throws([1], [1]), alpha=0.01, horizon=10, reserve=0).iloc[0]
    assert payoff.mean() == pytest.approx(max(first["r_continue"], first["r_stop"]) - 0.01, abs=3 * payoff.sem())


def test_a_damaged_or_unwritable_cache_costs_only_time(tmp_path, monkeypatch):
    def x(**options):
        return dicesweep.rewards(DATA / "example.csv", alpha=0.003, **{"horizon": 12} | options)["x"].tolist()

    monkeypatch.setenv("DICESWEEP_CACHE", str(tmp_path))
    fresh, (stored,) = x(), tmp_path.iterdir()
    assert x() == fresh
    assert fresh != x(horizon=13) != x(horizon=13, steps=2)
    damaged = bytearray(stored.read_bytes())
    damaged[len(damaged) // 2] ^= 255
    stored.write_bytes(damaged)
    assert x() == fresh
    monkeypatch.setenv("DICESWEEP_CACHE", str(stored / "below-a-file"))
    assert x() == fresh


def test_the_cache_keeps_to_its_size(tmp_path, monkeypatch):
    monkeypatch.setenv("DICESWEEP_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "LARGEST", 20_000)
    for key in "abcde":
        cache.save(key, np.zeros(1000))
    assert len(list(tmp_path.iterdir())) == 2
