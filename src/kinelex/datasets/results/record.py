"""The record of a live source, which only grows: its events, its gaps and the time that was watched, run after run.

Its seconds count from the first frame of its first run. Each row has a stamp of its own, which says up to where all
events had been written by then. So whatever ends a run, the time after its last row is unknown, and never background.
"""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from kinelex._utils.files import writing
from kinelex._utils.progress import say, warn
from kinelex.datasets.formats.event_table import COLUMNS, DATE_COLUMN, GAP, STAMP_COLUMN, WATCHED, event_record
from kinelex.datasets.intervals import Interval
from kinelex.datasets.results.appending import JSON_SUFFIXES, TABLE_SUFFIXES, Row, append_rows, header_of, read_rows
from kinelex.datasets.results.claims import claim, release
from kinelex.datasets.stamps import ProposalStamp, stamp_of
from kinelex.datasets.writing import view_facts
from kinelex.errors import OutputError, SettingError
from kinelex.types import Clip, Event, PathLike

_SUFFIXES = (*TABLE_SUFFIXES, *JSON_SUFFIXES)
_COLUMNS = (*COLUMNS, "subject", "crop", "unlike", DATE_COLUMN, STAMP_COLUMN)


def dated(row: dict[str, Any], began: float) -> dict[str, Any]:
    """A row with the local date and time of its start. `began` is the date of time 0, as `time.time` gives it."""
    return row | {DATE_COLUMN: datetime.fromtimestamp(began + row["start"]).astimezone().isoformat("T", "milliseconds")}


def is_record(path: Path) -> bool:
    """Whether a file holds rows of a live run."""
    if path.suffix.lower() not in _SUFFIXES:
        return False
    return any(row.get("label") in (WATCHED, GAP) or (_date(row) and STAMP_COLUMN in row) for row in read_rows(path))


def _seconds(cell: object) -> float | None:
    with suppress(ValueError):
        if math.isfinite(seconds := float(str(cell).replace(",", "."))):
            return seconds
    return None


def _date(row: Row) -> float | None:
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(str(row.get(DATE_COLUMN))).timestamp()
    return None


def _identity(row: Row) -> tuple[object, ...]:
    texts = (str(row.get(name) or "") for name in ("path", "subject", "crop", "label", STAMP_COLUMN))
    return _seconds(row.get("start")), *texts


class _Earlier(NamedTuple):
    """What earlier runs left: the date of time 0 by their latest row, and how far they reach."""

    began: float | None = None
    end: float = 0.0

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "_Earlier":
        began, latest, end = None, -math.inf, 0.0
        for row in rows:
            start, date = _seconds(row.get("start")), _date(row)
            stamp = ProposalStamp.parse(str(row.get(STAMP_COLUMN)))
            end = max(end, _seconds(row.get("end")) or 0.0, stamp.time_read[1] if stamp else 0.0)
            if start is not None and date is not None and date > latest:
                began, latest = date - start, date
        return cls(began, end)


