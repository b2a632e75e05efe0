"""A stream's points by place, and the stream's vector without any one place."""

from itertools import pairwise

import numpy as np

from kinelex.coding.pooling import block_numbers
from kinelex.encodings.base import Encoding
from kinelex.encodings.clips import part_numbers
from kinelex.encodings.fisher import FisherEncoding
from kinelex.features.followed import POSTURE_GRID, Posture
from kinelex.features.points import Features
from kinelex.types import Array

_ROWS = 6  # of places; they are about square
_MOMENT = 8  # frames in a place


class Places:
    """`bounds` has a row for each place, as `Explanation.places` does, and `vector` is that of them all."""

    def __init__(self, encoding: Encoding, features: Features, whole: bool) -> None:
        self._encoding, self._features, self._whole, self.kind = encoding, features, whole, features.kind
        seconds = max(_MOMENT, features.settings.interval) / features.rate
        origin = features.time[0] if features.settings.interval and len(features) else features.start
        grid = (_ROWS, max(round(_ROWS * features.width / features.height), 1))
        cells = block_numbers(features.position, (features.height, features.width), grid)
        moments = ((features.time - origin) / seconds + 1e-6).astype(np.int64)
        keys = np.column_stack([part_numbers(features, encoding.parts), moments, cells])
        active = encoding.active(features)
        places, numbers = np.unique(keys[active], axis=0, return_inverse=True)
        self._bins = np.full(len(features), -1)
        self._bins[active] = numbers.ravel()
        self._parts = places[:, 0]
        # Fisher statistics are large, and are taken off the total a few places at a time.
        self._others = None if isinstance(encoding, FisherEncoding) else self._merged_without_each()
        self._total = encoding.statistics(features, np.where(active, keys[:, 0], -1), encoding.parts, whole)
        self.vector = encoding.finish(self._total[None])[0]
        start = origin + places[:, 1] * seconds
        row, column = np.divmod(places[:, 2], grid[1])
        corners = [row / grid[0], column / grid[1], (row + 1) / grid[0], (column + 1) / grid[1]]
        self.bounds = np.column_stack([start, start + seconds, *corners])

    def _merged_without_each(self) -> Array:
        encoding = self._encoding
        statistics = encoding.statistics(self._features, self._bins, max(len(self._parts), 1), self._whole)
        edges = np.searchsorted(self._parts, np.arange(encoding.parts + 1))
        return np.concatenate([_without_each(statistics[a:b], encoding.merge) for a, b in pairwise(edges)])

    def vectors_without(self, places: Array) -> Array:
        """`places` are in rising order."""
        if self._encoding.parts == 1:
            return self._encoding.finish(self._without(places)[:, None])
        lacking = np.repeat(self._total[None], len(places), axis=0)
        for row, part, others in zip(lacking, self._parts[places], self._without(places), strict=True):
            row[part] = others
        return self._encoding.finish(lacking)

    def _without(self, places: Array) -> Array:
        if self._others is not None:
            return np.asarray(self._others[places])
        points = np.flatnonzero(np.isin(self._bins, places))
        bins = np.searchsorted(places, self._bins[points])
        statistics = self._encoding.statistics(self._features.take(points), bins, len(places), self._whole)
        np.subtract(self._total, statistics, out=statistics)
        if len(self._parts) == 1:  # rounding would leave a rest, which normalising would blow up
            statistics[:] = 0
        return statistics


class PosturePlaces:
    """The same for posture, whose every point covers all places. One is left out by giving it its usual look."""

    def __init__(self, encoding: Encoding, features: Features, whole: bool) -> None:
        self._encoding, self.kind = encoding, features.kind
        seconds = _MOMENT / features.rate
        moments, bins = np.unique(((features.time - features.start) / seconds + 1e-6).astype(int), return_inverse=True)
        self._by_moment = encoding.statistics(features, bins, len(moments), whole)
        self._total = self._by_moment.sum(axis=0)
        self.vector = encoding.finish(self._total[None, None])[0]
        moment, row, column = np.indices((len(moments), POSTURE_GRID, POSTURE_GRID)).reshape(3, -1)
        start = features.start + moments[moment] * seconds
        corners = np.column_stack([row, column, row + 1, column + 1]) / POSTURE_GRID
        self.bounds = np.column_stack([start, start + seconds, corners])

    def vectors_without(self, places: Array) -> Array:
        moments, cells = np.divmod(places, POSTURE_GRID**2)
        bins_a_cell = Posture.channels[Posture.kind] // POSTURE_GRID**2
        is_own = np.arange(len(self._total)) // bins_a_cell == cells[:, None]
        return self._encoding.finish((self._total - is_own * self._by_moment[moments])[:, None])


def _without_each(statistics: Array, merge: str) -> Array:
    """For each row, all the others merged. Subtracting it would not leave exact zeros where it was alone."""
    operation = np.add if merge == "sum" else np.maximum
    others = np.zeros_like(statistics)
    for row in range(1, len(others)):  # `accumulate` takes ten times as long down the columns
        operation(others[row - 1], statistics[row - 1], out=others[row])
    later = np.zeros_like(statistics[:1])
    for row in reversed(range(len(others))):
        operation(others[row], later[0], out=others[row])
        operation(later[0], statistics[row], out=later[0])
    return others
