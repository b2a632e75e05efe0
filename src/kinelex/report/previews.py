"""Short, small videos that travel inside a page."""

import base64
import io
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
from PIL import Image

from kinelex._utils.parallel import map_threads
from kinelex._utils.progress import say
from kinelex.errors import VideoError
from kinelex.types import Array, Clip
from kinelex.video import header
from kinelex.video.colour import colour_frames
from kinelex.video.decoder import open_container
from kinelex.video.writer import encode_video

_ROWS, _FPS, _SECONDS, _QUALITY = 120, 10.0, 2.5, 30
_FURTHEST_UNSEEKABLE = 60.0  # seconds; reaching a later time in a file without an index means decoding all before it
_MOST_BYTES = 9_000_000
_MOST_CPU_SECONDS = 60.0
_BROWSER_SUFFIXES, _BROWSER_CODECS = (".mp4", ".m4v", ".mov", ".webm"), ("h264", "vp8", "vp9", "av1")
_PATCH_SIDE, _PATCH_GAP, _PATCH_SECONDS = 72, 4, 0.6


def data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def browsers_play(clip: Clip) -> bool:
    """Whether most browsers can play the video's own file."""
    path = Path(clip.name)
    with suppress(av.FFmpegError, OSError):
        if path.suffix.lower() in _BROWSER_SUFFIXES and path.is_file():
            with open_container(f"file:{path.absolute()}", "file") as container:
                contexts = (stream.codec_context for stream in container.streams.video)
                return any(context and context.codec.canonical_name in _BROWSER_CODECS for context in contexts)
    return False


def _around(clip: Clip, middle: float, seconds: float, rows: int, fps: float) -> list[Array]:
    """The frames of a clip that lie around a time, or none if they cannot be had cheaply."""
    start = max(middle - seconds / 2, clip.start or 0.0)
    part = replace(clip, start=start, end=max(min(start + seconds, clip.end or math.inf), start + 1e-3))
    frames: list[Array] = []
    with suppress(VideoError):  # a damaged video still shows what precedes the damage
        if start <= _FURTHEST_UNSEEKABLE or header(clip).seekable:
            frames.extend(colour_frames(part, rows, fps))
    return frames


def _encoded(frames: Sequence[Array], quality: int) -> str | None:
    if not frames:
        return None
    buffer = io.BytesIO()
    encode_video(buffer, frames, _FPS, quality)
    return data_uri("video/mp4", buffer.getvalue())


def clip_preview(clip: Clip) -> str | None:
    """The middle of a clip, or its start if its length is not known."""
    middle = ((clip.start or 0.0) + (clip.end or math.inf)) / 2
    return _encoded(_around(clip, middle if middle < math.inf else 0.0, _SECONDS, _ROWS, _FPS), _QUALITY)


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


def make_previews[Item](make: Callable[[Item], str | None], items: Sequence[Item]) -> list[str | None]:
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
