"""What the plots share. Colour never tells classes apart, and a series differs in line or marker as well."""

from collections.abc import Sequence
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator

from kinelex.errors import SettingError
from kinelex.evaluation.results import ClipEvaluation, Details
from kinelex.report.lettering import legible, plain

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness
BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7"
INK, GREY, FAINT = "#1d2329", "#6b7580", "#e3e7eb"
SHADES = colormaps["Blues"]
DARK_SHADE = 0.6  # text on a shade past this one is white

WIDTH = 5.2  # inches
SQUARE = (WIDTH, 3.9)
_COLOURS = (BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE)
_MARKERS = "osD^v<>"


def rows_size(rows: int, inches: float = 0.24) -> tuple[float, float]:
    """The size of a figure that lists this many things down its side."""
    return WIDTH, 1.1 + inches * max(rows, 3)


def prepared(ax: Axes | None, size: tuple[float, float] = SQUARE) -> Axes:
    """The caller's axes, or those of a new pyplot figure, without their frame."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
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
    if result.details is None:
        raise SettingError("this plot needs a result from evaluate(..., details=True)")
    return result.details
