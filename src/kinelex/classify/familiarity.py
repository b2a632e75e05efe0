"""How like the training data a video is, beside how like each other the training data's own groups are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinelex._utils.archive import stored
from kinelex._utils.arrays import unit_rows
from kinelex._utils.validation import require, require_number, require_shape
from kinelex.types import Array

_FAINT = 0.3  # of the held-out videos' median resemblance; below it, motion is no class's at all
_CLEAR = 0.75  # the probability of one class with which half of that resemblance will do
_ODD = 0.6  # of their lowest tenth; below it, a video is flagged
_TYPICAL = 0.75  # the quantile of a video's moving windows that speaks for it, as many show only half an action
_FAR = 1.5  # times the distance within which four in five held-out scenes have a neighbour
_NEAR = 0.15  # a distance, as 1 − correlation, that moved furniture or other light can account for
_MOST_SCENES = 256


@stored("familiarity", "prototypes faint odd scenes far")
@dataclass(frozen=True, eq=False)
class Familiarity:
    """A vector's resemblance is its greatest cosine with the classes' `prototypes`, over the channels of motion.

    Motion under `faint` counts as none, or under half of that where one class is clearly the likeliest. A video is
    unlike the training data if the upper quartile of its resemblances is under `odd`, or if its backdrop is further
    than `far` from all the `scenes`.
    """

    prototypes: Array  # (classes, d)
    faint: float
    odd: float
    scenes: Array | None  # (n, parts of a backdrop)
    far: float

    def check(self, length: int, backdrop: int) -> None:
        require_shape("prototypes", self.prototypes, (None, length))
        require(self.scenes is None or self.scenes.shape[1:] == (backdrop,), "the scenes do not fit")
        for bound in (self.faint, self.odd, self.far):
            require_number("a bound of familiarity", bound, -1, 4)

    def resemblance(self, vectors: Array) -> Array:
        """Of each vector; 0 where nothing moves."""
        motion = vectors[:, : self.prototypes.shape[1]]
        lengths = np.sqrt(np.einsum("ij,ij->i", motion, motion))
        return np.asarray((motion @ self.prototypes.T).max(axis=1) / np.maximum(lengths, 1e-12), np.float32)

    def resembles(self, resemblances: Array, confidences: Array) -> Array:
        """Whether motion may be some class's. A new subject resembles less, but unlike a clock it has a clear class."""
        return np.asarray(resemblances >= np.where(confidences >= _CLEAR, self.faint / 2, self.faint))

    def unlike(self, resemblances: Array, backdrop: Array | None) -> str | None:
        """How a video is unlike the training data, if it is, from the resemblances of its moving windows."""
        ways = []
        if self.scenes is not None and backdrop is not None:
            distance = _distances(backdrop[None], self.scenes).min()
            if distance > self.far:
                ways.append("scene")
        if len(resemblances) and np.quantile(resemblances, _TYPICAL) < self.odd:
            ways.append("motion")
        return " and ".join(ways) or None


def fit_familiarity(
    vectors: Array, members: Array, videos: Array, groups: Array, backdrops: Sequence[tuple[int, Array]]
) -> Familiarity:
    """Learn from the vectors of clips or windows in which something moves, each divided by its length.

    `members` is `(vectors, classes)`: each one's share in each class. `videos` and `groups` number where each is from.
    `backdrops` are those of the videos, each with its group.
    """
    sums = members.T @ vectors
    resemblances = np.zeros(len(vectors))
    for group in np.unique(groups):
        own = groups == group
        others = sums - members[own].T @ vectors[own]
        others[~members[~own].any(axis=0)] = 0
        resemblances[own] = (vectors[own] @ unit_rows(others).T).max(axis=1)
    typical = [np.quantile(resemblances[videos == video], _TYPICAL) for video in np.unique(videos)] or [0.0]
    scenes, far = _fit_scenes(backdrops)
    return Familiarity(
        prototypes=unit_rows(sums).astype(np.float32),
        faint=_FAINT * float(np.median(typical)),
        odd=_ODD * float(np.quantile(typical, 0.1)),
        scenes=scenes,
        far=far,
    )


def _fit_scenes(backdrops: Sequence[tuple[int, Array]]) -> tuple[Array | None, float]:
    if not backdrops:
        return None, _NEAR
    chosen = np.unique(np.linspace(0, len(backdrops) - 1, _MOST_SCENES).round().astype(int))
    groups = np.array([backdrops[index][0] for index in chosen])
    pictures = np.stack([backdrops[index][1] for index in chosen])
    scenes = _standardised(pictures)
    if len(set(groups.tolist())) == 1:
        return scenes, _NEAR
    nearest = np.where(groups[:, None] == groups, np.inf, _distances(pictures, scenes)).min(axis=1)
    return scenes, max(_FAR * float(np.quantile(nearest, 0.8)), _NEAR)


def _standardised(backdrops: Array) -> Array:
    rows = backdrops.reshape(len(backdrops), -1)
    return unit_rows(rows - rows.mean(axis=1, keepdims=True))


def _distances(backdrops: Array, scenes: Array) -> Array:
    """1 − correlation, with each backdrop as it is or mirrored, whichever is nearer."""
    plain, mirrored = (_standardised(side) @ scenes.T for side in (backdrops, backdrops[:, :, ::-1]))
    return np.asarray(1 - np.maximum(plain, mirrored))
