"""Shape features, as a stream: a picture's contours, and how far each place stands out from the video's empty scene.

A moment is one sampled frame. It gives a point for every tile, row by row, since a subject that never leaves is part
of its own video's scene and only the encoding can find it. `strength` is the share of the tile that stands out.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from kinelex._utils.archive import stored
from kinelex._utils.arrays import unit_rows
from kinelex._utils.validation import require
from kinelex.features import contours
from kinelex.features.base import Overview
from kinelex.features.contrast import contrast
from kinelex.features.points import Features
from kinelex.features.scene import Scene, Sight
from kinelex.features.settings import USUAL_RATE, check_frames
from kinelex.types import Array
from kinelex.video import FrameBlock

TILE = 4 * contours.CELL  # working pixels
_SHORT_VIDEO = 256  # frames; encoders often put no second key frame in so few
_BATCH = 12  # moments of a file at a time, since each costs little beside the calls that it takes
_SCALE = ((2 * TILE / 18) ** 2, 4.0)  # a point is described over two tiles, and holds until the next moment


@stored("shape", "size rate light framing")
@dataclass(frozen=True)
class Shape:
    """Contours that stand out from the empty scene, whether or not they move.

    Args:
        size: The working height in pixels. Raise it for subjects under about a tenth of the picture's height.
        rate: The working frames a second. None keeps the video's own.
        light: Whether flicker and rolling bands are evened out first.
        framing: How a view becomes frames.
    """

    size: int | None = 120
    rate: float | None = USUAL_RATE
    light: bool = True
    framing: str = "region"

    kind: ClassVar[str] = "shape"
    channels: ClassVar[dict[str, int]] = {"contours": 4 * contours.DIRECTIONS}
    descriptor_type: ClassVar[type] = np.uint8
    interval: ClassVar[int] = 16  # frames from one moment to the next
    pause: ClassVar[int] = 0
    reach: ClassVar[int] = 16  # the contrast is the whole block's

    def __post_init__(self) -> None:
        check_frames(self, 32)

    def start(self, first: FrameBlock, overview: Overview | None) -> "ShapeStream":
        """`overview` gives frames from all over the file. A live source has None, and gets its points at once."""
        return ShapeStream(self, first, overview)

    def rooted(self, descriptors: Array) -> Array:
        return unit_rows(descriptors.astype(np.float32))

    def mirror_order(self, channel: str) -> Array:
        return contours.MIRROR_ORDER


class ShapeStream:
    """Takes the blocks of one video in order.

    The empty scene comes from the overview. A video that ends within `_SHORT_VIDEO` frames of its start is its own
    overview. With no overview, the scene is learned as the frames come.
    """

    def __init__(self, settings: Shape, first: FrameBlock, overview: Overview | None) -> None:
        self._settings = settings
        self._overview = overview  # until it has been read
        self._first = first
        self._done = self._stop = first.first
        self._waiting: dict[int, tuple[Array, float]] = {}  # frames and their contrasts, by number
        self._batch = 1 if overview is None else _BATCH
        self._scene: Scene | None = None
        self._learning = True
        self._tiles = tile_grid(*first.frames.shape[1:])
        self._positions = (np.indices(self._tiles, np.float32).reshape(2, -1).T + 0.5) * TILE
        self._empty = self._points({})

    def push(self, block: FrameBlock) -> Features:
        self._stop = block.first + len(block.frames)
        if not len(self._positions):  # a sliver of a picture
            return self._release()
        for frame in range(block.first, self._stop):
            if frame % Shape.interval == 0 or frame == self._first.first:
                self._waiting[frame] = (block.frames[frame - block.first].copy(), contrast(block))
        if self._overview is not None:
            if self._first.first == 0 and self._stop <= _SHORT_VIDEO:
                return self._stretch(self._empty, self._done)
            frames, self._overview = self._overview(), None
            self._fix_scene(_sights([(frame, contrast(block._replace(frames=frame[None]))) for frame in frames]))
        return self._stretch(self._empty, self._done) if 0 < len(self._waiting) < self._batch else self._release()

    def finish(self) -> Features:
        return self._release(is_own_overview=self._overview is not None)

    def _fix_scene(self, sights: list[Sight]) -> None:
        if sights:
            self._scene = Scene.behind(sights)
            self._learning = False

    def _release(self, *, is_own_overview: bool = False) -> Features:
        sights = _sights(list(self._waiting.values()))
        if is_own_overview:
            self._fix_scene(sights)
        points = self._points(dict(zip(self._waiting, sights, strict=True))) if sights else self._empty
        self._waiting = {}
        return self._stretch(points, self._stop)

    def _stretch(self, points: Features, stop: int) -> Features:
        """The points as the next stretch, which runs up to frame `stop`."""
        start, self._done = self._done, stop
        return replace(points, start=start / points.rate, end=stop / points.rate)

    def _standing_out(self, sights: list[Sight]) -> Array:
        if self._scene and not self._learning:
            return self._scene.standing_out(sights)
        strength = np.empty((len(sights), *self._tiles), np.float32)
        for index, sight in enumerate(sights):
            self._scene = self._scene.updated(sight) if self._scene else Scene(sight.contours, sight.thumbnail)
            strength[index] = self._scene.standing_out([sight])[0]
        return strength

    def _points(self, moments: dict[int, Sight]) -> Features:
        rows, columns = self._tiles
        strength = self._standing_out(list(moments.values()))
        maps = np.empty((len(moments), contours.DIRECTIONS, 2 * rows, 2 * columns), np.float32)
        for index, sight in enumerate(moments.values()):
            maps[index] = sight.contours / sight.contrast
        rate = self._first.rate
        return Features(
            settings=self._settings,
            time=np.repeat([frame / rate for frame in moments], len(self._positions)),
            position=np.tile(self._positions, (len(moments), 1)),
            scale=np.full((strength.size, 2), _SCALE, np.float32),
            strength=strength.ravel(),
            offset=np.zeros((strength.size, 2), np.float32),
            channels={"contours": contours.to_descriptors(maps)},
            height=self._first.frames.shape[1],
            width=self._first.frames.shape[2],
            rate=rate,
            start=0.0,
            end=0.0,
        )


def _sights(frames: list[tuple[Array, float]]) -> list[Sight]:
    return Sight.of(np.array([frame for frame, _ in frames]), [own for _, own in frames]) if frames else []


def tile_grid(height: int, width: int) -> tuple[int, int]:
    """The rows and columns of tiles in a frame. Halving rounds an odd size up."""
    return (height + 1) // TILE, (width + 1) // TILE


def read_moments(features: Features) -> tuple[Array, Array]:
    """The contour maps of shape features, and their `(moments, rows, columns)` strengths."""
    tiles = tile_grid(features.height, features.width)
    count = len(features) // max(tiles[0] * tiles[1], 1)
    require(count and count * tiles[0] * tiles[1] == len(features), "shape features must hold whole moments")
    return contours.from_descriptors(features.channels["contours"], tiles), features.strength.reshape(count, *tiles)
