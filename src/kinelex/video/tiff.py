"""Opening a TIFF file and counting its frames, which tells a stack from one image of a folder."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kinelex.errors import KinelexError, VideoError


@contextmanager
def decoding(name: object) -> Iterator[None]:
    """Image libraries raise all kinds of errors on a damaged file."""
    try:
        yield
    except KinelexError:
        raise
    except Exception as error:
        raise VideoError(f"{name}: not a readable image ({error})") from error


def open_tiff(path: Path) -> Any:
    import tifffile

    with decoding(path):
        return tifffile.TiffFile(path)


def frame_count(tiff: Any) -> int:
    # Past 4 GB, ImageJ describes the first page only and lays the others behind it.
    count = max(len(tiff.pages), int((tiff.imagej_metadata or {}).get("images", 0)))
    if count == 0:
        raise VideoError(f"{tiff.filename}: none of its pages can be read")
    return count


def is_hyperstack(tiff: Any) -> bool:
    """Whether ImageJ's or OME's description says that the pages interleave channels or slices."""
    notes = tiff.imagej_metadata or {}
    if notes.get("channels", 1) > 1 or min(notes.get("slices", 1), notes.get("frames", 1)) > 1:
        return True
    pixels = re.search(r"<(?:\w+:)?Pixels\b[^>]*", tiff.ome_metadata or "")
    if not pixels:
        return False
    sizes = {axis: int(size) for axis, size in re.findall(r'\bSize([CZT])="([0-9]+)"', pixels[0])}
    sizes["C"] = sizes.get("C", 1) // tiff.pages[0].samplesperpixel  # red, green and blue count as channels
    axes = sum(size > 1 for size in sizes.values())
    # Where each channel has a file of its own, every file describes them all.
    return axes > 1 and len(tiff.pages) > max(sizes.values())


def tiff_length(path: Path) -> int:
    """The number of frames in a TIFF file."""
    with open_tiff(path) as tiff, decoding(path):
        return frame_count(tiff)
