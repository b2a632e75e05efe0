"""Ridge regression for many short vectors, such as a recording's stored windows.

Each fold's sums are taken once, so every setting and every held-out fit costs only one small factorisation. Each
class chooses for itself how much the optional channels count, and whether it keeps its direction.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from kinelex.classify.channels import Channel, other_weightings, parity_slices, weightings
from kinelex.classify.ridge import DIRECTED, NOT_SOLVABLE, clearly_best
from kinelex.errors import DataError
from kinelex.types import Array

# For vectors whose variances sum to 1, and a weight of 1 a step. The first stands unless another is clearly better.
_PENALTIES = (30.0, 10.0, 100.0)
_WORTH_A_PENALTY = 0.97  # of the first one's held-out loss
# Of a class's whole loss. A few subjects that happen to face one way give less, and the next may face the other.
_WORTH_A_DIRECTION = 0.15
# A channel that is off must bring some class under this share of its loss. The room and its light give smaller gains,
# which the next recording does not repeat.
_WORTH_A_CHANNEL = 0.88
_WORTH_A_COST = 0.5  # a costly channel must do so for all classes together, or bring one under this share
_CHUNK = 4096  # rows at a time, as they are stored in half precision


class Fold(NamedTuple):
    """Rows that are held out together. `targets` are shares of each class."""

    vectors: Array
    targets: Array
    weights: Array


class PrimalFit(NamedTuple):
    """`coefficients` are `(d + 1, classes)`, the last row being the bias. `held_out` has those without each fold."""

    coefficients: Array
    held_out: Array
    directed: Array  # (classes,)
    channel_weights: Array  # (classes, channels)


class _Sums(NamedTuple):
    """For each fold, with a column of ones after the vectors: XᵀWX, XᵀWY, and the diagonal of YᵀWY."""

    gram: Array
    moments: Array
    squares: Array


class _Solution(NamedTuple):
    coefficients: Array  # (folds + 1, d + 1, classes): without each fold, then with all
    by_fold: Array  # (folds, classes) held-out losses

    @property
    def losses(self) -> Array:
        return np.asarray(self.by_fold.sum(axis=0))


def fit_primal(folds: Sequence[Fold], channels: Sequence[Channel], mirror: bool | None) -> PrimalFit:
    """`mirror` trains all classes on mirror images, or none; None lets the data say."""
    sums = _Sums(*map(np.stack, zip(*map(_sums, folds), strict=True)))
    is_present = sums.moments[:, -1] > 0
    checkable = is_present.sum(axis=0) - is_present > 0  # (folds, classes): taught without that fold
    unchecked = is_present.sum(axis=0) < 2

    @cache
    def solve(weights: Sequence[float], directed: bool, penalty: float) -> _Solution:
        return _solve(sums, _prior_variances(sums, channels, weights, directed) / penalty, checkable)

    choices = list(map(tuple, weightings(channels)))
    directions = [False, True] if mirror is None else [not mirror]
    totals = np.array([solve(choices[0], directions[0], value).losses.sum() for value in _PENALTIES])
    totals[0] *= _WORTH_A_PENALTY
    penalty = _PENALTIES[totals.argmin()]
    solutions = [[solve(weights, directed, penalty) for weights in choices] for directed in directions]
    losses = np.array([[solution.losses for solution in row] for row in solutions])
    # Without held-out evidence a class keeps all that might tell it from another: its direction, and some shape.
    mirrored, directed = losses[0].min(axis=0), losses[-1].min(axis=0)
    is_needed = (directed < DIRECTED * mirrored) & (mirrored - directed > _WORTH_A_DIRECTION * sums.squares.sum(axis=0))
    direction = np.where(unchecked | is_needed, -1, 0)
    classes = list(range(len(unchecked)))
    choice = np.where(unchecked, min(1, len(choices) - 1), _best_choices(losses[direction, :, classes], choices))
    is_directed = np.array(directions)[direction]

    def of_classes(weights: Sequence[Sequence[float]]) -> _Solution:
        """Each class under its own weights."""
        own = [solve(tuple(w), directed, penalty) for w, directed in zip(weights, is_directed.tolist(), strict=True)]
        return _Solution(*(np.stack([own[c][part][..., c] for c in classes], axis=-1) for part in (0, 1)))

    # A costly channel is paid for if any class uses it, so all classes decide on it together.
    chosen = [choices[number] for number in choice]
    tries = [chosen, *zip(*(other_weightings(channels, own, costly=True) for own in chosen), strict=True)]
    best = tries[_worth_its_cost(np.array([of_classes(weights).by_fold for weights in tries]))]
    coefficients = of_classes(best).coefficients.astype(np.float32)
    return PrimalFit(coefficients[-1], coefficients[:-1], is_directed, np.array(best))


def _worth_its_cost(losses: Array) -> int:
    """From `(tries, folds, classes)` losses, of which the first is without the costly channel."""
    best = clearly_best(losses.sum(axis=2))
    without, with_it = losses[0].sum(axis=0), losses[best].sum(axis=0)
    helps_all = with_it.sum() < _WORTH_A_CHANNEL * without.sum()
    return best if helps_all or (with_it < _WORTH_A_COST * without).any() else 0


def _best_choices(losses: Array, choices: Sequence[Sequence[float]]) -> Array:
    """From `(classes, choices)` losses. The first choice is the usual one, and the first class is background."""
    is_on = np.array(choices) > 0
    is_clear = (losses[1:] < _WORTH_A_CHANNEL * losses[1:, :1]).any(axis=0)
    is_earned = is_on[0] | is_on[is_clear].any(axis=0)
    is_allowed = ~(is_on & ~is_earned).any(axis=1)
    return np.asarray(np.where(is_allowed, losses, np.inf).argmin(axis=1))


def linear_scores(vectors: Array, coefficients: Array) -> Array:
    return np.asarray(vectors.astype(np.float32) @ coefficients[:-1] + coefficients[-1])


def _sums(fold: Fold) -> _Sums:
    size = fold.vectors.shape[1] + 1
    gram, moments = np.zeros((size, size)), np.zeros((size, fold.targets.shape[1]))
    for at in range(0, len(fold.vectors), _CHUNK):
        rows = slice(at, at + _CHUNK)
        roots = np.sqrt(fold.weights[rows, None].astype(np.float64))
        scaled = np.concatenate([fold.vectors[rows] * roots, roots], axis=1)
        gram += scaled.T @ scaled
        moments += scaled.T @ (fold.targets[rows] * roots)
    return _Sums(gram, moments, fold.weights @ fold.targets**2)


def _prior_variances(sums: _Sums, channels: Sequence[Channel], weights: Sequence[float], directed: bool) -> Array:
    """How large each coefficient may be: its channel's weight over that channel's spread. 0 leaves a column out."""
    gram = sums.gram.sum(axis=0)
    spreads = np.diag(gram) / gram[-1, -1] - (gram[-1] / gram[-1, -1]) ** 2
    variances = np.zeros(len(gram))
    for (even, odd), weight in zip(parity_slices(channels), weights, strict=True):
        variances[even.start : (odd if directed else even).stop] = weight / max(spreads[even].sum(), 1e-6)
    variances[-1] = 1e4  # the bias is all but free
    return variances


def _solve(sums: _Sums, variances: Array, checkable: Array) -> _Solution:
    used = np.flatnonzero(variances)
    grams, moments = sums.gram[:, used[:, None], used], sums.moments[:, used]
    system, target = grams.sum(axis=0) + np.diag(1 / variances[used]), moments.sum(axis=0)
    try:
        fits = [cho_solve(cho_factor(system - own), target - part) for own, part in zip(grams, moments, strict=True)]
        fits.append(cho_solve(cho_factor(system), target))
    except (LinAlgError, ValueError) as error:
        raise DataError(NOT_SOLVABLE) from error
    held_out = np.stack(fits[:-1])
    losses = ((grams @ held_out - 2 * moments) * held_out).sum(axis=1) + sums.squares
    coefficients = np.zeros((len(fits), len(variances), target.shape[1]))
    coefficients[:, used] = fits
    return _Solution(coefficients, losses * checkable)
