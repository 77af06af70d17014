"""The content of a report, block by block. All text is escaped when the page is rendered."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from bokeh.core.types import ID
from bokeh.embed import json_item

from dicesweep.sweep.store import Store

MOST_ROWS = 200


def number(value: Any) -> str:
    """Three significant digits, and a dash for what does not apply."""
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return "–"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def counted(n: int, one: str, several: str = "") -> str:
    return f"{n:,} {one if n == 1 else several or one + 's'}"


def p_value(p: float) -> str:
    return "undefined" if math.isnan(p) else "< .001" if p < 0.001 else f"= {p:.3f}".replace("0.", ".")


@dataclass
class Document:
    store: Store
    shareable: bool  # no identifier may appear
    title: str = ""
    blocks: list[tuple[str, Any]] = field(default_factory=list)
    plots: list[Any] = field(default_factory=list)

    @property
    def record(self) -> dict[str, Any]:
        return self.store.record

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.record["identity"]["settings"])

    def has(self, table: str) -> bool:
        return f"{table}.parquet" in self.record["outputs"]

    def read(self, table: str) -> pd.DataFrame:
        return pd.DataFrame(self.store.table(f"{table}.parquet").to_pandas())

    def heading(self, text: str) -> None:
        self.blocks.append(("heading", text))

    def say(self, *sentences: str) -> None:
        self.blocks.append(("paragraph", " ".join(filter(None, sentences))))

    def warn(self, text: str) -> None:
        self.blocks.append(("warning", text))

    def bullets(self, items: Iterable[str]) -> None:
        self.blocks.append(("bullets", list(items)))

    def table(self, frame: pd.DataFrame, titles: Mapping[str, str] | None = None) -> None:
        """The columns in `titles`, or all, under those titles."""
        shown = frame[[name for name in titles if name in frame]].rename(columns=titles) if titles else frame
        numeric = [pd.api.types.is_numeric_dtype(kind) for kind in shown.dtypes]
        rows = [list(zip(map(number, row), numeric, strict=True)) for row in shown.head(MOST_ROWS).to_numpy(object)]
        self.blocks.append(("table", (list(zip(shown.columns, numeric, strict=True)), rows)))
        if len(frame) > MOST_ROWS:
            self.say(f"These are the first {MOST_ROWS} of {len(frame):,} rows. The CSV files hold them all.")

    def figures(self, *plots: Any, caption: str) -> None:
        self.blocks.append(("figures", (range(len(self.plots), len(self.plots) + len(plots)), caption)))
        self.plots += plots

    def embedded(self) -> list[Any]:
        return [json_item(plot, ID(f"plot-{i}")) for i, plot in enumerate(self.plots)]
