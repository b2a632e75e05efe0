"""Pictures under a drawing, put together in the encoder's own colours so that each is converted only once."""

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from kinelex.types import Array, Crop
from kinelex.video.releases import ONE_THREAD


class Sheet:
    """An RGBA `drawing`, through whose `window` pictures show. All sizes and places must be even."""

    def __init__(self, drawing: Image.Image, window: Crop, scaler: VideoReformatter) -> None:
        self._window, self._scaler = window, scaler
        frame = av.VideoFrame.from_ndarray(np.asarray(drawing), "rgba")
        *self._drawn, alpha = _planes(frame.reformat(format="yuva420p", **ONE_THREAD))
        self._marks = []  # for each plane: the drawn pixels in the window, their colour, and how much shows through
        for plane, step in zip(self._drawn, (1, 2, 2), strict=True):
            opacity = alpha[::step, ::step][self._inside(step)]
            rows, columns = np.nonzero(opacity)
            weights = opacity[rows, columns].astype(np.uint16)
            self._marks.append(((rows, columns), plane[self._inside(step)][rows, columns] * weights, 255 - weights))

    def _inside(self, step: int) -> tuple[slice, slice]:
        x, y, width, height = (number // step for number in self._window)
        return slice(y, y + height), slice(x, x + width)

    def over(self, picture: Array) -> av.VideoFrame:
        """The drawing over an RGB picture, which is scaled to the window."""
        frame = av.VideoFrame.from_ndarray(picture, "rgb24")
        scaled = self._scaler.reformat(frame, self._window.width, self._window.height, "yuv420p", **ONE_THREAD)
        height, width = self._drawn[0].shape
        page = av.VideoFrame(width, height, "yuv420p")
        layers = zip(_planes(page), _planes(scaled), self._drawn, self._marks, (1, 2, 2), strict=True)
        for out, below, drawn, (pixels, colour, through), step in layers:
            below[pixels] = (below[pixels] * through + colour) // 255
            out[:] = drawn
            out[self._inside(step)] = below
        return page


def _planes(frame: av.VideoFrame) -> list[Array]:
    """Views of the frame's own memory."""
    return [
        np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width] for plane in frame.planes
    ]
