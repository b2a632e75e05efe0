"""Short, small videos that travel inside a page."""

import base64
import io
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from PIL import Image

from kinelex.errors import VideoError
from kinelex.parallel import map_threads
from kinelex.progress import say
from kinelex.types import Array, Clip
from kinelex.video import header
from kinelex.video.colour import colour_frames
from kinelex.video.writer import encode_video

_Item = TypeVar("_Item")

_ROWS, _FPS, _SECONDS, _QUALITY = 120, 10.0, 2.5, 30
_FURTHEST_UNSEEKABLE = 60.0  # seconds; reaching a later time in a file without an index means decoding all before it
_MOST_BYTES = 9_000_000
_MOST_CPU_SECONDS = 90.0
_PATCH_SIDE, _PATCH_GAP, _PATCH_SECONDS = 72, 4, 0.6


def data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _around(clip: Clip, middle: float, seconds: float, rows: int, fps: float) -> list[Array]:
    """The frames of a clip that lie around a time, or none if they cannot be had cheaply."""
    start = max(middle - seconds / 2, clip.start or 0.0)
    part = replace(clip, start=start, end=max(min(start + seconds, clip.end or math.inf), start + 1e-3))
    try:
        if start > _FURTHEST_UNSEEKABLE and not header(clip).seekable:
            return []
        return list(colour_frames(part, rows, fps))
    except VideoError:
        return []


def _encoded(frames: Sequence[Array], quality: int) -> str | None:
    if not frames:
        return None
    buffer = io.BytesIO()
    encode_video(buffer, frames, _FPS, quality)
    return data_uri("video/mp4", buffer.getvalue())


def clip_preview(clip: Clip) -> str | None:
    """The middle of a clip, or its start if its length is not known."""
    middle = 0.0 if clip.end is None else ((clip.start or 0.0) + clip.end) / 2
    return _encoded(_around(clip, middle, _SECONDS, _ROWS, _FPS), _QUALITY)


def patch_preview(patches: Sequence[tuple[Clip, float, float, float, float]]) -> str | None:
    """Squares `(clip, time, y, x, radius)` in slow motion, side by side."""
    tiles = []
    for clip, moment, y, x, radius in patches:
        frames = _around(clip, moment, _PATCH_SECONDS, 2 * _ROWS, 25.0)
        if frames:
            height, width = frames[0].shape[:2]
            half = max(radius * height, 4.0)
            box = (x * width - half, y * height - half, x * width + half, y * height + half)
            tiles.append([np.asarray(Image.fromarray(f).crop(box).resize((_PATCH_SIDE,) * 2)) for f in frames])
    gap = np.full((_PATCH_SIDE, _PATCH_GAP, 3), 255, np.uint8)
    strips = [
        np.hstack([part for tile in tiles for part in (gap, tile[min(index, len(tile) - 1)])][1:])
        for index in range(max(map(len, tiles), default=0))
    ]
    return _encoded(strips, 22)


def make_previews(make: Callable[[_Item], str | None], items: Sequence[_Item]) -> list[str | None]:
    """A preview of each item, most wanted first, until the page's share of bytes or of time is spent."""
    previews: list[str | None] = []
    deadline, size = time.process_time() + _MOST_CPU_SECONDS, 0

    def affordable() -> bool:
        return size < _MOST_BYTES and time.process_time() < deadline

    for preview in map_threads(lambda item: make(item) if affordable() else None, items, "Making previews"):
        previews.append(preview if size < _MOST_BYTES else None)
        size += len(preview or "")
    if not affordable():
        say("Some previews were left out, to keep the page small and quick to make.")
    return previews
