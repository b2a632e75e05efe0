"""The vectors of a recording's sliding windows, from its streams of features."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kinelex.classify.channels import channel_slices
from kinelex.encodings.base import Stream, Streams
from kinelex.encodings.grid import Grid, Scale
from kinelex.encodings.pieces import Pieces
from kinelex.features.points import Features
from kinelex.types import Array

_BATCH = 8  # bins at a time; larger products are cheaper, and smaller ones sooner


class _Part(NamedTuple):
    """One stream's vectors, of those windows (`rows`) where they are not all zeros."""

    rows: list[int]
    vectors: Array


@dataclass(frozen=True, eq=False)
class Vectors:
    """Those of `count` windows, less each stream's empty ones, so that stillness costs little."""

    count: int
    parts: list[_Part]

    def whole(self) -> Array:
        """`(count, d)`."""
        vectors = np.zeros((self.count, self._columns[-1].stop), np.float32)
        for part, columns in zip(self.parts, self._columns, strict=True):
            vectors[part.rows, columns] = part.vectors
        return vectors

    def products(self, weights: Array) -> Array:
        """`whole() @ weights.T`."""
        products = np.zeros((self.count, len(weights)), np.float32)
        for part, columns in zip(self.parts, self._columns, strict=True):
            if part.rows:
                products[part.rows] += part.vectors @ weights[:, columns].T
        return products

    @property
    def _columns(self) -> list[slice]:
        return channel_slices([part.vectors.shape[1] for part in self.parts])


class Windows(NamedTuple):
    """Consecutive steps: the vectors of each scale, and `(steps, streams)` marks of activity."""

    vectors: list[Vectors]
    active: Array


class WindowPooler:
    """Pools steps `first` up to `stop`, which lie on the grid's period. With `prompt`, each as soon as it can be."""

    def __init__(self, streams: Streams, grid: Grid, first: int, stop: int | None = None, prompt: bool = False) -> None:
        self._grid, self._next, self._stop = grid, first, math.inf if stop is None else stop
        self._bin_steps = math.gcd(*(scale.stride for scale in grid.scales))
        least = 1 if prompt else _BATCH * self._bin_steps
        self._batch = math.ceil(least / grid.period) * grid.period
        seconds, count = self._bin_steps * grid.step, self._batch // self._bin_steps
        self._streams = [_Bins(stream, seconds, count) for stream in streams]

    @property
    def end(self) -> float:
        """How far the features have come, in seconds."""
        return min(bins.pieces.end for bins in self._streams)

    def push(self, stream: int, stretch: Features) -> Iterator[Windows]:
        """The windows that are now complete."""
        self._streams[stream].pieces.push(stretch)
        return self._release(self._stop)

    def finish(self) -> Iterator[Windows]:
        """The windows of the remaining steps, up to where the features end."""
        for bins in self._streams:
            bins.pieces.finish()
        return self._release(min(math.ceil(self.end / self._grid.step - 1e-6), self._stop), ended=True)

    def _release(self, stop: float, ended: bool = False) -> Iterator[Windows]:
        overhang = self._grid.overhang // self._bin_steps
        while self._next < stop:
            count = int(min(self._batch, stop - self._next))
            first = self._next // self._bin_steps
            last = (self._next + self._batch) // self._bin_steps
            is_ready = [bins.cover(first - overhang, last + overhang) for bins in self._streams]
            if not (ended or all(is_ready)):
                return
            vectors = [self._vectors(scale, first, count) for scale in self._grid.scales]
            active = np.array([[bins.is_active(number) for bins in self._streams] for number in range(first, last)])
            self._next += count
            yield Windows(vectors, np.repeat(active, self._bin_steps, axis=0)[:count])

    def _vectors(self, scale: Scale, first_bin: int, steps: int) -> Vectors:
        stride, length = scale.stride // self._bin_steps, scale.length // self._bin_steps
        starts = first_bin - scale.overhang // self._bin_steps + stride * np.arange(math.ceil(steps / scale.stride))
        return Vectors(len(starts), [bins.windows(starts.tolist(), length, stride) for bins in self._streams])


