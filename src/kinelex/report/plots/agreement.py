"""Plots of agreement, between scorers or between an evaluation's annotations and detections."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes

from kinelex._utils.tables import two_decimals
from kinelex._utils.validation import require, require_choice
from kinelex.evaluation.agreeing import Agreement
from kinelex.evaluation.pairs import Pair
from kinelex.evaluation.recording_results import RecordingEvaluation
from kinelex.report.colours import behaviour_colours
from kinelex.report.lettering import legible, plain
from kinelex.report.plots import style
from kinelex.types import Array

Compared = Agreement | Pair | RecordingEvaluation

FIGURES = {"f1": "F1 in time", "kappa": "Cohen's κ", "event_f1": "Event F1"}
_UNITS = {"seconds": "s", "counts": "bouts"}


def _pairs(result: Compared) -> list[Pair]:
    style.require_result(result, Agreement, Pair, RecordingEvaluation)
    if isinstance(result, Agreement):
        pairs = list(result.pairs)
    else:
        pairs = [result if isinstance(result, Pair) else result.agreement]
    pairs = [pair for pair in pairs if pair.has_background]
    require(pairs, "only examples are known, so there is no agreement to plot")
    return pairs


def agreement_size(labels: int, pairs: int) -> tuple[float, float]:
    return style.rows_size(labels, 0.16 + 0.11 * pairs)


def plot_agreement(result: Compared, ax: Axes | None = None, *, figure: str = "f1") -> Axes:
    """Each pair's `f1`, `kappa` or `event_f1` by behaviour, with its 95% interval."""
    require_choice("figure", figure, list(FIGURES))
    pairs = _pairs(result)
    labels = pairs[0].labels
    ax = style.prepared(ax, agreement_size(len(labels), len(pairs)))
    style.shade_rows(ax, len(labels))
    colours = behaviour_colours(labels)
    lowest = 0.0
    for index, pair in enumerate(pairs):
        marker = style.series(index)["marker"]
        for label, behaviour in pair.behaviours.items():
            height = labels.index(label) + 0.75 * (index - (len(pairs) - 1) / 2) / len(pairs)
            value, bounds = getattr(behaviour, figure), getattr(behaviour, f"{figure}_interval")
            if bounds:
                ax.hlines(height, *bounds, color=colours[label], linewidth=1.1)
            ax.plot(value, height, marker=marker, markersize=5.5, color=colours[label], clip_on=False)
            lowest = min(lowest, value, *(bounds or ()))
    names = [f"{legible(pair.first)} and {legible(pair.second)}" for pair in pairs]
    keys = [ax.plot([], [], style.series(index)["marker"], color=style.GREY)[0] for index in range(len(pairs))]
    style.named_legend(ax, keys, names, 1)
    style.name_rows(ax, labels)
    ax.set(xlim=(lowest - 0.02, 1.02), xlabel=FIGURES[figure])
    ax.xaxis.grid(color=style.FAINT)
    return ax


def _totals(result: Compared, label: str | None, measure: str) -> tuple[Pair, dict[str, Array]]:
    require_choice("measure", measure, list(_UNITS))
    pair, *others = _pairs(result)
    require(not others, "there are several pairs of scorers; give one, such as result.pairs[0]")
    if label is not None:
        require_choice("label", label, list(pair.behaviours))
    return pair, {name: pair.totals(name, measure) for name in pair.behaviours if label in (None, name)}


def _finish(ax: Axes, across: str, up: str, colours: dict[str, str], remark: str) -> Axes:
    ax.set_xlabel(across, **plain(across))
    ax.set_ylabel(up, **plain(up))
    if len(colours) > 1:
        style.key_above(ax, colours)
    else:
        title = f"{legible(next(iter(colours)))}: {remark}"
        ax.set_title(title, size="medium", **plain(title))
    return ax


def plot_totals(
    result: Compared,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    measure: str = "seconds",
    labels: Iterable[str] = (),
) -> Axes:
    """One scorer's total `seconds` or `counts` against the other's, with a dot for each recording.

    Without a `label`, all behaviours are drawn. `labels` are all those of a study, so that each keeps its colour.
    """
    pair, totals = _totals(result, label, measure)
    ax, colours = style.prepared(ax), behaviour_colours(pair.labels, labels)
    for name, own in totals.items():
        ax.scatter(own[:, 0], own[:, 1], 24, colours[name], clip_on=False, zorder=3)
    most = 1.05 * max(float(own.max()) for own in totals.values()) or 1.0
    ax.plot([0, most], [0, most], color=style.GREY, linestyle=":", linewidth=1)
    ax.set(xlim=(0, most), ylim=(0, most))
    icc = getattr(pair.behaviours[next(iter(totals))], f"total_{measure}").icc
    across, up = (f"{legible(name)} ({_UNITS[measure]})" for name in (pair.first, pair.second))
    return _finish(ax, across, up, {name: colours[name] for name in totals}, f"ICC {two_decimals(icc)}")


def plot_bland_altman(
    result: Compared,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    measure: str = "seconds",
    labels: Iterable[str] = (),
) -> Axes:
    """Each recording's difference in totals against their mean, with the bias and the dashed limits of agreement.

    The options are those of `plot_totals`.
    """
    pair, totals = _totals(result, label, measure)
    ax, colours = style.prepared(ax), behaviour_colours(pair.labels, labels)
    ax.axhline(0, color=style.GREY, linestyle=":", linewidth=1)
    for name, own in totals.items():
        figures = getattr(pair.behaviours[name], f"total_{measure}")
        ax.scatter(own.mean(axis=1), np.diff(own)[:, 0], 24, colours[name], clip_on=False, zorder=3)
        ax.axhline(figures.bias, color=colours[name], linewidth=1.2)
        for limit in figures.limits or ():
            ax.axhline(limit, color=colours[name], linestyle="--", linewidth=1)
    ax.set_xlim(0, 1.05 * max(float(own.mean(axis=1).max()) for own in totals.values()) or 1.0)
    unit = _UNITS[measure]
    up = f"{legible(pair.second, 16)} − {legible(pair.first, 16)} ({unit})"
    drawn = {name: colours[name] for name in totals}
    return _finish(ax, f"Mean of both ({unit})", up, drawn, f"bias {figures.bias:+.1f} {unit}")
