"""What every kind of video looks like to the reader."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from kinelex.errors import VideoError
from kinelex.types import Array, Cell, Crop

if TYPE_CHECKING:
    from av import VideoFrame

    from kinelex.subjects.focus import Focus

MAX_PIXELS = 8192 * 8192
TOO_LARGE = "past the limit of 8192×8192 pixels"
LARGE_SHRINK = 5.0  # from this many stored pixels to a working one, each way, single pixels no longer matter


class View(NamedTuple):
    """A region of the picture, shrunk to `rows` at `rate` frames a second. None leaves each as it is.

    With a `focus` it is a square around that subject instead. `framing` is one of `FRAMINGS`. With a
    `snapshot_interval`, the first frame and those whose numbers are its multiples also come in colour.
    """

    crop: Crop | Cell | None = None
    rows: int | None = None
    rate: float | None = None
    framing: str = "height"
    focus: "Focus | None" = None
    snapshot_interval: int = 0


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
    def grain(self) -> float:
        """The step between two grey levels, where black is 0 and white 1."""
        return 1 / (self.white - self.black) if self.white > 1 else 1e-6

    @property
    def displayed(self) -> tuple[int, int]:
        """Width and height on screen."""
        width, height = max(1, round(self.width * self.reduction * self.pixel_aspect)), self.height * self.reduction
        return (height, width) if self.quarter_turns % 2 else (width, height)


class Picture(NamedTuple):
    """A stored frame. `load` gives its grey values, whose rows may be longer than `layout.width`.

    `colours` gives it in its own colours, as `(y, x)` or `(y, x, channels)`. `decoded` is FFmpeg's frame, if any.
    """

    time: float
    load: Callable[[], tuple[Array, Layout]]
    colours: Callable[[], Array]
    decoded: "VideoFrame | None" = None


class Source(Protocol):
    """An open video. `rate`, `frames` and `duration` are what its header claims."""

    name: str
    rate: float | None
    frames: int | None
    duration: float | None
    seekable: bool

    def pictures(self, start: float = 0.0) -> Iterator[Picture]:
        """Frames in time order, from one at or before `start`."""

    def key_pictures(self, count: int) -> Iterator[Picture]:
        """The first frame, then up to `count` that need no other, spread over a seekable video."""

    def stored_times(self) -> list[float] | None:
        """Every frame's time, if that is known without decoding. The source cannot be read afterwards."""

    def suits(self, view: View) -> bool:
        """Whether its pictures are those that it would give if opened for this view."""

    def close(self) -> None: ...


def known_rate(name: str, rate: float | None) -> float:
    if rate is None:
        raise VideoError(f"{name}: it has no frame rate of its own; give one with --fps or Clip(fps=...)")
    return rate


def check_size(name: str, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise VideoError(f"{name}: frames of {width}×{height} are {TOO_LARGE}")
