"""A chart as SVG.

Text stays text, so the viewer supplies the fonts: Chinese shows even if Matplotlib has no font for it, and
labels can be edited for a paper.
"""

import warnings
from io import BytesIO
from threading import Lock

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch

from relicglass.report.blocks import Chart
from relicglass.report.plots import style

_PAGE_WIDTH, _LONE_PANEL_WIDTH = 9.0, 7.0
_SETTINGS = {
    "svg.fonttype": "none",
    "svg.hashsalt": "relicglass",
    "font.size": 9,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.08,
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
    "axes.formatter.useoffset": False,
}
# The SVG writer takes its settings only from Matplotlib's globals, which are put back after each chart.
_SETTINGS_IN_USE = Lock()


def render(chart: Chart) -> bytes:
    """The same chart gives the same bytes, whatever the user's Matplotlib settings."""
    with _SETTINGS_IN_USE, matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", r"Glyph \d+ .* missing from font|Matplotlib currently does not support"
        )
        output = BytesIO()
        _draw(chart).savefig(output, format="svg", metadata={"Date": None, "Creator": None})
    return output.getvalue()


def _draw(chart: Chart) -> Figure:
    columns = min(chart.columns, len(chart.panels))
    rows = -(-len(chart.panels) // columns)
    width = _PAGE_WIDTH if columns > 1 or chart.columns == 1 else _LONE_PANEL_WIDTH
    layout = ConstrainedLayoutEngine()
    figure = Figure((width, rows * chart.panel_height + 0.4 * bool(chart.legend)), layout=layout)
    grid = figure.add_gridspec(rows, columns)
    for position, panel in enumerate(chart.panels):
        panel(figure.add_subplot(grid[position]))
    if chart.legend:
        keys = [Patch(color=colour) for colour in style.COLOURS[: len(chart.legend)]]
        names = [style.short(name) for name in chart.legend]
        style.keep_text(figure.legend(keys, names, loc="outside upper center", ncols=4, frameon=False))
    # A figure that keeps a layout engine is drawn twice when it is saved.
    layout.execute(figure)
    figure.set_layout_engine(None)
    return figure
