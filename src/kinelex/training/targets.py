"""What the annotations say about each step, and how the steps are dealt into folds that are held out in turn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from kinelex.classify.examples import deal
from kinelex.datasets.dataset import Recording
from kinelex.datasets.intervals import Intervals, intersect, seconds_inside, total, union
from kinelex.timeline.judging import as_judged
from kinelex.training.examples import TrainingSet
from kinelex.training.windows import SCALES, StoredWindows
from kinelex.types import Array

_POINT_STEPS = 6  # a point event is taught as a bout this long
_FOLDS = 7
_PERIOD = math.lcm(*(scale.stride for scale in SCALES))
_SLIP = 0.1  # of the rarer behaviour's time; an overlap that lasts less in all is slips at the bouts' edges


@dataclass(frozen=True, eq=False)
class Segment:
    """Consecutive steps of row number `row`, from step `first` on, all in one fold.

    `shares` is `(steps, 1 + labels)`: how much of each step is background, and how much each label. `known` marks
    the steps that are mostly one or the other.
    """

    row: int
    first: int
    vectors: tuple[Array, ...]
    lengths: tuple[Array, ...]
    active: Array
    shares: Array
    known: Array
    fold: int = 0

    def __len__(self) -> int:
        return len(self.known)

    def cut(self, start: int, stop: int) -> "Segment":
        """Some of its steps, counted from its first. `start` lies on the period of the scales."""
        windows = [slice(start // scale.stride, -(-stop // scale.stride)) for scale in SCALES]
        return replace(
            self,
            first=self.first + start,
            vectors=tuple(own[rows] for own, rows in zip(self.vectors, windows, strict=True)),
            lengths=tuple(own[rows] for own, rows in zip(self.lengths, windows, strict=True)),
            active=self.active[start:stop],
            shares=self.shares[start:stop],
            known=self.known[start:stop],
        )


def as_taught(recording: Recording, duration: float, step: float) -> Recording:
    return as_judged(recording, duration, point_seconds=_POINT_STEPS * step)


def segments_of(
    row: int, recording: Recording, spans: Sequence[StoredWindows], labels: Sequence[str], step: float
) -> list[Segment]:
    """A segment for each run of a recording's spans that touch. The recording is `as_taught`."""
    breaks = [number for number in range(1, len(spans)) if spans[number].first != spans[number - 1].stop]
    numbers = np.concatenate([np.arange(span.first, span.stop) for span in spans])
    steps = np.column_stack([numbers, numbers + 1]) * step
    known = seconds_inside(steps, recording.known)
    annotated = seconds_inside(steps, _time_of(recording, labels))
    seconds = [known - annotated, *(seconds_inside(steps, _time_of(recording, [label])) for label in labels)]
    shares = np.column_stack(seconds) / np.maximum(known, 1e-9)[:, None]
    segments = []
    for start, stop in pairwise([0, *breaks, len(spans)]):
        run = spans[start:stop]
        rows = slice(*np.searchsorted(numbers, [run[0].first, run[-1].stop]))
        segment = Segment(
            row=row,
            first=run[0].first,
            vectors=tuple(np.concatenate(own) for own in zip(*(span.vectors for span in run), strict=True)),
            lengths=tuple(np.concatenate(own) for own in zip(*(span.lengths for span in run), strict=True)),
            active=np.concatenate([span.active for span in run]),
            shares=np.clip(shares[rows].round(6), 0, 1).astype(np.float32),
            known=known[rows] >= 0.499 * step,
        )
        if segment.known.any():
            segments.append(segment)
    return segments


def _time_of(recording: Recording, labels: Sequence[str]) -> Intervals:
    return union((bout.start, bout.end) for bout in recording.bouts if bout.label in labels)


def exclusive_groups(recordings: Sequence[Recording], labels: Sequence[str]) -> list[list[int]]:
    """The labels' numbers, in groups whose members exclude each other. The commonest behaviours choose first."""
    times = [[_time_of(recording, [label]) for recording in recordings] for label in labels]
    seconds = [sum(map(total, own)) for own in times]

    def overlap(first: int, second: int) -> bool:
        shared = sum(total(intersect(*pair)) for pair in zip(times[first], times[second], strict=True))
        return shared > _SLIP * min(seconds[first], seconds[second])

    groups: list[list[int]] = []
    for label in sorted(range(len(labels)), key=lambda number: -seconds[number]):
        home = next((group for group in groups if not any(overlap(label, other) for other in group)), None)
        if home is None:
            groups.append([label])
        else:
            home.append(label)
    return [sorted(group) for group in groups]


def into_folds(segments: Sequence[Segment], data: TrainingSet) -> tuple[list[Segment], str]:
    """The segments with their folds, and what is held out whole: `groups`, `recordings`, or else `stretches`."""
    steps = np.array([segment.shares[segment.known].sum(axis=0) for segment in segments])
    rows = [segment.row for segment in segments]
    choices = [("groups", data.units[rows])] if data.group_count else []
    for name, units in [*choices, ("recordings", data.files[rows])]:
        members = [np.flatnonzero(units == unit) for unit in np.unique(units)]
        shown_by = np.sum([steps[own].any(axis=0) for own in members], axis=0)
        if len(members) > 1 and steps[:, 1:][:, shown_by[1:] > 1].sum() > steps[:, 1:].sum() / 2:
            folds = deal(members, steps, _FOLDS)
            return [replace(segments[i], fold=fold) for fold, own in enumerate(folds) for i in own], name
    return _into_stretches(segments), "stretches"


def _into_stretches(segments: Sequence[Segment]) -> list[Segment]:
    """Equal parts of the known time, in order."""
    count = sum(int(segment.known.sum()) for segment in segments)
    stretches, passed = [], 0
    for segment in segments:
        known_before = passed + np.cumsum(segment.known) - segment.known
        folds = np.minimum(known_before[::_PERIOD] * _FOLDS // count, _FOLDS - 1)
        starts = (np.flatnonzero(np.diff(folds, prepend=-1)) * _PERIOD).tolist()
        for start, stop in pairwise([*starts, len(segment)]):
            stretches.append(replace(segment.cut(start, stop), fold=int(folds[start // _PERIOD])))
        passed += int(segment.known.sum())
    numbers = {fold: number for number, fold in enumerate(sorted({stretch.fold for stretch in stretches}))}
    return [replace(stretch, fold=numbers[stretch.fold]) for stretch in stretches]
