"""The size and length of a video."""

from contextlib import closing, suppress
from dataclasses import dataclass, replace

import numpy as np

from kinelex.errors import DamagedVideoError, VideoError
from kinelex.types import Array, Clip, PathLike, as_clip
from kinelex.video.opening import open_source
from kinelex.video.source import Picture, Source, known_rate


@dataclass(frozen=True)
class VideoInfo:
    """`width` and `height` are as displayed. `seekable` says whether a part can be read on its own."""

    width: int
    height: int
    fps: float | None
    frames: int | None
    duration: float | None
    seekable: bool


def _claimed(source: Source, first: Picture) -> VideoInfo:
    return VideoInfo(*first.load()[1].displayed, source.rate, source.frames, source.duration, source.seekable)


def header(video: Clip | PathLike) -> VideoInfo:
    """What a video claims, from its header and first frame. The length may be wrong or missing."""
    with closing(open_source(as_clip(video))) as source:
        return _claimed(source, next(source.pictures()))


def probe(video: Clip | PathLike) -> VideoInfo:
    """What a video really holds, found by decoding all of it."""
    with closing(open_source(as_clip(video))) as source:
        pictures = source.pictures()
        last = next(pictures)
        claimed, frames = _claimed(source, last), 1
        for last in pictures:
            last.load()
            frames += 1
        return replace(claimed, frames=frames, duration=last.time + 1 / source.rate if source.rate else None)


def frame_edges(video: Clip | PathLike) -> Array:
    """When each frame appears, and last when the final one ends. A damaged video counts up to its damage."""
    with closing(open_source(as_clip(video))) as source:
        interval = 1 / known_rate(source.name, source.rate)
        times = source.stored_times()
    if times is None:
        times = []
        with closing(open_source(as_clip(video))) as source, suppress(DamagedVideoError):
            times.extend(picture.time for picture in source.pictures())
    if not times:
        raise VideoError(f"{source.name}: none of its frames can be decoded")
    return np.append(times, times[-1] + interval)
