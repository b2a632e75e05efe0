"""The grey values of a decoded frame, without a copy where the codec already stores them."""

import re
from contextlib import suppress
from functools import cache

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from kinelex.types import Array
from kinelex.video.releases import ONE_THREAD
from kinelex.video.source import Layout


@cache
def _luma_bits(pixel_format: str) -> int | None:
    """The depth of formats whose first plane is plain luma."""
    found = re.fullmatch(r"(?:yuv[aj]?\d{3}p|gray|nv(?:12|21|16|24))(?:(\d+)le)?", pixel_format)
    return int(found[1] or 8) if found else None


def _orientation(frame: av.VideoFrame) -> tuple[int, bool]:
    """Quarter turns, and whether the rows are reversed first. `rotation` alone stands a mirror image on its head."""
    turns, mirrored = 0, False
    with suppress(ValueError):  # a matrix of zeros, or side data of a kind that PyAV has no name for
        turns = round(frame.rotation / 90) % 4 if abs(frame.rotation) <= 180 else 0
        if (matrix := frame.side_data.get("DISPLAYMATRIX")) is not None:
            a, b, _, c, d = np.frombuffer(memoryview(matrix), np.int32, 5).tolist()
            mirrored = a * d < b * c
    return turns, mirrored


def is_upright(frame: av.VideoFrame) -> bool:
    return _orientation(frame) == (0, False)


class Luma:
    """Turns the frames of one stream into grey planes."""

    def __init__(self, pixel_aspect: float = 1.0, reduction: int = 1) -> None:
        self._pixel_aspect, self._reduction = pixel_aspect, reduction
        self._reformatter, self._to_rgb = VideoReformatter(), VideoReformatter()
        self._layouts: dict[tuple[object, ...], Layout] = {}
        self._orientation: tuple[int, bool] | None = None

    def colours(self, frame: av.VideoFrame) -> Array:
        values = self._to_rgb.reformat(frame, format="rgb24", **ONE_THREAD).to_ndarray()
        return values[::-1] if self._oriented(frame)[1] else values

    def _oriented(self, frame: av.VideoFrame) -> tuple[int, bool]:
        self._orientation = self._orientation or _orientation(frame)
        return self._orientation

    def __call__(self, frame: av.VideoFrame) -> tuple[Array, Layout]:
        turns, mirrored = self._oriented(frame)
        interlaced = frame.interlaced_frame
        name = frame.format.name
        if (bits := _luma_bits(name)) is None:
            bits = 16 if frame.format.components[0].bits > 8 else 8
            name = "gray16le" if bits == 16 else "gray"
            frame = self._reformatter.reformat(frame, format=name, dst_color_range=ColorRange.JPEG, **ONE_THREAD)
        key = (name, frame.width, frame.height, frame.color_range, interlaced)
        if (layout := self._layouts.get(key)) is None:
            full = frame.color_range == ColorRange.JPEG or name.startswith(("gray", "yuvj"))
            black, white = (0, 2**bits - 1) if full else (16 << (bits - 8), 235 << (bits - 8))
            layout = self._layouts[key] = Layout(
                frame.width, frame.height, black, white, self._pixel_aspect, turns, interlaced, self._reduction
            )
        plane = frame.planes[0]
        if plane.line_size < 0:  # stored bottom row first
            values: Array = frame.to_ndarray(format=name)[: frame.height]
        else:
            values = np.frombuffer(memoryview(plane), np.uint8 if bits == 8 else np.uint16).reshape(frame.height, -1)
        return np.ascontiguousarray(values[::-1] if mirrored else values), layout
