"""One recording's events over time."""

from collections.abc import Iterable, Sequence

from matplotlib.axes import Axes
from matplotlib.patches import Patch

from kinelex._utils.validation import require
from kinelex.datasets.dataset import Bout
from kinelex.evaluation.recording_results import TestedRecording
from kinelex.evaluation.sources import as_timelines
from kinelex.report.colours import behaviour_colours
from kinelex.report.plots import style
from kinelex.report.strips import Strips
from kinelex.types import Event, Timeline

_PALE = 0.5  # the opacity of predicted events under the true bouts


def plot_timeline(
    result: Timeline | Sequence[Event] | TestedRecording, ax: Axes | None = None, *, labels: Iterable[str] = ()
) -> Axes:
    """A row for each label. For one of an evaluation's `recordings`, the true bouts lie above the predicted events.

    `labels` are all the behaviours of a study, so that each keeps its colour and row where some are absent.
    """
    if isinstance(result, TestedRecording):
        strips = Strips.of(result)
    else:
        timelines = as_timelines(result) or []
        kinds = "what detect returned, one timeline, or one of an evaluation's `recordings`"
        require(len(timelines) == 1, f"give {kinds}; plot_ethogram takes several")
        strips = Strips.of(timelines[0])
    colours = behaviour_colours(strips.labels, labels)
    marks = strips.marks
    rows = [*colours, *marks]
    ax = style.prepared(ax, (style.WIDE, style.rows_size(len(rows), 0.34)[1]))

    def draw(intervals: Sequence[Bout | Event], top: float, height: float, opacity: float = 1.0) -> None:
        for row, (label, colour) in enumerate(colours.items()):
            spans = [(one.start, one.end) for one in intervals if one.label == label]
            style.bars(ax, spans, row + top, height, colour, alpha=opacity)

    if strips.bouts is None:
        draw(strips.timeline.events, -0.32, 0.64)
    else:
        draw(strips.bouts, -0.36, 0.32)
        draw(strips.timeline.events, 0.04, 0.32, _PALE)
        keys = {"True, above": Patch(color=style.INK), "Predicted, below": Patch(color=style.INK, alpha=_PALE)}
        if strips.unscored:
            style.hatch(ax, strips.unscored, -0.5, len(colours))
            keys["Unknown"] = Patch(**style.HATCHED)
        style.named_legend(ax, list(keys.values()), list(keys), 3)
    for row, spans in enumerate(marks.values(), len(colours)):
        style.bars(ax, list(spans), row - 0.2, 0.4, style.INK, alpha=_PALE)
    for row in range(1, len(rows)):
        ax.axhline(row - 0.5, color=style.FAINT, linewidth=0.8, zorder=0)
    style.name_rows(ax, rows)
    style.as_clock(ax, strips.start, strips.end)
    return ax
