"""Writing H.264 that any player opens."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from kinelex._utils.files import atomic_path
from kinelex.errors import OutputError
from kinelex.types import Array, PathLike

type Frames = Iterable[Array | av.VideoFrame]

_QUICK = {"preset": "ultrafast", "x264-params": "cabac=1:deblock=1"}


def encode_video(target: Path | BinaryIO, frames: Frames, fps: float, quality: int = 20, quickly: bool = False) -> None:
    """Encode frames as MP4. A higher `quality` number gives a smaller, rougher file, and `quickly` a larger one."""
    is_file = isinstance(target, Path)
    options = {"movflags": "+faststart"} if is_file else {}
    with av.open(f"file:{target}" if is_file else target, "w", "mp4", container_options=options) as container:
        settings = {"crf": str(quality), "preset": "veryfast", "threads": "1"} | (_QUICK if quickly else {})
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), settings)
        codec = stream.codec_context
        codec.pix_fmt = "yuv420p"
        for index, frame in enumerate(map(_as_frame, frames)):
            if index == 0:
                codec.height, codec.width = frame.height, frame.width
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _as_frame(frame: Array | av.VideoFrame) -> av.VideoFrame:
    if isinstance(frame, av.VideoFrame):
        return frame
    even = np.ascontiguousarray(frame[: len(frame) // 2 * 2, : frame.shape[1] // 2 * 2])
    return av.VideoFrame.from_ndarray(even, "gray" if even.ndim == 2 else "rgb24")


def write_video(path: PathLike, frames: Frames, fps: float, *, quickly: bool = False) -> None:
    """Write `uint8` frames, grey `(y, x)` or RGB `(y, x, 3)`, as an MP4 file."""
    with atomic_path(path) as scratch:
        rest = iter(frames)
        if (first := next(rest, None)) is None:
            raise OutputError(f"cannot write {path}: there are no frames")
        try:
            encode_video(scratch, chain([first], rest), fps, quickly=quickly)
        except av.FFmpegError as error:
            raise OutputError(f"cannot write {path}: {error.strerror}") from error
