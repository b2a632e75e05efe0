"""The stamp that `detect` leaves with a recording's events, by which a person's changes show later.

It is one word, which neither a spreadsheet nor R takes for a number or a date.
"""

import hashlib
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from kinelex.datasets.intervals import Interval
from kinelex.datasets.spelling import fold
from kinelex.types import Timeline

LabelledInterval = tuple[float, float, str]

_TEXT = re.compile(r"read_(\d{1,15})-(\d{1,15})ms_([0-9a-f]{8})([0-9a-f]{4})_(\d{1,4})x(\d{1,20})z", re.ASCII)
_GRIDS = (1000, 100, 10, 1)  # in milliseconds: what times with no, one, two and three decimals are multiples of
_COARSEST_ROUNDING = 100  # to round further is to change the events


class ProposalStamp(NamedTuple):
    """The time that was read, and digests of the events. All times are whole milliseconds.

    `events` is exact. The other three recognise the events once a spreadsheet has dropped decimals: their `labels`,
    the `grid` that their times lay on, and the `time_sum`, which rounding moves only by a known amount.
    """

    start: int
    end: int
    events: str
    labels: str
    grid: int
    time_sum: int

    @classmethod
    def of(cls, timeline: Timeline) -> "ProposalStamp":
        return stamp_of((timeline.start, timeline.end), ((e.start, e.end, e.label) for e in timeline.events))

    @classmethod
    def parse(cls, text: str) -> "ProposalStamp | None":
        if not (found := _TEXT.fullmatch(text.strip().lower())):
            return None
        start, end, events, labels, grid, time_sum = found.groups()
        return cls(int(start), int(end), events, labels, int(grid), int(time_sum))

    def __str__(self) -> str:
        # The last letter keeps a spreadsheet from counting up when the cell is dragged.
        return f"read_{self.start}-{self.end}ms_{self.events}{self.labels}_{self.grid}x{self.time_sum}z"

    @property
    def time_read(self) -> Interval:
        return self.start / 1000, self.end / 1000

    def matches(self, events: Iterable[LabelledInterval]) -> bool:
        """Whether these are the stamped events, in any order, and perhaps rounded to one or two decimals."""
        events = set(events)
        if any(math.isinf(end) for _, end, _ in events):
            return False
        now = stamp_of(self.time_read, events)
        if now.events == self.events:
            return True
        rounding = min(now.grid, _COARSEST_ROUNDING)
        largest_drift = len(events) * rounding  # two edges an event, each by half a step
        was_rounded = rounding > self.grid and abs(now.time_sum - self.time_sum) <= largest_drift
        return was_rounded and now.labels == self.labels


def stamp_of(time_read: Interval, events: Iterable[LabelledInterval]) -> ProposalStamp:
    rows = sorted({(milliseconds(start), milliseconds(end), _plain(label)) for start, end, label in events})
    times = [time for start, end, _ in rows for time in (start, end)]
    return ProposalStamp(
        start=milliseconds(time_read[0]),
        end=milliseconds(time_read[1]),
        events=_digest(f"{start} {end} {label}" for start, end, label in rows)[:8],
        labels=_digest(sorted(label for _, _, label in rows))[:4],
        grid=next(grid for grid in _GRIDS if all(time % grid == 0 for time in times)),
        time_sum=sum(times),
    )


def milliseconds(seconds: float) -> int:
    """A time as every format writes it."""
    return round(round(float(seconds), 3) * 1000)


def _plain(label: str) -> str:
    """A label without what spreadsheets do to it: UTF-8 opened as Windows-1252, and 01 taken for a number."""
    with suppress(UnicodeError):
        label = label.encode("windows-1252").decode("utf-8")
    return fold(label).lstrip("0")


def _digest(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()
