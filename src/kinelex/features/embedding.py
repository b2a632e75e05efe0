"""Running a network over a view's snapshots: in batches, and not again while the picture stays as it is."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

from kinelex.features.points import Features, no_points
from kinelex.types import Array
from kinelex.video import FrameBlock

if TYPE_CHECKING:
    from kinelex.features.pretrained import Pretrained

_BATCH = 16  # pictures
_CELLS = 56  # down the picture, whose means are compared so that a sensor's noise is not taken for change
_CHANGE = 0.04  # of the range between the darkest and the brightest cell


class _Snapshot(NamedTuple):
    frame: int
    picture: Array


class EmbeddingStream:
    """With `prompt`, as for a live source, no moment waits for a batch to fill."""

    def __init__(
        self, settings: "Pretrained", first: FrameBlock, encode: Callable[[Sequence[Array]], Array], *, prompt: bool
    ) -> None:
        height, width = first.frames.shape[1:]
        self._settings, self._encode = settings, encode
        self._empty = no_points(settings, height, width, first.rate)
        self._period = settings.interval * (1 if prompt else max(_BATCH // settings.frames, 1))
        self._given = self._seen = first.first  # the frame after those given as features, and after those pushed
        self._waiting: list[_Snapshot] = []
        self._described: Array | None = None  # the cells of the last moment that the network saw
        self._run = -1  # the run that it lay in
        self._vector = np.empty(0, np.float32)

    def push(self, block: FrameBlock) -> Features:
        self._waiting += [_Snapshot(block.first + row, picture) for row, picture in block.snapshots]
        self._seen = block.first + len(block.frames)
        return self._release(max(self._seen // self._period * self._period, self._given))

    def finish(self) -> Features:
        return self._release(self._seen)

    def _release(self, stop: int) -> Features:
        rate = self._empty.rate
        stretch = replace(self._empty, start=self._given / rate, end=stop / rate)
        due = [snapshot for snapshot in self._waiting if snapshot.frame < stop]
        self._waiting, self._given = self._waiting[len(due) :], stop
        if not due:
            return stretch
        moments = [list(own) for _, own in groupby(due, lambda snapshot: snapshot.frame // self._settings.interval)]
        pairs = np.ones((len(moments), 2), np.float32)
        return replace(
            stretch,
            time=np.array([own[len(own) // 2].frame / rate for own in moments]),
            position=pairs * (stretch.height / 2),
            scale=pairs,
            strength=np.ones(len(moments), np.float32),
            offset=np.zeros_like(pairs),
            channels={stretch.kind: self._vectors(moments)},
        )

    def _vectors(self, moments: list[list[_Snapshot]]) -> Array:
        is_new = [self._is_new(moment) for moment in moments]
        pictures = [picture for own, new in zip(moments, is_new, strict=True) if new for picture in self._filled(own)]
        fresh = iter(self._encode(pictures) if pictures else ())
        vectors = []
        for new in is_new:
            self._vector = next(fresh) if new else self._vector
            vectors.append(self._vector)
        return np.stack(vectors)

    def _filled(self, moment: list[_Snapshot]) -> list[Array]:
        """As many pictures as the network takes. At a video's ends some come twice."""
        count = self._settings.frames
        return [moment[number * len(moment) // count].picture for number in range(count)]

    def _is_new(self, moment: list[_Snapshot]) -> bool:
        cells = np.stack([_cells(picture) for picture in self._filled(moment)])
        run = moment[0].frame // self._settings.run
        if self._described is not None:
            # Only the very same cells carry over into another run, where reading might have begun.
            tolerance = _CHANGE * np.ptp(self._described) if run == self._run else 0
            if np.abs(cells - self._described).max() <= tolerance:
                self._run = run
                return False
        self._described, self._run = cells, run
        return True


def _cells(picture: Array) -> Array:
    cells = Image.fromarray(picture).resize((_CELLS * 4 // 3, _CELLS), Image.Resampling.BOX)
    return np.asarray(cells, np.int16)
