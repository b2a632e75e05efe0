"""The grey values of a decoded frame, without a copy where the codec already stores them."""

import re
from functools import cache

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from kinelex.types import Array
from kinelex.video.source import Layout


@cache
def _luma_bits(pixel_format: str) -> int | None:
    """The depth of formats whose first plane is plain luma."""
    found = re.fullmatch(r"(?:yuv[aj]?\d{3}p|gray|nv(?:12|21|16|24))(?:(\d+)le)?", pixel_format)
    return int(found[1] or 8) if found else None


class Luma:
    """Turns the frames of one stream into grey planes."""

    def __init__(self, pixel_aspect: float = 1.0) -> None:
        self._pixel_aspect = pixel_aspect
        self._reformatter, self._to_rgb = VideoReformatter(), VideoReformatter()
        self._layouts: dict[tuple[object, ...], Layout] = {}
        self._quarter_turns: int | None = None

    def colours(self, frame: av.VideoFrame) -> Array:
        return self._to_rgb.reformat(frame, format="rgb24", threads=1).to_ndarray()

    def __call__(self, frame: av.VideoFrame) -> tuple[Array, Layout]:
        if self._quarter_turns is None:
            self._quarter_turns = round(frame.rotation / 90) % 4
        interlaced = frame.interlaced_frame
        name = frame.format.name
        if (bits := _luma_bits(name)) is None:
            bits = 16 if frame.format.components[0].bits > 8 else 8
            name = "gray16le" if bits == 16 else "gray"
            frame = self._reformatter.reformat(frame, format=name, dst_color_range=ColorRange.JPEG, threads=1)
        key = (name, frame.width, frame.height, frame.color_range, interlaced)
        if (layout := self._layouts.get(key)) is None:
            full = frame.color_range == ColorRange.JPEG or name.startswith(("gray", "yuvj"))
            black, white = (0, 2**bits - 1) if full else (16 << (bits - 8), 235 << (bits - 8))
            layout = self._layouts[key] = Layout(
                frame.width, frame.height, black, white, self._pixel_aspect, self._quarter_turns, interlaced
            )
        plane = frame.planes[0]
        if plane.line_size < 0:  # stored bottom row first
            return np.ascontiguousarray(frame.to_ndarray(format=name)[: frame.height]), layout
        values = np.frombuffer(memoryview(plane), np.uint8 if bits == 8 else np.uint16)
        return values.reshape(frame.height, -1), layout
