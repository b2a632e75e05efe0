"""Fisher vectors over a mixture of diagonal Gaussians (Perronnin et al., 2010), as plain arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinelex.arrays import require, require_shape, signed_root, unit_rows
from kinelex.types import Array

_BATCH = 512  # points at a time, so that their posteriors stay in cache


def quadratic(points: Array) -> Array:
    """Rows `[z, z², 1]`. Log densities are linear in them, and their weighted sums are the sufficient statistics."""
    return np.concatenate([points, points * points, np.ones((len(points), 1), np.float32)], axis=1)


def posteriors(log_density: Array, rows: Array, weights: Array | None = None) -> Array:
    """`(k, n)`: each component's share of each of the `quadratic` rows, times that row's weight."""
    shares: Array = log_density @ rows.T
    shares -= shares.max(axis=0)
    np.maximum(shares, -25, out=shares)  # denormal numbers would slow the next product
    np.exp(shares, out=shares)
    shares *= (1 if weights is None else weights) / shares.sum(axis=0)
    return shares


@dataclass(frozen=True, eq=False)
class Mixture:
    """A projection, and Gaussians in the projected space.

    With `parity`, the sign that a mirror gives each projected dimension, every Gaussian has a mirrored twin that is
    not stored. The Fisher vector of a mirror image then follows from the original's, with no second encoding.
    """

    projection: Array  # (inputs, d)
    shift: Array  # (d,)
    means: Array  # (k, d)
    variances: Array  # (k, d)
    weights: Array  # (k,)
    parity: Array | None = None  # (d,)

    def __post_init__(self) -> None:
        require_shape("projection", self.projection, (None, None))
        dimensions = self.projection.shape[1]
        require_shape("shift", self.shift, (dimensions,))
        require_shape("weights", self.weights, (None,))
        require_shape("means", self.means, (len(self.weights), dimensions))
        require_shape("variances", self.variances, self.means.shape)
        require(self.variances.min() > 1e-12 and self.weights.min() > 0, "variances and weights must be above 0")
        if self.parity is not None:
            require_shape("parity", self.parity, (dimensions,))

    @cached_property
    def _flip(self) -> Array:
        """`(1 or 2, 1, 2d + 1)`: the signs that take a `quadratic` row to itself and to its mirror image."""
        same = np.ones(2 * len(self.shift) + 1, np.float32)
        if self.parity is None:
            return same[None, None]
        return np.stack([same, np.concatenate([self.parity, same[len(self.parity) :]])])[:, None]

    @cached_property
    def log_density(self) -> Array:
        """A row for each Gaussian and then each twin, to multiply with `quadratic` rows."""
        precision = 1 / self.variances
        constant = np.log(self.weights) - 0.5 * (self.means**2 * precision + np.log(self.variances)).sum(axis=1)
        rows = np.concatenate([self.means * precision, -0.5 * precision, constant[:, None]], axis=1)
        return np.concatenate(rows * self._flip)

    @property
    def length(self) -> int:
        """Of a Fisher vector."""
        return 2 * len(self._flip) * self.means.size

    def project(self, points: Array) -> Array:
        return np.asarray(points @ self.projection - self.shift)

    def accumulate(self, rows: Array, weights: Array | None = None) -> Array:
        """The statistics of some `quadratic` rows. Those of several sets add up."""
        total = np.zeros(self.log_density.shape, np.float32)
        for at in range(0, len(rows), _BATCH):
            batch = slice(at, at + _BATCH)
            total += (
                posteriors(self.log_density, rows[batch], None if weights is None else weights[batch]) @ rows[batch]
            )
        return total

    def unmirrored(self, statistics: Array) -> Array:
        """`(..., 1 or 2, k, 2d + 1)`: with each twin's statistics mirrored back onto its Gaussian."""
        return np.asarray(statistics.reshape(*statistics.shape[:-2], len(self._flip), len(self.means), -1) * self._flip)

    def fisher_vectors(self, statistics: Array) -> Array:
        """Rows of unit length from `(n, components, 2d + 1)` statistics; zeros where there were no points.

        With twins, the first half of a row is what a mirror leaves alone, and the second what it negates.
        """
        sums, d = self.unmirrored(statistics), len(self.shift)
        mass, first, second = sums[..., -1:], sums[..., :d], sums[..., d:-1]
        centred = first - self.means * mass
        spread = (second - self.means * (first + centred)) / self.variances - mass
        gradient = np.concatenate([centred / np.sqrt(self.variances), spread * np.float32(0.5**0.5)], axis=-1)
        total = np.maximum(mass.sum(axis=(1, 2), keepdims=True), np.float32(1e-20))
        rooted = signed_root(gradient / (total * np.sqrt(self.weights)[:, None]))
        # Halfway to equal lengths for all components, so that one repeated pattern does not drown the others.
        rooted /= np.sqrt(np.sqrt(np.einsum("...i,...i->...", rooted, rooted)) + np.float32(1e-3))[..., None]
        if self.parity is not None:
            rooted = np.stack([rooted[:, 0] + rooted[:, 1], rooted[:, 0] - rooted[:, 1]], axis=1)
        return unit_rows(rooted.reshape(len(rooted), -1))
