"""simulate, recover, power and sensitivity."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import dicesweep
from tests.helpers import BEADS, DATA, read


def test_simulations_follow_their_seed_and_their_sequences():
    options = {"n": 8, "rounds": 2, "alpha": 0.01, "beta": 50, "model": "hit-miss"}
    shared, fresh = dicesweep.simulate(**options), dicesweep.simulate(fresh_dice=True, **options)
    assert shared.equals(dicesweep.simulate(**options))
    assert not shared.equals(dicesweep.simulate(seed=1, **options))
    assert [trials.groupby(["round", "die", "throw"])["face"].nunique().max() > 1 for trials in (shared, fresh)] == [
        False,
        True,
    ]
    assert set(fresh["loaded_die"]) == {1, 2, 3, 4}
    given = dicesweep.simulate(sequences=DATA / "sequences.csv", **options)
    faces = pd.read_csv(DATA / "sequences.csv", dtype={"faces": str}).set_index(["round", "die"])["faces"]
    assert all(faces[row.round, row.die][row.throw - 1] == str(row.face) for row in given.itertuples())


def test_simulate_does_not_replace_real_data(tmp_path):
    (tmp_path / "real.csv").write_text("participant,seen\np1,AB\n")
    with pytest.raises(dicesweep.InputError, match="--overwrite"):
        dicesweep.simulate(tmp_path / "real.csv", n=1, alpha=0, beta=1, **BEADS)
    assert (tmp_path / "real.csv").read_text() == "participant,seen\np1,AB\n"


def test_recovery_finds_parameters_and_models(client, tmp_path):
    run = dicesweep.recover(out=tmp_path, n=40, rounds=30, model=["exact", "rising-cost"], client=client, **BEADS)
    assert (run.table("agreement").query("model == 'exact'")["spearman"] > 0.85).all()
    confusion = run.table("confusion").set_index("true_model")
    assert list(confusion.index) == ["exact", "rising-cost", "constant", "count", "threshold"]
    assert confusion["exact"]["exact"] > 0.6 > 0.2 > confusion["exact"]["constant"]
    assert len(pd.read_csv(tmp_path / "recover.csv")) == 200


def test_planning_takes_its_design_from_a_finished_run(client, beads, tmp_path):
    source = dicesweep.fit(beads, client=client, **BEADS)
    run = dicesweep.recover(source, tmp_path / "recover", client=client)
    assert run.record["rounds"] == 6
    truths = run.table("recover").query("true_model == 'exact'")["true_alpha"]
    assert_allclose(sorted(truths), sorted(source.estimates["alpha_pooled"]))
    power = dicesweep.power(source, tmp_path / "power", beta_ratio=0.25, n=[5, 40], studies=40, client=client).table(
        "power"
    )
    rates = power.set_index(["test", "n_first"])["power"]
    assert rates["beta", 5] < rates["beta", 40] > 0.9
    assert rates["alpha", 40] <= 0.15


def test_sensitivity_agrees_with_separate_fits(fit, client, tmp_path):
    trials = read("example.csv")
    dicesweep.sensitivity(trials, tmp_path, horizon=12, client=client)
    table = pd.read_csv(tmp_path / "sensitivity.csv").set_index("model")
    assert {"hit-miss-table-2", "hit-miss-table-3", "hit-miss-table-4", "exact-steps-15"} < set(table.index)
    base = fit(trials, horizon=12).estimates
    for name, options in {
        "hit-miss-table-4": {"model": "hit-miss", "steps": 30},
        "exact-horizon-10": {"horizon": 10},
    }.items():
        change = fit(trials, **options).estimates["loglik"] - base["loglik"]
        assert_allclose(table.loc[name, "loglik_change"], change, atol=1e-9)
