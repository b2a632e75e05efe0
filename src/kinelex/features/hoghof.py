"""The HOG and HOF descriptors of interest points.

A patch has 3×3×2 cells, each of which sums to 1, at index `((cx·3 + cy)·2 + ct)·bins + bin`. HOG has four unsigned
bins centred on 0°, 45°, 90° and 135°, with y pointing down. HOF has a "still" bin and the four quadrants.
"""

import numpy as np

from kinelex._utils.arrays import shares
from kinelex._utils.jit import kernel
from kinelex.types import Array

HOG_BINS, HOF_BINS, CELLS = 4, 5, 18


def flow_bins(flow: Array, still: float) -> Array:
    """The HOF bin of each vector of `(t, 2, y, x)`. Those shorter than `still` get bin 0."""
    out = np.empty((len(flow), *flow.shape[2:]), np.uint8)
    size = flow.shape[2] * flow.shape[3]
    _flow_bins(flow.reshape(len(flow), 2, size), still, out.reshape(len(out), size))
    return out


def describe(
    lx: Array, ly: Array, gradient_slots: Array, bins: Array, bin_slots: Array, points: Array, radius: float
) -> tuple[Array, Array]:
    """HOG and HOF of rows `(i, y, x)`, given on the full grid, from fields on every second pixel.

    Point `i` spans `gradient_slots[i]` and `bin_slots[i]` in time, and `radius` full pixels in space.
    """
    hog = np.zeros((len(points), CELLS, HOG_BINS), np.float32)
    hof = np.zeros((len(points), CELLS, HOF_BINS), np.float32)
    columns = np.empty((HOG_BINS + HOF_BINS, lx.shape[2]), np.float32)
    _sum_cells(lx, ly, gradient_slots, bins, bin_slots, points, radius, columns, hog, hof)
    return shares(hog).reshape(len(points), -1), shares(hof).reshape(len(points), -1)


def mirror_order(channel: str) -> Array:
    """The permutation that turns a descriptor into that of the left-right mirror image."""
    swap = [0, 3, 2, 1] if channel == "hog" else [0, 2, 1, 4, 3]
    return np.arange(CELLS * len(swap)).reshape(3, 6, -1)[::-1, :, swap].ravel()


@kernel
def _flow_bins(flow: Array, still: float, out: Array) -> None:
    limit = np.float32(still * still)
    for t in range(len(flow)):
        for i in range(flow.shape[2]):
            u, v = flow[t, 0, i], flow[t, 1, i]
            quadrant = (1 if u > 0 else 2) if v > 0 else (4 if u > 0 else 3)
            out[t, i] = quadrant if u * u + v * v > limit else 0


@kernel
def _sum_cells(
    lx: Array,
    ly: Array,
    gradient_slots: Array,
    bins: Array,
    bin_slots: Array,
    points: Array,
    radius: float,
    columns: Array,
    hog: Array,
    hof: Array,
) -> None:
    height, width = lx.shape[1:]
    half = gradient_slots.shape[1] // 2
    zero, one, tan_22 = np.float32(0), np.float32(1), np.float32(0.41421356)
    for point in range(len(points)):
        i, y, x = points[point, 0], points[point, 1], points[point, 2]
        # A patch that reaches past the edge is cut there, and its cells share what is left.
        top, bottom = max((y - radius + 1) / 2, 0.0), min((y + radius + 1) / 2, float(height))
        left, right = max((x - radius + 1) / 2, 0.0), min((x + radius + 1) / 2, float(width))
        start, stop = np.uint64(left + 0.5), np.uint64(right + 0.5)
        for cell_row in range(6):
            cy, ct = cell_row // 2, cell_row % 2
            for b in range(HOG_BINS + HOF_BINS):
                for c in range(start, stop):
                    columns[b, c] = 0
            for t in range(ct * half, (ct + 1) * half):
                g, f = np.uint64(gradient_slots[i, t]), np.uint64(bin_slots[i, t])
                for row in range(
                    int(top + (bottom - top) * cy / 3 + 0.5), int(top + (bottom - top) * (cy + 1) / 3 + 0.5)
                ):
                    line = np.uint64(row)
                    for c in range(start, stop):
                        gx, gy = lx[g, line, c], ly[g, line, c]
                        # In sums and products, since no branch on a direction can be foreseen.
                        is_level, is_steep = abs(gy) < tan_22 * abs(gx), abs(gx) < tan_22 * abs(gy)
                        b = 2 * is_steep + (1 - is_level - is_steep) * (3 - 2 * (gx * gy > zero))
                        columns[np.uint64(b), c] += np.sqrt(gx * gx + gy * gy)
                        columns[np.uint64(HOG_BINS + bins[f, line, c]), c] += one
            for cx in range(3):
                cell = (cx * 3 + cy) * 2 + ct
                for c in range(
                    int(left + (right - left) * cx / 3 + 0.5), int(left + (right - left) * (cx + 1) / 3 + 0.5)
                ):
                    for b in range(HOG_BINS):
                        hog[point, cell, b] += columns[b, min(c, width - 1)]
                    for b in range(HOF_BINS):
                        hof[point, cell, b] += columns[HOG_BINS + b, min(c, width - 1)]
