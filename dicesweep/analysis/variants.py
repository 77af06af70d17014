"""Sensitivity: the assumptions to vary, and how far each moves a person's fit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from dicesweep.models.dice.observers import TABLE_3, dice_observer


def observer_variants(reference: Any) -> list[Any]:
    """`reference`, then each other horizon, p grid and observer."""
    reserve, horizon = reference.reserve, getattr(reference, "horizon", 40)
    horizons = sorted({10, max(horizon // 2, 1), horizon, min(horizon + 10, 100)})
    table_2 = dice_observer("hit-miss", None, reserve)
    variants = {
        **{f"exact-horizon-{n}": dice_observer("exact", n, reserve) for n in horizons},
        **{f"exact-steps-{s}": dice_observer("exact", horizon, reserve, s) for s in (15, 30)},
        "hit-miss-table-2": table_2,
        "hit-miss-table-3": replace(table_2, limits=TABLE_3),
        "hit-miss-table-4": replace(table_2, steps=30),
        f"hit-miss-horizon-{horizon}": dice_observer("hit-miss", horizon, reserve),
    }
    return [reference, *(replace(other, name=name) for name, other in variants.items() if other != reference)]


def movements(summaries: Mapping[str, pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    """A row per fit and variant, with each change from the first model."""
    values, reference = ["alpha", "beta", "loglik"], next(iter(summaries.values()))
    parts = [
        rows[[*keys, "group", "model", *values, "status"]].join(
            (rows[values] - reference[values]).add_suffix("_change")
        )
        for rows in summaries.values()
    ]
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)
