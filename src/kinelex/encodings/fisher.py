"""The encoding of `motion`: Fisher vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kinelex._utils.archive import stored
from kinelex._utils.parallel import map_threads
from kinelex._utils.validation import require_shape
from kinelex.classify.channels import Channel
from kinelex.coding.gaussians import Mixture
from kinelex.features.base import Extractor
from kinelex.features.points import Features, join
from kinelex.types import Array

PLACE_SIGNS = np.array([1, -1, 1, -1, 1], np.float32)  # what a mirror does to each column of `places`


def places(features: Features) -> Array:
    """`(n, 5)`: each point's y and x among the other points, its y and x in the frame, and its scale."""
    centred = (features.position - np.array([features.height, features.width]) / 2) / features.height
    return np.concatenate([features.offset, centred, np.log(features.scale[:, :1] + 1e-3)], axis=1, dtype=np.float32)


def placed_descriptors(features: Features, channel: str, where: Array) -> Array:
    return np.concatenate([features.settings.rooted(features.channels[channel]), where], axis=1)


@stored("fisher_encoding", "mixtures")
@dataclass(frozen=True, eq=False)
class FisherEncoding:
    """A Fisher vector for each channel, in which fast points count for more."""

    mixtures: dict[str, Mixture]

    merge: ClassVar[str] = "sum"
    parts: ClassVar[int] = 1
    reach: ClassVar[float] = 0.0

    @property
    def channels(self) -> tuple[Channel, ...]:
        return tuple(Channel(name, mixture.length, mixture.odd) for name, mixture in self.mixtures.items())

    def check(self, extractor: Extractor) -> None:
        for name, mixture in self.mixtures.items():
            require_shape(name, mixture.projection, (extractor.channels[name] + len(PLACE_SIGNS), None))

    def active(self, features: Features) -> Array:
        return np.ones(len(features), bool)

    def statistics(self, features: Features, bins: Array, count: int, whole: bool) -> Array:
        where, weights, channels = places(features), np.sqrt(features.strength), []
        for name, mixture in self.mixtures.items():
            rows = mixture.quadratic(placed_descriptors(features, name, where))
            channels.append(mixture.accumulate(rows, weights, bins, count).reshape(count, -1))
        return np.concatenate(channels, axis=1)

    @property
    def _edges(self) -> Array:
        return np.cumsum([0, *(mixture.log_density.size for mixture in self.mixtures.values())])

    def finish(self, merged: Array) -> Array:
        channels = np.split(merged[:, 0], self._edges[1:-1], axis=1)
        vectors = [
            mixture.fisher_vectors(sums.reshape(len(sums), *mixture.log_density.shape))
            for mixture, sums in zip(self.mixtures.values(), channels, strict=True)
        ]
        return np.concatenate(vectors, axis=1)


def fit_fisher_encoding(videos: Sequence[Features], components: int, dimensions: int, seed: int) -> FisherEncoding:
    from kinelex.coding.mixture_fitting import fit_mixture  # which imports SciPy, as `predict` must not

    points = join(videos)
    where = np.concatenate([places(video) for video in videos])

    def fit(channel: str) -> Mixture:
        order = points.settings.mirror_order(channel)
        signs = np.concatenate([np.ones(len(order)), PLACE_SIGNS])
        mirror = (np.concatenate([order, np.arange(len(order), len(signs))]), signs)
        rows = placed_descriptors(points, channel, where)
        return fit_mixture(rows, components, dimensions, len(PLACE_SIGNS), mirror, np.random.RandomState(seed))

    names = list(points.channels)
    return FisherEncoding(dict(zip(names, map_threads(fit, names), strict=True)))
