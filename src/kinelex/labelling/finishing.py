"""The events of all the views: a person's where there are any, and the model's everywhere else."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from kinelex.datasets.formats import event_table
from kinelex.datasets.intervals import subtract
from kinelex.datasets.results.events import check_event_output
from kinelex.datasets.unseen import unseen_time
from kinelex.datasets.writing import extra_columns, mark_columns, write_csv
from kinelex.labelling.marks import Marks
from kinelex.types import Clip, Event, Timeline

ORIGIN_COLUMN = "marked_by"


def write_final_events(path: Path, guessed: Sequence[Timeline], marks: Sequence[Marks]) -> None:
    """The table carries `detect`'s stamps, so that the model's events in it are never learned from by mistake."""
    check_event_output(path, [timeline.clip for timeline in guessed])
    timelines, records = [], []
    for guess, own in zip(guessed, marks, strict=True):
        events = _merged(guess, own)
        timeline = replace(guess, events=tuple(_of_view(event, guess.clip) for event, _ in events))
        timelines.append(timeline)
        for record, (_, origin) in zip(event_table.event_records(path, timeline), events, strict=True):
            records.append(record | {ORIGIN_COLUMN: origin})
        records += event_table.unseen_records(path, timeline, subtract(unseen_time(timeline), own.known))
    of_views = [*extra_columns(timelines), *mark_columns(timelines)]
    header = [*event_table.COLUMNS, ORIGIN_COLUMN, *of_views, event_table.STAMP_COLUMN]
    with event_table.with_companion(path, timelines):
        write_csv(path, header, (map(record.get, header) for record in records))


def _of_view(event: Event, clip: Clip) -> Event:
    shares: dict[str, Any] = clip.focus.marks(event.start, event.end) if clip.focus else {}
    return replace(event, subject=clip.subject, **shares)


def _merged(timeline: Timeline, marks: Marks) -> list[tuple[Event, str]]:
    """A bout that runs out of the scored time is one event, so that scoring a part of it does not count it twice."""
    bouts = marks.within(timeline.clip.start or 0.0, timeline.end).bouts
    parts = [(Event(start, end, label, 1.0), "person") for start, end, label in bouts]
    for event in timeline.events:
        for start, end in subtract([(event.start, event.end)], marks.known):
            is_sliver = end - start < min(timeline.step, event.end - event.start)
            if not is_sliver:
                parts.append((replace(event, start=start, end=end), "model"))
    merged: list[tuple[Event, str]] = []
    for event, origin in sorted(parts, key=lambda part: (part[0].label, part[0].start)):
        if merged and _continues(*merged[-1], event, origin):
            last = merged.pop()[0]
            event, origin = replace(last, end=event.end, confidence=min(last.confidence, event.confidence)), "both"
        merged.append((event, origin))
    return sorted(merged, key=lambda part: (part[0].start, part[0].label))


def _continues(last: Event, last_origin: str, event: Event, origin: str) -> bool:
    have_length = last.start < last.end and event.start < event.end
    return have_length and last.label == event.label and last.end == event.start and last_origin != origin
