"""Timelines for a page: a lane for each label, whose size is bounded however long the recordings are."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kinelex._utils.arrays import runs_of
from kinelex._utils.tables import counted
from kinelex.datasets import totals
from kinelex.datasets.dataset import Bout
from kinelex.datasets.intervals import Intervals, seconds_inside, total
from kinelex.report.colours import behaviour_colours
from kinelex.report.pages.media import Media, in_turns
from kinelex.report.previews import browsers_play
from kinelex.report.strips import Strips
from kinelex.report.wording import time_ticks
from kinelex.types import Array, Event

MOST_RECORDINGS = 300
MOST_BUTTONS = 10_000
_SPARE_PREVIEWS = 40  # of files that browsers play, for when the page is sent on without them
_MOST_COLUMNS = 300_000  # over all lanes, for the events that get no button


class Button(NamedTuple):
    """`left` and `width` are percentages of the lane."""

    video: int
    left: float
    width: float
    confidence: float | None


class Row(NamedTuple):
    """`outline` is an SVG path, `columns` wide, over the intervals that have no button."""

    kind: str
    buttons: list[Button]
    outline: str
    columns: int


class Lanes(NamedTuple):
    """The drawn `recordings`, a `note` on what was left out, and the videos that should get a preview."""

    recordings: list[dict[str, Any]]
    note: str
    wanted: list[int]


def _ranked(intervals: Sequence[Bout | Event]) -> list[Bout | Event]:
    """The surest event, or longest bout, of each label, then the next of each."""
    by_label: dict[str, list[Bout | Event]] = {}
    for one in sorted(intervals, key=lambda one: -getattr(one, "confidence", one.end - one.start)):
        by_label.setdefault(one.label, []).append(one)
    return in_turns(by_label.values())


def _percent(strips: Strips, time: float) -> float:
    return round(100 * (time - strips.start) / (strips.end - strips.start), 3)


def _span(strips: Strips, start: float, end: float) -> tuple[float, float]:
    return _percent(strips, start), round(_percent(strips, end) - _percent(strips, start), 3)


def _seconds_since(times: Sequence[float], edges: Array) -> Array:
    """At each edge, the sum of the seconds since each earlier time."""
    ordered = np.sort(times)
    earlier = np.searchsorted(ordered, edges)
    return np.asarray(earlier * edges - np.concatenate([[0], np.cumsum(ordered)])[earlier])


def _outline(strips: Strips, intervals: Sequence[Bout | Event], columns: int) -> str:
    """Bars as high as the share of each column that the intervals fill."""
    if not intervals:
        return ""
    edges = np.linspace(strips.start, strips.end, columns + 1)
    since_starts = _seconds_since([one.start for one in intervals], edges)
    since_ends = _seconds_since([one.end for one in intervals], edges)
    filled = np.diff(since_starts - since_ends)
    heights = np.ceil(9 * filled / np.diff(edges) - 1e-3).clip(0, 9).astype(int)
    steps = np.flatnonzero(np.diff(heights, prepend=0))
    return "M0 9" + "".join(f"H{x}V{9 - heights[x]}" for x in steps) + f"H{columns}V9"


def _blocks(strips: Strips, spans: Intervals, columns: int) -> str:
    """Bars of full height on the columns that the spans touch, so that even a moment shows."""
    edges = np.linspace(strips.start, strips.end, columns + 1)
    is_touched = seconds_inside(np.column_stack([edges[:-1], edges[1:]]), spans) > 1e-6
    return "".join(f"M{start} 0H{stop}V9H{start}z" for start, stop in runs_of(is_touched))


def _row(strips: Strips, kind: str, own: Sequence[Bout | Event], videos: dict[int, int], columns: int) -> Row:
    buttons = [
        Button(videos[id(one)], *_span(strips, one.start, one.end), getattr(one, "confidence", None))
        for one in own
        if id(one) in videos
    ]
    return Row(kind, buttons, _outline(strips, [one for one in own if id(one) not in videos], columns), columns)


def _recording(
    strips: Strips, media: Media, videos: dict[int, int], columns: int, colours: dict[str, str]
) -> dict[str, Any]:
    """`videos` has the video's number for the `id` of each event or bout that gets a button."""
    timeline = strips.timeline
    lanes: list[dict[str, Any]] = []
    kinds: dict[str, Sequence[Bout | Event]] = {"detected": timeline.events}
    if strips.bouts is not None:
        kinds = {"true": strips.bouts, "predicted": timeline.events}
    sums = {row["label"]: row for row in totals([timeline])}
    for label, colour in colours.items():
        own = {kind: [one for one in group if one.label == label] for kind, group in kinds.items()}
        tracks = [_row(strips, kind, group, videos, columns) for kind, group in own.items()]
        lanes.append({"label": label, "colour": colour, "tracks": tracks, "totals": sums.get(label)})
    for name, spans in strips.marks.items():
        row = Row("marked", [], _blocks(strips, spans, columns), columns)
        lanes.append({"label": name, "colour": "black", "tracks": [row], "marked": total(spans)})
    return {
        "name": media.title(timeline.clip),
        "details": timeline.clip.details,
        "seconds": timeline.end - timeline.start,
        "events": len(timeline.events),
        "error": timeline.error and media.tidied(timeline.error, timeline.clip),
        "unlike": timeline.unlike,
        "lanes": lanes,
        "ticks": {_percent(strips, time): text for time, text in time_ticks(strips.start, strips.end, 5).items()},
        "unscored": [_span(strips, *span) for span in strips.unscored],
    }


def lay_out(all_strips: Sequence[Strips], media: Media, pages: int = 1) -> Lanes:
    """The lanes of some recordings, which share a page with `pages - 1` other such sets."""
    eventful = sorted(range(len(all_strips)), key=lambda index: -len(all_strips[index].timeline.events))
    shown = [all_strips[index] for index in sorted(eventful[: MOST_RECORDINGS // pages])]
    ranked = in_turns(
        [(index, one) for one in _ranked(group)[:MOST_BUTTONS]]
        for index, strips in enumerate(shown)
        for group in (strips.timeline.events, strips.bouts or ())
    )[: MOST_BUTTONS // pages]
    videos = {(index, id(one)): media.part(shown[index].timeline.clip, one.start, one.end) for index, one in ranked}
    lane_count = max(sum(len(strips.labels) for strips in shown), 1)
    columns = int(np.clip(_MOST_COLUMNS // pages // lane_count, 10, 400))
    buttons: list[dict[int, int]] = [{} for _ in shown]
    for (index, identity), video in videos.items():
        buttons[index][identity] = video
    colours = behaviour_colours(label for strips in all_strips for label in strips.labels)
    recordings = [_recording(strips, media, own, columns, colours) for strips, own in zip(shown, buttons, strict=True)]
    notes = []
    if len(shown) < len(all_strips):
        notes.append(f"Drawn are the {len(shown)} of {counted(len(all_strips), 'recording')} with the most events.")
    if len(videos) < sum(len(s.timeline.events) + len(s.bouts or ()) for s in shown):
        notes.append(f"{len(videos):,} events can be played: the most confident of each recording and label.")
        notes.append("Pale bars show how much of the time the others fill.")
    plays = [browsers_play(strips.timeline.clip) for strips in shown]
    needed = [video for (index, _), video in videos.items() if not plays[index]]
    spare = [video for (index, _), video in videos.items() if plays[index]]
    return Lanes(recordings, " ".join(notes), needed + spare[: _SPARE_PREVIEWS // pages])
