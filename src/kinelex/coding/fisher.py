"""Fitting a Fisher encoder: PCA whitening, then a Gaussian mixture by expectation-maximisation."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.linalg import block_diag, eigh
from sklearn.utils import check_random_state

from kinelex.arrays import require, require_number
from kinelex.coding.estimator import Coder
from kinelex.coding.gaussians import Mixture
from kinelex.types import Array

_ROUND_STEPS = 3  # the first steps keep one variance for all, as K-means would
_VARIANCE_FLOOR = 0.01
_PLACE_FLOOR = 0.7  # a Gaussian may prefer a place, but never be about that alone


class FisherEncoder(Coder):
    """Fisher vectors of sets of descriptors.

    Args:
        n_components: Gaussians. With `mirror`, each also gets a twin.
        n_dimensions: Dimensions kept by PCA.
        n_places: How many of the last columns are coordinates, which bypass PCA and are only standardised.
        mirror: `(order, signs)` such that `x[order] * signs` describes the mirror image of `x`.
        max_iter: EM steps.
        random_state: Picks the starting means.

    Attributes:
        mixture_: The fitted `Mixture`.
    """

    def __init__(
        self,
        n_components: int = 32,
        *,
        n_dimensions: int = 32,
        n_places: int = 0,
        mirror: tuple[Array, Array] | None = None,
        max_iter: int = 10,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.n_dimensions = n_dimensions
        self.n_places = n_places
        self.mirror = mirror
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from `(n, d)` descriptors."""
        require_number("n_components", self.n_components, 1, 4096, whole=True)
        require_number("n_dimensions", self.n_dimensions, 1, 4096, whole=True)
        X = self._training_rows(X)
        require(0 <= self.n_places < X.shape[1], "n_places must leave at least one column of descriptors")
        projection, shift, parity = self._whitening(X)
        count, dimensions = min(self.n_components, len(X)), len(shift)
        means = X[check_random_state(self.random_state).choice(len(X), count, replace=False)] @ projection - shift
        mixture = Mixture(projection, shift, means, np.ones_like(means), np.ones(count, np.float32) / count, parity)
        floor = np.zeros(dimensions, np.float32)
        floor[dimensions - self.n_places :] = _PLACE_FLOOR
        rows = mixture.quadratic(X)
        for step in range(self.max_iter):
            sums = mixture.unmirrored(mixture.accumulate(rows)[0]).sum(axis=0)
            mass = sums[:, -1:] + np.float32(1e-3)
            means = sums[:, :dimensions] / mass
            # One imagined point of unit variance keeps a Gaussian with few points from collapsing onto them.
            scatter = np.maximum(sums[:, dimensions:-1] - mass * means**2, 0)
            variances = (scatter + 1) / (mass + 1) + np.float32(_VARIANCE_FLOOR)
            if step < _ROUND_STEPS:
                variances = np.full_like(variances, variances.mean())
            shares = (mass[:, 0] + 1) / (mass + 1).sum()
            mixture = replace(mixture, means=means, variances=np.maximum(variances, floor), weights=shares)
        self.mixture_, self.n_iter_ = mixture, self.max_iter
        return self

    def _whitening(self, X: Array) -> tuple[Array, Array, Array | None]:
        """The projection, its shift, and the sign that a mirror gives each axis."""
        columns = X.shape[1]
        order, signs = self.mirror if self.mirror is not None else (np.arange(columns), np.ones(columns))
        mean = X.mean(axis=0, dtype=np.float64)
        mean = (mean + mean[order] * signs) / 2
        centred = X - mean.astype(np.float32)
        covariance = (centred.T @ centred).astype(np.float64) / len(X)
        covariance = (covariance + (covariance[order][:, order] * signs) * signs[:, None]) / 2
        d = columns - self.n_places
        plain, mirrored = covariance[:d, :d], covariance[order[:d], :d] * signs[:d, None]
        # Even and odd axes are found apart, so that each is one or the other exactly.
        values, axes = (
            np.concatenate(part, axis=-1) for part in zip(eigh(plain + mirrored), eigh(plain - mirrored), strict=True)
        )
        top = np.argsort(-values, kind="stable")[: min(self.n_dimensions, d)]
        spreads = np.sqrt(np.maximum(values[top] / 2, 1e-4 * values.max()) + 1e-12)
        places = np.diag(1 / np.sqrt(np.diag(covariance)[d:] + 1e-4))
        projection = block_diag(axes[:, top] / spreads, places)
        parity = np.concatenate([np.where(top < d, 1, -1), signs[d:]]).astype(np.float32)
        shift = (mean @ projection).astype(np.float32)
        return projection.astype(np.float32), shift, None if self.mirror is None else parity

    def encode(self, X: Any, sample_weight: Any = None) -> Array:
        """The one Fisher vector of a set of `(n, d)` descriptors."""
        rows = self._rows(X)
        return np.asarray(self.mixture_.fisher_vectors(self.mixture_.accumulate(rows, sample_weight))[0])

    def transform(self, X: Any) -> Array:
        """A Fisher vector for each row on its own."""
        rows = self._rows(X)
        return self.mixture_.fisher_vectors(self.mixture_.accumulate(rows, None, np.arange(len(rows)), len(rows)))

    def _rows(self, X: Any) -> Array:
        X = self._new_rows(X)
        return self.mixture_.quadratic(X)
