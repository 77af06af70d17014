"""The group-level tests, on simulated people whose truth is known."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy.stats import kstest, mannwhitneyu
from statsmodels.stats.multitest import multipletests

import dicesweep
from dicesweep.analysis.contrasts import Regression
from dicesweep.analysis.groups import stored_likelihoods
from dicesweep.analysis.results import stored_grids
from dicesweep.analysis.sample_size import rank_test
from tests.helpers import BEADS


def people(name, alpha, beta, n=50, seed=0):
    spans = {"alpha": f"{alpha / 2}:{alpha * 2}", "beta": f"{beta / 2}:{beta * 2}"}
    trials = dicesweep.simulate(n=n, rounds=12, seed=seed, **spans, **BEADS)
    return trials.assign(participant=trials["participant"] + name, group=name)


def table(run, adjusted=""):
    return run.table("groups").query("adjusted_for == @adjusted").set_index(["contrast", "parameter"])


@pytest.fixture(scope="module")
def three():
    return pd.concat(
        [people("base", 0.005, 80), people("costly", 0.02, 80, seed=1), people("noisy", 0.005, 20, seed=2)]
    )


def test_cost_and_noise_are_told_apart(fit, three):
    run = fit(three, **BEADS)
    tests = table(run)
    truths = {("costly", "alpha"): 4, ("costly", "beta"): 1, ("noisy", "alpha"): 1, ("noisy", "beta"): 0.25}
    for (group, parameter), truth in truths.items():
        row = tests.loc[f"group: {group} - base", parameter]
        assert row["effect_low"] < truth < row["effect_high"]
        assert (row["p_value"] < 0.05) == (truth != 1)
    assert_allclose(tests["p_holm"], multipletests(tests["p_value"], method="holm")[1])
    expected = smf.ols("samples ~ group", run.table("people")).fit(cov_type="HC2")
    row = tests.loc["group: costly - base", "samples"]
    assert row["effect"] == pytest.approx(expected.params.iloc[1])
    assert (row["effect_high"] - row["effect"]) / expected.bse.iloc[1] == pytest.approx(1.984, abs=1e-3)  # t, 99 df


def test_a_covariate_can_explain_a_group_difference(fit):
    trials = dicesweep.simulate(n=120, rounds=12, alpha="0.002:0.04", beta=60, seed=4, **BEADS)
    truth = trials.drop_duplicates("participant")
    iq = 100 - 15 * np.log(truth["true_alpha"] / 0.009)
    group = np.where(iq + np.random.default_rng(0).normal(0, 10, 120) < 100, "patient", "control")
    about = pd.DataFrame({"participant": truth["participant"], "group": group, "IQ": iq})
    run = fit(trials, participants=about.iloc[1:], covariate="iq", **BEADS)
    raw, adjusted = (table(run, name)["p_value"]["group: patient - control", "alpha"] for name in ("", "IQ"))
    assert raw < 0.001 < 0.05 < adjusted
    for contrast in ("IQ: per SD", "IQ: per SD in control", "IQ: per SD in patient"):
        assert table(run)["effect_high"][contrast, "alpha"] < 1
    assert truth["participant"].iloc[0] in run.record["notes"][0]


def test_conditions_within_people_and_their_interaction(fit):
    cells = {("a", "low"): 0.004, ("a", "high"): 0.004, ("b", "low"): 0.004, ("b", "high"): 0.02}
    trials = pd.concat([people(g, alpha, 60, 30, k).assign(cost=c) for k, ((g, c), alpha) in enumerate(cells.items())])
    run = fit(trials, by="cost", **BEADS)
    row = table(run).loc["group × cost: (b - a) × (low - high)", "alpha"]
    assert row["effect_low"] < 0.2 < row["effect_high"] < 1
    assert row["n"] == 60
    paired = run.table("people").eval("samples_cost_low - samples_cost_high")
    assert table(run)["effect"]["cost: low - high", "samples"] == pytest.approx(paired.mean())


def test_errors_are_clustered_by_person(fit, three):
    once = table(fit(three, **BEADS))
    twice = table(fit(pd.concat([three.assign(copy=1), three.assign(copy=2)]), by="copy", **BEADS))
    widths = [(t["effect_high"] - t["effect_low"])["group: costly - base", "samples"] for t in (once, twice)]
    assert widths[0] == pytest.approx(widths[1], rel=0.02)


def test_what_cannot_be_estimated_is_named_and_the_fit_finishes(fit, beads, capsys):
    names = beads["participant"].unique()
    about = pd.DataFrame({"participant": names, "group": ["lone", *["a", "b"] * 29, "a"], "flat": 1.0})
    run = fit(beads, participants=about, **BEADS)
    assert set(run.table("groups")["contrast"]) == {"group: b - a"}
    told = capsys.readouterr().err
    assert "'lone' are left out: it has only one fitted person" in told
    assert "'flat: per SD' is left out" in told


def test_the_rank_test_matches_scipy():
    first, second = np.random.default_rng(0).poisson([[5], [6]], (2, 40))
    assert rank_test(first, second) == pytest.approx(mannwhitneyu(first, second, use_continuity=False).pvalue)


def test_equal_groups_give_even_p_values(fit):
    run, rng = fit(people("all", 0.008, 60, n=1500), **BEADS), np.random.default_rng(0)
    likelihoods, X = stored_likelihoods(partial(stored_grids, run.store, "exact"), 1500), np.arange(80.0)[:, None] % 2
    studies = [Regression(X, np.arange(80), likelihoods[rng.choice(1500, 80)], rng.random(80)) for _ in range(200)]
    for parameter in ("alpha", "beta", "samples"):
        assert kstest([study.test(parameter, np.ones(1)).p_value for study in studies], "uniform").pvalue > 0.01
