"""Frames for people to look at: upright, in colour, and at a steady rate."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from operator import attrgetter

from av import VideoFrame

from kinelex.errors import VideoError
from kinelex.types import Array, Clip
from kinelex.video.luma import is_upright
from kinelex.video.opening import open_source
from kinelex.video.painting import Painter
from kinelex.video.releases import CONVERTS_MATRICES
from kinelex.video.source import Picture, Source, View, known_rate

_SNAP = 0.05  # of a frame; containers round timestamps


def colour_frames(clip: Clip, rows: int, rate: float, *, head_up: bool = False) -> Generator[Array]:
    """Stream a clip as `uint8` RGB frames `(y, x, 3)`, `rows` high. Frame `i` shows the time `start + i / rate`.

    A followed subject's box stays upright, unless it is to be turned `head_up`.
    """
    painter = Painter(clip.name, View(clip.crop, rows, rate, "head-up" if head_up else "upright", clip.focus))
    return _each_shown(clip, rate, painter)


def decoded_frames(clip: Clip, rate: float) -> Generator[VideoFrame] | None:
    """The same frames just as they were decoded. None where they would need cutting or turning."""
    if clip.crop or clip.focus or not CONVERTS_MATRICES:
        return None
    with closing(open_source(clip)) as source:
        first = next(source.pictures()).decoded
    return _each_shown(clip, rate, attrgetter("decoded")) if first is not None and is_upright(first) else None


def _each_shown[Frame](clip: Clip, rate: float, frame_of: Callable[[Picture], Frame]) -> Generator[Frame]:
    with closing(open_source(clip)) as source:
        known = None
        for picture in _shown(source, clip, rate):
            if picture is not known:
                known, frame = picture, frame_of(picture)
            yield frame
        if known is None:
            raise VideoError(f"{clip.name}: it ends before the start at {clip.start} s")


def _shown(source: Source, clip: Clip, rate: float) -> Iterator[Picture]:
    """The picture that a player would have on screen at each tick."""
    source_rate = known_rate(source.name, source.rate)
    start, end = clip.start or 0.0, clip.end or math.inf
    index, slack = 0, _SNAP / max(rate, source_rate)
    pictures = source.pictures(start)
    current = next(pictures, None)
    while current is not None:
        following = next(pictures, None)
        until = following.time if following else current.time + 1 / source_rate
        while start + index / rate < until - slack:
            yield current
            index += 1
            if start + index / rate >= end - slack:
                return
        current = following
