"""Histograms of vector fields in space-time cells, and the descriptors made of neighbouring cells."""

from itertools import pairwise

import numpy as np

from kinelex.features.points import DENSE_UNIT
from kinelex.jit import kernel
from kinelex.types import Array

STEP = 4  # frames in a cell
_R = np.sqrt(2)
# A vector (x, y) is the sum of its parts along the two nearest of eight directions, which needs no arctangent:
# with a row (a, b, c, d), that direction's part is max(0, min(ax + by, cx + dy)). They go from right to down.
DIRECTIONS = np.array(
    [
        [1, -1, 1, 1],
        [_R, 0, 0, _R],
        [-1, 1, 1, 1],
        [-_R, 0, 0, _R],
        [-1, -1, -1, 1],
        [-_R, 0, 0, -_R],
        [-1, -1, 1, -1],
        [_R, 0, 0, -_R],
    ],
    np.float32,
)
BOTH_AS_THEY_ARE = np.array([[1, 0, 1, 0], [0, 1, 0, 1]], np.float32)  # max(0, x) and max(0, y)


def add_cells(x: Array, y: Array, cell: int, parts: Array, cells: Array, first_bin: int) -> None:
    """Fill bins of `cells (steps, rows, columns, bins)` with the mean parts of a `(t, y, x)` field's vectors."""
    width = x.shape[2]
    x, y = (np.ascontiguousarray(field).reshape(len(field), -1) for field in (x, y))
    _add_cells(x, y, width, cell, parts, np.empty(cell * width, np.float32), cells, first_bin)


def describe(cells: Array, places: Array, span: int, edges: Array) -> list[Array]:
    """For each channel, whose bins `edges` mark, the bytes of the descriptors at rows `(step, row, column)`.

    A descriptor is 3 steps of 2×2 entries of `cells`, `span` apart. It is scaled to sum 1 and square-rooted.
    """
    channels = []
    for low, high in pairwise(edges):
        out = np.empty((len(places), 12 * (high - low)), np.uint8)
        _describe(cells, places, span, low, np.empty(out.shape[1], np.float32), out)
        channels.append(out)
    return channels


def mirror_order(channel: str) -> Array:
    """The permutation that turns a descriptor into that of the left-right mirror image."""
    # A mirror negates x. It also negates the x flow, so the gradient of that flow has y negated instead.
    swap = [0, 7, 6, 5, 4, 3, 2, 1] if channel == "mbhx" else [4, 3, 2, 1, 0, 7, 6, 5, 8][: 8 + (channel == "hof")]
    return np.arange(12 * len(swap)).reshape(3, 2, 2, -1)[:, :, ::-1, swap].ravel()


@kernel
def _add_cells(
    x: Array, y: Array, width: int, cell: int, parts: Array, band: Array, cells: Array, first_bin: int
) -> None:
    steps, rows, columns = cells.shape[:3]
    zero, scale = np.float32(0), np.float32(1 / (cell * cell * STEP))
    for step in range(steps):
        t0 = STEP * step  # a last step that is short repeats its last frame
        t1, t2, t3 = min(t0 + 1, len(x) - 1), min(t0 + 2, len(x) - 1), min(t0 + 3, len(x) - 1)
        for row in range(rows):
            top = np.uint64(row * len(band))
            for part in range(len(parts)):
                a, b, c, d = parts[part, 0], parts[part, 1], parts[part, 2], parts[part, 3]
                for i in range(np.uint64(len(band))):
                    total = zero
                    for t in (t0, t1, t2, t3):
                        first, second = (a * x[t, top + i] + b * y[t, top + i], c * x[t, top + i] + d * y[t, top + i])
                        least = first if first < second else second
                        total += least if least > zero else zero
                    band[i] = total
                for line in range(1, cell):
                    below = np.uint64(line * width)
                    for i in range(np.uint64(width)):
                        band[i] += band[below + i]
                for column in range(columns):
                    at = np.uint64(column * cell)
                    total = band[at] + band[at + np.uint64(1)] + band[at + np.uint64(2)]
                    if cell == 6:
                        total += band[at + np.uint64(3)] + band[at + np.uint64(4)] + band[at + np.uint64(5)]
                    cells[step, row, column, first_bin + part] = total * scale


@kernel
def _describe(cells: Array, places: Array, span: int, first_bin: int, values: Array, out: Array) -> None:
    bins = len(values) // 12
    for point in range(len(places)):
        step, row, column = places[point, 0], places[point, 1], places[point, 2]
        for entry in range(12):
            t, y, x = step + entry // 4, row + span * (entry // 2 % 2), column + span * (entry % 2)
            for b in range(np.uint64(bins)):
                values[np.uint64(entry * bins) + b] = cells[t, y, x, np.uint64(first_bin) + b]
        total = np.float32(1e-30)
        for i in range(len(values)):
            total += values[i]
        for i in range(len(values)):
            level = np.sqrt(values[i] / total) * np.float32(DENSE_UNIT) + np.float32(0.5)
            out[point, i] = np.int32(level if level < np.float32(255) else np.float32(255))
