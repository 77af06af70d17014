"""The report of `sensitivity`."""

import numpy as np
import pandas as pd

from dicesweep.fitting.axes import alpha_scale
from dicesweep.reporting import charts, methods
from dicesweep.reporting.document import Document

DEEPEST = 8.0  # mean log-likelihood below the best that is drawn


def write(document: Document) -> None:
    document.title = "How far the fits depend on the observer's assumptions"
    reference, *variants = document.record["models"]
    rows = document.read("sensitivity")
    base = rows[rows["model"] == reference].reset_index(drop=True)
    moved = {name: rows[rows["model"] == name].reset_index(drop=True) for name in variants}
    table = pd.DataFrame([_summary(name, base, other) for name, other in moved.items()])
    document.heading("Findings")
    if base["loglik"].isna().all():
        document.say("Nobody could be fitted under every variant. estimates.csv gives the reasons.")
        return
    least, most = table.sort_values("largest |Δ log L|").iloc[[0, -1]].to_dict("records")
    document.say(
        f"{base['loglik'].count():,} of {len(base):,} fits were made under '{reference}' and {len(variants)} variants.",
        *(f"'{v['variant']}' moves a log-likelihood by up to {v['largest |Δ log L|']:.3g}." for v in (least, most)),
        "The others lie between these two. sensitivity.csv has the changes for each person.",
    )
    document.table(table)
    for family, title in (("exact", "six-face"), ("hit-miss", "hit-miss")):
        names = [name for name in variants if name.startswith(family)]
        document.heading(f"Variants of the {title} observer")
        profiles = pd.concat([_mean_profile(document, name) for name in (reference, *names)])
        curves = charts.chart("Mean profile likelihood", charts.ALPHA, "Log-likelihood a fit")
        alphas = charts.chart("Each person's α", f"α under {reference}", "α under the variant")
        for axis in (curves.xaxis, alphas.xaxis, alphas.yaxis):
            charts.alpha_axis(axis)
        charts.diagonal(alphas)
        pairs = [
            moved[name].assign(
                series=name, x=alpha_scale(base["alpha"].to_numpy()), y=alpha_scale(moved[name]["alpha"].to_numpy())
            )
            for name in names
        ]
        document.figures(
            charts.lines(curves, profiles[profiles["y"] > profiles["y"].max() - DEEPEST], marked=False),
            charts.points(alphas, pd.concat(pairs), named=not document.shareable),
            caption="Left, Figures 6 and 7 of the thesis, averaged over the study. Right, people off the line moved.",
        )
    document.heading("Methods")
    observers = document.record["observers"].items()
    document.bullets(methods.observer_in_words(name, about, document.settings) for name, about in observers)
    document.say(methods.software(document))


def _summary(name: str, base: pd.DataFrame, other: pd.DataFrame) -> dict[str, object]:
    return {
        "variant": name,
        "median |Δα|": other["alpha_change"].abs().median(),
        "median |Δβ|": other["beta_change"].abs().median(),
        "median |Δ log L|": other["loglik_change"].abs().median(),
        "largest |Δ log L|": other["loglik_change"].abs().max(),
        "total Δ log L": other["loglik_change"].sum(),
        "status changed": (base["status"] != other["status"]).sum(),
    }


def _mean_profile(document: Document, model: str) -> pd.DataFrame:
    """At the α values that every fit has."""
    alphas, parts = (
        np.array(document.record["grid"]["alpha"]),
        document.store.parts("profiles", model, ["alpha", "loglik"]),
    )
    cells = pd.concat([frame[frame["alpha"].isin(alphas)] for frame in (table.to_pandas() for _, table in parts)])
    mean = cells.groupby("alpha")["loglik"].mean()
    return pd.DataFrame({"series": model, "x": alpha_scale(mean.index.to_numpy()), "y": mean.to_numpy()})
