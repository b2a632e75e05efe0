"""The values that pass between packages.

Conventions, everywhere: video arrays are `(t, y, x)`, samples are rows, a dictionary has one atom a row,
times are the seconds that a player shows, and floats are `float32` (times alone are `float64`).
"""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kinelex.errors import KinelexError, SettingError

if TYPE_CHECKING:
    from kinelex.subjects.focus import Focus

type Array = np.ndarray[Any, np.dtype[Any]]
type PathLike = str | os.PathLike[str]

# How a view becomes frames. A followed subject's box is turned `head-up`, or stays `upright`. Any other view is scaled
# to the working `height`, or as a `region`, which is the same except that long thin ones are not blown up.
FOLLOWING = ("head-up", "upright")
FRAMINGS = ("height", "region", *FOLLOWING)


class Crop(NamedTuple):
    """A region of the picture as a player displays it, in pixels from the top left corner."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def parse(cls, text: str) -> Crop:
        """Read `X,Y,WIDTH,HEIGHT`, or the `WIDTHxHEIGHT+X+Y` of image tools."""
        number, gap = "([0-9]{1,6})", r"(?:\s*[,;]\s*|\s+)"
        if found := re.fullmatch(gap.join([number] * 4), text.strip(" \t()[]")):
            x, y, width, height = map(int, found.groups())
        elif found := re.fullmatch(rf"{number}[x×]{number}\+{number}\+{number}", text.strip()):
            width, height, x, y = map(int, found.groups())
        else:
            raise SettingError(f"a crop is X,Y,WIDTH,HEIGHT in pixels, such as 0,0,320,240; got {text!r}")
        return cls(x, y, width, height)

    def __str__(self) -> str:
        return ",".join(map(str, self))

    def overlaps(self, other: Crop) -> bool:
        across = self.x < other.x + other.width and other.x < self.x + self.width
        down = self.y < other.y + other.height and other.y < self.y + self.height
        return across and down


class Cell(NamedTuple):
    """A place in a grid, counted from 0. Unlike a crop, it can be given before the picture's size is known."""

    row: int
    column: int
    rows: int
    columns: int

    def of(self, area: Crop) -> Crop:
        left, right = (column * area.width // self.columns for column in (self.column, self.column + 1))
        top, bottom = (row * area.height // self.rows for row in (self.row, self.row + 1))
        return Crop(area.x + left, area.y + top, right - left, bottom - top)


@dataclass(frozen=True, eq=False)
class Clip:
    """A video, or a part of one.

    `source` is a video file, a TIFF stack, a folder of numbered images, or frames as an array of shape
    `(t, y, x)` or `(t, y, x, 3)`. `fps` gives the rate of sources that have none. `start` and `end` are
    seconds, and `crop` is `(x, y, width, height)`.

    `subject` names this view of the video in all results, which also repeat the headings and values in `details`.
    With a `focus`, the view is a box that follows one subject. `Views` makes such clips.
    """

    source: PathLike | Array
    start: float | None = None
    end: float | None = None
    fps: float | None = None
    crop: Crop | None = None
    subject: str | None = None
    details: tuple[tuple[str, str], ...] = ()
    focus: Focus | None = None

    def __post_init__(self) -> None:
        for name in ("start", "end", "fps"):
            if not isinstance(value := getattr(self, name), Real | None):
                raise SettingError(f"a clip's {name} must be a number, not {value!r}")
        start = self.start or 0.0
        if not 0 <= start < math.inf:
            raise SettingError(f"a clip's start must be 0 or more, not {self.start}")
        if self.end is not None and not self.end > start:
            raise SettingError(f"a clip's end ({self.end}) must come after its start ({start})")
        if self.fps is not None and not 1e-3 <= self.fps <= 1e5:
            raise SettingError(f"fps must be between 0.001 and 100000, not {self.fps}")
        if self.crop is not None:
            text = self.crop if isinstance(self.crop, str) else ",".join(map(str, self.crop))
            crop = Crop.parse(text)
            if min(crop.width, crop.height) < 8:
                raise SettingError(f"a crop must be at least 8 pixels wide and high; got {crop}")
            object.__setattr__(self, "crop", crop)

    @property
    def path(self) -> str | None:
        """The source's path, or None for frames in memory."""
        return os.fspath(self.source) if isinstance(self.source, str | os.PathLike) else None

    @property
    def name(self) -> str:
        """What messages and results call this clip."""
        return self.path if self.path is not None else "<frames>"

    @property
    def title(self) -> str:
        """The name, with the subject or else the crop, if there is one."""
        view = self.subject or self.crop
        return f"{self.name} [{view}]" if view else self.name


def as_clip(video: Clip | PathLike) -> Clip:
    if not isinstance(video, Clip | str | os.PathLike):
        raise SettingError(f"a video is a path or a Clip, such as Clip(frames, fps=30); got {type(video).__name__}")
    return video if isinstance(video, Clip) else Clip(video)


@dataclass(frozen=True)
class Event:
    """A detected bout, in the video's own seconds. `subject` is the name of its view.

    Of a followed subject's bout, `doubtful` is the share in which it may have been taken for another, and `unseen` the
    share in which it was not seen.
    """

    start: float
    end: float
    label: str
    confidence: float
    subject: str | None = None
    doubtful: float = 0.0
    unseen: float = 0.0


@dataclass(frozen=True, eq=False)
class Timeline:
    """What `detect` found in one recording.

    Row `i` of `probabilities` covers the `step` seconds from `start + i * step`, with a column for each of
    `labels`. `end` is how far the recording was read, and `error` says why, if that is not to its end.
    `unlike` says how the recording is unlike the model's training data, if it is. The labels in each
    group of `exclusive` never hold at once.
    """

    clip: Clip
    events: tuple[Event, ...]
    labels: tuple[str, ...]
    start: float
    end: float
    step: float
    probabilities: Array
    error: str | None = None
    unlike: str | None = None
    exclusive: tuple[tuple[str, ...], ...] = ()

    @property
    def is_unread(self) -> bool:
        """Whether the `error` came before anything was read."""
        return bool(self.error) and self.end <= self.start

    def to_frame(self) -> Any:
        """The events as a pandas table."""
        names = [field.name for field in fields(Event)]
        rows = ([self.clip.name, *(getattr(event, name) for name in names)] for event in self.events)
        return data_frame(rows, ["path", *names]).assign(**dict(self.clip.details))

    def probabilities_frame(self) -> Any:
        """The probabilities as a pandas table, with a column a label. Its index is the time at which a step starts."""
        table = data_frame(self.probabilities, self.labels)
        return table.set_axis(self.start + self.step * np.arange(len(table))).rename_axis("start")


class Events(list[Event]):
    """The list that `detect` returns. It remembers its recording, so that plots and summaries can take it."""

    def __init__(self, timeline: Timeline) -> None:
        super().__init__(timeline.events)
        self._timeline = timeline

    @property
    def timeline(self) -> Timeline:
        return replace(self._timeline, events=tuple(self))

    def to_frame(self) -> Any:
        """The events as a pandas table."""
        return self.timeline.to_frame()


def data_frame(rows: Iterable[Any], columns: Sequence[str] | None = None) -> Any:
    try:
        import pandas
    except ImportError:
        raise KinelexError("a table needs pandas; install it with: pip install pandas") from None
    return pandas.DataFrame(rows, columns=columns)


def natural_key(text: object) -> list[tuple[int, str]]:
    """A sort key that puts `2` before `10`."""
    parts = re.split("([0-9]+)", str(text).casefold())
    return [(len(p.lstrip("0")), p.lstrip("0")) if i % 2 else (0, p) for i, p in enumerate(parts)]
