"""Space-time interest points: multi-scale Harris3D with HOG and HOF (Laptev, 2005), as a stream."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from kinelex.features import hoghof
from kinelex.features.contrast import contrast
from kinelex.features.filters import BINOMIAL, Ring, filter_space, gaussian
from kinelex.features.harris import harris_maxima
from kinelex.features.points import Features, join, no_points
from kinelex.features.tensor import gradient_products, lucas_kanade
from kinelex.types import Array
from kinelex.video import FrameBlock

if TYPE_CHECKING:
    from kinelex.features.settings import Stip

_SIGMA2, _TAU2 = (4.0, 8.0), (2.0, 4.0)
_STILL = 0.4  # pixels a frame
_USUAL_CONTRAST = 0.75  # of the footage that the threshold is meant for
_DIFFERENCE = np.array([-1, 0, 1], np.float32)
_SMOOTH = gaussian(_SIGMA2[0], 3.5)
_ALONG = np.convolve(_SMOOTH, _DIFFERENCE) * np.float32(2 * math.sqrt(_SIGMA2[0]))  # Sobel's filter, times σ/2
_ACROSS = np.convolve(_SMOOTH, BINOMIAL)
# The larger σ is the smaller one smoothed further, on the coarse grid. Derivatives grow with σ.
_FURTHER, _GROWTH = gaussian((_SIGMA2[1] - _SIGMA2[0]) / 4, 4), np.float32(math.sqrt(_SIGMA2[1] / _SIGMA2[0]))
_FIELD_FILTERS = ((_ACROSS, _ALONG, _GROWTH), (_ALONG, _ACROSS, _GROWTH), (_SMOOTH, _SMOOTH, np.float32(1)))


class StipStream:
    """Takes the blocks of one video in order, and gives the points that later frames can no longer change."""

    def __init__(self, settings: "Stip", first: FrameBlock) -> None:
        self._settings = settings
        self._done = self._stop = first.first
        self._batch = 16 if first.frames[0].size <= 2**18 else 2
        self._gain = 1.0
        height, width = first.frames.shape[1:]
        self._waiting = self._empty = no_points(settings, height, width, first.rate)
        self._levels = [
            _Level(settings, self._empty, level, first.first, self._batch)
            for level in range(settings.first_level, settings.first_level + settings.levels)
            if -(-min(height, width) // 2**level) > max(2 * settings.border, 5)
        ]

    def push(self, block: FrameBlock) -> Features:
        if self._settings.adapt:
            self._gain = contrast(block) / _USUAL_CONTRAST
        pyramid = [block.frames]
        found: list[Features] = []
        for level in self._levels:
            while len(pyramid) <= level.number:
                pyramid.append(filter_space(pyramid[-1], BINOMIAL, step=2))
            for at in range(0, len(block.frames), self._batch):
                found.extend(level.push(pyramid[level.number][at : at + self._batch], self._gain))
        self._stop += len(block.frames)
        return self._release(found)

    def finish(self) -> Features:
        return self._release([points for level in self._levels for points in level.finish(self._gain)])

    def _release(self, found: list[Features]) -> Features:
        points = join([self._waiting, *found])
        points = points.take(np.lexsort((*points.position.T, *points.scale.T, points.time)))
        start = self._done
        self._done = min((d.described for level in self._levels for d in level.detectors), default=self._stop)
        ready = int(np.searchsorted(points.time, (self._done - 0.5) / points.rate))
        self._waiting = points.take(slice(ready, None))
        return replace(points.take(slice(ready)), start=start / points.rate, end=self._done / points.rate)


class _Level:
    """One pyramid level. For each σ², the Sobel derivatives and the video, smoothed in space, on every second pixel."""

    def __init__(self, settings: "Stip", empty: Features, number: int, first: int, batch: int) -> None:
        self.number = number
        size = (-(-empty.height // 2**number), -(-empty.width // 2**number))
        shape, capacity = (-(-size[0] // 2), -(-size[1] // 2)), batch + len(gaussian(max(_TAU2))) + 4
        self._fields = [[Ring(first, capacity, shape) for _ in range(3)] for _ in _SIGMA2]
        self.detectors = [
            _Detector(settings, empty, number, size, sigma2, tau2, fields, batch)
            for sigma2, fields in zip(_SIGMA2, self._fields, strict=True)
            for tau2 in _TAU2
        ]

    def push(self, frames: Array, gain: float) -> Iterator[Features]:
        for fine, coarse, (taps_y, taps_x, rescale) in zip(*self._fields, _FIELD_FILTERS, strict=True):
            for (part, finer), (_, coarser) in zip(fine.room(len(frames)), coarse.room(len(frames)), strict=True):
                filter_space(frames[part], taps_y, taps_x, step=2, out=finer)
                filter_space(finer, _FURTHER, _FURTHER * rescale, out=coarser)
        for detector in self.detectors:
            yield from detector.advance(gain, ended=False)

    def finish(self, gain: float) -> Iterator[Features]:
        for detector in self.detectors:
            while detector.described < self._fields[0][0].stop:
                yield from detector.advance(gain, ended=True)


class _Detector:
    """One σ² and τ². Each stage runs as far as the one before it allows.

    Derivatives are smooth in time, so they, their products and the flow are sampled: sample `i` is frame `i · stride`.
    """

    def __init__(
        self,
        settings: "Stip",
        empty: Features,
        level: int,
        size: tuple[int, int],
        sigma2: float,
        tau2: float,
        fields: list[Ring],
        batch: int,
    ) -> None:
        self._settings, self._empty, self._level, self._size = settings, empty, level, np.array(size)
        self._sigma2, self._tau2, self._fields, self._batch = sigma2, tau2, fields, batch
        self._smooth, self._integrate = gaussian(tau2), gaussian(2 * tau2)
        self._derive = np.convolve(self._smooth, _DIFFERENCE) * np.float32(math.sqrt(tau2) / 2)
        self._stride = stride = settings.stride
        self._half_patch = max(1, round(settings.patch_time * math.sqrt(tau2) / stride))  # samples
        first, shape = fields[0].first, fields[0].frames.shape[1:]
        patch, ahead = 2 * self._half_patch + batch // stride + 3, len(self._integrate) // 2 // stride + 1
        self._lx, self._ly = (Ring(first // stride, patch + ahead, shape) for _ in range(2))
        self._products = Ring(first // stride, 2 * ahead + batch // stride + 2, (6, *shape))
        self._tensors = Ring(first, batch + 2, (6, *shape))
        self._bins = Ring(self._samples_before(first), patch, shape, np.uint8)
        self._searched = self.described = first
        self._points = np.empty((0, 3), np.int64)

    def _samples_before(self, frame: int) -> int:
        return -(-frame // self._stride)

    def advance(self, gain: float, ended: bool) -> Iterator[Features]:
        stride, newest = self._stride, self._fields[0].stop

        derivable = self._samples_before(newest if ended else newest - len(self._derive) // 2)
        stop = min(derivable, self._lx.stop + self._batch // stride)
        if stop > self._lx.stop:
            self._differentiate(self._lx.stop, stop)

        has_all_products = ended and self._products.stop == self._samples_before(newest)
        integrable = newest if has_all_products else stride * self._products.stop - len(self._integrate) // 2
        stop = min(integrable, self._tensors.stop + self._batch)
        if stop > self._tensors.stop:
            self._integrate_tensor(self._tensors.stop, stop, gain)

        has_all_tensors = ended and self._tensors.stop == newest
        stop = newest if has_all_tensors else self._tensors.stop - 1
        if stop > self._searched:
            self._search(self._searched, stop, gain)

        stop = newest if has_all_tensors else self._tensors.stop - stride * self._half_patch
        if stop > self.described:
            self.described = stop
            ready = int(np.searchsorted(self._points[:, 0], stop))
            if ready:
                yield self._describe(self._points[:ready])
                self._points = self._points[ready:]

    def _differentiate(self, start: int, stop: int) -> None:
        """Of these samples."""
        window, stride = gaussian(2 * self._sigma2 / 4, 3.3), self._stride
        lt = np.empty_like(self._lx.frames[: stop - start])
        self._fields[2].filter_time(stride * start, self._derive, lt, stride)
        for (part, lx), (_, ly) in zip(self._lx.room(len(lt)), self._ly.room(len(lt)), strict=True):
            self._fields[0].filter_time(stride * (start + part.start), self._smooth, lx, stride)
            self._fields[1].filter_time(stride * (start + part.start), self._smooth, ly, stride)
            for some, out in self._products.room(len(lx)):
                filter_space(gradient_products(lx[some], ly[some], lt[part][some]), window, out=out)

    def _integrate_tensor(self, start: int, stop: int, gain: float) -> None:
        pixels_a_frame = 4 * math.sqrt(self._sigma2 / self._tau2)  # undoes the derivatives' scaling
        for part, tensors in self._tensors.room(stop - start):
            self._products.filter_between(start + part.start, self._integrate, tensors, self._stride)
            rows = np.arange(-(start + part.start) % self._stride, len(tensors), self._stride)
            bins = hoghof.flow_bins(lucas_kanade(tensors, 1e-6 * gain**2, rows), _STILL / pixels_a_frame)
            for some, out in self._bins.room(len(bins)):
                out[:] = bins[some]

    def _search(self, start: int, stop: int, gain: float) -> None:
        settings, tensors = self._settings, self._tensors
        points = harris_maxima(
            tensors.frames, tensors.slots(start - 1, stop + 1), settings.k, settings.threshold * gain**6
        )
        if len(points):
            inside = (points[:, 1:] >= settings.border) & (points[:, 1:] < self._size - settings.border)
            self._points = np.concatenate([self._points, points[inside.all(axis=1)] + [start, 0, 0]])
        self._searched = stop

    def _describe(self, points: Array) -> Features:
        samples = -(-points[:, 0] // self._stride)
        start, stop = int(samples[0]), int(samples[-1]) + 1
        spans = np.arange(stop - start)[:, None] + np.arange(2 * self._half_patch)
        reach = (start - self._half_patch, stop + self._half_patch)
        hog, hof = hoghof.describe(
            self._lx.frames,
            self._ly.frames,
            self._lx.slots(*reach)[spans],
            self._bins.frames,
            self._bins.slots(*reach)[spans],
            np.column_stack([samples - start, points[:, 1:]]),
            self._settings.patch_space * math.sqrt(self._sigma2),
        )
        return replace(
            self._empty,
            time=points[:, 0] / self._empty.rate,
            position=(points[:, 1:] * 2**self._level).astype(np.float32),
            scale=np.full((len(points), 2), (self._sigma2 * 4**self._level, self._tau2), np.float32),
            strength=np.ones(len(points), np.float32),
            offset=np.zeros((len(points), 2), np.float32),
            channels={"hog": hog, "hof": hof},
        )
