"""The table of events that `detect` writes as CSV, TSV or JSON Lines.

A recording with no event has no row. So a hidden companion file lists all the recordings, which lets a person
say that nothing happens in one by deleting its rows. Without the companion, such a recording is just not listed.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from kinelex.datasets.intervals import Intervals
from kinelex.datasets.listings import Listing
from kinelex.datasets.problems import quoted
from kinelex.datasets.stamps import ProposalStamp
from kinelex.datasets.text import parse_json, read_text
from kinelex.datasets.unseen import unseen_time
from kinelex.datasets.writing import link, view_facts, write_text
from kinelex.errors import KinelexError
from kinelex.types import Clip, Event, Timeline

COLUMNS = ("path", "start", "end", "label", "confidence")
STAMP_COLUMN = "proposal"
# The record of a live source also has dates, and rows for the time that was not seen, and that was seen.
DATE_COLUMN = "started_at"
GAP, WATCHED = "[gap]", "[watched]"
UNSEEN = "[unseen]"  # labels the time in which a followed subject is lost
_OF_VIEWS = ("path", "subject", "crop", STAMP_COLUMN)


def event_record(clip: Clip, event: Event, unlike: str | None = None) -> dict[str, Any]:
    """An event as its JSON line, with times to the millisecond. `unlike` is its recording's `Timeline.unlike`."""
    record = {
        "path": clip.name,
        "start": round(float(event.start), 3),
        "end": round(float(event.end), 3),
        "label": event.label,
        "confidence": round(float(event.confidence), 4),
    }
    record |= view_facts(clip)
    if clip.focus:
        record |= {"doubtful": event.doubtful, "unseen": event.unseen}
    if unlike:
        record["unlike"] = unlike
    return record


def stamped_records(path: Path, timelines: Sequence[Timeline]) -> Iterator[dict[str, Any]]:
    """The rows of the file at `path`, with paths that lead from it to the videos."""
    for timeline in timelines:
        yield from event_records(path, timeline)
        yield from unseen_records(path, timeline, unseen_time(timeline))


def event_records(path: Path, timeline: Timeline) -> list[dict[str, Any]]:
    recording = _recording_record(path, timeline)
    return [event_record(timeline.clip, event, timeline.unlike) | recording for event in timeline.events]


def unseen_records(path: Path, timeline: Timeline, unseen: Intervals) -> list[dict[str, Any]]:
    recording = _recording_record(path, timeline)
    rows = ({"path": "", "start": start, "end": end, "label": UNSEEN, "confidence": None} for start, end in unseen)
    return [row | recording for row in rows]


def _recording_record(path: Path, timeline: Timeline) -> dict[str, str]:
    return {
        "path": link(timeline.clip, path),
        **view_facts(timeline.clip),
        **({"unlike": timeline.unlike} if timeline.unlike else {}),
        STAMP_COLUMN: str(ProposalStamp.of(timeline)),
    }


def _companion(table: Path) -> Path:
    return table.with_name(f".{table.name}.recordings")


@contextmanager
def with_companion(table: Path, timelines: Sequence[Timeline]) -> Iterator[None]:
    """Surround the writing of a table, so that no crash leaves it beside the companion of an earlier one."""
    with suppress(OSError):  # then the table cannot be written either, which is the error to report
        _companion(table).unlink()
    yield
    if table.is_file():  # and not a pipe
        records = [_recording_record(table, timeline) for timeline in timelines]
        write_text(_companion(table), [json.dumps(records, indent=1), "\n"])


def recordings_without_rows(table: Path, in_table: Sequence[Listing]) -> list[Listing]:
    """The recordings that a table was written for, and of whose events it has no row."""
    written = _read_companion(table)
    if not {listing.stamp for listing in in_table} <= {None, *(listing.stamp for listing in written)}:
        return []  # the table is of another run
    views = set(map(view_of, written))
    present = {(view_of(listing), listing.stamp) for listing in in_table}
    moved = {stamp for view, stamp in present if view not in views}
    return [each for each in written if (view_of(each), each.stamp) not in present and each.stamp not in moved]


def view_of(listing: Listing) -> tuple[object, ...]:
    """The same for the listings of one table that are about one view."""
    return listing.names, listing.crop, listing.subject


def _read_companion(table: Path) -> list[Listing]:
    """Nothing, if it is absent or damaged."""
    listings = []
    try:
        for record in parse_json(read_text(_companion(table))):
            name = record["path"].strip()
            stamp = ProposalStamp.parse(record[STAMP_COLUMN])
            listing = Listing(table, f"{table}, recording {quoted(name)}", (name,), stamp=stamp, from_tool=False)
            listing.set_view(record.get("crop", ""), fps="")
            listing.subject = record.get("subject", "").strip()
            listing.details = [(key, str(value)) for key, value in record.items() if key not in _OF_VIEWS]
            listings.append(listing)
    except KinelexError, AttributeError, LookupError, TypeError:
        return []
    return listings
