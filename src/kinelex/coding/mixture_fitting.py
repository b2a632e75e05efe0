"""Fitting a `Mixture`: PCA whitening, then expectation-maximisation."""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag, eigh

from kinelex.coding.gaussians import Mixture
from kinelex.types import Array

Mirror = tuple[Array, Array]
STEPS = 10
_ROUND_STEPS = 3  # the first steps keep one variance for all, as K-means would
_VARIANCE_FLOOR = 0.01
_PLACE_FLOOR = 0.7  # a Gaussian may prefer a place, but never be about that alone


def fit_mixture(
    X: Array,
    components: int,
    dimensions: int,
    places: int,
    mirror: Mirror | None,
    random: np.random.RandomState,
    steps: int = STEPS,
) -> Mixture:
    """From `float32` rows. `FisherEncoder` describes the settings."""
    projection, shift, parity = _whitening(X, dimensions, places, mirror)
    count, dimensions = min(components, len(X)), len(shift)
    means = X[random.choice(len(X), count, replace=False)] @ projection - shift
    mixture = Mixture(projection, shift, means, np.ones_like(means), np.ones(count, np.float32) / count, parity)
    floor = np.zeros(dimensions, np.float32)
    floor[dimensions - places :] = _PLACE_FLOOR
    rows = mixture.quadratic(X)
    for step in range(steps):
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
    return mixture


def _whitening(X: Array, dimensions: int, places: int, mirror: Mirror | None) -> tuple[Array, Array, Array | None]:
    """The projection, its shift, and the sign that a mirror gives each axis."""
    columns = X.shape[1]
    order, signs = mirror if mirror is not None else (np.arange(columns), np.ones(columns))
    mean = X.mean(axis=0, dtype=np.float64)
    mean = (mean + mean[order] * signs) / 2
    centred = X - mean.astype(np.float32)
    covariance = (centred.T @ centred).astype(np.float64) / len(X)
    covariance = (covariance + (covariance[order][:, order] * signs) * signs[:, None]) / 2
    d = columns - places
    plain, mirrored = covariance[:d, :d], covariance[order[:d], :d] * signs[:d, None]
    # Even and odd axes are found apart, so that each is one or the other exactly.
    values, axes = (
        np.concatenate(part, axis=-1) for part in zip(eigh(plain + mirrored), eigh(plain - mirrored), strict=True)
    )
    top = np.argsort(-values, kind="stable")[: min(dimensions, d)]
    spreads = np.sqrt(np.maximum(values[top] / 2, 1e-4 * values.max()) + 1e-12)
    standardised = np.diag(1 / np.sqrt(np.diag(covariance)[d:] + 1e-4))
    projection = block_diag(axes[:, top] / spreads, standardised)
    parity = np.concatenate([np.where(top < d, 1, -1), signs[d:]]).astype(np.float32)
    shift = (mean @ projection).astype(np.float32)
    return projection.astype(np.float32), shift, None if mirror is None else parity
