"""Videos without timestamps: arrays, TIFF stacks and folders of numbered images."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from kinelex.errors import DamagedVideoError, VideoError
from kinelex.types import Array, Clip
from kinelex.video.kinds import TIFF_SUFFIXES, frame_files
from kinelex.video.source import TOO_LARGE, Layout, Picture, View, check_size
from kinelex.video.tiff import decoding, frame_count, is_hyperstack, open_tiff

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_SECONDS_IN = {
    word: seconds
    for seconds, words in {
        1e-6: "us µs μs \\u00b5s usec µsec microsec microsecond",  # ImageJ escapes what is not ASCII
        1e-3: "ms msec millisec millisecond",
        1.0: "s sec second",
        60.0: "min minute",
        3600.0: "h hr hour",
    }.items()
    for word in words.split()
}


def _grey(name: str, image: Array) -> tuple[Array, Layout]:
    white = {1: 255.0, 2: 65535.0}.get(image.itemsize, 255.0) if image.dtype.kind in "ui" else 1.0
    if image.ndim == 3:
        image = image[..., :3] @ _LUMA if image.shape[2] >= 3 else image[..., 0]
    if image.dtype not in (np.uint8, np.uint16):
        image = image.astype(np.float32)
        if not np.isfinite(image).all():
            raise VideoError(f"{name}: a frame holds values that are not finite")
    return np.ascontiguousarray(image), Layout(image.shape[1], image.shape[0], white=white)


class _Numbered:
    """Frames at a steady rate that can be read in any order."""

    seekable = True

    def __init__(self, name: str, frames: int, rate: float | None) -> None:
        self.name, self._count, self.rate = name, frames, rate
        self.frames: int | None = frames
        self.duration = frames / rate if rate else None

    def _image(self, index: int) -> Array:
        raise NotImplementedError

    def _colours(self, index: int) -> Array:
        return self._image(index)

    def _load(self, index: int) -> tuple[Array, Layout]:
        try:
            with decoding(self.name):
                return _grey(self.name, self._image(index))
        except VideoError as error:
            if index == 0:
                raise
            raise DamagedVideoError(f"{error}, after {index} frames", index / (self.rate or 1.0)) from error

    def _picture(self, index: int) -> Picture:
        return Picture(index / (self.rate or 1.0), partial(self._load, index), partial(self._colours, index))

    def pictures(self, start: float = 0.0) -> Iterator[Picture]:
        first = min(int(start * (self.rate or 1.0)), self._count - 1)
        return map(self._picture, range(first, self._count))

    def key_pictures(self, count: int) -> Iterator[Picture]:
        spread = np.linspace(0, self._count - 1, count + 1).round().astype(int)
        return map(self._picture, np.unique(spread).tolist())

    def stored_times(self) -> list[float] | None:
        return [index / (self.rate or 1.0) for index in range(self._count)]

    def suits(self, view: View) -> bool:
        return True

    def close(self) -> None:
        pass


class FrameArray(_Numbered):
    def __init__(self, clip: Clip) -> None:
        self._array = array = np.asarray(clip.source)
        is_colour = array.ndim == 4 and array.shape[3] in (1, 3, 4)
        if array.dtype.kind not in "buif" or not (array.ndim == 3 or is_colour) or array.size == 0:
            raise VideoError(
                f"frames must be numbers of shape (t, y, x) or (t, y, x, 3); got {array.dtype} {array.shape}"
            )
        check_size(clip.name, array.shape[2], array.shape[1])
        super().__init__(clip.name, len(array), clip.fps)

    def _image(self, index: int) -> Array:
        return np.asarray(self._array[index])


class ImageFolder(_Numbered):
    def __init__(self, clip: Clip, path: Path) -> None:
        self._files = frame_files(path)
        if not self._files:
            raise VideoError(f"{clip.name}: a folder, but not one of numbered images")
        super().__init__(clip.name, len(self._files), clip.fps)

    def _image(self, index: int) -> Array:
        file = self._files[index]
        if file.suffix.lower() in TIFF_SUFFIXES:
            with open_tiff(file) as tiff:
                return _tiff_page(file, tiff, 0)
        return _read_image(file)

    def _colours(self, index: int) -> Array:
        file = self._files[index]
        return self._image(index) if file.suffix.lower() in TIFF_SUFFIXES else _read_image(file, mode="RGB")


class TiffStack(_Numbered):
    def __init__(self, clip: Clip, path: Path) -> None:
        self._path = path
        self._tiff = open_tiff(path)
        try:
            with decoding(clip.name):
                notes = self._tiff.imagej_metadata or {}
                super().__init__(clip.name, frame_count(self._tiff), clip.fps or _imagej_rate(notes))
                if is_hyperstack(self._tiff):
                    raise VideoError(f"{clip.name}: a hyperstack; save one channel and one slice over time")
        except VideoError:
            self.close()
            raise

    def _image(self, index: int) -> Array:
        return _tiff_page(self._path, self._tiff, index)

    def pictures(self, start: float = 0.0) -> Iterator[Picture]:
        yield from super().pictures(start)
        tiff = self._tiff
        with decoding(self.name):
            tiff.filehandle.seek(tiff.pages.next_page_offset)
            complete = tiff.filehandle.read(tiff.tiff.offsetsize) == bytes(tiff.tiff.offsetsize)
        if not complete:  # the last page that could be read points to a further one
            raise DamagedVideoError(f"{self.name}: cut off after {self._count} frames", self.duration or 0.0)

    def close(self) -> None:
        self._tiff.close()


def _read_image(file: Path, mode: str = "L") -> Array:
    from PIL import Image, ImageOps

    with decoding(file):
        try:
            image = Image.open(file)
        except Image.DecompressionBombError as error:
            raise VideoError(f"{file}: frames {TOO_LARGE}") from error
        with image:
            check_size(str(file), *image.size)
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith("I"):
                return np.asarray(upright).astype(np.uint16)
            return np.asarray(upright if upright.mode == "F" else upright.convert(mode))


def _tiff_page(path: Path, tiff: Any, index: int) -> Array:
    import tifffile

    with decoding(path):
        page = tiff.pages[index if index < len(tiff.pages) else 0]
        check_size(str(path), page.imagewidth, page.imagelength)
        if page.imagedepth > 1 or page.samplesperpixel > 4:
            raise VideoError(f"{path}: its pages are neither grey nor colour pictures")
        if index >= len(tiff.pages):
            tiff.filehandle.seek(page.dataoffsets[0] + index * page.nbytes)
            image = tiff.filehandle.read_array(tiff.byteorder + page.dtype.char, page.size).reshape(page.shape)
        else:
            image = page.asarray(maxworkers=1)
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE:
            return np.asarray((page.colormap.T >> 8).astype(np.uint8)[image])
        return np.asarray(np.moveaxis(image, 0, -1) if page.axes == "SYX" else image)


def _imagej_rate(notes: dict[str, Any]) -> float | None:
    """The rate of recording, if its unit is known. ImageJ's `fps` is only the speed of playback."""
    unit = str(notes.get("tunit", "sec")).strip().lower().removesuffix(".")
    seconds = _SECONDS_IN.get(unit) or _SECONDS_IN.get(unit.removesuffix("s"))
    if not (seconds and notes.get("finterval")):
        return None
    rate = 1 / (float(notes["finterval"]) * seconds)
    return rate if 1e-3 <= rate <= 1e5 else None
