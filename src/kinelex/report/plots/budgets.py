"""Plots of a summary: an ethogram of many animals, time budgets and transitions."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from kinelex._utils.validation import require, require_choice
from kinelex.datasets.intervals import subtract
from kinelex.evaluation.alignment import short_titles
from kinelex.evaluation.summarizing import summarize
from kinelex.evaluation.summary import Summary
from kinelex.report.colours import behaviour_colours
from kinelex.report.plots import style
from kinelex.types import natural_key

_MOST_SHAPES = 20_000  # beyond these, an SVG holds the bars as pixels


def _summary(data: Any) -> Summary:
    return data if isinstance(data, Summary) else summarize(data)


def ethogram_size(recordings: int, labels: int) -> tuple[float, float]:
    return style.WIDE, 1.3 + max(recordings, 2) * max(0.06 * (labels + 1), 0.2)


def plot_ethogram(data: Any, ax: Axes | None = None, *, labels: Iterable[str] = ()) -> Axes:
    """A band for each recording or subject, with a row in it for each behaviour. Unknown time is hatched.

    `data` is a summary, or anything that `summarize` takes. `labels` are all the behaviours of a study, so that each
    keeps its colour and row where some are absent.
    """
    summary = _summary(data)
    colours = behaviour_colours(summary.labels, labels)
    ax = style.prepared(ax, ethogram_size(len(summary.recordings), len(colours)))
    start, end = min(each.start for each in summary.recordings), max(each.end for each in summary.recordings)
    is_dense = sum(len(each.recording.bouts) for each in summary.recordings) > _MOST_SHAPES
    height, hatched = 0.86 / len(colours), False
    for band, each in enumerate(summary.recordings):
        for row, (label, colour) in enumerate(colours.items()):
            if spans := [(bout.start, bout.end) for bout in each.recording.bouts if bout.label == label]:
                style.bars(ax, spans, band - 0.43 + row * height, height, colour, rasterized=is_dense)
        if unknown := subtract([(start, end)], each.recording.known):
            style.hatch(ax, unknown, band - 0.43, 0.86, rasterized=is_dense)
            hatched = True
        ax.axhline(band + 0.5, color=style.FAINT, linewidth=0.8, zorder=0)
    style.name_rows(ax, short_titles([each.recording.clip for each in summary.recordings]))
    style.as_clock(ax, start, end)
    style.key_above(ax, colours, unknown=hatched)
    return ax


def plot_budget(data: Any, ax: Axes | None = None, *, by: str | None = None, labels: Iterable[str] = ()) -> Axes:
    """Each behaviour's share of known time: a dot for each recording or subject, and a bar for their mean.

    `by` names a column, such as `subject`, `group` or `treatment`, for each of whose values there is a bar.
    """
    summary = _summary(data)
    colours = behaviour_colours(summary.labels, labels)
    if by is not None:
        require_choice("by", by, list(summary.columns[0]))
    shares: dict[tuple[str, str], list[float]] = defaultdict(list)
    for row in summary.totals:
        if row["fraction"] is not None:
            shares[row["label"], (row[by] or "–") if by else ""].append(row["fraction"])
    values = sorted({value for _, value in shares}, key=natural_key) or [""]
    rows = [(label, value) for label in colours for value in values]
    ax = style.prepared(ax, style.rows_size(len(rows), 0.3))
    for height, (label, value) in enumerate(rows):
        if own := shares.get((label, value)):
            ax.barh(height, np.mean(own), 0.7, color=colours[label])
            heights = height + np.linspace(-0.25, 0.25, len(own) + 2)[1:-1]
            ax.scatter(own, heights, 14, "white", edgecolors=style.INK, linewidths=0.7, clip_on=False, zorder=3)
    style.name_rows(ax, [f"{label}, {value}" if by else label for label, value in rows])
    style.as_percent(ax.xaxis, "Share of known time")
    ax.set_xlim(left=0)
    return ax


def plot_bins(summary: Summary, ax: Axes | None = None, *, labels: Iterable[str] = ()) -> Axes:
    """Each behaviour's share of the known time in each bin, over all recordings."""
    require(isinstance(summary, Summary) and summary.bin_seconds, "this plot takes summarize(..., bin=SECONDS)")
    assert summary.bin_seconds
    colours, size = behaviour_colours(summary.labels, labels), summary.bin_seconds
    ax = style.prepared(ax)
    numbers = np.array([(row["bin_start"] + row["bin_end"]) / 2 // size for row in summary.bins], int)
    first, count = int(numbers.min()), len(summary.labels)
    seconds, known = np.array([(row["seconds"] or 0.0, row["known_seconds"]) for row in summary.bins]).T
    for row, label in enumerate(summary.labels):  # each bin has a row for every label, in this order
        spent, whole = (np.bincount(numbers[row::count] - first, values[row::count]) for values in (seconds, known))
        shares = np.divide(spent, whole, out=np.full(len(whole), np.nan), where=whole > 0)
        edges = (first + np.arange(len(shares) + 1)) * size
        ax.stairs(shares, edges, baseline=None, color=colours[label], linewidth=1.6)
    style.as_clock(ax, min(each.start for each in summary.recordings), max(each.end for each in summary.recordings))
    style.as_percent(ax.yaxis, "Share of known time")
    ax.set_ylim(bottom=0)
    style.key_above(ax, {label: colours[label] for label in summary.labels})
    return ax


def plot_transitions(data: Any, ax: Axes | None = None) -> Axes:
    """How often each behaviour follows each, with a row shaded by its shares."""
    summary = _summary(data)
    return style.matrix(ax, summary.transition_counts, summary.labels, "To", "From")
