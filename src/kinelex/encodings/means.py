"""The encoding of descriptors that are each of a whole view: their mean, beside that of the training data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kinelex._utils.archive import stored
from kinelex._utils.validation import require, require_number, require_shape
from kinelex.classify.channels import Channel
from kinelex.features.base import Extractor
from kinelex.features.points import Features
from kinelex.types import Array


@stored("mean_encoding", "name mirror_order centre scale weights")
@dataclass(frozen=True, eq=False)
class MeanEncoding:
    """The mean rooted descriptor less the `centre`, times `scale`: first what a mirror leaves, then what it negates."""

    name: str
    mirror_order: Array
    centre: Array
    scale: float
    weights: tuple[float, ...]

    merge: ClassVar[str] = "sum"
    parts: ClassVar[int] = 1
    reach: ClassVar[float] = 0.0

    def __post_init__(self) -> None:
        require_shape("centre", self.centre, (len(self.mirror_order),))
        require_number("scale", self.scale, 0, 1e6)
        for weight in self.weights:
            require_number("a channel's weight", weight, 0, 1e3)

    @property
    def channels(self) -> tuple[Channel, ...]:
        pairs = int((np.arange(len(self.centre)) < self.mirror_order).sum())
        return (Channel(self.name, len(self.centre), pairs, self.weights),)

    def check(self, extractor: Extractor) -> None:
        fits = self.name in extractor.channels and np.array_equal(extractor.mirror_order(self.name), self.mirror_order)
        require(fits, "the encoding does not fit its features")

    def active(self, features: Features) -> Array:
        return np.ones(len(features), bool)

    def statistics(self, features: Features, bins: Array, count: int, whole: bool) -> Array:
        """The sum of each bin's descriptors, and last their number."""
        rows = np.column_stack([features.rooted() - self.centre, np.ones(len(features), np.float32)])
        return np.asarray((bins == np.arange(count)[:, None]).astype(np.float32) @ rows)

    def finish(self, merged: Array) -> Array:
        means = self.scale * merged[:, 0, :-1] / np.maximum(merged[:, 0, -1:], 1)
        columns = np.arange(len(self.centre))
        first = np.flatnonzero(columns < self.mirror_order)
        one, other = means[:, first] * 0.5**0.5, means[:, self.mirror_order[first]] * 0.5**0.5
        return np.concatenate([means[:, columns == self.mirror_order], one + other, one - other], axis=1)


@stored("network_encoding", "name mirror_order centre scale weights")
@dataclass(frozen=True, eq=False)
class NetworkEncoding(MeanEncoding):
    """Of a pretrained network's vectors, which describe an empty room as readily as an action."""

    @property
    def channels(self) -> tuple[Channel, ...]:
        return tuple(channel._replace(is_costly=True) for channel in super().channels)

    def active(self, features: Features) -> Array:
        return np.zeros(len(features), bool)


def fit_mean_encoding(
    videos: Sequence[Features], weights: tuple[float, ...], kind: type[MeanEncoding] = MeanEncoding
) -> MeanEncoding:
    """Scaled so that a single descriptor's vector is about 1 long, as those of the other channels are."""
    (name,) = videos[0].channels
    order = videos[0].settings.mirror_order(name).astype(np.int64)
    rows = np.concatenate([video.rooted() for video in videos])
    mean = rows.mean(axis=0)
    centre = (mean + mean[order]) / 2
    spread = float(np.sqrt(np.square(rows - centre).sum(axis=1).mean()))
    return kind(name, order, centre, 1 / max(spread, 0.05), weights)