class _Bins:
    """One stream's statistics in bins of `seconds`, of which only those near the current windows are held."""

    def __init__(self, stream: Stream, seconds: float, batch: int) -> None:
        self._encoding, self._extractor, self._seconds, self._batch = stream.encoding, stream.extractor, seconds, batch
        self.pieces = Pieces(batch * seconds, stream.encoding.reach)
        self._statistics: dict[int, Array] = {}  # of the bins that have points
        self._strides: dict[tuple[int, int], Array] = {}  # the same merged, by first bin and number of bins
        self._active: set[int] = set()
        self._stop: float = -math.inf  # the bin after those summed up
        self._width = 0
        self._describes_nothing = False  # whether a window without points has a vector other than zeros
        self._length = stream.length
        self._widening = 0  # bins to either side, so that even the shortest window holds a moment that was described

    @property
    def _spare(self) -> int:
        """Bins beyond a window's own that it, or its mark of activity, may look at."""
        return self._extractor.pause + self._widening

    def cover(self, start: int, stop: int) -> bool:
        """Sum up bins until those from `start` up to `stop` are at hand, and say whether they are."""
        self._statistics = {number: row for number, row in self._statistics.items() if number >= start - self._spare}
        self._strides = {key: row for key, row in self._strides.items() if key[0] >= start - self._spare}
        self._active = {number for number in self._active if number >= start - self._spare}
        pieces = self.pieces.complete()
        while self._stop < stop + self._spare and (piece := next(pieces, None)):
            self._add(*piece)
        return self._stop >= stop + self._spare

    def _add(self, number: int, piece: Features) -> None:
        first = number * self._batch
        bins = np.floor((piece.time + 1e-6) / self._seconds).astype(np.int64) - first
        inside = (bins >= 0) & (bins < self._batch)
        self._stop = first + self._batch
        self._widening = math.ceil(max(self._extractor.interval / piece.rate / self._seconds - 1, 0) / 2 - 1e-6)
        if inside.any() or not self._width:
            statistics = self._encoding.statistics(piece, bins, self._batch, whole=False)
            if not self._width:
                self._width = statistics.shape[1]
                nothing = np.zeros((1, self._encoding.parts, self._width), np.float32)
                self._describes_nothing = bool(self._encoding.finish(nothing).any())
            self._statistics |= {first + own: statistics[own] for own in np.unique(bins[inside]).tolist()}
            self._active.update((first + np.unique(bins[inside & self._encoding.active(piece)])).tolist())

    def is_active(self, number: int) -> bool:
        if not self._active.isdisjoint(range(number - self._widening, number + self._widening + 1)):
            return True
        pause = self._extractor.pause
        around = ((before, after) for before in range(1, pause + 1) for after in range(1, pause + 2 - before))
        return any({number - before, number + after} <= self._active for before, after in around)

    def windows(self, starts: list[int], length: int, stride: int) -> _Part:
        """The vectors of the `length` bins from each start. Starts are multiples of `stride`."""
        extra = max(self._widening - length // 2, 0)
        edges = np.linspace(-extra, length + extra, self._encoding.parts + 1)
        parts = [(math.floor(low), math.ceil(high)) for low, high in pairwise(edges)]
        terms = [[self._terms(start + low, start + high, stride) for low, high in parts] for start in starts]
        rows = [row for row, own in enumerate(terms) if any(own) or self._describes_nothing]
        if not rows:
            return _Part(rows, np.empty((0, self._length), np.float32))
        totals = np.empty((len(rows), len(parts), self._width), np.float32)
        for window, row in zip(totals, rows, strict=True):
            for total, own in zip(window, terms[row], strict=True):
                self._merge(own, total)
        return _Part(rows, self._encoding.finish(totals))

    def _terms(self, start: int, stop: int, stride: int) -> list[Array]:
        """The statistics of these bins. Whole strides are merged once, for all the windows that hold them."""
        if stride == 1 or start % stride or stop % stride:
            return [self._statistics[number] for number in range(start, stop) if number in self._statistics]
        for first in range(start, stop, stride):
            if (first, stride) not in self._strides and (own := self._terms(first, first + stride, 1)):
                self._strides[first, stride] = self._merge(own, np.empty(self._width, np.float32))
        return [
            self._strides[first, stride] for first in range(start, stop, stride) if (first, stride) in self._strides
        ]

    def _merge(self, terms: list[Array], total: Array) -> Array:
        add = np.add if self._encoding.merge == "sum" else np.maximum
        total[:] = terms[0] if terms else 0
        for term in terms[1:]:
            add(total, term, out=total)
        return total
