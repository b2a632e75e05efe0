"""Fisher vectors over a mixture of diagonal Gaussians (Perronnin et al., 2010), as plain arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinelex._utils.archive import stored
from kinelex._utils.jit import kernel
from kinelex._utils.validation import require, require_shape
from kinelex.types import Array

_BATCH = 512  # points at a time, so that their densities stay in cache
_NEGLIGIBLE = 5.0  # a Gaussian whose log density is this far below a point's best gets no share of it


@stored("mixture", "projection shift means variances weights parity")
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

    @cached_property
    def _by_column(self) -> Array:
        return np.ascontiguousarray(self.log_density.T)

    @property
    def length(self) -> int:
        """Of a Fisher vector."""
        return 2 * len(self._flip) * self.means.size

    @property
    def odd(self) -> int:
        """How many of a Fisher vector's last values a mirror negates."""
        return 0 if self.parity is None else self.length // 2

    def quadratic(self, points: Array) -> Array:
        """Rows `[z, z², 1]` of the projected points. Log densities are linear in them; statistics are their sums."""
        rows = np.empty((len(points), 2 * len(self.shift) + 1), np.float32)
        _expand(points @ self.projection, self.shift, rows)
        return rows

    def accumulate(self, rows: Array, weights: Array | None = None, bins: Array | None = None, count: int = 1) -> Array:
        """`(count, components, 2d + 1)`: the statistics of the `quadratic` rows in each bin. Statistics add up."""
        weights = np.ones(len(rows), np.float32) if weights is None else np.array(weights, np.float32)
        bins = np.zeros(len(rows), np.int64) if bins is None else np.array(bins, np.int64)
        require(len(rows) == len(weights) == len(bins), "each point needs one weight")
        totals = np.zeros((count, *self.log_density.shape), np.float32)
        for at in range(0, len(rows), _BATCH):
            batch = slice(at, at + _BATCH)
            densities = rows[batch] @ self._by_column
            best, marks = np.empty(len(densities), np.float32), np.empty(densities.shape, np.uint8)
            _mark_near(densities, best, marks)
            near = np.flatnonzero(marks.view(bool))
            _share_out(densities, best, near, rows[batch], weights[batch], bins[batch], totals)
        return totals

    def unmirrored(self, statistics: Array) -> Array:
        """`(..., 1 or 2, k, 2d + 1)`: with each twin's statistics mirrored back onto its Gaussian."""
        return np.asarray(statistics.reshape(*statistics.shape[:-2], len(self._flip), len(self.means), -1) * self._flip)

    def fisher_vectors(self, statistics: Array) -> Array:
        """Rows of unit length from `(n, components, 2d + 1)` statistics; zeros where there were no points.

        With twins, the first half of a row is what a mirror leaves alone, and the second what it negates.
        """
        sums = np.ascontiguousarray(statistics, np.float32).reshape(
            len(statistics), len(self._flip), len(self.means), -1
        )
        out = np.empty((*sums.shape[:3], 2, len(self.shift)), np.float32)
        _fisher_vectors(
            sums, self._flip.reshape(len(self._flip), -1), self.means, self.variances**-0.5, self.weights**-0.5, out
        )
        return out.reshape(len(out), self.length)


@kernel
def _expand(projected: Array, shift: Array, rows: Array) -> None:
    d = np.uint64(len(shift))
    for i in range(len(rows)):
        for j in range(d):
            z = projected[i, j] - shift[j]
            rows[i, j], rows[i, d + j] = z, z * z
        rows[i, d + d] = 1


@kernel
def _mark_near(densities: Array, best: Array, marks: Array) -> None:
    """Each row's largest density, and which are not negligible beside it."""
    bits = densities.view(np.int32)
    for i in range(len(densities)):
        top = np.int32(-(2**31))
        for k in range(densities.shape[1]):  # as integers that sort alike, whose maximum vectorises
            top = max(top, np.int32(bits[i, k] ^ (bits[i, k] >> 31) & 0x7FFFFFFF))
        best[i] = np.int32(top ^ (top >> 31) & 0x7FFFFFFF).view(np.float32)
    for i in range(len(densities)):
        floor = best[i] - np.float32(_NEGLIGIBLE)
        for k in range(densities.shape[1]):
            marks[i, k] = densities[i, k] > floor


@kernel
def _share_out(
    densities: Array, best: Array, near: Array, rows: Array, weights: Array, bins: Array, totals: Array
) -> None:
    """Add each row, times its weight and its posterior, to the Gaussians of its bin at the flat indices `near`."""
    count = np.uint32(densities.shape[1])
    shares, sums = np.empty(len(near), np.float32), np.zeros(len(rows), np.float32)
    for j in range(len(near)):
        i, k = np.uint32(near[j]) // count, np.uint32(near[j]) % count
        shares[j] = np.exp(densities[i, k] - best[i])
        sums[i] += shares[j]
    for j in range(len(near)):
        i, k = np.uint32(near[j]) // count, np.uint32(near[j]) % count
        if 0 <= bins[i] < len(totals):
            share, at = shares[j] * weights[i] / sums[i], np.uint64(bins[i])
            for column in range(rows.shape[1]):
                totals[at, k, column] += share * rows[i, column]


@kernel
def _fisher_vectors(
    sums: Array, flip: Array, means: Array, inverse_sd: Array, inverse_root_weight: Array, out: Array
) -> None:
    """`out` is `(n, twins, k, 2, d)`, by the means and by the spreads."""
    twins, count, _, d = out.shape[1:]
    for n in range(len(sums)):
        total, squares = np.float32(1e-20), np.float32(1e-30)
        for twin in range(twins):
            for k in range(count):
                total += sums[n, twin, k, 2 * d]
        for twin in range(twins):
            for k in range(count):
                own, gradient = sums[n, twin, k], out[n, twin, k]
                mass, scale, length = own[2 * d], inverse_root_weight[k] / total, np.float32(0)
                for j in range(d):
                    first = own[j] * flip[twin, j]
                    centred = first - means[k, j] * mass
                    spread = (own[np.uint64(d + j)] - means[k, j] * (first + centred)) * inverse_sd[k, j] ** 2 - mass
                    gradient[0, j], gradient[1, j] = centred * inverse_sd[k, j], spread * np.float32(0.5**0.5)
                    length += abs(gradient[0, j]) + abs(gradient[1, j])
                # Signed roots, then halfway to equal lengths, so that one repeated pattern does not drown the others.
                scale /= np.sqrt(length * scale) + np.float32(1e-3)
                squares += length * scale
                values = gradient.reshape(2 * d)
                for j in range(2 * d):
                    values[j] = np.copysign(np.sqrt(abs(values[j]) * scale), values[j])
        unit = np.float32(1) / np.sqrt(np.float32(twins) * squares)
        even, odd = out[n, 0].reshape(-1), out[n, twins - 1].reshape(-1)
        for j in range(len(even)):
            plain, mirrored = even[j], odd[j] * np.float32(twins - 1)
            odd[j] = (plain - mirrored) * unit
            even[j] = (plain + mirrored) * unit
