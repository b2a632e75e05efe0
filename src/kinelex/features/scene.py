"""The empty scene of one video, as a contour map.

Where two pictures differ, one holds a thing and the other shows what is behind it. The thing is in the picture that
has the contour along the outline of their difference. That tells a subject from the hole it left, however long it
rested.
"""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from kinelex.features.contours import contour_maps, dilated, envelope, on_cells, standing_out
from kinelex.features.filters import BINOMIAL, filter_space, gradient
from kinelex.types import Array

_TILE = 3  # pixels of a thumbnail
_NEAR_BLACK = 0.02  # of the contrast; ratios of darker greys say nothing about the light
_MOST_GAIN = 4.0  # a picture this many times brighter or darker than the scene says nothing about it
_SOFT = 0.04  # of the contrast, a pixel; a difference that fades more slowly is light and has no outline
_NEARBY = 2  # tiles to each side over which an outline is judged
_DOUBT = 1.5  # how much the scene's side of an outline must outweigh the picture's
_LARGEST_HOLE = 1 / 4  # of the picture; one that lost more is blurred or covered
_LEARNING_RATE = 1 / 16  # a picture


class Sight(NamedTuple):
    """What is kept of a frame: its contour map, a thumbnail at a quarter of its size, and its contrast."""

    contours: Array
    thumbnail: Array
    contrast: float

    @classmethod
    def of(cls, frames: Array, contrasts: Sequence[float]) -> list["Sight"]:
        halves = filter_space(frames, BINOMIAL, step=2)
        maps = contour_maps(halves)
        rows, columns = (_TILE * cells // 2 for cells in maps.shape[2:])
        thumbnails = np.abs(filter_space(halves, BINOMIAL, step=2)[:, :rows, :columns])
        return list(map(cls, maps, thumbnails, contrasts, strict=True))


class Scene:
    """The contours and the thumbnail of the scene with no subject in it."""

    def __init__(self, contours: Array, thumbnail: Array) -> None:
        self._contours = contours
        self._thumbnail = thumbnail

    @classmethod
    def behind(cls, sights: Sequence[Sight]) -> "Scene":
        """The median of sights in time order, without the things that some of them show to be absent."""
        thumbnails = np.stack([sight.thumbnail for sight in sights])
        reference = _median(thumbnails)
        gains = np.array([_gain(sight, reference) for sight in sights], np.float32)
        thumbnails /= gains[:, None, None]
        maps = np.stack([sight.contours for sight in sights]) / gains[:, None, None, None]
        contrast = float(_median(np.array([sight.contrast for sight in sights]) / gains))
        usual = cls(_median(maps), _median(thumbnails))

        _, holes = usual._missing(maps, thumbnails, contrast)
        holes[gains < 1 / _MOST_GAIN] = 0
        # A passer-by who hides some furniture can pass for a hole, but is gone in the next sight.
        holes[1:-1] *= (holes[:-2] > 0) | (holes[2:] > 0)
        emptiest = np.take_along_axis(maps, on_cells(holes.argmax(axis=0))[None, None], axis=0)[0]
        return cls(np.where(on_cells(holes.max(axis=0) > 0), emptiest, usual._contours), usual._thumbnail)

    def standing_out(self, sights: Sequence[Sight]) -> Array:
        """The share of each tile of each sight that stands out."""
        factors = np.array([_gain(sight, self._thumbnail) / sight.contrast for sight in sights], np.float32)
        maps = np.array([sight.contours / sight.contrast for sight in sights])
        return standing_out(maps, self._limits * factors[:, None, None, None])

    def updated(self, sight: Sight) -> "Scene":
        """The scene after one more sight. It changes slowly, and not at all where a subject is."""
        gain = _gain(sight, self._thumbnail)
        if gain > _MOST_GAIN:  # the lights came on, or the camera woke up
            return Scene(sight.contours, sight.thumbnail)
        if gain < 1 / _MOST_GAIN:
            return self
        relit = Scene(self._contours * gain, self._thumbnail * gain)
        lost, holes = relit._missing(sight.contours[None], sight.thumbnail[None], sight.contrast)
        changed = dilated(self.standing_out([sight])[0] + lost[0] > 0)
        covered = changed & (holes[0] == 0)
        contours = np.where(on_cells(covered), relit._contours, sight.contours)
        # A hole keeps its outline in the thumbnail until its contours have faded, or it would stop being one.
        thumbnail = np.where(changed.repeat(_TILE, axis=0).repeat(_TILE, axis=1), relit._thumbnail, sight.thumbnail)
        return Scene(_toward(self._contours, contours), _toward(self._thumbnail, thumbnail))

    @cached_property
    def _limits(self) -> Array:
        return envelope(self._contours)

    def _missing(self, maps: Array, thumbnails: Array, contrast: float) -> tuple[Array, Array]:
        """For each picture and tile: the share of the scene's contours that it lacks, and the evidence for a hole.

        The evidence is 0 where the contours are there, or only hidden.
        """
        lost = standing_out(self._contours / contrast, envelope(maps / contrast))
        lost[lost.mean(axis=(1, 2)) > _LARGEST_HOLE] = 0
        holes = np.zeros_like(lost)
        lacking = np.flatnonzero(lost.any(axis=(1, 2)))
        if len(lacking):
            evidence = _outline_evidence(thumbnails[lacking] / contrast, self._thumbnail / contrast)
            holes[lacking] = np.maximum(evidence, 0) * dilated(lost[lacking] > 0)
        return lost, holes


def _outline_evidence(pictures: Array, scene: Array) -> Array:
    """Around each tile, how much more of the outline of their difference is in the scene than in each picture."""
    closed = -dilated(-dilated(np.abs(pictures - scene)))  # the texture inside a region is no outline
    outline = np.maximum(_slope(closed) - _SOFT, 0)
    lead = _slope(scene[None]) - _slope(pictures)
    votes = outline * np.minimum(lead, _DOUBT * lead)
    return np.asarray(_nearby_sums(votes.shape[1]) @ votes @ _nearby_sums(votes.shape[2]).T)


def _slope(pictures: Array) -> Array:
    along_x, along_y = gradient(pictures)
    return np.asarray(np.sqrt(along_x * along_x + along_y * along_y))


@cache
def _nearby_sums(pixels: int) -> Array:
    """`(tiles, pixels)`: the matrix that sums the pixels near each tile, along one axis."""
    distances = np.abs(np.arange(pixels // _TILE)[:, None] - np.arange(pixels) // _TILE)
    return np.asarray(distances <= _NEARBY, np.float32)


def _gain(sight: Sight, thumbnail: Array) -> float:
    """How many times brighter the sight is than the thumbnail, in most places."""
    floor = _NEAR_BLACK * sight.contrast
    ratios = (sight.thumbnail[::2, ::2] + floor) / (thumbnail[::2, ::2] + floor)
    return float(_median(ratios.ravel()))


def _median(values: Array) -> Array:
    """Along the first axis. `np.median` takes several times as long on so few values."""
    return np.asarray(np.sort(values, axis=0)[len(values) // 2])


def _toward(old: Array, new: Array) -> Array:
    return np.asarray(old + _LEARNING_RATE * (new - old))
