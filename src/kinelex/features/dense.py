"""Dense motion features, as a stream: HOG, HOF and motion boundaries (Wang et al., 2013) on a fixed grid."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from kinelex.features.camera import camera_flow, median_flow
from kinelex.features.changes import changed_cells, without_ticks
from kinelex.features.contrast import contrast
from kinelex.features.filters import BINOMIAL, BINOMIAL_TWICE, filter_space, gradient
from kinelex.features.flow import optical_flow
from kinelex.features.histograms import STEP, add_cells, describe
from kinelex.features.points import Features, no_points
from kinelex.features.selection import moving_places
from kinelex.types import Array
from kinelex.video import FrameBlock

if TYPE_CHECKING:
    from kinelex.features.settings import Dense

_CELL = 6  # pixels; flow has half the resolution
_MOST = 80  # points of each span a step, at 120 rows; the fastest are kept
_STEPS_AT_ONCE = 8  # describing has a fixed cost that a single block would not repay
_STILL = 0.15  # pixels a frame
_EDGES = np.array([0, 8, 17, 25, 33])  # of the channels among a cell's bins, which end with its speed


class _Steps:
    """The whole steps of one block. Their cells are computed on demand, so that stillness costs little."""

    def __init__(
        self, frames: Array, previous: Array | None, contrast: float, is_plain: bool, is_followed: bool
    ) -> None:
        self._is_followed = is_followed
        self._contrast, self._is_plain, self._is_first = contrast, is_plain, previous is None
        self._count = len(frames)
        if self._count % STEP:  # a last step that is short repeats its last frame
            frames = frames[np.minimum(np.arange(STEP), self._count - 1)]
        self._frames = frames
        height, width = frames.shape[1:]
        self.halves = np.empty((1 + len(frames), -(-height // 2), -(-width // 2)), np.float32)  # from the frame before
        filter_space(frames, BINOMIAL_TWICE, step=2, out=self.halves[1:])
        self.halves[0] = self.halves[1] if previous is None else previous
        steps, grid = len(frames) // STEP, (height // _CELL, width // _CELL)
        self.changed = np.ones((steps, *grid), bool)
        if not is_plain:
            self.changed = changed_cells(self.halves, _CELL // 2, grid, contrast)
        self.is_active = [bool(marks.any()) for marks in self.changed]
        self.cells = np.zeros((steps, *grid, _EDGES[-1] + 1), np.float32)
        self._stop = 0  # the step after the last one computed

    def compute(self, start: int, stop: int) -> None:
        """Fill in the cells of the steps from `start` up to `stop`."""
        start, stop = max(start, self._stop), min(stop, len(self.cells))
        if start >= stop:
            return
        self._stop = stop
        u, v = self._own_flow(STEP * start, STEP * stop)
        frames, cells = self._frames[STEP * start : STEP * stop], self.cells[start:stop]
        add_cells(*gradient(filter_space(frames[1::2], BINOMIAL)), _CELL, cells, 0)  # shape changes slowly
        add_cells(u, v, _CELL // 2, cells, _EDGES[1], _STILL / 2)
        add_cells(*gradient(u), _CELL // 2, cells, _EDGES[2])
        add_cells(*gradient(v), _CELL // 2, cells, _EDGES[3])

    def _own_flow(self, start: int, stop: int) -> tuple[Array, Array]:
        """The flow into each of these frames, x and y, less the camera's."""
        halves = self.halves[start : stop + 1]
        flow = optical_flow(halves, self._contrast)
        if self._is_first and start == 0:
            flow[0] = flow[1]  # the first frame moves as the second does
        if self._count < STEP:
            flow[self._count :] = flow[self._count - 1]
        if self._is_followed:  # the floor moves past, and the subject stands still
            return np.ascontiguousarray(flow[:, 0]), np.ascontiguousarray(flow[:, 1])
        camera = median_flow(flow) if self._is_plain else camera_flow(flow, halves[1:], self._contrast)
        return flow[:, 0] - camera[:, 0, None, None], flow[:, 1] - camera[:, 1, None, None]


class DenseStream:
    """Takes the blocks of one video in order, and gives the points that later frames can no longer change."""

    def __init__(self, settings: "Dense", first: FrameBlock) -> None:
        height, width = first.frames.shape[1:]
        self._settings = settings
        # Plain: the median flow is always the camera's, and flow alone says what moves.
        self._is_plain = settings.camera == "median"
        self._is_followed = first.focus is not None
        self._empty = no_points(settings, height, width, first.rate)
        self._is_too_small = min(height, width) < 4 * _CELL
        self._done = self._stop = first.first
        self._contrast = 1.0
        self._waiting = first.frames[:0]  # frames short of a whole step
        self._latest: _Steps | None = None
        # Of the last step described and those after it. They are views, which `_Steps.compute` may yet fill.
        self._cells: list[Array] = []
        self._changed: list[Array] = []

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
        if len(frames) and not self._is_too_small:
            self._add_steps(frames)
        if self._cells and ended:  # the last step stands in for the one after it
            self._cells.append(self._cells[-1])
            self._changed.append(np.zeros_like(self._changed[-1]))
        start, points = self._done, self._empty
        if self._cells and (ended or len(self._cells) > _STEPS_AT_ONCE):
            points = self._points(start)
            self._done += STEP * (len(self._cells) - 2)
            del self._cells[:-2], self._changed[:-2]
        if ended:
            self._done = self._stop
        return replace(points, start=start / points.rate, end=self._done / points.rate)

    def _add_steps(self, frames: Array) -> None:
        """A descriptor takes in the steps before and after its own, so those around any change need their cells."""
        before = self._latest
        steps = _Steps(frames, before.halves[-1] if before else None, self._contrast, self._is_plain, self._is_followed)
        active = [step for step, is_active in enumerate(steps.is_active) if is_active]
        if before and before.is_active[-1]:
            active.insert(0, -1)
        if active:
            steps.compute(active[0] - 1, active[-1] + 2)
        if before and steps.is_active[0]:
            before.compute(len(before.cells) - 1, len(before.cells))
        if not before:  # the first step stands in for the one before it
            self._cells.append(steps.cells[0])
            self._changed.append(np.zeros_like(steps.changed[0]))
        self._cells.extend(steps.cells)
        self._changed.extend(steps.changed)
        self._latest = steps

    def _points(self, first_frame: int) -> Features:
        """The points of all waiting steps but the first and the last."""
        changed = np.array(self._changed)
        changed = changed[1:-1] if self._is_plain else without_ticks(changed)
        if not changed.any():
            return self._empty
        cells = np.array(self._cells)
        most = max(_MOST, _MOST * self._empty.height // 120)
        places, speed, offset = moving_places(2 * cells[1:-1, :, :, -1], changed, self._settings.threshold, most)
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
            channels=dict(zip(self._settings.channels, describe(cells, places, _EDGES), strict=True)),
        )
