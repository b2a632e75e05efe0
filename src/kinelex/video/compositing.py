"""Pictures under a drawing, put together in the encoder's own colours so that each is converted only once."""

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from PIL import Image

from kinelex.types import Array, Crop
from kinelex.video.releases import ONE_THREAD

_STEPS = (1, 2, 2)  # pixels to a sample, in each plane


class Sheet:
    """An RGBA `drawing`, through whose `window` pictures show. All sizes and places must be even."""

    def __init__(self, drawing: Image.Image, window: Crop, scaler: VideoReformatter) -> None:
        self._window, self._scaler, self._width = window, scaler, drawing.width
        frame = av.VideoFrame.from_ndarray(np.asarray(drawing), "rgba")
        *planes, alpha = _planes(frame.reformat(format="yuva420p", **ONE_THREAD))
        self._drawn = np.concatenate(planes, axis=None)
        opacity = np.zeros_like(self._drawn)
        for out, step in zip(self._windows(opacity), _STEPS, strict=True):
            out[:] = self._cut(alpha[::step, ::step], step)
        self._marked = np.flatnonzero(opacity > 0)
        weights = opacity[self._marked].astype(np.uint16)
        self._colours, self._through = self._drawn[self._marked] * weights, 255 - weights

    def _cut(self, plane: Array, step: int) -> Array:
        x, y, width, height = (number // step for number in self._window)
        return plane[y : y + height, x : x + width]

    def _windows(self, page: Array) -> list[Array]:
        """Views of the window in each plane of a flat page."""
        luma, chroma = page[: len(page) // 3 * 2], page[len(page) // 3 * 2 :]
        planes = [luma.reshape(-1, self._width), *chroma.reshape(2, -1, self._width // 2)]
        return list(map(self._cut, planes, _STEPS, strict=True))

    def over(self, picture: av.VideoFrame) -> av.VideoFrame:
        """The drawing over a picture, which is scaled to the window."""
        scaled = self._scaler.reformat(
            picture,
            self._window.width,
            self._window.height,
            "yuv420p",
            dst_colorspace=Colorspace.ITU601,
            src_color_range=picture.color_range,
            dst_color_range=ColorRange.MPEG,
            **ONE_THREAD,
        )
        page = self._drawn.copy()
        for out, plane in zip(self._windows(page), _planes(scaled), strict=True):
            out[:] = plane
        page[self._marked] = (page.take(self._marked) * self._through + self._colours) // 255
        return av.VideoFrame.from_ndarray(page.reshape(-1, self._width), "yuv420p")


def _planes(frame: av.VideoFrame) -> list[Array]:
    """Views of the frame's own memory."""
    return [
        np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width] for plane in frame.planes
    ]
