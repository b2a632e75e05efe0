"""Windows of a few hundred numbers: each channel's principal axes, found apart for its even and its odd columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinelex._utils.archive import stored
from kinelex.classify.channels import Channel, channel_slices, parity_slices
from kinelex.types import Array

_DIMENSIONS = 360  # in all. A costly channel comes on top, so that the others lose nothing by its trial.
_ODD_SHARE = 1 / 6  # few behaviours have a direction, and that shows in the first axes


@stored("reduction", "axes")
@dataclass(frozen=True, eq=False)
class Reduction:
    """`axes` has a matrix of orthonormal rows for each channel's even columns, and one for its odd columns."""

    axes: tuple[Array, ...]

    def reduce(self, vectors: Array) -> Array:
        columns = channel_slices([axes.shape[1] for axes in self.axes])
        return np.concatenate([vectors[:, own] @ axes.T for own, axes in zip(columns, self.axes, strict=True)], axis=1)

    def expand(self, weights: Array) -> Array:
        """Weights for whole vectors that score them as these score the reduced ones. So a model needs no reduction."""
        columns = channel_slices([len(axes) for axes in self.axes])
        return np.concatenate([weights[:, own] @ axes for own, axes in zip(columns, self.axes, strict=True)], axis=1)

    def channels(self, whole: Sequence[Channel]) -> list[Channel]:
        """The channels of a reduced vector."""
        triples = zip(whole, self.axes[0::2], self.axes[1::2], strict=True)
        return [channel._replace(length=len(even) + len(odd), odd=len(odd)) for channel, even, odd in triples]


def fit_reduction(vectors: Array, channels: Sequence[Channel], seed: int) -> Reduction:
    """From a sample of windows."""
    from sklearn.utils.extmath import randomized_svd  # slow to import, and clips do not need it

    def axes(columns: slice, count: int) -> Array:
        block = vectors[:, columns].astype(np.float32)
        if block.shape[1] <= count:
            return np.eye(block.shape[1], dtype=np.float32)
        # In the order that it has from the cache or on a cluster's worker, since BLAS rounds by the order in memory.
        return np.ascontiguousarray(randomized_svd(block, min(count, len(block)), n_iter=2, random_state=seed)[2])

    each = _DIMENSIONS // sum(not channel.is_costly for channel in channels)
    found = []
    for channel, (even, odd) in zip(channels, parity_slices(channels), strict=True):
        odd_count = round(_ODD_SHARE * each) if channel.odd else 0
        found += [axes(even, each - odd_count), axes(odd, odd_count)]
    return Reduction(tuple(found))
