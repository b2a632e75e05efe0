"""Video for the page: the file itself where a browser keeps the same time as kinelex, and else transcoded pieces."""

import io
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

import av
from PIL import Image

from kinelex.labelling.views import OpenView
from kinelex.types import Clip
from kinelex.video.colour import colour_frames
from kinelex.video.decoder import open_container
from kinelex.video.writer import encode_video

MOST_FRAMES = 4000  # of a piece
_TYPES = {".mp4": "video/mp4", ".m4v": "video/mp4", ".mov": "video/mp4", ".webm": "video/webm"}
_CODECS = ("h264", "vp8", "vp9", "libvpx", "libvpx-vp9", "libdav1d")
_SLOWEST_RATE = 5.0  # frames a second; a time lapse is played at this rate
_FEWEST_ROWS = 240  # a small region is enlarged, or its colours would smear


def playing_rate(view: OpenView) -> float:
    """The frames a second of its pieces."""
    return max(view.fps, _SLOWEST_RATE)


@lru_cache(maxsize=256)
def media_type(view: OpenView) -> str | None:
    """That of the view's file, if it can be played as it is."""
    clip = view.clip
    kind = _TYPES.get(Path(clip.name).suffix.lower())
    if not kind or clip.crop or clip.focus or clip.fps or view.fps < _SLOWEST_RATE:
        return None
    try:
        with open_container(f"file:{Path(clip.name).absolute()}", "file") as container:
            if not container.format.name.startswith(("mov", "matroska")) or len(container.streams.video) != 1:
                return None
            stream = container.streams.video[0]
            frame = next(container.decode(stream))
            is_usual = stream.codec_context.name in _CODECS and frame.format.name in ("yuv420p", "yuvj420p")
            # Kinelex counts from the first frame, and a browser from the start of the file.
            starts_at_zero = frame.pts == 0 and not container.start_time
            return kind if is_usual and starts_at_zero and not frame.interlaced_frame else None
    except av.FFmpegError, OSError, StopIteration:
        return None


@lru_cache(maxsize=32)
def piece(view: OpenView, first: int, count: int, most_rows: int) -> bytes:
    """An MP4 of `count` frames. Its frame `i` is the one on screen in the middle of frame `first + i` of the video."""
    height = view.clip.crop.height if view.clip.crop else view.info.height
    if view.clip.focus:
        height = round(view.clip.focus.side)
    rows = min(max(height, _FEWEST_ROWS), most_rows)
    clip = replace(view.clip, start=(first + 0.5) / view.fps, end=(first + count + 1) / view.fps)
    target = io.BytesIO()
    encode_video(target, islice(colour_frames(clip, rows, view.fps), count), playing_rate(view))
    return target.getvalue()


def picture(view: OpenView) -> bytes:
    """A JPEG of the whole first frame, to draw regions on."""
    whole = Clip(view.clip.source, fps=view.clip.fps)
    target = io.BytesIO()
    Image.fromarray(next(colour_frames(whole, min(view.info.height, 1080), view.fps))).save(target, "JPEG", quality=90)
    return target.getvalue()
