"""Scores of clips, of seconds and of events."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinelex.datasets.dataset import Bout
from kinelex.timeline.judging import f1_of
from kinelex.types import Array, Event


class Score(NamedTuple):
    """Of one class. `support` is its number of true cases. What cannot be measured is NaN."""

    precision: float
    recall: float
    f1: float
    support: int

    def to_dict(self) -> dict[str, float | None]:
        return {name: None if math.isnan(value) else value for name, value in self._asdict().items()}


def score(right: float, predicted: float, true: float) -> Score:
    """From counts, or from seconds."""
    f1 = float(f1_of(np.array([right, predicted, true])))
    return Score(right / predicted if predicted else 0.0, right / true if true else 0.0, f1, round(true))


def class_scores(true: Array, predicted: Array, names: Sequence[str]) -> dict[str, Score]:
    """From each case's class number. A class that is neither true nor predicted anywhere is left out."""
    from sklearn.metrics import precision_recall_fscore_support  # slow to import, and pages only need `Score`

    present = np.union1d(true, predicted)
    columns = precision_recall_fscore_support(true, predicted, labels=present, average=None, zero_division=0)
    return {names[number]: Score(*row) for number, *row in zip(present, *(c.tolist() for c in columns), strict=True)}


def macro(scores: dict[str, Score]) -> dict[str, float]:
    return {name: float(np.mean([getattr(s, name) for s in scores.values()])) for name in ("precision", "recall", "f1")}


def reliability(confidence: Array, right: Array, bins: int = 10) -> tuple[Array, Array, Array]:
    """The mean confidence, accuracy and size of each bin of confidence that has cases."""
    numbers = np.minimum((confidence * bins).astype(int), bins - 1)
    sizes = np.bincount(numbers)
    means = [np.bincount(numbers, values)[sizes > 0] / sizes[sizes > 0] for values in (confidence, right)]
    return means[0], means[1], sizes[sizes > 0]


def calibration_error(confidence: Array, right: Array) -> float:
    """The expected calibration error over 10 bins."""
    claimed, reached, sizes = reliability(confidence, right)
    return float(np.abs(claimed - reached) @ sizes / sizes.sum())


def marks_at(times: Array, intervals: Sequence[Bout | Event], labels: Sequence[str]) -> Array:
    """`(times, labels + 1)`: which labels hold at each of the sorted times. The last column is background."""
    marks = np.zeros((len(times), len(labels) + 1), bool)
    for interval in intervals:
        marks[slice(*np.searchsorted(times, [interval.start, interval.end])), labels.index(interval.label)] = True
    marks[:, -1] = ~marks.any(axis=1)
    return marks


def kappa(true: Array, predicted: Array, weights: Array | None = None) -> float:
    """Cohen's κ between two arrays of marks, each set of labels being one category."""
    from sklearn.metrics import cohen_kappa_score

    categories = np.unique(np.concatenate([true, predicted]), axis=0, return_inverse=True)[1].reshape(2, -1)
    if categories.max() == 0:  # agreeing on the only thing there is shows no skill
        return 0.0
    return float(cohen_kappa_score(*categories, sample_weight=weights))
