"""A stored run as one HTML file that works offline."""

from bokeh.resources import Resources
from jinja2 import Environment, PackageLoader

from dicesweep.reporting import fit, gambles, planning, sensitivity
from dicesweep.reporting.document import Document
from dicesweep.sweep.store import Store

WRITERS = {
    "fit": fit.write,
    "sensitivity": sensitivity.write,
    "recover": planning.write_recovery,
    "power": planning.write_power,
    "gambles_fit": gambles.write_fit,
    "gambles_means": gambles.write_means,
}


def render(store: Store, *, shareable: bool) -> str:
    document = Document(store, shareable)
    WRITERS[store.record["identity"]["command"]](document)
    templates = Environment(loader=PackageLoader("dicesweep.reporting"), autoescape=True, trim_blocks=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    scripts = Resources(mode="inline", components=["bokeh"], log_level="warn").js_raw if document.plots else []
    return templates.get_template("page.html").render(document=document, scripts=scripts, plots=document.embedded())
