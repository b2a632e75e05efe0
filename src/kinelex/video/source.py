"""What every kind of video looks like to the reader, and how each is opened."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from kinelex.errors import VideoError
from kinelex.types import Array, Clip
from kinelex.video.kinds import TIFF_SUFFIXES

MAX_PIXELS = 8192 * 8192
TOO_LARGE = "past the limit of 8192×8192 pixels"
LARGE_SHRINK = 5.0  # from this many stored pixels to a working one, each way, single pixels no longer matter


@dataclass(frozen=True)
class Layout:
    """How stored pixels become the displayed picture."""

    width: int
    height: int
    black: float = 0.0
    white: float = 255.0
    pixel_aspect: float = 1.0
    quarter_turns: int = 0  # anticlockwise
    interlaced: bool = False
    reduction: int = 1  # the decoder has already divided both sides by this

    @property
    def displayed(self) -> tuple[int, int]:
        """Width and height on screen."""
        width, height = max(1, round(self.width * self.reduction * self.pixel_aspect)), self.height * self.reduction
        return (height, width) if self.quarter_turns % 2 else (width, height)


class Picture(NamedTuple):
    """A stored frame. `load` gives its grey values, whose rows may be longer than `layout.width`.

    `colours` gives it for showing to people, as `(y, x)` or `(y, x, channels)`.
    """

    time: float
    load: Callable[[], tuple[Array, Layout]]
    colours: Callable[[], Array]


class Source(Protocol):
    """An open video. `rate`, `frames` and `duration` are what its header claims."""

    name: str
    rate: float | None
    frames: int | None
    duration: float | None
    seekable: bool

    def pictures(self, start: float = 0.0) -> Iterator[Picture]:
        """Frames in time order, from one at or before `start`."""

    def close(self) -> None: ...


def check_size(name: str, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise VideoError(f"{name}: frames of {width}×{height} are {TOO_LARGE}")


def open_source(clip: Clip, rows: int | None = None, rate: float | None = None) -> Source:
    """Open a clip's video. The `rows` and `rate` it will shrink to may let the decoder do less."""
    from kinelex.video import images

    if clip.path is None:
        return images.FrameArray(clip)
    path = Path(clip.path)
    try:
        if path.is_dir():
            return images.ImageFolder(clip, path)
        if not path.is_file():
            raise VideoError(f"{clip.name}: {'not a regular file' if path.exists() else 'no such file'}")
        if path.stat().st_size == 0:
            raise VideoError(f"{clip.name}: the file is empty")
    except OSError as error:
        raise VideoError(f"{clip.name}: {error.strerror}") from error
    if path.suffix.lower() in TIFF_SUFFIXES:
        return images.TiffStack(clip, path)
    from kinelex.video.container import VideoFile

    return VideoFile(clip, path, rows, rate)
