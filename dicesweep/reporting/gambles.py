"""The reports of `gambles fit` and `gambles means`."""

import numpy as np
import pandas as pd

from dicesweep.reporting import charts, methods
from dicesweep.reporting.document import Document, counted

SETTLED_TOTAL, SETTLED_PERSON = 1.0, 0.5  # log Bayes factor, between the grid and one half as fine
STRONG = 3.0
FACTOR = "Log Bayes factor, Q over R"


def write_fit(document: Document) -> None:
    document.title = "Quantum and reference-point models of dynamic inconsistency"
    document.heading("Findings")
    people = document.read("people")
    unfitted = people["log_bayes_factor"].isna()
    if unfitted.any():
        document.warn(
            f"The fit failed for {counted(unfitted.sum(), 'person', 'people')}. estimates.csv says who and why."
        )
    if not unfitted.all():
        totals, robustness = document.read("totals"), document.read("robustness")
        grids = robustness[robustness["varied"] == "points"].astype({"value": int})
        priors = robustness[robustness["varied"] == "prior"].groupby("value", sort=False)["log_bayes_factor"].sum()
        _findings(document, totals, people["log_bayes_factor"], priors)
        if warning := convergence_warning(grids):
            document.warn(warning)
        _evidence(document, people, totals, grids, priors)
        _choices(document)
    methods.gambles_methods(document)


def _findings(
    document: Document, totals: pd.DataFrame, factors: "pd.Series[float]", priors: "pd.Series[float]"
) -> None:
    R, Q = totals.to_dict("records")
    winner = "the quantum model Q" if Q["log_bayes_factor"] > 0 else "the reference-point model R"
    document.bullets(
        [
            f"The total log Bayes factor of Q over R is {Q['log_bayes_factor']:.2f}, which favours {winner}.",
            f"Of {counted(Q['people'], 'person', 'people')}, {Q['favoured_by']} favour Q and {R['favoured_by']} R. "
            f"The evidence is strong (beyond ±{STRONG:g}) for Q in {(factors > STRONG).sum()} and for R in "
            f"{(factors < -STRONG).sum()}.",
            f"Under the three named priors the total runs from {priors.min():.1f} to {priors.max():.1f}.",
        ]
    )
    if np.ptp(np.sign([*priors, Q["log_bayes_factor"]])):
        document.warn("The winner changes with the prior. Report the prior beside the Bayes factor.")


def convergence_warning(grids: pd.DataFrame) -> str | None:
    """The fitted grid against the coarser one nearest to half its points."""
    wide = grids.pivot(index="participant", columns="value", values="log_bayes_factor")
    *coarser, points = map(int, wide.columns)
    if not coarser:
        return f"The grid has not converged: {points} points are too few to check. Raise --points."
    half = min(coarser, key=lambda other: abs(2 * other - points))
    change = wide[points] - wide[half]
    if abs(change.sum()) <= SETTLED_TOTAL and change.abs().max() <= SETTLED_PERSON:
        return None
    return (
        f"The grid has not converged. From {half} to {points} points the total log Bayes factor moves by "
        f"{change.sum():.2f}, and one person's by up to {change.abs().max():.2f}. Raise --points if that could matter."
    )


def _evidence(
    document: Document, people: pd.DataFrame, totals: pd.DataFrame, grids: pd.DataFrame, priors: "pd.Series[float]"
) -> None:
    document.heading("Evidence")
    titles = {"model": "model", "favoured_by": "favoured by", "g2": "G²", "g2_grid": "G² on the grid", "bic": "BIC"}
    document.table(totals, titles | {"log_evidence": "log evidence"})
    factors = people["log_bayes_factor"]
    each = charts.chart("Each person", "People, in order of their Bayes factor", FACTOR)
    charts.rule(each, 0)
    ranked = people.assign(series=people["group"].replace("", "no group"), x=factors.rank(method="first"), y=factors)
    by_size = grids.groupby("value", as_index=False)["log_bayes_factor"].sum().set_axis(["x", "y"], axis=1)
    document.figures(
        charts.points(each, ranked, named=not document.shareable),
        charts.lines(charts.chart("Convergence", "Grid points a parameter", "Total"), by_size.assign(series="")),
        caption="Left, points above the line favour Q. Right, the total by grid size (the supplement's Figure 1).",
    )
    document.say("The total under each named prior, on at most 21 points a parameter:")
    document.table(priors.map("{:.2f}".format).reset_index().set_axis(["prior", FACTOR], axis=1))
    if len(tests := document.read("tests")):
        document.say("Nested tests, summed over people. A BIC difference above 0 favours the smaller model.")
        titles = {"g2_difference": "G² difference", "df": "df", "p_value": "p", "bic_difference": "BIC difference"}
        document.table(tests, {"model": "model", "test": "test"} | titles)


def _choices(document: Document) -> None:
    document.heading("Choices")
    shares, plots = document.read("choices"), []
    for stage in ("plan", "final"):
        plot = charts.chart(f"{stage.capitalize()} choices", "Share observed to take the gamble", "Share predicted")
        charts.diagonal(plot)
        pairs = [shares.assign(series=model, x=shares[stage], y=shares[f"{stage}_{model}"]) for model in "RQ"]
        plots.append(charts.points(plot, pd.concat(pairs)))
    document.figures(*plots, caption="A point for each gamble and model, from each person's best fit.")
    curve = document.read("gamma").set_axis(["x", "y"], axis=1).assign(series="")
    document.figures(
        charts.lines(charts.chart("Model Q against γ", "γ", "Mean log-likelihood a person"), curve, marked=False),
        caption="Averaged over people and the other parameters, as in Figure 2 of the supplement. The likelihood has "
        "a peak in every period of γ, so a grid needs points enough to find each.",
    )


def write_means(document: Document) -> None:
    document.title = "Least-squares fits to mean choices"
    table = document.read("means")
    best = table.sort_values("adjusted_r2").iloc[-1]
    document.heading("Findings")
    document.say(
        f"'{best['model']}' has the best adjusted R², {best['adjusted_r2']:.3f}.",
        "Rows with an optimum above 1 are other local optima of Q that fit nearly as well.",
    )
    document.table(table.rename(columns={"r2": "R²", "adjusted_r2": "adjusted R²", "gamma": "γ"}))
    document.heading("Methods")
    document.say(f"The models are those of {methods.SUPPLEMENT}, fitted from many starts.", methods.software(document))
