"""Fitting a head on held-out scores: how the scales are mixed, how long each state lasts, and its threshold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from kinelex._utils.arrays import runs_of
from kinelex.encodings.grid import Grid
from kinelex.timeline.heads import NEVER, Durations, Head
from kinelex.training.thresholds import with_thresholds
from kinelex.types import Array

_BOUT_WORTH = 2.0  # independent cases, in the loss that the mix is fitted by
_MOST_ROWS = 6000  # steps that the mix is fitted on
_USUAL_GAIN = 6.0  # from a score, which is about 1 for a label and 0 without, to a logit
# Penalties on leaving the usual mix.
_GAIN_PENALTY, _OWN_PENALTY, _CROSS_PENALTY, _BIAS_PENALTY = 0.03, 0.2, 0.5, 0.01
_LONE_GAIN_PENALTY = 1.0  # the bouts of one behaviour would choose among the filters by chance
_LOOKS_A_BOUT = 20.0  # independent pieces of evidence in a usual bout
_MOST_EVIDENCE = 3.0
_LONGEST_SHORTEST = 12  # steps


class Evidence(NamedTuple):
    """Steps in time order, from any number of recordings, each with scores from a fit that had not seen it."""

    scores: Array  # (steps, scales · (1 + labels))
    possible: Array  # (steps, labels), by the gate
    shares: Array  # (steps, 1 + labels)
    known: Array  # (steps,)
    checkable: Array  # (steps, labels): whether the fit that scored the step had been taught the label

    @staticmethod
    def join(parts: "Sequence[Evidence]") -> "Evidence":
        return Evidence(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


def fit_head(evidence: Evidence, group: Sequence[int], suited: Array, grid: Grid, with_background: bool) -> Head:
    """A head for the labels numbered in `group`. `suited` is `(labels, scales)`: the windows that suit each."""
    own = evidence.shares[:, 1:][:, group]
    shares = np.column_stack([np.maximum(1 - own.sum(axis=1), 0), own])
    shares /= shares.sum(axis=1, keepdims=True)
    usable = evidence.known & ~((own > 0) & ~evidence.checkable[:, group]).any(axis=1)
    bouts = [runs_of(evidence.known & (column >= min(0.5, column.max())) & (column > 0)) for column in shares.T]
    lengths = np.concatenate([np.empty(0), *(np.diff(runs)[:, 0] for runs in bouts[1:])])

    offsets, filters, filter_scales = _filters(grid)
    to_states, constants = _state_scores(group, evidence.shares.shape[1])
    # (offsets · scales · columns, filters · states): from the scores in context to each filter's score of each state
    smoothing = np.einsum("fok,cs->okcfs", filters, to_states).reshape(-1, len(filters) * len(shares.T))
    rows, weights = _sample_rows(shares, usable)
    around = np.clip(rows[:, None] + offsets, 0, len(shares) - 1)
    inputs = evidence.scores[around].reshape(len(rows), len(smoothing)) @ smoothing
    suits = np.vstack([suited[group].any(axis=0), suited[group]])[:, filter_scales].T
    weights = weights * _BOUT_WORTH * len(lengths) / max(weights @ (1 - shares[rows, 0]), 1e-12)
    mix, bias = _fit_mix(inputs, shares[rows], weights, suits / suits.sum(axis=0), constants)
    if not with_background and len(group) == len(suited):
        bias[0] = NEVER

    head = Head(
        states=np.vstack([np.zeros(len(suited), bool), np.eye(len(suited), dtype=bool)[group]]),
        offsets=tuple(offsets.tolist()),
        weights=(smoothing @ mix).astype(np.float32),
        bias=bias.astype(np.float32),
        durations=_fit_durations(shares.argmax(axis=1), evidence.known, bouts),
        thresholds=np.zeros(len(group) + 1, np.float32),
        evidence_weight=min(_LOOKS_A_BOUT / float(np.median(lengths)), _MOST_EVIDENCE) if len(lengths) else 1.0,
    )
    if not with_background:
        return head
    probabilities = head.probabilities(evidence.scores, evidence.possible)
    return with_thresholds(head, probabilities, shares * usable[:, None], bouts, grid.step)


def _filters(grid: Grid) -> tuple[Array, Array, list[int]]:
    """Offsets, `(filters, offsets, scales)` running means, and each filter's scale.

    A mean over a scale's stride interpolates between its windows. Single steps are also offered three at a time.
    """
    widths = [(number, scale.stride) for number, scale in enumerate(grid.scales)]
    widths += [(number, 3) for number, scale in enumerate(grid.scales) if scale.length == 1]
    reach = max(width for _, width in widths) // 2
    offsets = np.arange(-reach, reach + 1)
    filters = np.zeros((len(widths), len(offsets), len(grid.scales)), np.float32)
    for own, (scale, width) in zip(filters, widths, strict=True):
        own[np.abs(offsets) <= width // 2, scale] = 1 / width
    return offsets, filters, [scale for scale, _ in widths]


def _state_scores(group: Sequence[int], columns: int) -> tuple[Array, Array]:
    """`(columns, states)`, and each state's constant. Beside other heads, background is what its own labels leave."""
    each = np.eye(columns, dtype=np.float32)
    own, constants = each[:, 1:][:, group], np.zeros(len(group) + 1)
    if len(group) == columns - 1:
        return np.column_stack([each[:, 0], own]), constants
    constants[0] = 1
    return np.column_stack([-own.sum(axis=1), own]), constants


