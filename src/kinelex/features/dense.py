"""Dense motion features, as a stream: HOG, HOF and motion boundaries (Wang et al., 2013) on a fixed grid."""

from dataclasses import replace

import numpy as np

from kinelex.features.contrast import contrast
from kinelex.features.filters import BINOMIAL, BINOMIAL_TWICE, filter_space, gradient
from kinelex.features.flow import optical_flow
from kinelex.features.histograms import STEP, add_cells, describe
from kinelex.features.points import Features, join, no_points
from kinelex.features.settings import Dense
from kinelex.types import Array
from kinelex.video import FrameBlock

_CELL = 6  # pixels; flow has half the resolution
_SPANS = (2, 4)  # a descriptor is 2×2 squares of this many cells a side
_MOST = 80  # points of each span a step, at 120 rows; the fastest are kept
_STEPS_AT_ONCE = 8  # describing has a fixed cost that a single block would not repay
_STILL = 0.15  # pixels a frame
_EDGES = np.array([0, 8, 17, 25, 33])  # of the channels among a cell's bins, which end with its speed
_PEAK = 2.5  # a single cell this many times the threshold counts as motion too, so small subjects are seen


class DenseStream:
    """Takes the blocks of one video in order, and gives the points that later frames can no longer change."""

    def __init__(self, settings: Dense, first: FrameBlock) -> None:
        height, width = first.frames.shape[1:]
        self._settings = settings
        self._empty = no_points(settings, height, width, first.rate)
        self._grid = (height // _CELL, width // _CELL)
        self._done = self._stop = first.first
        self._contrast = 1.0
        self._waiting = first.frames[:0]  # frames short of a whole step
        self._previous: Array | None = None
        self._cells: list[Array] = []  # the last step described, and those after it

    def push(self, block: FrameBlock) -> Features:
        self._contrast = contrast(block)
        self._stop += len(block.frames)
        frames = np.concatenate([self._waiting, block.frames]) if len(self._waiting) else block.frames
        whole = len(frames) // STEP * STEP
        self._waiting = frames[whole:]
        return self._advance(frames[:whole], ended=False)

    def finish(self) -> Features:
        return self._advance(self._waiting, ended=True)

    def _advance(self, frames: Array, ended: bool) -> Features:
        if len(frames) and min(self._grid) >= 2 * _SPANS[0]:
            new = self._new_cells(frames)
            self._cells = [*(self._cells or [new[:1]]), new]
        start, points = self._done, self._empty
        if self._cells and (ended or sum(map(len, self._cells)) > _STEPS_AT_ONCE):
            cells = np.concatenate([*self._cells, self._cells[-1][-1:]] if ended else self._cells)
            self._cells = [cells[-2:]]
            points = self._points(cells, start)
            self._done += STEP * (len(cells) - 2)
        if ended:
            self._done = self._stop
        return replace(points, start=start / points.rate, end=self._done / points.rate)

    def _new_cells(self, frames: Array) -> Array:
        half = filter_space(frames, BINOMIAL_TWICE, step=2)
        if self._previous is not None:
            flow = optical_flow(np.concatenate([self._previous, half]), self._contrast)
        else:  # the first frame moves as the second does
            flow = optical_flow(half if len(half) > 1 else half[[0, 0]], self._contrast)
            flow = np.concatenate([flow[:1], flow])[: len(half)]
        self._previous = half[-1:]
        if len(frames) % STEP:  # a last step that is short repeats its last frame
            filled = np.minimum(np.arange(STEP), len(frames) - 1)
            frames, flow = frames[filled], flow[filled]
        sample = np.sort(flow[:, :, 1::4, 1::4].reshape(len(flow), 2, -1))
        camera = sample[:, :, sample.shape[2] // 2, None, None]
        u, v = (flow[:, axis] - camera[:, axis] for axis in range(2))
        cells = np.empty((len(frames) // STEP, *self._grid, _EDGES[-1] + 1), np.float32)
        add_cells(*gradient(filter_space(frames[1::2], BINOMIAL)), _CELL, cells, 0)  # shape changes slowly
        add_cells(u, v, _CELL // 2, cells, _EDGES[1], _STILL / 2)
        add_cells(*gradient(u), _CELL // 2, cells, _EDGES[2])
        add_cells(*gradient(v), _CELL // 2, cells, _EDGES[3])
        return cells

    def _points(self, cells: Array, first_frame: int) -> Features:
        """The points of all steps of `cells` but the first and the last."""
        speeds = 2 * cells[1:-1, :, :, -1]  # in whole pixels
        peak, total = _doubled(speeds, 1, np.maximum), _doubled(speeds, 1, np.add)
        found = []
        for span in _SPANS if peak.max() > self._settings.threshold else ():
            if min(self._grid) >= 2 * span:
                cells = _doubled(cells, span // 2, np.add)
                peak, total = _doubled(peak, span, np.maximum), _doubled(total, span, np.add)
                speed = total / (2 * span) ** 2
                moving = np.maximum(speed, peak / _PEAK) > self._settings.threshold
                if moving.any():
                    found.append(self._describe(cells, np.where(moving, speed, 0), span, first_frame))
        if not found:
            return self._empty
        points = join(found)
        points = points.take(np.argsort(points.time, kind="stable"))
        _, step, counts = np.unique(points.time, return_inverse=True, return_counts=True)
        centres = np.add.reduceat(points.position, counts.cumsum() - counts) / counts[:, None]
        return replace(points, offset=((points.position - centres[step]) / points.height).astype(np.float32))

    def _describe(self, cells: Array, speed: Array, span: int, first_frame: int) -> Features:
        stride = span // 2
        speed = speed[:, ::stride, ::stride]
        flat = speed.reshape(len(speed), -1)
        most = max(_MOST, _MOST * self._empty.height // 120)
        kept = (flat > 0) & (flat >= np.sort(flat)[:, -min(most, flat.shape[1]), None])
        kept = (kept & (kept.cumsum(axis=1) <= most)).reshape(speed.shape)  # equal speeds must not break the bound
        places, strength = np.argwhere(kept), speed[kept]
        places[:, 1:] *= stride
        channels = describe(cells, np.ascontiguousarray(places), span, _EDGES)
        position = ((places[:, 1:] + span) * _CELL).astype(np.float32)
        return replace(
            self._empty,
            time=np.minimum(first_frame + STEP * places[:, 0] + 1, self._stop - 1) / self._empty.rate,
            position=position,
            scale=np.full((len(places), 2), ((span * _CELL / 9) ** 2, 2.25), np.float32),
            strength=strength,
            offset=np.zeros_like(position),
            channels=dict(zip(Dense.channels, channels, strict=True)),
        )


def _doubled(grid: Array, apart: int, merge: np.ufunc) -> Array:
    """Each entry of `(t, y, x, ...)` merged with those `apart` below it and to its right."""
    rows = merge(grid[:, :-apart], grid[:, apart:])
    return np.asarray(merge(rows[:, :, :-apart], rows[:, :, apart:]))
