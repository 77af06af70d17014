"""The beads and box observers against a game tree and QuantEcon."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import dicesweep
from tests.reference import colours

ALPHAS = [0, 0.004, 0.05]


def trial(seen, **columns):
    return pd.DataFrame({"participant": ["p"], "seen": seen, **columns})


def assert_tree(seen, beliefs, cap, alpha, **options):
    tree = colours.game_tree(beliefs, cap, alpha, rising=options.get("model") == "rising-cost")
    steps = colours.decisions(trial(seen), cap)
    found = dicesweep.rewards(trial(seen), alpha=alpha, **options)
    assert found["y"].tolist() == [y for _, _, y in steps]
    assert_allclose(found[["r_continue", "r_stop"]], [tree(a, b) for a, b, _ in steps], rtol=0, atol=1e-12)


@given(st.text("AB", max_size=9), st.floats(0.51, 0.99), st.floats(0, 0.2), st.sampled_from(["exact", "rising-cost"]))
def test_beads_match_the_game_tree(seen, ratio, alpha, model):
    assert_tree(seen, colours.beads_beliefs(ratio), 9, alpha, task="beads", ratio=ratio, max_draws=9, model=model)


@pytest.mark.parametrize(("boxes", "ratio"), [(9, None), (10, None), (10, 0.7), (25, None)])
@pytest.mark.parametrize("alpha", ALPHAS)
def test_boxes_match_the_game_tree(boxes, ratio, alpha):
    assert_tree("ABBAAABAA", colours.box_beliefs(boxes, ratio), boxes, alpha, task="box", boxes=boxes, ratio=ratio)


@pytest.mark.filterwarnings("ignore:infinite horizon")
@pytest.mark.parametrize(
    ("beliefs", "options"),
    [
        (colours.beads_beliefs(0.6), {"task": "beads", "ratio": 0.6, "max_draws": 25}),
        (colours.box_beliefs(25), {"task": "box"}),
    ],
)
def test_values_match_quantecon(beliefs, options):
    task, seen = colours.MarkovTask(beliefs, 25), trial("ABABBABAABABBBABAABABABA")
    states = [task.index[a, b] for a, b, _ in colours.decisions(seen, 25)]
    for alpha in ALPHAS:
        assert_allclose(dicesweep.rewards(seen, alpha=alpha, **options)["x"], task.x(alpha)[states], rtol=0, atol=1e-12)


@pytest.mark.parametrize("ratio", [0.6, 0.85])
def test_no_cap_is_the_limit_of_a_distant_one(ratio):
    options = {"alpha": [0.001, 0.02], "task": "beads", "ratio": ratio}
    unlimited, distant = (dicesweep.rewards(trial("ABAAABAA"), max_draws=cap, **options) for cap in ("none", 500))
    assert_allclose(unlimited[["x", "r_stop"]], distant[["x", "r_stop"]], rtol=0, atol=1e-7)


def test_free_sampling_with_no_cap_ends_in_certainty():
    found = dicesweep.rewards(trial("AAB"), alpha=0, task="beads", ratio=0.85, max_draws="none")
    assert_allclose(found["r_continue"], 1, atol=1e-9)


@pytest.mark.parametrize(
    ("seen", "choice", "least", "draws", "y"),
    [
        ("ABA", "A", 0, [0, 1, 2, 3], [1, 1, 1, 0]),
        ("ABA", "A", 2, [2, 3], [1, 0]),
        ("ABAA", "A", 0, [0, 1, 2, 3], [1, 1, 1, 1]),
        ("AB", "", 0, [0, 1], [1, 1]),
        ("", "B", 0, [0], [0]),
    ],
)
def test_forced_draws_and_stops_are_not_decisions(seen, choice, least, draws, y):
    found = dicesweep.rewards(
        trial(seen, choice=choice), alpha=0, task="beads", ratio=0.8, max_draws=4, min_draws=least
    )
    assert (found["draws"].tolist(), found["y"].tolist()) == (draws, y)


@pytest.mark.parametrize("options", [{"task": "box"}, {"task": "beads", "ratio": 0.7, "max_draws": 20}])
def test_simulated_people_are_right_as_often_as_they_believe(options):
    trials = dicesweep.simulate(n=50, rounds=100, alpha=0.03, beta=60, **options)
    stops = dicesweep.rewards(trials, alpha=0.03, **options).query("y == 0")
    assert trials["correct"].mean() == pytest.approx(stops["r_stop"].mean(), abs=3 * 0.5 / np.sqrt(len(trials)))
