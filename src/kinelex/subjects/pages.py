"""Rows in order of time, of which only a few pages are in memory, however many there are."""

import mmap
import os
import tempfile
import threading
import weakref
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from kinelex.errors import OutputError
from kinelex.types import Array

PAGE_ROWS = 1024
_FILE_BYTES = 2**28


class Pages:
    """A sequence of structured arrays with a rising `time`. All but the last lie in temporary files."""

    def __init__(self, pieces: Iterable[Array] = ()) -> None:
        self.rows = 0
        self._places: list[_Place] = []
        self._starts = array("d")
        self._last: Array = np.empty(0, [("time", np.float64)])
        self._recent: dict[int, Array] = {}
        for piece in pieces:
            self.append(piece)

    def append(self, piece: Array) -> None:
        rows = np.concatenate([self._last, piece]) if self.rows else piece
        while len(rows) > PAGE_ROWS:
            self._starts.append(rows["time"][0])
            self._places.append(_put_aside(rows[:PAGE_ROWS].tobytes()))
            rows = rows[PAGE_ROWS:]
        self._last = rows.copy()
        self.rows += len(piece)

    def __len__(self) -> int:
        return len(self._places) + bool(self.rows)

    def __iter__(self) -> Iterator[Array]:
        return (self[number] for number in range(len(self)))

    def __getitem__(self, number: int) -> Array:
        if number in (-1, len(self._places)):
            return self._last
        recent = self._recent
        if number in recent:
            return recent[number]
        page = np.frombuffer(self._places[number].read(), self._last.dtype)
        # A new dictionary, since threads share this one. Neighbours stay, for times near a page's edge.
        self._recent = {other: own for other, own in recent.items() if abs(other - number) == 1} | {number: page}
        return page

    def around(self, start: float, end: float) -> Array:
        """The rows from `start` to `end`, and the nearest to either side."""
        low = max(bisect_left(self._starts, start) - 1, 0)
        high = bisect_right(self._starts, end)
        pages = [self[low]]
        while low + len(pages) <= high and pages[-1]["time"][-1] <= end:
            pages.append(self[low + len(pages)])
        rows = np.concatenate(pages) if len(pages) > 1 else pages[0]
        times = rows["time"]
        return rows[max(times.searchsorted(start) - 1, 0) : times.searchsorted(end, side="right") + 1]

    def __reduce__(self) -> tuple[Any, ...]:
        return Pages, (list(self) or [self._last],)


def rows_of(**columns: Array) -> Array:
    """A structured array with a field for each column."""
    layout = [(name, column.dtype, column.shape[1:]) for name, column in columns.items()]
    rows = np.empty(len(columns["time"]), layout)
    for name, column in columns.items():
        rows[name] = column
    return rows


class _File:
    """It has no name, so it vanishes with its last page, or with a job that is killed."""

    def __init__(self) -> None:
        self.handle = tempfile.TemporaryFile()  # noqa: SIM115
        self.size = 0
        weakref.finalize(self, self.handle.close)


class _Place(NamedTuple):
    file: _File
    start: int
    length: int

    def read(self) -> bytes:
        """Mapping the file needs no position in it, so threads and forks can do this at once."""
        skip = self.start % mmap.ALLOCATIONGRANULARITY
        descriptor = self.file.handle.fileno()
        with mmap.mmap(descriptor, skip + self.length, access=mmap.ACCESS_READ, offset=self.start - skip) as content:
            return content[skip:]


# All pages share a file until it is full, since a process may open only a few hundred. A fork starts its own.
_growing: weakref.WeakValueDictionary[int, _File] = weakref.WeakValueDictionary()
_writing = threading.Lock()


def _put_aside(content: bytes) -> _Place:
    with _writing:
        try:
            file = _growing.pop(os.getpid(), None) or _File()
            file.handle.write(content)
            file.handle.flush()
        except OSError as error:
            raise OutputError(
                f"cannot keep tracks in {tempfile.gettempdir()} ({error.strerror}); set TMPDIR to a folder with room"
            ) from error
        place = _Place(file, file.size, len(content))
        file.size += len(content)
        if file.size < _FILE_BYTES:
            _growing[os.getpid()] = file
        return place
