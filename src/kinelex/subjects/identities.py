"""Undoing mix-ups: after a moment of doubt, subjects take the names that their looks had before it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from kinelex.subjects.blobs import ACROSS, ALONG, SHADE
from kinelex.subjects.pages import Pages
from kinelex.types import Array

_LOOKS = [ACROSS, ALONG, SHADE]
_POSTURE_SECONDS = 1.0  # frames closer than this are not independent evidence
_RENAMING_COST = 1.5  # log-likelihood for each subject; looks must favour a swap of two by 20 to 1
_LEAST_SPREAD = 0.05  # of a log; subjects that differ by less are alike, however steady they are


class _Stretch(NamedTuple):
    """Clear frames, then the doubtful ones that end them, up to row `stop`.

    Each subject has the `sums` of its looks and of their `squares` over its clear `frames`, and is among the
    `suspects` if it was in doubt.
    """

    stop: int
    sums: Array
    squares: Array
    frames: Array
    suspects: Array

    @property
    def means(self) -> Array:
        return np.asarray(self.sums / np.maximum(self.frames, 1)[:, None])


def reidentified(sightings: Pages, rate: float) -> Iterator[Array]:
    """The pages with subjects reordered, wherever their width, length and contrast clearly say that they swapped."""
    orders = _orders(sightings, rate)
    stop, order = next(orders)
    first = 0
    for page in map(np.copy, sightings):
        start = 0
        while start < len(page):
            if first + start == stop:
                stop, order = next(orders)
            rows = page[start : stop - first]
            rows["bodies"], rows["doubtful"] = rows["bodies"][:, order], rows["doubtful"][:, order]
            start += len(rows)
        first += len(page)
        yield page


def _orders(sightings: Pages, rate: float) -> Iterator[tuple[int, Array]]:
    """The row at which each stretch stops, and the path that each name takes in it."""
    variance = _variance_within(sightings)
    count = sightings[0]["doubtful"].shape[1]
    order, suspects = np.arange(count), np.zeros(count, bool)
    sums, seconds = np.zeros((count, len(_LOOKS))), np.zeros(count)
    for stretch in _stretches(sightings):
        means, durations = stretch.means, stretch.frames / rate
        names = np.flatnonzero(suspects & (seconds > 0))
        if len(names) > 1:
            paths = order[names]
            known = sums[names] / seconds[names, None]
            distances = ((known[:, None] - means[paths]) ** 2 / variance).sum(axis=2)
            before, after = seconds[names].min(), durations[paths].min()
            samples = before * after / (before + after) / _POSTURE_SECONDS
            costs = samples * distances / 2 + _RENAMING_COST * (1 - np.eye(len(names)))
            order[names] = paths[linear_sum_assignment(costs)[1]]
        sums += (means * durations[:, None])[order]
        seconds += durations[order]
        suspects = stretch.suspects[order]
        yield stretch.stop, order.copy()


def _stretches(sightings: Pages) -> Iterator[_Stretch]:
    current, first, was_doubt = None, 0, False
    for page in sightings:
        any_doubt = np.append(was_doubt, page["doubtful"].any(axis=1))
        ends = np.flatnonzero(any_doubt[:-1] & ~any_doubt[1:]).tolist()
        for number, (start, stop) in enumerate(pairwise([0, *ends, len(page)])):
            if number and current:
                yield current
                current = None
            current = _extended(current, page[start:stop], first + stop)
        first, was_doubt = first + len(page), any_doubt[-1]
    if current:
        yield current


def _extended(stretch: _Stretch | None, rows: Array, stop: int) -> _Stretch:
    looks = np.log(rows["bodies"][..., _LOOKS].clip(min=1e-6), dtype=np.float64)
    looks[rows["doubtful"]] = np.nan
    sums, squares = np.nansum(looks, axis=0), np.nansum(looks**2, axis=0)
    frames, suspects = np.isfinite(looks[..., 0]).sum(axis=0), np.asarray(rows["doubtful"].any(axis=0))
    if stretch is None:
        return _Stretch(stop, sums, squares, frames, suspects)
    return _Stretch(
        stop, stretch.sums + sums, stretch.squares + squares, stretch.frames + frames, stretch.suspects | suspects
    )


def _variance_within(sightings: Pages) -> Array:
    """How much one subject's looks vary while it is surely the same."""
    squares, frames = np.zeros(len(_LOOKS)), 0
    for stretch in _stretches(sightings):
        squares += (stretch.squares - stretch.sums * stretch.means).sum(axis=0)
        frames += stretch.frames.sum()
    return np.asarray(squares / max(frames, 1) + _LEAST_SPREAD**2)
