"""A view of a stored picture, upright and in colour."""

import cmath
import math
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from kinelex.types import Array
from kinelex.video.resize import region, working_shape
from kinelex.video.source import Layout, Picture, View

if TYPE_CHECKING:
    from kinelex.subjects.focus import Focus

_SNAPSHOT_ROWS = 512  # at most; networks take about half as many


def snapshot(name: str, view: View, picture: Picture) -> Array:
    """The view at about its own size, as `uint8` RGB. It depends on no other picture."""
    rows = math.ceil(view.focus.side) if view.focus else region(name, picture.load()[1], view.crop).height
    return Painter(name, view._replace(rows=min(rows, _SNAPSHOT_ROWS)))(picture)


class Painter:
    """Gives every picture the shape and the contrast that the first one gets."""

    def __init__(self, name: str, view: View) -> None:
        assert view.rows
        self._name, self._rows = name, view.rows
        self._crop, self._focus = view.crop, view.focus
        self._head_up = view.framing == "head-up"
        self._view: tuple[Array, tuple[int, int]] | None = None
        self._levels: tuple[float, float] | None = None

    def __call__(self, picture: Picture) -> Array:
        layout = picture.load()[1]
        values = np.rot90(self._bytes(picture.colours()), layout.quarter_turns)
        if self._focus:
            return self._box(Image.fromarray(values), self._focus, picture.time, layout)
        if self._view is None:
            x, y, width, height = area = region(self._name, layout, self._crop)
            corners = np.array([[x, y], [x + width, y + height]]) / layout.displayed
            self._view = corners, working_shape(area, self._rows)
        corners, (rows, columns) = self._view
        left, top, right, bottom = (corners * values.shape[1::-1]).ravel().tolist()
        if values.shape == (rows, columns, 3) and (right - left, bottom - top) == (columns, rows):
            return np.ascontiguousarray(values)
        image = Image.fromarray(values)
        image = image.resize((columns, rows), Image.Resampling.BILINEAR, (left, top, right, bottom), reducing_gap=2.0)
        return np.asarray(image.convert("RGB"))

    def _box(self, image: Image.Image, focus: "Focus", time: float, layout: Layout) -> Array:
        x, y, heading = map(float, focus.pose(time))
        right = focus.side / self._rows * (cmath.exp(1j * heading) * 1j if self._head_up else 1)
        corner = complex(x, y) - (right + right * 1j) * self._rows / 2
        to_displayed = np.array([[right.real, -right.imag, corner.real], [right.imag, right.real, corner.imag]])
        to_image = to_displayed * (np.array(image.size) / layout.displayed)[:, None]
        size = (self._rows, self._rows)
        image = image.transform(size, Image.Transform.AFFINE, to_image.ravel().tolist(), Image.Resampling.BILINEAR)
        return np.asarray(image.convert("RGB"))

    def _bytes(self, values: Array) -> Array:
        if values.ndim == 3:
            values = values[..., :3] if values.shape[2] >= 3 else values[..., 0]
        if values.dtype == np.uint8:
            return values
        if self._levels is None:  # a 12-bit camera fills a sixteenth of its 16-bit range, which would look black
            low = min(float(values.min()), 0.0)
            self._levels = low, float(values.max()) - low or 1.0
        low, span = self._levels
        return ((values.astype(np.float32) - low) * (255 / span)).round().clip(0, 255).astype(np.uint8)
