"""The Sweep tab of Dask's dashboard. It rests on Dask's internals, so a browser test watches it."""

import math
from html import escape
from typing import Any

from distributed import Client, SchedulerPlugin
from tornado.ioloop import IOLoop

from dicesweep.palette import COLOURS, MARKERS
from dicesweep.sweep.progress import describe

TOPIC = "dicesweep"
MOST_POINTS = 5000
SYMBOLS = {"alpha": "α (0 is drawn at 1e-6)", "beta": "β", "gamma": "γ"}


def add_tab(client: Client) -> None:
    client.register_plugin(SweepTab())


def publish(client: Client, sweep: str, axes: tuple[str, str], snapshot: dict[str, Any], points: list[Any]) -> None:
    """Send progress, and the new (x, y, group) points. No identifier leaves the client."""
    client.log_event(TOPIC, {"sweep": sweep, "axes": axes, "snapshot": snapshot, "points": points})


class SweepTab(SchedulerPlugin):
    name = "dicesweep-tab"
    idempotent = True

    def __init__(self) -> None:
        self.latest: dict[str, Any] = {}
        self.points: list[tuple[float, float, str]] = []

    async def start(self, scheduler: Any) -> None:
        if not any(hasattr(app, "app_paths") for app in scheduler.http_application.applications):
            return  # this scheduler has no dashboard
        from distributed.dashboard.core import BokehApplication
        from distributed.dashboard.scheduler import template_variables

        variables = template_variables(scheduler)
        variables["pages"].append("sweep")
        app = BokehApplication({"/sweep": self.page}, scheduler, template_variables=variables)
        scheduler.http_application.add_application(app)
        app.initialize(IOLoop.current())
        app.start()

    def log_event(self, topic: str, msg: Any) -> None:
        if topic == TOPIC:
            if msg["sweep"] != self.latest.get("sweep"):
                self.points = []
            self.latest = msg
            self.points += msg["points"][: MOST_POINTS - len(self.points)]

    def page(self, scheduler: Any, extra: dict[str, Any], doc: Any) -> None:
        from bokeh.layouts import column
        from bokeh.models.widgets.markups import Div
        from distributed.dashboard.components.scheduler import env

        numbers = Div(text="No sweep has started.", css_classes=["sweep-numbers"], styles={"font-size": "16px"})
        layout, scatter = column(numbers, sizing_mode="stretch_both"), _Scatter()

        def update() -> None:
            if not self.latest:
                return
            lines = describe(self.latest["snapshot"]).items()
            numbers.text = " &emsp; ".join(f"{label}: <b>{escape(text)}</b>" for label, text in lines)
            if scatter.sweep != self.latest["sweep"]:
                layout.children = [numbers, scatter.restart(self.latest["sweep"], *self.latest["axes"])]
            scatter.show(self.points)

        update()
        doc.title, doc.template = "Dask: Sweep", env.get_template("simple.html")
        doc.template_variables.update(extra)
        doc.add_root(layout)
        doc.add_periodic_callback(update, 500)


class _Scatter:
    sweep: str | None = None

    def restart(self, sweep: str, x: str, y: str) -> Any:
        from bokeh.plotting import figure

        self.sweep, self.shown, self.logarithmic = sweep, 0, x == "alpha"
        self.sources: dict[str, Any] = {}
        scale = "log" if self.logarithmic else "linear"
        axes: dict[str, Any] = {"x_axis_label": SYMBOLS.get(x, x), "y_axis_label": SYMBOLS.get(y, y)}
        axes |= {"x_axis_type": scale, "y_axis_type": scale}
        self.plot = figure(title="Finished fits", sizing_mode="stretch_both", **axes)
        return self.plot

    def show(self, points: list[tuple[float, float, str]]) -> None:
        from bokeh.models import ColumnDataSource

        new, self.shown = points[self.shown :], len(points)
        floor = 1e-6 if self.logarithmic else -math.inf
        for group in dict.fromkeys(group for _, _, group in new):
            if group not in self.sources:
                style = len(self.sources) % len(COLOURS)
                source = self.sources[group] = ColumnDataSource({"x": [], "y": []})
                look: dict[str, Any] = {"color": COLOURS[style], "marker": MARKERS[style], "size": 8, "alpha": 0.6}
                self.plot.scatter("x", "y", source=source, legend_label=group or "everyone", **look)
            xs, ys = zip(*((max(x, floor), y) for x, y, name in new if name == group), strict=True)
            self.sources[group].stream({"x": list(xs), "y": list(ys)})
