"""The Bokeh figures of every report. Each saves as SVG, and no series rests on colour alone."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from bokeh.models import ColumnDataSource, CustomJSTickFormatter, FixedTicker, HoverTool, NumeralTickFormatter
from bokeh.models.annotations.geometry import Slope, Span
from bokeh.models.annotations.legends import Legend
from bokeh.plotting import figure

from dicesweep.fitting.axes import ALPHA_UNIT, alpha_scale
from dicesweep.palette import COLOURS, DASHES, MARKERS

MOST_POINTS = 4000
LOG_TICKS = [0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000]
ALPHA, BETA = "Cost per sample α", "Sensitivity β"


def chart(title: str, x: str, y: str, **options: Any) -> Any:
    look: dict[str, Any] = {"frame_width": 400, "frame_height": 290, "tools": "box_zoom,reset,save"} | options
    plot = figure(title=title, x_axis_label=x, y_axis_label=y, output_backend="svg", **look)
    plot.toolbar.logo = None
    for axis in (plot.xaxis if options.get("x_axis_type") == "log" else []) + (
        plot.yaxis if options.get("y_axis_type") == "log" else []
    ):
        axis.ticker, axis.formatter = FixedTicker(ticks=LOG_TICKS), NumeralTickFormatter(format="0,0.[0]")
    return plot


def alpha_axis(axis: Any) -> None:
    """Label an axis whose data are on `alpha_scale`: logarithmic, but with room for 0."""
    axis.ticker = FixedTicker(ticks=list(alpha_scale(np.array([0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.5]))))
    axis.formatter = CustomJSTickFormatter(code=f"return String(+({ALPHA_UNIT} * Math.sinh(tick)).toPrecision(1))")


def rule(plot: Any, at: float, dimension: Any = "width") -> None:
    plot.add_layout(Span(location=at, dimension=dimension, line_color="grey", line_dash="dashed"))


def diagonal(plot: Any) -> None:
    plot.add_layout(Slope(gradient=1, y_intercept=0, line_color="grey", line_dash="dashed"))


def legend(plot: Any, series: Mapping[str, Sequence[Any]]) -> None:
    """Inside the frame, with room made for it. A zero-width space keeps Bokeh from reading $$ as TeX."""
    if len(series) > 1:
        items = [(name.replace("$$", "$\u200b$"), list(renderers)) for name, renderers in series.items()]
        look: dict[str, Any] = {"ncols": 2, "padding": 3, "margin": 2, "spacing": 4, "label_text_font_size": "11px"}
        plot.add_layout(
            Legend(items=items, location="top_left", background_fill_alpha=0.7, click_policy="hide", **look)
        )
        if hasattr(plot.y_range, "range_padding"):
            plot.y_range.range_padding = 0.1 + 0.15 * len(series) / 2


def _styled(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, str, str, str]]:
    """Each value of the column `series`, with its rows, colour, marker and dash."""
    for i, (name, part) in enumerate(rows.groupby("series", sort=False)):
        k = i % len(COLOURS)
        yield str(name), part, COLOURS[k], MARKERS[(k + i // len(COLOURS)) % len(MARKERS)], DASHES[k]


def points(plot: Any, rows: pd.DataFrame, *, named: bool = False) -> Any:
    """Columns x and y by `series`, thinned evenly if many. If `named`, hovering shows the participant."""
    series, step = {}, -(-len(rows) // MOST_POINTS)
    for name, part, colour, marker, _ in _styled(rows.dropna(subset=["x", "y"])):
        part = part.sort_values(["x", "y"]).iloc[::step]  # the order of the file would hint at who is who
        data: dict[str, Any] = {column: part[column].to_numpy(np.float32) for column in "xy"}
        source = ColumnDataSource(data | ({"participant": part["participant"].tolist()} if named else {}))
        series[name] = [plot.scatter("x", "y", source=source, color=colour, marker=marker, size=7, alpha=0.6)]
    if named:
        plot.add_tools(HoverTool(tooltips=[("participant", "@participant")], visible=False))
    legend(plot, series)
    return plot


def lines(plot: Any, rows: pd.DataFrame, *, marked: bool = True) -> Any:
    series = {}
    for name, part, colour, marker, dash in _styled(rows):
        x, y = (part.sort_values("x")[column].to_numpy(float) for column in "xy")
        series[name] = [plot.line(x, y, color=colour, line_dash=dash, line_width=2)]
        if marked:
            series[name].append(plot.scatter(x, y, color=colour, marker=marker, size=8))
    legend(plot, series)
    return plot


def histogram(title: str, x: str, rows: pd.DataFrame, *, logarithmic: bool = False) -> Any:
    """Outlines of the share of each series, so that groups of unequal size can be compared."""
    rows = rows.dropna(subset="x")
    scaled = np.log(rows["x"]) if logarithmic else rows["x"]
    edges = np.histogram_bin_edges(scaled, 24)
    steps = [
        pd.DataFrame({"series": f"{name} (n = {len(part):,})", "y": np.histogram(part, edges)[0] / len(part)})
        for name, part in scaled.groupby(rows["series"], sort=False)
    ]
    plot, series = chart(title, x, "Share", x_axis_type="log" if logarithmic else "linear"), {}
    plot.y_range.start = 0
    for name, part, colour, _, dash in _styled(pd.concat(steps)) if steps else ():
        outline = np.repeat(np.exp(edges) if logarithmic else edges, 2), np.r_[0, np.repeat(part["y"], 2), 0]
        series[name] = [plot.patch(*outline, color=colour, fill_alpha=0.15, line_dash=dash, line_width=2)]
    legend(plot, series)
    return plot
