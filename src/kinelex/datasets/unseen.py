"""Time in which a followed subject is not seen is unknown, whatever was annotated: its box shows something else."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace

from kinelex.datasets.dataset import Bout, Recording
from kinelex.datasets.intervals import ALL_TIME, Intervals, intersect, subtract
from kinelex.types import Timeline


def where_seen(recording: Recording) -> Recording:
    """The recording with its bouts and its scored time cut to the time in which its subject is seen."""
    if recording.clip.focus is None:
        return recording
    seen = subtract(ALL_TIME, recording.clip.focus.marked("unseen"))
    is_one_example = recording.inferred and len(recording.bouts) == 1  # its parts must not imply background
    scored = () if is_one_example else intersect(recording.scored, seen)
    return replace(recording, bouts=seen_bouts(recording.bouts, seen), scored=scored)


def unseen_time(timeline: Timeline) -> Intervals:
    """Less than a step is no absence: a track may end a frame before its video does."""
    if timeline.clip.focus is None:
        return ()
    unseen = intersect(timeline.clip.focus.marked("unseen"), [(timeline.start, timeline.end)])
    return tuple((round(start, 3), round(end, 3)) for start, end in unseen if end - start >= timeline.step)


def seen_bouts(bouts: Iterable[Bout], seen: Intervals) -> tuple[Bout, ...]:
    parts = [part for bout in bouts for part in _seen_parts(bout, seen)]
    return tuple(sorted(parts, key=lambda bout: bout.start))


def _seen_parts(bout: Bout, seen: Intervals) -> Iterator[Bout]:
    first = bisect_right(seen, bout.start, key=lambda span: span[1])
    past = bisect_right if bout.end == bout.start else bisect_left
    for start, end in seen[first : past(seen, bout.end, key=lambda span: span[0])]:
        yield replace(bout, start=max(bout.start, start), end=min(bout.end, end))
