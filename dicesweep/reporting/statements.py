"""Results as sentences that a paper could use."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from dicesweep.reporting.document import MOST_ROWS, Document, counted, number, p_value

LEVEL = 0.05
HEADLINES = 6
SUBJECTS = {"alpha": "the cost per sample α", "beta": "the sensitivity β", "samples": "the number of samples"}


def sentence(test: Mapping[Any, Any], *, with_model: bool) -> str:
    """A large p-value is worded as an open question, never as equality."""
    subject, higher = SUBJECTS[test["parameter"]], test["effect"] > (test["effect_type"] == "ratio")
    if test["p_value"] < LEVEL:
        verdict = f"{subject} was {'higher' if higher else 'lower'}"
        verdict += "" if test["p_holm"] < LEVEL else ", though not clearly so after correction for multiple tests"
    else:
        verdict = f"the data leave open whether {subject} is higher or lower"
    effect, low, high = (number(test[name]) for name in ("effect", "effect_low", "effect_high"))
    adjusted = f", adjusted for {test['adjusted_for']}" if test["adjusted_for"] else ""
    model = f", under the {test['model']} observer" if with_model else ""
    return (
        f"For {test['compares']}{adjusted}{model}, {verdict} ({test['effect_type']} {effect}, 95% CI {low} to {high}, "
        f"p {p_value(test['p_value'])}, Holm-adjusted p {p_value(test['p_holm'])}, n = {test['n']:,})."
    )


def _sentences(tests: pd.DataFrame, among: pd.DataFrame) -> list[str]:
    return [sentence(test, with_model=among["model"].nunique() > 1) for test in tests.to_dict("records")]


def group_findings(tests: pd.DataFrame) -> list[str]:
    """The clear results for α and β, or all of them if they are few."""
    fitted = tests[tests["parameter"] != "samples"]
    shown = fitted if len(fitted) <= HEADLINES else fitted[fitted["p_holm"] < LEVEL].head(HEADLINES)
    if len(shown) == len(fitted):
        return _sentences(shown, tests)
    clear = (fitted["p_holm"] < LEVEL).sum()
    return [
        *_sentences(shown, tests),
        f"Of {counted(len(fitted), 'test')} of α and β, {clear} show a clear effect after correction. The others leave "
        "the question open; they do not show that there is no effect. All are listed below.",
    ]


def group_section(document: Document) -> None:
    tests = document.read("groups")
    document.heading("Groups, conditions and scores")
    if len(tests):
        document.say(
            "α and β are tested in one model of the population, each with the other free to differ. A large p-value",
            "does not show that there is no difference: every effect inside the interval remains possible. A very",
            "large or small ratio for α means that one side has nearly everyone at α = 0; read it as a direction.",
        )
        document.bullets(_sentences(tests.head(MOST_ROWS), tests))
    if len(tests) > MOST_ROWS:
        document.say(f"These are the first {MOST_ROWS} of the {len(tests):,} tests in groups.csv.")
    if not document.shareable:
        document.bullets(document.record["group_notes"])
    elif document.record["group_notes"]:
        document.say("Some contrasts or people were left out. The full report says which, and why.")


def rival_warning(cohort: pd.DataFrame, observers: Sequence[str]) -> str | None:
    """What to say if some rival leads by its share of people, by total evidence, or in most fits by AIC."""
    rivals = cohort[~cohort["model"].isin(observers)]
    if rivals.empty:
        return None
    leaders: list[Any] = [cohort[measure].idxmax() for measure in ("share", "log_evidence")]
    leaders += [rivals["best_by_aic"].idxmax()] * bool(rivals["best_by_aic"].sum() > 0.5)
    for leader in (index for index in leaders if index in rivals.index):
        return (
            f"A rival describes these data better than the observer: '{rivals['model'][leader]}' has an estimated "
            f"{rivals['share'][leader]:.0%} of the cohort, and rivals have the best AIC in "
            f"{rivals['best_by_aic'].sum():.0%} of fits. Read α and β as a summary of sampling, not as proof that "
            "people reason like the observer."
        )
    return None
