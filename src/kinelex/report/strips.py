"""What a drawn timeline holds, on a page or in a plot."""

from typing import NamedTuple

from kinelex.datasets.dataset import Bout
from kinelex.datasets.intervals import Intervals, intersect, total
from kinelex.evaluation.recording_results import TestedRecording
from kinelex.evaluation.sources import label_order
from kinelex.types import Timeline

_MARK_NAMES = {"doubtful": "identity in doubt", "unseen": "not seen"}
_SLIVER = 0.02  # seconds; less is where a track and its video end apart


class Strips(NamedTuple):
    """`bouts` is None where the truth is not known. `start…end` holds every event and bout, and is never empty."""

    timeline: Timeline
    bouts: tuple[Bout, ...] | None
    labels: list[str]
    start: float
    end: float
    unscored: list[tuple[float, float]]

    @classmethod
    def of(cls, result: Timeline | TestedRecording) -> "Strips":
        timeline, bouts = (result, None) if isinstance(result, Timeline) else (result.timeline, result.bouts)
        intervals = [(one.start, one.end, one.label) for group in (timeline.events, bouts or ()) for one in group]
        start = min([timeline.start, *(interval[0] for interval in intervals)])
        end = max([timeline.end, start + 0.1, *(interval[1] for interval in intervals)])
        labels = sorted({*timeline.labels, *(interval[2] for interval in intervals)}, key=label_order)
        edges = [] if isinstance(result, Timeline) else [start, *(t for span in result.scored for t in span), end]
        unscored = [(low, high) for low, high in zip(edges[::2], edges[1::2], strict=True) if high > low]
        return cls(timeline, bouts, labels, start, end, unscored)

    @property
    def marks(self) -> dict[str, Intervals]:
        """When a followed subject is in doubt and when it is not seen, by the name of a row, if it ever is."""
        focus = self.timeline.clip.focus
        if focus is None:
            return {}
        drawn = [(max(self.start, self.timeline.clip.start or 0.0), self.end)]
        marks = {name: intersect(focus.marked(mark), drawn) for mark, name in _MARK_NAMES.items()}
        return {name: spans for name, spans in marks.items() if total(spans) > _SLIVER}
