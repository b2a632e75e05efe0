"""Scores of clips, of seconds and of events."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinelex.datasets.dataset import Bout
from kinelex.types import Array, Event

_LEAST_OVERLAP = 0.25


class Score(NamedTuple):
    """Of one class. `support` is its number of true cases."""

    precision: float
    recall: float
    f1: float
    support: int


def score(hits: int, predicted: int, true: int) -> Score:
    return Score(hits / max(predicted, 1), hits / max(true, 1), 2 * hits / max(predicted + true, 1), true)


def class_scores(true: Array, predicted: Array, names: Sequence[str]) -> dict[str, Score]:
    """From `(cases, classes)` marks. A class that is neither true nor predicted anywhere is left out."""
    counts = zip(names, *(marks.sum(axis=0).tolist() for marks in (true & predicted, predicted, true)), strict=True)
    return {name: score(hits, said, actual) for name, hits, said, actual in counts if said or actual}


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


def accuracy_interval(right: Array, units: Array) -> tuple[float, float]:
    """Wilson's 95% interval, on fewer cases where those of one unit go wrong together (the design effect)."""
    n, p = float(len(right)), float(right.mean())
    if 0 < p < 1:
        n /= max(float((np.bincount(units, right - p) ** 2).sum()) / (n * p * (1 - p)), 1.0)
    z2 = 1.96**2
    half = (z2 * (p * (1 - p) / n + z2 / (4 * n * n))) ** 0.5
    return max((p + z2 / (2 * n) - half) / (1 + z2 / n), 0.0), min((p + z2 / (2 * n) + half) / (1 + z2 / n), 1.0)


def f1_interval(counts: Array) -> tuple[float, float]:
    """A 95% interval from drawing recordings with replacement. Rows are `(hits, predicted, true)`."""
    totals = counts[np.random.default_rng(0).integers(len(counts), size=(2000, len(counts)))].sum(axis=1)
    low, high = np.percentile(2 * totals[:, 0] / np.maximum(totals[:, 1] + totals[:, 2], 1), [2.5, 97.5])
    return float(low), float(high)


def marks_at(times: Array, intervals: Sequence[Bout | Event], labels: Sequence[str]) -> Array:
    """`(times, labels + 1)`: which labels hold at each of the sorted times. The last column is background."""
    marks = np.zeros((len(times), len(labels) + 1), bool)
    for interval in intervals:
        marks[slice(*np.searchsorted(times, [interval.start, interval.end])), labels.index(interval.label)] = True
    marks[:, -1] = ~marks.any(axis=1)
    return marks


def kappa(true: Array, predicted: Array) -> float:
    """Cohen's κ between two arrays of marks, each set of labels being one category."""
    categories = np.unique(np.concatenate([true, predicted]), axis=0, return_inverse=True)[1].reshape(2, -1)
    first, second = (np.bincount(row, minlength=categories.max() + 1) / len(row) for row in categories)
    chance = float(first @ second)
    return (float(np.mean(categories[0] == categories[1])) - chance) / (1 - chance) if chance < 1 else 1.0


def matched_events(events: Sequence[Event], bouts: Sequence[Bout]) -> int:
    """How many events of one label and recording are right.

    In time order, each takes the unmatched bout it overlaps most, if intersection over union is 0.25 or more.
    """
    starts, ends = np.array([b.start for b in bouts]), np.array([b.end for b in bouts])
    free = np.ones(len(bouts), bool)
    for event in sorted(events, key=lambda event: event.start) if bouts else ():
        shared = np.minimum(ends, event.end) - np.maximum(starts, event.start)
        overlap = free * shared / (np.maximum(ends, event.end) - np.minimum(starts, event.start))
        free[overlap.argmax()] &= overlap.max() < _LEAST_OVERLAP
    return int((~free).sum())
