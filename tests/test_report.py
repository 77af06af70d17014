"""What the reports say. tests/system looks at them in a browser."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import dicesweep
from dicesweep.reporting.gambles import convergence_warning
from dicesweep.reporting.statements import sentence
from tests.helpers import BEADS, throws


def words(run):
    page = run.store.read("report.html").decode()
    return html.unescape(re.sub(r"(?s)<script.*?</script>|<[^>]+>", " ", page))


def test_a_better_rival_is_announced_and_only_then(fit, beads):
    counters = pd.DataFrame({"participant": np.arange(200) // 10, "seen": ["ABABA", "AAAAA", "AABAA", "ABBAB"] * 50})
    assert "A rival describes these data better than the observer: 'count'" in words(fit(counters, **BEADS))
    told = words(fit(beads, **BEADS))
    assert "A rival" not in told
    assert "These data are simulated" in told and "to the cap of 20 samples" in told


def test_a_shareable_report_names_nobody(fit, beads):
    trials = beads.assign(participant="secret-" + beads["participant"].str[-2:])
    about = pd.DataFrame({"participant": trials["participant"].unique()[2:], "group": ["a", "b"] * 29})
    run = fit(trials, participants=about, exclude="participant=secret-09", **BEADS)
    assert "secret-09" in words(run) and "secret-01" in words(run)
    dicesweep.report(run, shareable=True)
    page = run.store.read("report.html").decode()
    assert "secret-" not in page and 'id="person"' not in page
    assert "excluded by participant" in page


def test_a_run_in_which_nobody_can_be_fitted_still_reports(fit):
    told = words(fit(throws([1]).assign(group="g"), model="hit-miss"))
    assert "0 of 1 fit could be made" in told and "no decisions" in told


@pytest.mark.parametrize(
    ("p", "holm", "verdict"),
    [
        (0.001, 0.003, "α was lower ("),
        (0.03, 0.09, "not clearly so after correction"),
        (0.9, 1.0, "the data leave open"),
    ],
)
def test_a_large_p_value_is_never_called_equality(p, holm, verdict):
    test = {"parameter": "alpha", "compares": "a against b", "adjusted_for": "", "effect_type": "ratio", "n": 40}
    numbers = {"effect": 0.5, "effect_low": 0.2, "effect_high": 1.1, "p_value": p, "p_holm": holm}
    assert verdict in sentence(test | numbers, with_model=False)


def test_an_unsettled_grid_is_announced():
    def grids(fine):
        return pd.DataFrame({"participant": "p", "value": [5, 21, 41], "log_bayes_factor": [9.0, 1.0, fine]})

    assert convergence_warning(grids(1.1)) is None
    assert "From 21 to 41 points" in convergence_warning(grids(2.5))


@pytest.mark.parametrize("options", [{"model": "hit-miss"}, BEADS])
def test_replays_match_people_who_follow_the_model(fit, options):
    trials = dicesweep.simulate(n=60, rounds=24, alpha="0.002:0.03", beta=150, **options)
    table = fit(trials, **options).table("behaviour")
    assert table["simulated_samples"].mean() == pytest.approx(table["samples"].mean(), rel=0.1)
    assert table["simulated_samples"].corr(table["samples"]) > 0.7
