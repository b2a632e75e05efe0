"""Plots as pictures for a page."""

import io
from collections.abc import Callable
from typing import Any, NamedTuple

from matplotlib import style
from matplotlib.figure import Figure

from kinelex.report.plots.style import OWN_FIGURE
from kinelex.report.previews import data_uri

_SETTINGS: dict[Any, Any] = {"svg.hashsalt": "kinelex", "font.size": 10.5}


class Plot(NamedTuple):
    title: str
    caption: str
    source: str


def picture(
    title: str, caption: str, size: tuple[float, float], plot: Callable[..., object], result: object, **options: object
) -> Plot:
    """Draw a plot as SVG, whatever backend and style the caller has chosen for their own."""
    buffer = io.BytesIO()
    with style.context(["default", _SETTINGS]):
        figure = Figure(size, layout="constrained")
        figure.set_gid(OWN_FIGURE)
        plot(result, figure.add_subplot(), **options)
        figure.savefig(
            buffer, format="svg", dpi=200, metadata={"Date": None, "Creator": None, "Format": None, "Type": None}
        )
    return Plot(title, caption, data_uri("image/svg+xml", buffer.getvalue()))
