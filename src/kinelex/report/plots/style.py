"""What the plots share. A behaviour has its row as well as its colour, and a series its line or marker."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from kinelex._utils.arrays import shares
from kinelex._utils.validation import require
from kinelex.datasets.intervals import Interval
from kinelex.errors import SettingError
from kinelex.evaluation.results import ClipEvaluation, Details
from kinelex.report.colours import PALETTE
from kinelex.report.lettering import legible, plain
from kinelex.report.wording import time_ticks
from kinelex.types import Array

_COLOURS = PALETTE[:6]
BLUE, ORANGE, _, _, SKY, _ = _COLOURS
INK = "#1d2329"
GREY = "#6b7580"
FAINT = "#e3e7eb"
SHADES = colormaps["Blues"]
DARK_SHADE = 0.6  # text on a shade past this one is white

HATCHED: dict[str, Any] = {"facecolor": "none", "edgecolor": "#b4bcc4", "hatch": "////", "linewidth": 0}

WIDTH = 5.2  # inches
WIDE = 9.0  # of plots over time
OWN_FIGURE = "kinelex"  # the id of a figure that was made for one plot, and so may grow
_LETTERS_AN_INCH = 11  # of a legend
_LEGEND_ROW = 0.19  # inches
SQUARE = (WIDTH, 3.9)
_MARKERS = "osD^v<>"


def rows_size(rows: int, inches: float = 0.24) -> tuple[float, float]:
    """The size of a figure that lists this many things down its side."""
    return WIDTH, 1.1 + inches * max(rows, 3)


def prepared(ax: Axes | None, size: tuple[float, float] = SQUARE) -> Axes:
    """The caller's axes, or those of a new pyplot figure, without their frame."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
        ax.figure.set_gid(OWN_FIGURE)
    require(isinstance(ax, Axes), f"ax must be Matplotlib axes, or None; got {type(ax).__name__}")
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    return ax


def series(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def name_ticks(axis: Axis, names: Sequence[str], **properties: Any) -> None:
    texts = [legible(name) for name in names]
    axis.set_ticks(range(len(texts)), texts, **plain(*texts), **properties)
    axis.set_tick_params(length=0)


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Row `i` lies at `y = i`, counted from the top."""
    name_ticks(ax.yaxis, names)
    ax.set_ylim(max(len(names), 1) - 0.5, -0.5)
    ax.spines["left"].set_visible(False)


def as_percent(axis: Axis, label: str) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{round(100 * share, 6) + 0:g}%"))
    axis.set_label_text(label)
    axis.grid(color=FAINT)


def legend_above(ax: Axes, columns: int) -> None:
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=columns, frameon=False, borderpad=0, handletextpad=0.3)


def details_of(result: ClipEvaluation) -> Details:
    require_result(result, ClipEvaluation)
    if result.details is None:
        raise SettingError("this plot needs a result from evaluate(..., details=True)")
    return result.details


def require_result(result: object, *kinds: type) -> None:
    names = " or ".join(kind.__name__ for kind in kinds)
    require(isinstance(result, kinds), f"this plot takes a result of the type {names}; got {type(result).__name__}")


def shade_rows(ax: Axes, count: int) -> None:
    for row in range(0, count, 2):
        ax.axhspan(row - 0.5, row + 0.5, color=FAINT, alpha=0.45, linewidth=0, zorder=0)


def as_clock(ax: Axes, start: float, end: float) -> None:
    end = max(end, start + 0.1)
    ticks = time_ticks(start, end)
    ax.set_xticks(list(ticks), list(ticks.values()))
    ax.set(xlim=(start, end), xlabel="Time")


def bars(ax: Axes, spans: Sequence[Interval], top: float, height: float, colour: str, **look: Any) -> None:
    """Only points get an outline, since it would make many short bouts look like more time than they fill."""
    widths = [0.6 if end == start else 0.0 for start, end in spans] or [0.0]
    ax.broken_barh(
        [(start, end - start) for start, end in spans], (top, height), color=colour, linewidths=widths, **look
    )


def hatch(ax: Axes, spans: Sequence[Interval], top: float, height: float, **look: Any) -> None:
    ax.broken_barh([(start, end - start) for start, end in spans], (top, height), zorder=0, **HATCHED, **look)


def named_legend(ax: Axes, keys: Sequence[Artist], names: Sequence[str], columns: int) -> None:
    """A legend of `legible` names. They are set afterwards, since Matplotlib hides any that starts with `_`."""
    place: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "frameon": False, "borderpad": 0}
    spacing: dict[str, Any] = {"handlelength": 1, "handletextpad": 0.4, "columnspacing": 1, "fontsize": "small"}
    legend = ax.legend(keys, ["-"] * len(names), ncols=columns, **place, **spacing)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **plain(name))
    if isinstance(ax.figure, Figure) and ax.figure.get_gid() == OWN_FIGURE:
        ax.figure.set_figheight(ax.figure.get_figheight() + _LEGEND_ROW * ((len(names) - 1) // columns))


def key_above(ax: Axes, colours: dict[str, str], *, unknown: bool = False) -> None:
    """The behaviours' colours, in as many columns as their names allow."""
    keys, names = [Patch(color=colour) for colour in colours.values()], list(map(legible, colours))
    if unknown:
        keys.append(Patch(**HATCHED))
        names.append("Unknown")
    letters = _LETTERS_AN_INCH * ax.bbox.width / ax.figure.dpi
    named_legend(ax, keys, names, max(int(letters / (max(map(len, names)) + 3)), 1))


def matrix_size(rows: int) -> tuple[float, float]:
    side = 2.6 + 0.26 * rows
    return side, side


def matrix(ax: Axes | None, counts: Array, labels: Sequence[str], across: str, down: str) -> Axes:
    """Counts, with each row shaded by its shares."""
    ax, shaded = prepared(ax, matrix_size(len(labels))), shares(counts)
    ax.imshow(shaded, cmap=SHADES, vmin=0, vmax=1, interpolation="nearest")
    for row, column in np.argwhere(counts):
        colour = "white" if shaded[row, column] > DARK_SHADE else INK
        size = "small" if len(labels) > 10 else None
        ax.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, size=size)
    name_rows(ax, labels)
    name_ticks(ax.xaxis, labels, rotation=45, ha="right", rotation_mode="anchor")
    ax.spines["bottom"].set_visible(False)
    ax.set(xlabel=across, ylabel=down)
    return ax
