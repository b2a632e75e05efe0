"""Crop, turn and shrink a stored picture in one pass, by averaging over areas."""

import math
from functools import lru_cache

import numpy as np

from kinelex._utils.jit import kernel
from kinelex.errors import VideoError
from kinelex.types import Array, Cell, Crop
from kinelex.video.source import LARGE_SHRINK, Layout, View

_WIDE, _THIN, _THINNER = 2, 4, 6  # ratios of the long side to the short one
_NARROWEST = 32  # working pixels, which descriptors need
_WIDEST = 16  # a strip wider than this many heights is squeezed, so that its cost stays bounded


def region(name: str, layout: Layout, crop: Crop | Cell | None) -> Crop:
    """The part of the displayed picture to use."""
    width, height = layout.displayed
    if crop is None:
        return Crop(0, 0, width, height)
    if isinstance(crop, Cell):
        crop = crop.of(Crop(0, 0, width, height))
        if min(crop.width, crop.height) < 8:
            raise VideoError(
                f"{name}: the grid's cells are under 8 pixels wide or high in its {width}×{height} picture"
            )
    if crop.x + crop.width > width or crop.y + crop.height > height:
        raise VideoError(f"{name}: the crop {crop} (x, y, width, height) reaches outside its {width}×{height} picture")
    return crop


