"""The person picker: each fit's profile likelihood and decisions, packed small for picker.js."""

from base64 import b64encode
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from bokeh.models import ColumnDataSource

from dicesweep.fitting.axes import ALPHA_MAX, alpha_scale
from dicesweep.observer import Floats, Ints
from dicesweep.palette import COLOURS, MARKERS
from dicesweep.reporting import charts
from dicesweep.reporting.document import Document, number

MOST_FITS = 10_000
MOST_DECISIONS = 2_000_000  # in all, at two bytes each
BINS = 56  # of α; the best cell of each is drawn, so every peak is
DEEPEST = 30.0  # log-likelihood below the best
LARGEST = 32_767
WIDEST = float(alpha_scale(ALPHA_MAX))


def add(document: Document, estimates: pd.DataFrame) -> None:
    """A picker for the run's first model, whose rows are `estimates`."""
    shown = estimates[estimates["loglik"].notna()].head(MOST_FITS)
    longest, packed = MOST_DECISIONS // len(shown), {}
    for fit, alphas, loglik, x, y in _stored(document, estimates, set(shown.index)):
        scale = float(np.abs(x[:longest]).max()) or 1.0
        choices = np.rint(x[:longest] / scale * (LARGEST // 2)).astype("<i2") * 2 + y[:longest].astype("<i2")
        packed[fit] = [_text(_profile(alphas, loglik)), _text(choices), float(f"{scale:.4g}")]
    keys, people = document.record["keys"], []
    for fit, row in zip(shown.index, shown.to_dict("records"), strict=True):
        name = ", ".join([row["participant"], *(f"{key} {row[key]}" for key in keys[1:])])
        alpha, low, high, beta = (number(row[column]) for column in ("alpha", "alpha_low", "alpha_high", "beta"))
        people.append([name, row["group"], row["status"], alpha, low, high, beta, row["n_decisions"], *packed[fit]])
    document.heading("One person at a time")
    if len(shown) < estimates["loglik"].count():
        document.say(f"The picker holds the first {MOST_FITS:,} fits. profiles/ and rewards/ hold them all.")
    units = {"alpha": WIDEST / LARGEST, "loglik": DEEPEST / LARGEST, "x": 1 / (LARGEST // 2)}
    document.blocks.append(("picker", {"people": people, "units": units}))
    document.figures(
        *_plots(),
        caption="Left, how well each α explains this person's choices. Right, their decisions in order: at their best "
        "α the observer continues above the line and stops below it.",
    )


def _stored(document: Document, estimates: pd.DataFrame, wanted: set[int]) -> Iterator[tuple[int, Any, Any, Any, Any]]:
    """Each wanted fit's profile, and its decisions at its best α. Every profile starts at α = 0."""
    store, model, keeps_all = document.store, estimates["model"][0], document.settings["keep_rewards"] == "all"
    counts, best = estimates["n_decisions"].to_numpy(), estimates["alpha"].fillna(0).to_numpy()
    batches = (
        store.parts("profiles", model, ["alpha", "loglik"], wanted),
        store.parts("rewards", model, ["x", "y"], wanted),
    )
    for (fits, profiles), (_, rewards) in zip(*batches, strict=True):
        alphas, loglik, x, y = (column.to_numpy() for column in (*profiles.columns, *rewards.columns))
        bounds, row = np.r_[np.flatnonzero(alphas == 0), alphas.size], 0
        for fit, cells in zip(fits, map(slice, bounds, bounds[1:]), strict=True):
            kept = alphas[cells] if keeps_all else best[[fit]]
            rows = slice(row + np.abs(kept - best[fit]).argmin(), row + kept.size * counts[fit], kept.size)
            row = rows.stop
            if fit in wanted:
                yield fit, alphas[cells], loglik[cells], x[rows], y[rows]


def _profile(alphas: Floats, loglik: Floats) -> Ints:
    """Pairs of α and the drop in log-likelihood, as whole numbers up to LARGEST."""
    place, drop = alpha_scale(alphas) / WIDEST, (loglik.max() - loglik) / DEEPEST
    bins = np.ceil(place * BINS)
    kept = np.lexsort((drop, bins))[np.flatnonzero(np.diff(bins, prepend=-1))]
    return np.array(np.rint(np.column_stack([place[kept], np.minimum(drop[kept], 1)]) * LARGEST), "<i2")


def _text(values: Ints) -> str:
    return b64encode(values.tobytes()).decode()


def _plots() -> tuple[Any, Any]:
    def source(name: str) -> ColumnDataSource:
        return ColumnDataSource({"x": [0], "y": [0]}, name=name)

    profile = charts.chart("Profile likelihood", charts.ALPHA, f"Log-likelihood less its best, down to -{DEEPEST:g}")
    profile.line("x", "y", source=source("profile"), color=COLOURS[0], line_width=2)
    charts.alpha_axis(profile.xaxis)
    choices, series = charts.chart("Decisions", "Decision", "Advantage of continuing, x"), {}
    for k, name in enumerate(("continued", "stopped")):
        series[name] = [
            choices.scatter("x", "y", source=source(name), color=COLOURS[k], marker=MARKERS[k], size=6 + 2 * k)
        ]
    charts.rule(choices, 0)
    charts.legend(choices, series)
    return profile, choices
