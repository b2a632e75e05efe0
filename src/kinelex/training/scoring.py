"""Fitting the scorers of a recording's scales, and the gate, on stored windows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinelex.classify.channels import Channel
from kinelex.classify.primal import Fold, PrimalFit, fit_primal, linear_scores
from kinelex.datasets.dataset import Recording
from kinelex.timeline.heads import Gate, held
from kinelex.training.targets import Segment
from kinelex.training.windows import SCALES
from kinelex.types import Array

_SHORTEST_USEFUL = 1 / 20  # of a behaviour's median bout
_SEEN_OF_A_CUT_BOUT = 0.5
_LONGEST_HOLD = 18  # steps
_PAUSE = 2  # steps to either side in which a moving subject may be still
_NEARLY_ALWAYS, _MOSTLY = 0.9, 0.5


class ScaleFit(NamedTuple):
    """One scale's fit, and for each segment the `(windows, 1 + labels)` scores from the fit without its fold."""

    fit: PrimalFit
    held_out: list[Array]


def median_steps(recordings: Sequence[Recording], labels: Sequence[str], step: float) -> Array:
    """The length of each label's median bout. One at the edge of a watched stretch was only partly seen."""
    lengths: dict[str, list[float]] = {label: [] for label in labels}
    for recording in recordings:
        cuts = _cuts(recording)
        for bout in recording.bouts:
            seen_share = _SEEN_OF_A_CUT_BOUT if cuts & {bout.start, bout.end} else 1.0
            lengths[bout.label].append((bout.end - bout.start) / step / seen_share)
    return np.array([np.median(own or [1]) for own in lengths.values()])


def _cuts(recording: Recording) -> set[float]:
    """The edges of the watched time, where that is in several stretches."""
    return {edge for stretch in recording.scored for edge in stretch} if len(recording.scored) > 1 else set()


def suited_scales(medians: Array) -> Array:
    """`(labels, scales)`: windows that fit into a behaviour's median bout and are not lost in it, and at least two."""
    lengths = np.array([scale.length for scale in SCALES])
    suited = (lengths <= medians[:, None]) & (lengths >= _SHORTEST_USEFUL * medians[:, None])
    suited[medians < lengths[1], :2] = True
    suited[_SHORTEST_USEFUL * medians > lengths[-2], -2:] = True
    return np.asarray(suited)


def by_window(of_steps: Array, stride: int) -> Array:
    """Sums over the steps that each window speaks for."""
    return np.asarray(np.add.reduceat(of_steps, np.arange(0, len(of_steps), stride)))


def fit_scale(segments: Sequence[Segment], scale: int, channels: Sequence[Channel], mirror: bool | None) -> ScaleFit:
    """Classes count halfway to equally, and the mean weight of a known step is 1."""
    totals = sum(segment.shares[segment.known].sum(axis=0, dtype=np.float64) for segment in segments)
    class_weights = (np.asarray(totals) + 1) ** -0.5
    weights = [(segment.shares * class_weights).max(axis=1) * segment.known for segment in segments]
    unit = sum(own.sum() for own in weights) / sum(segment.known.sum() for segment in segments)

    def rows(segment: Segment, step_weights: Array) -> Fold:
        window_weights = by_window(step_weights, SCALES[scale].stride)
        used = window_weights > 0
        targets = by_window(segment.shares * step_weights[:, None], SCALES[scale].stride)[used]
        return Fold(segment.vectors[scale][used], targets / window_weights[used, None], window_weights[used] / unit)

    folds = []
    for fold in range(max(segment.fold for segment in segments) + 1):
        parts = [rows(segment, own) for segment, own in zip(segments, weights, strict=True) if segment.fold == fold]
        folds.append(Fold(*(np.concatenate(column) for column in zip(*parts, strict=True))))
    fit = fit_primal(folds, channels, mirror)
    return ScaleFit(fit, [linear_scores(segment.vectors[scale], fit.held_out[segment.fold]) for segment in segments])


def fit_gate(segments: Sequence[Segment], medians: Array, with_background: bool, is_followed: bool) -> Gate:
    """A behaviour needs motion if it nearly always moved. Any other needs some activity, if shape mostly saw it.

    A model without background has only the gate to end its events, so there it holds no longer than the activity.
    A followed subject is always in view, and may hold a posture or travel with no motion in its box.
    """
    shares = np.concatenate([segment.shares[segment.known, 1:] for segment in segments])

    def share_seen(streams: slice) -> Array:
        """Of each behaviour's time. A longer hold would let a short rest pass for motion, and cut off a long one."""
        marks = [held(np.asarray(own.active[:, streams].any(axis=1)), _PAUSE)[own.known] for own in segments]
        return np.asarray(np.concatenate(marks) @ shares / np.maximum(shares.sum(axis=0), 1e-9))

    needs = np.zeros((len(medians), segments[0].active.shape[1]), bool)
    hold = int(min(np.median(medians) / 2, _LONGEST_HOLD)) if with_background else 0
    if is_followed and with_background:
        return Gate(needs, hold)
    if needs.shape[1] > 1:
        needs[share_seen(slice(None)) >= _MOSTLY] = True
    needs[share_seen(slice(1)) >= _NEARLY_ALWAYS] = np.arange(needs.shape[1]) == 0
    return Gate(needs, hold)