def _sample_rows(shares: Array, usable: Array) -> tuple[Array, Array]:
    """Steps and their weights, which sum to 1."""
    rows = np.flatnonzero(usable)
    weights = shares[rows] @ _state_weights(shares[rows].sum(axis=0) + 1)
    if len(rows) > _MOST_ROWS:
        edges = np.cumsum(weights, dtype=np.float64)
        picks, weights = np.unique(
            np.searchsorted(edges, (np.arange(_MOST_ROWS) + 0.5) * edges[-1] / _MOST_ROWS), return_counts=True
        )
        rows = rows[picks]
    return rows, weights / max(weights.sum(), 1e-12)


def _state_weights(steps: Array) -> Array:
    """Against background, behaviours count halfway to equally, or rare ones would be smoothed away.

    Among each other they are evened out less: the scorers have done so once, and a rare one would take every doubt.
    """
    halfway, slightly = steps**-0.5, steps[1:] ** -0.25
    return np.concatenate([halfway[:1], slightly * (halfway[1:] @ steps[1:]) / (slightly @ steps[1:])])


def _fit_mix(inputs: Array, targets: Array, weights: Array, usual: Array, constants: Array) -> tuple[Array, Array]:
    """A softmax regression from `(rows, filters · states)` scores, drawn towards each state's `usual` mix of its own.

    With few bouts it stays there. With many it learns which filters to trust, and which states are taken for others.
    """
    filters, states = usual.shape
    own = np.eye(states)
    usual_mix = (usual[:, :, None] * own).reshape(-1, states)
    start_bias = _USUAL_GAIN * constants
    on_weights = np.where(usual_mix > 0, _OWN_PENALTY, _CROSS_PENALTY)
    on_gains = np.full(filters, _GAIN_PENALTY if states > 2 else _LONE_GAIN_PENALTY)
    penalties = np.concatenate([on_weights.ravel(), np.full(states, _BIAS_PENALTY), on_gains])
    weights = weights.astype(np.float32)

    def unpacked(changes: Array) -> tuple[Array, Array]:
        of_weights, of_bias, of_gains = np.split(changes, [usual_mix.size, usual_mix.size + states])
        gains = np.repeat(_USUAL_GAIN + of_gains, states)[:, None]
        return gains * usual_mix + of_weights.reshape(-1, states), start_bias + of_bias

    def loss(changes: Array) -> tuple[float, Array]:
        mix, bias = unpacked(changes)
        logs = log_softmax(inputs @ mix.astype(np.float32) + bias.astype(np.float32), axis=1)
        errors = (np.exp(logs) - targets) * weights[:, None]
        by_weight = inputs.T @ errors
        by_gain = (by_weight * usual_mix).reshape(filters, -1).sum(axis=1)
        gradient = np.concatenate([by_weight.ravel(), errors.sum(axis=0), by_gain]) + penalties * changes
        return float(penalties @ changes**2 / 2 - weights @ (targets * logs).sum(axis=1)), gradient

    result = minimize(loss, np.zeros(len(penalties)), jac=True, method="L-BFGS-B", options={"maxiter": 60})
    return unpacked(result.x)


def _fit_durations(states: Array, known: Array, bouts: Sequence[Array]) -> Durations:
    """Each state lasts at least half as long as its shortest tenth of bouts do, and on average as long as they all."""
    count = len(bouts)
    changes = np.full((count, count), 0.3)
    is_seen = known[:-1] & known[1:]
    np.add.at(changes, (states[:-1][is_seen], states[1:][is_seen]), 1)
    np.fill_diagonal(changes, 0)
    lengths = [np.diff(runs)[:, 0] if len(runs) else np.array([_LONGEST_SHORTEST]) for runs in bouts]
    shortest = np.array([np.clip(np.percentile(own, 10) / 2, 1, _LONGEST_SHORTEST) for own in lengths], np.int64)
    leaving = 1 / np.maximum([own.mean() for own in lengths] - shortest + 1, 1.5)
    chances = changes / changes.sum(axis=1, keepdims=True) * leaving[:, None] + np.diag(1 - leaving)
    return Durations(np.log(chances).astype(np.float32), shortest)
