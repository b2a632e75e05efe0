"""Time in which a followed subject is not seen is unknown, whatever was annotated: its box shows something else."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace

from kinelex.datasets.dataset import Bout, Recording
from kinelex.datasets.intervals import ALL_TIME, Intervals, intersect, subtract


def where_seen(recording: Recording) -> Recording:
    """The recording with its bouts and its scored time cut to the time in which its subject is seen."""
    if recording.clip.focus is None:
        return recording
    seen = subtract(ALL_TIME, recording.clip.focus.marked("unseen"))
    parts = [part for bout in recording.bouts for part in _seen_parts(bout, seen)]
    is_one_example = recording.inferred and len(recording.bouts) == 1  # its parts must not imply background
    scored = () if is_one_example else intersect(recording.scored, seen)
    return replace(recording, bouts=tuple(sorted(parts, key=lambda bout: bout.start)), scored=scored)


def _seen_parts(bout: Bout, seen: Intervals) -> Iterator[Bout]:
    first = bisect_right(seen, bout.start, key=lambda span: span[1])
    past = bisect_right if bout.end == bout.start else bisect_left
    for start, end in seen[first : past(seen, bout.end, key=lambda span: span[0])]:
        yield replace(bout, start=max(bout.start, start), end=min(bout.end, end))
