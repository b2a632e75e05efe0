"""Where the picture changes by more than its noise.

Optical flow divides a change by a gradient, so on a smooth wall one grey level of noise is a speed of its own.
"""

import numpy as np

from kinelex._utils.jit import kernel
from kinelex.features.contours import dilated
from kinelex.features.histograms import STEP
from kinelex.types import Array

_NOISE_WIDTHS = 7  # times the median cell's change
_FAINTEST, _SUREST = 0.02, 0.12  # of the contrast; past the second, the median cell shows motion rather than noise
_CAPTION_SHARE = 0.2  # of the height, at the top and at the bottom, in which cameras write the time


def changed_cells(frames: Array, cell: int, grid: tuple[int, int], contrast: float) -> Array:
    """`(steps, rows, columns)` marks, from the frames of those steps and the one before them."""
    ranges = np.empty(((len(frames) - 1) // STEP, *grid), np.float32)
    _cell_ranges(frames, cell, np.empty(frames.shape[2], np.float32), ranges)
    ordered = np.sort(ranges.reshape(len(ranges), -1))
    noise = _NOISE_WIDTHS * ordered[:, ordered.shape[1] // 2, None, None]
    return np.asarray(ranges > np.minimum(np.maximum(noise, _FAINTEST * contrast), _SUREST * contrast))


def without_ticks(changed: Array) -> Array:
    """The marks of all steps but the first and last, less those of a burnt-in clock.

    A digit changes at once, near the top or the bottom. What moves also changes a cell nearby, a step before or after.
    """
    believed = dilated(changed[:-2] | changed[2:])
    margin = round(_CAPTION_SHARE * changed.shape[1])
    believed[:, margin:-margin] = True
    return np.asarray(changed[1:-1] & believed)


@kernel
def _cell_ranges(frames: Array, cell: int, line: Array, out: Array) -> None:
    """The widest range that any pixel of a cell goes through in a step."""
    steps, rows, columns = out.shape
    for step in range(steps):
        t = np.uint64(STEP * step)
        for row in range(rows):
            for x in range(len(line)):
                line[x] = 0
            for y in range(np.uint64(row * cell), np.uint64((row + 1) * cell)):
                for x in range(len(line)):
                    low = high = frames[t, y, x]
                    for later in range(1, STEP + 1):
                        value = frames[t + np.uint64(later), y, x]
                        low = value if value < low else low
                        high = value if value > high else high
                    line[x] = high - low if high - low > line[x] else line[x]
            for column in range(columns):
                widest = np.float32(0)
                for x in range(np.uint64(column * cell), np.uint64((column + 1) * cell)):
                    widest = line[x] if line[x] > widest else widest
                out[step, row, column] = widest
