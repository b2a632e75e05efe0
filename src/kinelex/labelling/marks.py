"""What a person has said about a view, and the changes that each kind of answer makes to it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from kinelex.datasets.dataset import SCORED, Bout, Recording
from kinelex.datasets.intervals import Interval, Intervals, intersect, subtract, union
from kinelex.datasets.stamps import LabelledInterval
from kinelex.types import Clip

UNSURE = "[cannot tell]"
ABSENT = "[not] "  # before a behaviour's name: it does not happen here, though others may


class ViewKey(NamedTuple):
    """How the table names a view. The path leads from the table to the video."""

    path: str
    crop: str = ""
    subject: str = ""


class Change(NamedTuple):
    """Time that a label gains or loses. An interval without length is a point event."""

    view: ViewKey
    label: str
    start: float
    end: float
    adds: bool

    def undone(self) -> "Change":
        return self._replace(adds=not self.adds)


def is_aside(label: str) -> bool:
    """Such marks steer the suggestions, and teach nothing. The table never holds them."""
    return label == UNSURE or label.startswith(ABSENT)


@dataclass(frozen=True, eq=False)
class Marks:
    """One view's intervals, by label. Those of `[scored]` and the asides are among them."""

    view: ViewKey
    intervals: Mapping[str, Sequence[Interval]] = field(default_factory=dict)

    def of(self, label: str) -> Sequence[Interval]:
        return self.intervals.get(label, ())

    @cached_property
    def behaviours(self) -> list[str]:
        return [label for label in self.intervals if label != SCORED and not is_aside(label)]

    @cached_property
    def bouts(self) -> list[LabelledInterval]:
        return sorted((start, end, label) for label in self.behaviours for start, end in self.of(label))

    @cached_property
    def known(self) -> Intervals:
        return union(self.of(SCORED), *map(self.of, self.behaviours))

    @cached_property
    def seen(self) -> Intervals:
        """The time that is not to be suggested again."""
        return union(self.known, self.of(UNSURE))

    def within(self, start: float, end: float) -> "Marks":
        """Cut to this time. The table may hold more of a video than is open."""

        def inside(intervals: Sequence[Interval]) -> list[Interval]:
            parts = [(max(first, start), min(last, end), first == last) for first, last in intervals]
            return [(first, last) for first, last, is_point in parts if first < last or (is_point and first == last)]

        return Marks(self.view, {label: inside(own) for label, own in self.intervals.items()})

    def recording(self, clip: Clip) -> Recording:
        return Recording(clip, tuple(Bout(*bout) for bout in self.bouts), union(self.of(SCORED)))

    def adding(self, label: str, intervals: Iterable[Interval]) -> list[Change]:
        """Only what is new, so that undoing it takes nothing else away."""
        intervals = list(intervals)
        points = {(start, end) for start, end in intervals if start == end} - set(self.of(label))
        new = [*subtract(intervals, self.of(label)), *sorted(points)]
        return [Change(self.view, label, start, end, adds=True) for start, end in new]

    def removing(self, label: str, start: float, end: float) -> list[Change]:
        points = [own for own in self.of(label) if own[0] == own[1] and _holds((start, end), own[0])]
        gone = [*intersect(self.of(label), [(start, end)]), *points]
        return [Change(self.view, label, *interval, adds=False) for interval in gone]

    def forgetting(self, start: float, end: float) -> list[Change]:
        return [change for label in self.intervals for change in self.removing(label, start, end)]

    def scoring(self, start: float, end: float, bouts: Sequence[LabelledInterval]) -> list[Change]:
        """The stretch is to hold these bouts and no others."""
        removals = [change for label in self.behaviours for change in self.removing(label, start, end)]
        return self._after(removals, [(start, end)], bouts)

    def filling(self, start: float, end: float, bouts: Sequence[LabelledInterval]) -> list[Change]:
        """As `scoring`, but only where nothing is known yet."""
        return self.watching([(start, end)], self.where_unknown(bouts))

    def where_unknown(self, bouts: Sequence[LabelledInterval]) -> list[LabelledInterval]:
        parts = [(*part, label) for start, end, label in bouts for part in subtract([(start, end)], self.known)]
        points = [bout for bout in bouts if bout[0] == bout[1]]
        return parts + [bout for bout in points if not any(_holds(known, bout[0]) for known in self.known)]

    def replacing(
        self, old: LabelledInterval | None, watched: Sequence[Interval], bouts: Sequence[LabelledInterval]
    ) -> list[Change]:
        """As `watching`, once an old bout is taken away."""
        if old is None:
            return self.watching(watched, bouts)
        start, end, label = old
        return self._after(self.removing(label, start, end), watched, bouts)

    def relabelling(self, old: str, new: str) -> list[Change]:
        # One by one, so that each row keeps its notes.
        additions = [change for interval in self.of(old) for change in self.adding(new, [interval])]
        return self.dropping(old) + additions

    def dropping(self, label: str) -> list[Change]:
        return [Change(self.view, label, *interval, adds=False) for interval in self.of(label)]

    def moving_to(self, view: ViewKey) -> list[Change]:
        held = [(label, *interval) for label, own in self.intervals.items() for interval in own]
        return [Change(key, *mark, adds=key is view) for key in (self.view, view) for mark in held]

    def _after(
        self, removals: list[Change], watched: Sequence[Interval], bouts: Sequence[LabelledInterval]
    ) -> list[Change]:
        rest = {label: _without(self.of(label), removals, label) for label in self.intervals}
        return removals + Marks(self.view, rest).watching(watched, bouts)

    def watching(self, watched: Sequence[Interval], bouts: Sequence[LabelledInterval]) -> list[Change]:
        """Add bouts and watched time, and take nothing away."""
        changes = self.adding(SCORED, watched)
        for label in dict.fromkeys(label for _, _, label in bouts):
            changes += self.adding(label, ((start, end) for start, end, own in bouts if own == label))
        return changes


def _holds(interval: Interval, time: float) -> bool:
    return interval[0] <= time < interval[1] or interval[0] == time


def cut(interval: Interval, change: Change) -> Intervals:
    """What a removal leaves of an interval. A point takes away only itself, and is taken by nothing else."""
    removed = (change.start, change.end)
    if interval == removed:
        return ()
    if interval[1] <= change.start or change.end <= interval[0] or interval[0] == interval[1]:
        return (interval,)
    return subtract([interval], [removed])


def _without(intervals: Sequence[Interval], removals: Iterable[Change], label: str) -> list[Interval]:
    left = list(intervals)
    for change in removals:
        if change.label == label:
            left = [part for interval in left for part in cut(interval, change)]
    return left
