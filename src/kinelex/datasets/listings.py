"""What every reader returns: annotations as a file states them, before videos are looked up."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from kinelex.datasets.dataset import SCORED, Bout, Subset
from kinelex.datasets.intervals import Interval, Intervals
from kinelex.datasets.problems import Problems, quoted
from kinelex.datasets.spelling import fold
from kinelex.datasets.stamps import ProposalStamp
from kinelex.datasets.tables.columns import Columns
from kinelex.datasets.videos.locate import VideoFinder
from kinelex.errors import DataError
from kinelex.types import Clip, Crop


def is_scored(label: str) -> bool:
    return fold(label).replace(" ", "") == SCORED


class Mark(NamedTuple):
    """An annotation in its file's own spelling and unit. `detected` says that it looks as `detect` wrote it."""

    start: float
    end: float
    label: str
    origin: str
    subject: str = ""
    modifier: str = ""
    detected: bool = False


def tier_mark(start: float, end: float, value: str, tier: str, origin: str) -> Mark:
    """An annotation on a tier. A tier's annotations cannot overlap, so `[scored]` speaks for all tiers."""
    if is_scored(tier) or is_scored(value):
        return Mark(start, end, SCORED, origin)
    return Mark(start, end, value if fold(value) else tier, origin, subject=tier)


def actor_of(marked: Mark | Bout) -> str:
    """The subject, if one is named. An ELAN tier that is named for its behaviour does not say who acts."""
    subject = marked.subject or ""
    return "" if fold(subject) in ("", fold(marked.label)) else subject


def first_to_last(marks: Iterable[Mark]) -> Interval | None:
    times = [time for mark in marks for time in (mark.start, mark.end)]
    return (min(times), max(times)) if times else None


@dataclass
class Listing:
    """What one document lists about one video; for a row of a clip table, one mark that gives only its label."""

    file: Path
    origin: str
    names: tuple[str, ...] = ()  # the video's paths as written, best first; with none, it is named like the file
    marks: list[Mark] = field(default_factory=list)
    document: str = ""  # the sheet or observation, in a file that can hold several
    scorer: str = ""
    unit: str | None = "s"  # or "frames", or None for plain numbers that may be anything
    span: Interval | None = None  # from the first annotation to the last, where those lie in other videos
    watched: Intervals | None = None  # the time that was watched, where more than the marks says so
    gaps: list[Interval] = field(default_factory=list)  # the time that a live run did not see
    unseen: list[Interval] = field(default_factory=list)  # the time in which the tracker lost the subject
    rows: Interval | None = None  # the times of the first and last row, in a table of frames
    doubt: str | None = None  # why `watched` holds only if the user says that all was annotated
    stamp: ProposalStamp | None = None
    placed: bool = True  # false if the times are only estimates
    in_frame_numbers: bool = False  # true once it is clear that nothing turns its frames into seconds
    whole_clip: bool = False
    from_tool: bool = True
    crop: Crop | None = None
    subject: str = ""  # that of all its marks, where the document names one for them
    fps: float | None = None
    group: str | None = None
    split: Subset | None = None
    details: list[tuple[str, str]] = field(default_factory=list)  # further headings, with each value that they have
    source: str | None = None  # the video's path, where no search is needed

    @property
    def says_nothing(self) -> bool:
        return not (self.marks or self.span or self.watched or self.gaps or self.stamp)

    def set_view(self, crop: str, fps: str) -> None:
        """Take the crop and the rate that a file states, either of which may be empty."""
        try:
            rate = float(fps.replace(",", ".")) if fps else None
        except ValueError:
            raise DataError(f"the fps {quoted(fps)} is not a number") from None
        checked = Clip("", fps=rate, crop=Crop.parse(crop) if crop else None)
        self.crop = checked.crop
        self.fps = checked.fps


@dataclass
class ReadContext:
    """The settings that readers share, and the notes that they leave."""

    finder: VideoFinder = field(default_factory=VideoFinder)
    columns: Columns = field(default_factory=Columns)
    fps: float | None = None
    crop: Crop | None = None
    notes: list[str] = field(default_factory=list)

    def clip(self, source: str, listing: Listing | None = None) -> Clip:
        if listing is None:
            return Clip(source, fps=self.fps, crop=self.crop)
        return Clip(source, fps=listing.fps or self.fps, crop=listing.crop or self.crop)


def agreed_details(details: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    """The headings that have one value only."""
    values = defaultdict(set)
    for heading, value in details:
        values[heading].add(value)
    return tuple((heading, same.pop()) for heading, same in values.items() if len(same) == 1)


def check_open_ends(marks: list[Mark], notes: list[str]) -> None:
    """Only a behaviour's last bout may lack an end. Any other was forgotten."""
    last: dict[tuple[str, str, str], float] = {}
    for mark in sorted(marks):
        last[fold(mark.label), mark.subject, mark.modifier] = mark.start
    with Problems() as problems:
        for mark in marks:
            if mark.end < math.inf:
                continue
            if mark.start < last[fold(mark.label), mark.subject, mark.modifier]:
                problems.add(mark.origin, f"this bout of {quoted(mark.label)} has no end, yet another follows")
            if mark.start > 0 or not is_scored(mark.label):
                notes.append(f"{mark.origin}: {quoted(mark.label)} has no end, so it runs to the video's")
