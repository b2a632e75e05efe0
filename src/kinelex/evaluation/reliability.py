"""How well two scorers agree: Cohen's κ, the intraclass correlation, and Bland and Altman's limits."""

import math
from typing import Any, NamedTuple

import numpy as np

from kinelex.timeline.uncertainty import FEWEST_GROUPS, interval
from kinelex.types import Array

FEWEST_RECORDINGS = 3  # for any figure of totals
_NORMAL_95 = 1.96

Bounds = tuple[float, float] | None


def kappa_of(tallies: Array) -> Array:
    """Cohen's κ of yes or no, from `(..., 4)`: the seconds of both, of one, of the other, and all that were scored."""
    both, one, other, scored = np.moveaxis(tallies, -1, 0)
    apart_by_chance = one * (scored - other) + other * (scored - one)
    is_defined = apart_by_chance > 1e-9 * scored**2  # agreeing on the only thing there is shows no skill
    return np.where(is_defined, 2 * (both * scored - one * other) / np.where(is_defined, apart_by_chance, 1), 0.0)


def mean_kappa(tallies: Array) -> float:
    """Over the labels in `(labels, 4)` that either scorer has."""
    occurs = tallies[:, 1:3].any(axis=1)
    return float(kappa_of(tallies[occurs]).mean()) if occurs.any() else 0.0


def kappa_interval(tallies: Array, groups: Array, cases: float) -> Bounds:
    """An `interval` for the mean κ of `(recordings, labels, 4)`.

    It is found on a scale from 0 to 1, whose 0 is the κ of these totals if they shared no second.
    """
    apart = tallies.sum(axis=0) * [0, 1, 1, 1]
    lowest = max(mean_kappa(apart), -1.0)
    width = 1 - lowest
    bounds = interval(
        lambda summed: float(np.clip((mean_kappa(summed) - lowest) / width, 0, 1)), tallies, groups, cases
    )
    return None if bounds is None else (lowest + width * bounds[0], lowest + width * bounds[1])


def intraclass_correlation(ratings: Array) -> float:
    """ICC(2,1) of `(recordings, scorers)`: two-way, absolute agreement, single scorers. NaN if no recordings differ."""
    rows, columns = ratings.shape
    centred = ratings - ratings.mean()
    of_rows, of_columns = centred.mean(axis=1, keepdims=True), centred.mean(axis=0, keepdims=True)
    between_rows = columns * np.sum(of_rows**2) / (rows - 1)
    between_columns = rows * np.sum(of_columns**2) / (columns - 1)
    residual = np.sum((centred - of_rows - of_columns) ** 2) / ((rows - 1) * (columns - 1))
    whole = between_rows + (columns - 1) * residual + columns * (between_columns - residual) / rows
    return float((between_rows - residual) / whole) if whole > 1e-12 else math.nan


def correlation_interval(ratings: Array, groups: Array) -> Bounds:
    """A 95% interval for the intraclass correlation, by the jackknife over groups on Fisher's scale.

    Its variance is at least that of normal totals, since a few groups may happen to lie close together.
    None for too few groups, and where the totals are identical or one group holds all their variation.
    """
    from scipy.special import stdtrit

    names = np.unique(groups)
    count = len(names)
    if count < FEWEST_GROUPS:
        return None
    values = np.array([intraclass_correlation(part) for part in (ratings, *(ratings[groups != g] for g in names))])
    if not (np.abs(values) < 1 - 1e-9).all():
        return None
    centre, *without_each = np.arctanh(values)
    variance = max((count - 1) * float(np.var(without_each)), 1 / (len(ratings) - 2))
    half = float(stdtrit(count - 1, 0.975)) * math.sqrt(variance)
    return math.tanh(centre - half), math.tanh(centre + half)


class Totals(NamedTuple):
    """Two scorers' totals over recordings. `bias` is the mean of the second's less the first's.

    `limits` lie 1.96 standard deviations of those differences to either side of it.
    """

    icc: float = math.nan
    icc_interval: Bounds = None
    bias: float = math.nan
    limits: Bounds = None

    @classmethod
    def of(cls, totals: Array, groups: Array) -> "Totals":
        """From `(recordings, 2)`."""
        totals = np.asarray(totals, np.float64)
        differences = totals[:, 1] - totals[:, 0]
        bias = float(differences.mean())
        if len(totals) < FEWEST_RECORDINGS:
            return cls(bias=bias)
        half = _NORMAL_95 * float(differences.std(ddof=1))
        return cls(
            intraclass_correlation(totals), correlation_interval(totals, groups), bias, (bias - half, bias + half)
        )


def for_json(value: Any) -> Any:
    """With named tuples as objects, other tuples as lists, and NaN as None."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {name: for_json(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [for_json(part) for part in value]
    return None if isinstance(value, float) and math.isnan(value) else value
