"""Ridge regression onto the classes, with a weighted sum of the channels' linear kernels.

Scores with a group held out have a closed form, so calibrating and choosing settings cost no further fits. A large
set is cut into shards whose solutions are averaged (Zhang et al., 2013), so no kernel grows past `SHARD`.

A channel may have even columns, which a mirror leaves alone, and odd ones, which it negates. Adding every clip's
mirror image to the training set gives the same classifier as dropping the odd columns. So that is how a class
trains on mirror images, and a clip is held out together with its mirror image as a matter of course.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from kinelex._utils.parallel import map_threads
from kinelex.classify.channels import Channel, other_weightings, parity_slices, weightings
from kinelex.classify.examples import Fit, Labelled
from kinelex.classify.scorers import LinearScorer
from kinelex.errors import DataError
from kinelex.types import Array

DIRECTED = 0.75  # a class keeps its direction when that cuts its held-out loss to this share
NOT_SOLVABLE = "the classifier cannot be fitted: the features hold values that are not finite, or are too large"
_PENALTIES = (0.03, 0.3)
_CLEARLY = 2.0  # standard errors by which other weights must beat the usual ones
_WORTHWHILE = 0.97  # and the share of the loss that they must get under


class _Solution(NamedTuple):
    dual: Array
    held_out: Array
    losses: Array  # (examples, classes)


class _ShardFit(NamedTuple):
    weights: Array
    bias: Array
    held_out: Array
    directed: Array
    channel_weights: list[float]


def _positive_inverse(system: Array) -> Array:
    """The inverse of a symmetric, positive definite matrix, which is overwritten."""
    factor, failed = lapack.dpotrf(system.T, lower=True, overwrite_a=True)
    if not failed:
        inverse, failed = lapack.dpotri(factor, lower=True, overwrite_c=True)
    if failed or not np.isfinite(inverse).all():
        raise DataError(NOT_SOLVABLE)
    return np.asarray(inverse + np.tril(inverse, -1).T)


def _solve(kernel: Array, data: Labelled, penalty: float) -> _Solution:
    weights, targets = data.weights(), np.eye(data.classes)[data.y]
    system = np.add(kernel, 1, dtype=np.float64)  # the 1 is the intercept
    system[np.diag_indices(len(data))] += penalty / weights
    inverse = _positive_inverse(system)
    dual, held_out = inverse @ targets, targets.copy()
    for rows in data.members():
        held_out[rows] -= np.linalg.solve(inverse[np.ix_(rows, rows)], dual[rows])
    return _Solution(dual, held_out, (weights * data.checkable())[:, None] * (held_out - targets) ** 2)


def _best_solutions(kernels: Sequence[Array], data: Labelled) -> list[_Solution]:
    """For each kernel, the solution under the penalty that serves it best."""
    tries = [(kernel, penalty) for kernel in kernels for penalty in _PENALTIES]
    solutions = list(map_threads(lambda pair: _solve(pair[0], data, pair[1]), tries))
    count = len(_PENALTIES)
    return [min(solutions[at : at + count], key=lambda s: s.losses.sum()) for at in range(0, len(tries), count)]


def clearly_best(losses: Array) -> int:
    """Of `(choices, groups)` held-out losses, the first choice, unless another is clearly and usefully better."""
    gains = losses[0] - losses
    errors = np.sqrt(gains.shape[1]) * gains.std(axis=1, ddof=min(gains.shape[1] - 1, 1))
    totals = losses.sum(axis=1)
    is_clear = (gains.sum(axis=1) > _CLEARLY * errors) & (totals < _WORTHWHILE * totals[0])
    return int(np.where(is_clear, totals, np.inf).argmin())


def _fit_shard(
    data: Labelled, channels: Sequence[Channel], choices: list[list[float]], mirror: bool | None
) -> _ShardFit:
    columns = parity_slices(channels)

    def kernels(parity: int) -> list[Array]:
        totals = [np.zeros((len(data), len(data)), np.float32) for _ in choices]
        for index, parts in enumerate(columns):
            block = data.vectors[:, parts[parity]]
            products = block @ block.T
            for total, weights in zip(totals, choices, strict=True):
                total += np.float32(weights[index]) * products
        return totals

    evens, odds = map_threads(kernels, (0, 1))
    mirrored = _best_solutions(evens, data)
    plain = _best_solutions([even + odd for even, odd in zip(evens, odds, strict=True)], data)
    directions = [_directed(data, *pair, mirror) for pair in zip(mirrored, plain, strict=True)]
    solutions = [
        _Solution(*(np.where(directed, own, other) for own, other in zip(with_odd, without, strict=True)))
        for directed, with_odd, without in zip(directions, plain, mirrored, strict=True)
    ]
    best = clearly_best(np.array([[s.losses[rows].sum() for rows in data.members()] for s in solutions]))
    dual, directed = solutions[best].dual, directions[best]
    weights = dual.T.astype(np.float32) @ data.vectors
    for (even, odd), weight in zip(columns, choices[best], strict=True):
        weights[:, even.start : odd.stop] *= np.float32(weight)
        weights[~directed, odd] = 0
    return _ShardFit(weights, dual.sum(axis=0), solutions[best].held_out, directed, choices[best])


def _directed(data: Labelled, mirrored: _Solution, plain: _Solution, mirror: bool | None) -> Array:
    if mirror is not None:
        return np.full(data.classes, not mirror)
    # Without held-out evidence a class keeps its direction: a mirror could merge it with another.
    unchecked = np.bincount(data.y, data.checkable(), data.classes) == 0
    return np.asarray((plain.losses.sum(axis=0) < DIRECTED * mirrored.losses.sum(axis=0)) | unchecked)


def _with_costly_channel(fit: _ShardFit, data: Labelled, channels: Sequence[Channel], mirror: bool | None) -> _ShardFit:
    """It must clearly save mistakes as well as loss. Firmer scores for clips that were right anyway are no gain."""
    if not (others := other_weightings(channels, fit.channel_weights, costly=True)):
        return fit
    fits = [fit, _fit_shard(data, channels, [fit.channel_weights, *others], mirror)]
    are_wrong = [(own.held_out.argmax(axis=1) != data.y) & data.checkable() for own in fits]
    return fits[clearly_best(np.array([[wrong[rows].sum() for rows in data.members()] for wrong in are_wrong], float))]


def fit_ridge(data: Labelled, channels: Sequence[Channel], mirror: bool | None) -> Fit:
    """`mirror` trains all classes on mirror images, or none; None lets the data say."""
    shards, choices = data.shards(), weightings(channels)
    weights = np.zeros((data.classes, data.vectors.shape[1]), np.float32)
    bias, taught_in, directed = np.zeros((3, data.classes))
    held_out, scored_by = np.zeros((2, len(data), data.classes))
    for rows in shards:
        fit = _fit_shard(data.take(rows), channels, choices, mirror)
        if rows is shards[0]:
            fit = _with_costly_channel(fit, data.take(rows), channels, mirror)
        choices = [fit.channel_weights]  # the first shard decides for all
        taught = np.bincount(data.y[rows], minlength=data.classes) > 0
        weights += fit.weights
        bias += fit.bias
        taught_in += taught
        directed += fit.directed & taught
        held_out[rows] += fit.held_out
        scored_by[rows] += taught
        # A large group is cut across shards, and a shard that has seen any of it must not score the rest.
        strangers = ~np.isin(data.groups, data.groups[rows])
        if strangers.any():
            held_out[strangers] += (data.vectors @ fit.weights.T + fit.bias)[strangers]
            scored_by[strangers] += taught
    taught_in = np.maximum(taught_in, 1)
    scorer = LinearScorer((weights / taught_in[:, None]).astype(np.float32), (bias / taught_in).astype(np.float32))
    chosen = {channel.name: weight for channel, weight in zip(channels, choices[0], strict=True) if channel.weights}
    made = {"directed": np.flatnonzero(directed).tolist(), "channel_weights": chosen}
    return Fit(scorer, held_out / np.maximum(scored_by, 1), made)