def working_shape(area: Crop, rows: int | None) -> tuple[int, int]:
    """Rows and columns of the frames that the extractors see."""
    if rows is None:
        return area.height, area.width
    return rows, min(max(round(area.width * rows / area.height), rows // 4), rows * _WIDEST)


def thin_shape(area: Crop, rows: int) -> tuple[int, int]:
    """The same, but a long thin region gets the pixels of one or two squares of `rows`, and no more than it has."""
    short, long = sorted((area.width, area.height))
    is_thin = long > _THIN * short
    if not is_thin and area.width <= _WIDE * area.height:
        return working_shape(area, rows)
    squares = float(np.interp(long / short, [_WIDE, _THINNER], [_WIDE, 1]))
    scale = rows * math.sqrt(squares / (short * long))
    if is_thin:
        scale = max(min(scale, 1.0), _NARROWEST / short)
    height, width = (min(round(side * scale), rows * _WIDEST) for side in (area.height, area.width))
    return height, width


def _box_taps(low: float, high: float, count: int, limit: int, even: bool) -> tuple[Array, Array]:
    """For each of `count` outputs over `low…high`, its first input pixel and the weights from there on."""
    stride = (high - low) / count
    # An even number of rows weighs both fields of an interlaced frame alike, so no comb is left.
    width = min(2 * math.ceil(stride / 2) if even else max(stride, 1.0), limit)
    left = np.clip(low + (np.arange(count) + 0.5) * stride - width / 2, 0, limit - width)
    taps = min(int((np.ceil(left + width - 1e-6) - np.floor(left + 1e-6)).max()), limit)
    first = np.minimum(np.floor(left + 1e-6), limit - taps)
    edges = np.clip(first[:, None] + np.arange(taps + 1), left[:, None], left[:, None] + width)
    return first.astype(np.uint32), (np.diff(edges) / width).astype(np.float32)


@lru_cache(maxsize=64)
def _plan(layout: Layout, area: tuple[float, ...], shape: tuple[int, int], is_bytes: bool) -> tuple[Array, ...]:
    left, top, right, bottom = area
    for _ in range(layout.quarter_turns):  # turn the area back, clockwise, into the stored picture
        left, top, right, bottom = 1 - bottom, left, 1 - top, right
    rows, columns = shape[::-1] if layout.quarter_turns % 2 else shape
    first_row, row_weights = _box_taps(
        top * layout.height, bottom * layout.height, rows, layout.height, layout.interlaced
    )
    first_column, column_weights = _box_taps(left * layout.width, right * layout.width, columns, layout.width, False)
    levels = np.float32(layout.white - layout.black)
    if is_bytes and (bottom - top) * layout.height >= LARGE_SHRINK * rows:
        # In whole 256ths, rows of bytes add up within 16 bits, at twice the speed.
        shares = np.diff(np.round(256 * row_weights.cumsum(axis=1)), prepend=0).astype(np.uint16)
        return first_row, shares, first_column, column_weights / (256 * levels)
    return first_row, row_weights / levels, first_column, column_weights


class Resizer:
    """Gives every picture of a video the shape that its first one gets, with values from 0 to 1."""

    def __init__(self, name: str, layout: Layout, view: View) -> None:
        area = region(name, layout, view.crop)
        self.shape = working_shape(area, view.rows)
        if view.rows and view.framing == "region":
            self.shape = thin_shape(area, view.rows)
        self.grain = layout.grain
        width, height = layout.displayed
        self._fractions = (
            area.x / width,
            area.y / height,
            (area.x + area.width) / width,
            (area.y + area.height) / height,
        )
        self._layout: Layout | None = None

    def __call__(self, plane: Array, layout: Layout, time: float) -> Array:
        if layout is not self._layout:
            self._prepare(layout, plane.dtype == np.uint8)
        plane = plane.view()
        plane.setflags(write=False)  # some planes are, and each kind would need a compiled version of its own
        out = np.empty(self._stored_shape, np.float32)
        _average_areas(plane, *self._arguments, out)
        return np.ascontiguousarray(np.rot90(out, layout.quarter_turns)) if layout.quarter_turns else out

    def _prepare(self, layout: Layout, is_bytes: bool) -> None:
        first_row, row_weights, first_column, column_weights = _plan(layout, self._fractions, self.shape, is_bytes)
        self._layout, self._stored_shape = layout, (len(first_row), len(first_column))
        lines = np.empty((4, layout.width), row_weights.dtype)
        black = np.float32(layout.black / (layout.white - layout.black))
        # Whole numbers cannot start below 0, so there the black level is taken off last.
        start, end = (np.uint16(0), -black) if lines.dtype == np.uint16 else (-black, np.float32(0))
        taps = column_weights.shape[1]
        ratio = taps if (column_weights == 1 / taps).all() and (np.diff(first_column) == taps).all() else 0
        self._arguments = (first_row, row_weights, first_column, column_weights, ratio, start, end, lines)


@kernel
def _average_areas(
    plane: Array,
    first_row: Array,
    row_weights: Array,
    first_column: Array,
    column_weights: Array,
    whole_ratio: int,
    start: np.float32 | np.uint16,
    end: np.float32,
    lines: Array,
    out: Array,
) -> None:
    rows, columns = out.shape
    row_taps, column_taps = row_weights.shape[1], column_weights.shape[1]
    left, right = np.uint64(first_column[0]), np.uint64(first_column[-1] + column_taps)
    for top in range(0, rows, 4):  # four rows share each look-up of a column's weights
        for lane in range(4):
            y = min(top + lane, rows - 1)
            for x in range(left, right):
                lines[lane, x] = start
            if lines.itemsize == 2:  # whole numbers stay in narrow vectors only when added one row at a time
                for tap in range(row_taps):
                    share, source, line = row_weights[y, tap], plane[first_row[y] + tap], lines[lane]
                    for x in range(left, right):
                        line[x] += share * source[x]
                continue
            for tap in range(0, row_taps, 2):
                paired = tap + 1 < row_taps
                upper, lower = first_row[y] + tap, first_row[y] + tap + paired
                w0, w1 = row_weights[y, tap], row_weights[y, tap + paired] * np.float32(paired)
                for x in range(left, right):
                    lines[lane, x] += w0 * np.float32(plane[upper, x]) + w1 * np.float32(plane[lower, x])
        if whole_ratio == 1:  # two ratios are common enough, and simple enough, for vectors of their own
            for lane in range(min(4, rows - top)):
                for column in range(np.uint64(columns)):
                    out[top + lane, column] = lines[lane, left + column]
            continue
        if whole_ratio == 2:
            for lane in range(min(4, rows - top)):
                for column in range(np.uint64(columns)):
                    at = left + column + column
                    pair = np.float32(lines[lane, at] + lines[lane, at + np.uint64(1)])
                    out[top + lane, column] = np.float32(0.5) * pair
            continue
        y1, y2, y3 = min(top + 1, rows - 1), min(top + 2, rows - 1), min(top + 3, rows - 1)
        for column in range(columns):
            a = b = c = d = np.float32(0)
            at, tap = np.uint64(first_column[column]), 0
            while True:  # too short a loop to gain from vectors, which this form keeps it from
                weight = column_weights[column, np.uint64(tap)]
                a += weight * lines[0, at]
                b += weight * lines[1, at]
                c += weight * lines[2, at]
                d += weight * lines[3, at]
                at, tap = at + np.uint64(1), tap + 1
                if tap == column_taps or at == right:
                    break
            out[top, column], out[y1, column], out[y2, column], out[y3, column] = a, b, c, d
    if lines.itemsize == 2:
        for y in range(rows):
            for x in range(columns):
                out[y, x] += end
