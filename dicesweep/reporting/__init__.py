"""The report: Bokeh figures and the page."""
