"""Dense motion features, as a stream: HOG, HOF and motion boundaries (Wang et al., 2013) on a fixed grid."""

from dataclasses import replace

import numpy as np

from kinelex.features.contrast import contrast
from kinelex.features.filters import BINOMIAL, BINOMIAL_TWICE, filter_space, gradient
from kinelex.features.flow import optical_flow
from kinelex.features.histograms import STEP, add_cells, describe
from kinelex.features.points import Features, no_points
from kinelex.features.selection import moving_places
from kinelex.features.settings import Dense
from kinelex.types import Array
from kinelex.video import FrameBlock

_CELL = 6  # pixels; flow has half the resolution
_MOST = 80  # points of each span a step, at 120 rows; the fastest are kept
_STEPS_AT_ONCE = 8  # describing has a fixed cost that a single block would not repay
_STILL = 0.15  # pixels a frame
_EDGES = np.array([0, 8, 17, 25, 33])  # of the channels among a cell's bins, which end with its speed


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
        if len(frames) and min(self._grid) >= 4:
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
        most = max(_MOST, _MOST * self._empty.height // 120)
        places, speed, offset = moving_places(2 * cells[1:-1, :, :, -1], self._settings.threshold, most)
        if not len(places):
            return self._empty
        spans, scale = places[:, 3:], np.full((len(places), 2), 2.25, np.float32)
        scale[:, :1] = np.square(spans * (_CELL / 9))
        return replace(
            self._empty,
            time=np.minimum(STEP * places[:, 0] + (first_frame + 1), self._stop - 1) / self._empty.rate,
            position=((places[:, 1:3] + spans) * _CELL).astype(np.float32),
            scale=scale,
            strength=speed,
            offset=np.multiply(offset, np.float32(_CELL / self._empty.height), order="C"),
            channels=dict(zip(Dense.channels, describe(cells, places, _EDGES), strict=True)),
        )
