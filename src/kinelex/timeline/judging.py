"""Events against a person's bouts, over the time that was watched. Training's estimate and `evaluate` share this."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from kinelex.datasets.dataset import Bout, Recording
from kinelex.datasets.intervals import Interval, Intervals, intersect, seconds_inside, total, union
from kinelex.timeline.matching import LEAST_OVERLAP, SHORTEST_JUDGED, matched
from kinelex.types import Array, Event

_MOMENT = 1e-6  # seconds


class Judgement(NamedTuple):
    """Of one recording. `seconds` and `counts` are `(labels, 3)`: what is right, what was predicted and what is true.

    `events` are those that could be judged.
    """

    seconds: Array
    counts: Array
    events: tuple[Event, ...]


def as_judged(recording: Recording, duration: float, point_seconds: float = SHORTEST_JUDGED) -> Recording:
    """The recording inside its clip and its video's `duration`, with each point event as a bout around its moment."""
    first, last = recording.clip.start or 0.0, min(recording.clip.end or duration, duration)

    def confined(bout: Bout) -> Bout:
        half = point_seconds / 2 if bout.end == bout.start else 0.0
        return replace(bout, start=max(bout.start - half, first), end=min(bout.end + half, last))

    bouts = tuple(bout for bout in map(confined, recording.bouts) if bout.end > bout.start)
    return replace(recording, bouts=bouts, scored=intersect(recording.scored, [(first, last)]))


def needed_time(recording: Recording) -> Intervals:
    """The known time, and enough around each bout that an event cut off there is too long to match it anyway."""

    def around(bout: Bout) -> Interval:
        margin = max(bout.end - bout.start, SHORTEST_JUDGED) / LEAST_OVERLAP
        return max(bout.start - margin, 0.0), bout.end + margin

    return union(recording.scored, map(around, recording.bouts))


def has_background(recordings: Sequence[Recording]) -> bool:
    """Whether any time was watched for its own sake. Examples alone cannot show a false alarm."""
    return any(r.scored and (not r.inferred or len(r.bouts) > 1) for r in recordings)


def with_bouts_in(recording: Recording, time: Intervals) -> Recording:
    """With only the bouts that reach into this time. They stay whole."""
    spans = np.array([(bout.start, bout.end) for bout in recording.bouts], np.float64).reshape(-1, 2)
    spans[spans[:, 0] == spans[:, 1]] += (-_MOMENT, _MOMENT)
    reaches_in = seconds_inside(spans, intersect(time, [(0.0, spans.max(initial=0))])) > _MOMENT / 2
    return replace(recording, bouts=tuple(compress(recording.bouts, reaches_in)))


def without_examples(recording: Recording) -> Recording:
    """Without the bouts outside its scored time. They can be found, but the false alarms around them cannot be seen."""
    return with_bouts_in(recording, recording.scored)


def only_in_examples(recordings: Sequence[Recording]) -> list[str]:
    """The behaviours with no bout in scored time."""
    watched = {bout.label for recording in recordings for bout in without_examples(recording).bouts}
    return sorted({bout.label for recording in recordings for bout in recording.bouts} - watched)


def shows_false_alarms(recordings: Sequence[Recording]) -> bool:
    """Whether each behaviour's precision can be measured, which is then done `without_examples`."""
    return has_background(recordings) and not only_in_examples(recordings)


def judge(recording: Recording, events: Sequence[Event], labels: Sequence[str]) -> Judgement:
    """Judge the events of a recording that is `as_judged`. They are matched whole, never cut to the known time."""
    known = recording.known
    seconds, counts = np.zeros((len(labels), 3)), np.zeros((len(labels), 3), np.int64)
    judged: list[Event] = []
    for number, label in enumerate(labels):
        bouts = [(bout.start, bout.end) for bout in recording.bouts if bout.label == label]
        own = [event for event in events if event.label == label]
        spans = np.array([(event.start, event.end) for event in own]).reshape(-1, 2)
        is_right, inside = matched(spans, np.array(bouts)), seconds_inside(spans, known)
        is_judged = is_right | (inside > 0)
        # Time that runs from the first annotation to the last begins and ends with a bout, so a detector that is
        # always on would fill it well. A wrong event that lies mostly outside it therefore earns nothing.
        overruns = recording.inferred & ~is_right & (2 * inside < spans[:, 1] - spans[:, 0])
        earning = [own[index] for index in np.flatnonzero(is_judged & ~overruns)]
        seconds[number] = total(intersect(((e.start, e.end) for e in earning), bouts)), inside.sum(), total(bouts)
        counts[number] = is_right.sum(), is_judged.sum(), len(bouts)
        judged += [own[index] for index in np.flatnonzero(is_judged)]
    return Judgement(seconds, counts, tuple(sorted(judged, key=lambda e: (e.start, e.label))))


def f1_of(tallies: Array) -> Array:
    """From `(..., 3)`: right, predicted and true."""
    return np.asarray(2 * tallies[..., 0] / np.maximum(tallies[..., 1] + tallies[..., 2], 1e-12))


def mean_f1(tallies: Array) -> float:
    """The mean F1 of the labels in `(labels, 3)` that are predicted or true anywhere."""
    occurs = tallies[:, 1:].any(axis=1)
    return float(f1_of(tallies[occurs]).mean()) if occurs.any() else 0.0