class LiveRecord:
    """Adds to the record at `path`. While that cannot be written, as when Excel has it open, rows wait in a file
    beside it. They move over as soon as they can, in this run or the next.
    """

    def __init__(self, path: PathLike, clips: Sequence[Clip], *, force: bool = False) -> None:
        self._path, self._clips = Path(path), clips
        if self._path.suffix.lower() not in _SUFFIXES:
            raise SettingError(
                f"a live source's events are added to their file as they come, which {self._path.name} does not "
                "allow; end the name in .csv, .tsv or .jsonl"
            )
        if self._path.exists() and not self._path.is_file():
            raise OutputError(f"{path} is no file that a record can be kept in; events are also printed as they come")
        self._waiting = self._path.with_name(f"{self._path.name}.waiting.jsonl")
        self._clock = self._path.with_name(f".{self._path.name}.began")  # for a run that cannot even read the record
        self._unsaved: list[Row] = []
        self._trouble: str | None = None
        self._is_replaced = False
        self._reached: dict[Clip, float] = {}  # the end of each view's latest stamp
        self._moved_at: dict[Clip, float] = {}  # the same, when the file was last found gone
        self._earlier = self._read_earlier(force)
        claim(self._path)

    def _read_earlier(self, force: bool) -> _Earlier:
        waiting = _Earlier.of(read_rows(self._waiting))
        try:
            self._is_replaced = self._holds_something_else()
            earlier = _Earlier() if self._is_replaced else _Earlier.of(read_rows(self._path))
        except OSError as error:
            if not self._clock.is_file():
                raise OutputError(f"cannot read {self._path} to add to it: {error.strerror}") from error
            earlier = _Earlier(_seconds(self._clock.read_text(encoding="utf-8")), math.nan)
        if self._is_replaced and not force:
            raise OutputError(
                f"{self._path} exists and is no live record; choose another name, or pass --force to replace it"
            )
        return waiting if waiting.began is not None and not earlier.end > waiting.end else earlier

    def _holds_something_else(self) -> bool:
        if not self._path.is_file() or not self._path.stat().st_size:
            return False
        if not (header := header_of(self._path)):
            return not is_record(self._path) and any(True for _ in read_rows(self._path))
        views = {name for clip in self._clips for name in view_facts(clip)}
        if missing := sorted({*COLUMNS, DATE_COLUMN, STAMP_COLUMN, *views} - set(header)):
            if is_record(self._path):
                raise OutputError(f"{self._path} has lost its column {missing[0]}; put it back, or choose another name")
            return True
        return False

    def begin(self, date: float) -> float:
        """Start a run whose first frame has this date. Returns that frame's time in the record."""
        if self._is_replaced:
            with writing(self._path):
                self._path.write_bytes(b"")
        began, end = self._earlier
        # A recording that was piped in has run ahead of the clock.
        start = round(max(0.0 if began is None else date - began, 0.0 if math.isnan(end) else end), 3)
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._clock.write_text(f"{date - start:.3f}\n", encoding="utf-8")
        if start > end:
            self.add_gap((end, start), date - start)
        return start

    def add(self, clip: Clip, events: Sequence[Event], watched: Interval, unlike: str | None, began: float) -> None:
        """Add a view's events, with which all in the time `watched` are written. `began` is the date of time 0."""
        watched = self._in_this_file(clip, watched)
        rows = [
            dated(event_record(clip, event, unlike), began)
            | {STAMP_COLUMN: str(stamp_of(watched, [(event.start, event.end, event.label)]))}
            for event in events
        ]
        self._write(rows or [_marker(clip, WATCHED, watched, watched, began) | ({"unlike": unlike} if unlike else {})])

    def _in_this_file(self, clip: Clip, watched: Interval) -> Interval:
        """The events of a file that was moved away went with it, so the next must not call their time watched."""
        if not self._has_content():
            self._moved_at = dict(self._reached)
        start = max(watched[0], self._moved_at.get(clip, 0.0))
        end = self._reached[clip] = max(watched[1], start)
        return start, end

    def _has_content(self) -> bool:
        try:
            return self._path.stat().st_size > 0
        except OSError:
            return False

    def add_gap(self, gap: Interval, began: float) -> None:
        self._write([_marker(clip, GAP, gap, (gap[0], gap[0]), began) for clip in self._clips])

    def close(self) -> None:
        """Raises if any row is in no file."""
        self._write([])
        release(self._path)
        if self._unsaved:
            raise OutputError(f"cannot write {self._path}: {self._trouble}; its last events were only printed")
        if self._waiting.exists():
            warn(f"the last rows for {self._path} are in {self._waiting.name}; the next run moves them over")

    def _write(self, rows: Sequence[Row]) -> None:
        self._unsaved += rows
        try:
            self._move_waiting_rows()
            self._save_in(self._path)
        except OSError as error:
            if not self._trouble:
                warn(
                    f"cannot add to {self._path} ({error.strerror}); is it open in another program? "
                    f"The run goes on, and rows wait in {self._waiting.name} until they can be added"
                )
            self._trouble = error.strerror or str(error)
            with suppress(OSError):  # then they wait in memory
                self._save_in(self._waiting)
        else:
            if self._trouble:
                say(f"{self._path} is up to date again")
            self._trouble = None

    def _save_in(self, path: Path) -> None:
        if self._unsaved:
            append_rows(path, _COLUMNS, self._unsaved)
        self._unsaved = []

    def _move_waiting_rows(self) -> None:
        if not self._waiting.exists():
            return
        self._path.open("ab").close()  # fails before the long reading
        waiting = {_identity(row): row for row in read_rows(self._waiting) if row}
        for row in read_rows(self._path):  # a run may have been killed just after it moved them
            waiting.pop(_identity(row), None)
        if waiting:
            append_rows(self._path, _COLUMNS, list(waiting.values()))
        self._waiting.unlink()


def _marker(clip: Clip, label: str, time: Interval, watched: Interval, began: float) -> dict[str, Any]:
    row = {"path": clip.name, "start": round(time[0], 3), "end": round(time[1], 3), "label": label, "confidence": None}
    return dated(row | view_facts(clip), began) | {STAMP_COLUMN: str(stamp_of(watched, []))}
