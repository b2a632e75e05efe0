"""What only a followed subject has: a posture within its box, and a movement among its companions.

Each gives a point every other frame, whose one descriptor is of the whole subject.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from kinelex._utils.archive import stored
from kinelex._utils.arrays import shares
from kinelex.features import movement
from kinelex.features.base import Extraction, Extractor, Overview
from kinelex.features.points import Features, no_points
from kinelex.features.settings import check_frames
from kinelex.types import Array

if TYPE_CHECKING:
    from kinelex.video import FrameBlock

POSTURE_GRID = 8  # places each way
_STRIDE = 2  # frames
_CELL = 6  # pixels
_DIRECTIONS = 8
_MIRRORED_DIRECTIONS = [4, 3, 2, 1, 0, 7, 6, 5]


@dataclass(frozen=True)
class _OfSubject:
    size: int | None
    rate: float | None
    light: bool
    framing: str

    descriptor_type: ClassVar[type] = np.float32
    interval: ClassVar[int] = 0
    pause: ClassVar[int] = 0
    reach: ClassVar[int] = 0

    def rooted(self, descriptors: Array) -> Array:
        return np.asarray(np.sqrt(descriptors))


@stored("posture", "size rate light framing")
@dataclass(frozen=True)
class Posture(_OfSubject):
    """Histograms of gradient on a fixed grid over the box. Unlike `Shape`, they need no empty scene."""

    kind: ClassVar[str] = "posture"
    channels: ClassVar[dict[str, int]] = {"posture": POSTURE_GRID * POSTURE_GRID * _DIRECTIONS}

    def __post_init__(self) -> None:
        check_frames(self, 32)

    def start(self, first: "FrameBlock", overview: Overview | None) -> Extraction:
        return _SubjectStream(self, first, _postures)

    def mirror_order(self, channel: str) -> Array:
        places = np.arange(self.channels[channel]).reshape(POSTURE_GRID, POSTURE_GRID, _DIRECTIONS)
        return places[:, ::-1, _MIRRORED_DIRECTIONS].ravel()


@stored("movement", "size rate light framing")
@dataclass(frozen=True)
class Movement(_OfSubject):
    """The subject's speed and turning, and the distance and bearing of the nearest other, from the tracks alone."""

    kind: ClassVar[str] = "movement"
    channels: ClassVar[dict[str, int]] = {"movement": len(movement.MIRROR_ORDER)}

    def __post_init__(self) -> None:
        check_frames(self, 32)

    def start(self, first: "FrameBlock", overview: Overview | None) -> Extraction:
        return _SubjectStream(self, first, partial(_movements, self.framing == "upright"))

    def mirror_order(self, channel: str) -> Array:
        return movement.MIRROR_ORDER


class _SubjectStream:
    """`describe` takes a block and some of its frames' rows, and gives a histogram for each."""

    def __init__(
        self, settings: Extractor, first: "FrameBlock", describe: Callable[["FrameBlock", Array], Array]
    ) -> None:
        height, width = first.frames.shape[1:]
        self._describe = describe
        self._empty = no_points(settings, height, width, first.rate)
        self._end = first.first / first.rate

    def push(self, block: "FrameBlock") -> Features:
        start = self._end
        self._end = (block.first + len(block.frames)) / block.rate
        stretch = replace(self._empty, start=start, end=self._end)
        rows = np.arange(-block.first % _STRIDE, len(block.frames), _STRIDE)
        if not len(rows):
            return stretch
        pairs = np.ones((len(rows), 2), np.float32)
        return replace(
            stretch,
            time=(block.first + rows) / block.rate,
            position=pairs * (stretch.height / 2),
            scale=pairs,
            strength=np.ones(len(rows), np.float32),
            offset=np.zeros_like(pairs),
            channels={stretch.kind: shares(self._describe(block, rows)).astype(np.float32)},
        )

    def finish(self) -> Features:
        return replace(self._empty, start=self._end, end=self._end)


def _postures(block: "FrameBlock", rows: Array) -> Array:
    from kinelex.features.filters import BINOMIAL, filter_space, gradient  # which import Numba
    from kinelex.features.histograms import add_cells

    count = block.frames.shape[1] // _CELL
    cells = np.zeros((len(rows), count, count, _DIRECTIONS), np.float32)
    add_cells(*gradient(filter_space(block.frames[rows], BINOMIAL)), _CELL, cells, 0)
    # A cell is shared between the nearest places, so that a slight shift of the box changes little.
    distances = (np.arange(count) + 0.5) * POSTURE_GRID / count - (np.arange(POSTURE_GRID)[:, None] + 0.5)
    weights = np.maximum(1 - np.abs(distances), 0).astype(np.float32)
    by_row = weights @ (weights @ cells).reshape(len(rows), count, -1)
    return np.asarray(np.maximum(by_row.reshape(len(rows), -1), 0))


def _movements(is_upright: bool, block: "FrameBlock", rows: Array) -> Array:
    assert block.focus
    return movement.histograms(block.focus, (block.first + rows) / block.rate, 1 / block.rate, is_upright)
