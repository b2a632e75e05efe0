"""From the body points of pose estimators to a centre, a heading and a length."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kinelex.subjects.pages import PAGE_ROWS, Pages
from kinelex.subjects.tracks import MOST_SAMPLES, Track, poses_of
from kinelex.types import Array

# Words in the names of points, by their place on the body from front to back.
_PLACES = (
    "nose|snout|beak|rostrum|mouth|head|eye|(?<![a-z])[lr]?ear|leftear|rightear|antenna",
    "neck|fhip|shoulder|thorax|chest",
    "cent|trunk|body|back|spine|mid",
    "abdomen|(?<!f)hip|haunch|rump|tail.?(base|start|root)|base.?(of.?)?tail|tti",
    "tail",
)
_LIMBS = "leg|paw|wing|foot|feet|hand|knee|elbow|wrist|ankle|(?<![a-z])fin|arm"
_TAIL = len(_PLACES) - 1


Points = Callable[[int, int], Array]  # one subject's `(frames, parts, 2)` from one frame up to another, NaN where lost
Parts = tuple[list[int], list[int], list[int]]


class BodyPoints(NamedTuple):
    """A file's `points` for each subject, its number of `frames`, and the video's size if it is recorded."""

    subjects: Sequence[str]
    parts: Sequence[str]
    points: Sequence[Points]
    frames: int
    size: tuple[int, int] | None = None
    has_every_frame: bool = False


def _place(part: str) -> int | None:
    name = part.casefold()
    if re.search(_LIMBS, name):
        return None
    return next((place for place in (3, 4, 0, 1, 2) if re.search(_PLACES[place], name)), None)


def body_parts(parts: Sequence[str]) -> Parts | None:
    """The indices of the body's points, and of those at its front and its back. None if the names do not tell."""
    places = {index: place for index, part in enumerate(parts) if (place := _place(part)) is not None}
    without_tail = {index: place for index, place in places.items() if place != _TAIL}
    if len(set(without_tail.values())) > 1:  # a tail swings, so it counts only where nothing else will do
        places = without_tail
    if len(set(places.values())) < 2:
        return None
    front = [index for index, place in places.items() if place == min(places.values())]
    back = [index for index, place in places.items() if place == max(places.values())]
    return list(places), front, back


def as_track(name: str, times: Array, points: Points, parts: Parts) -> Track:
    """A subject's track. Its usual shape is turned and moved onto each frame's points, so a lost one shifts nothing."""

    def stretches() -> Iterator[tuple[Array, Array, Array]]:
        for start in range(0, len(times), PAGE_ROWS):
            own = times[start : start + PAGE_ROWS]
            yield own, *_body_and_axis(points(start, start + len(own)), parts)

    shape = None
    if stride := math.ceil(sum(np.sum(np.abs(axis) > 0) for _, _, axis in stretches()) / MOST_SAMPLES):
        samples = [
            np.column_stack([places, axis])[np.abs(axis) > 0][::stride].copy() for _, places, axis in stretches()
        ]
        sample = np.concatenate(samples)
        shape = _usual_shape(sample[:, :-1], sample[:, -1])
    return Track.of(name, Pages(_fitted(own, places, shape) for own, places, _ in stretches())).bridged()


def _body_and_axis(points: Array, parts: Parts) -> tuple[Array, Array]:
    body, front, back = parts
    places = points[..., 0] + 1j * points[..., 1]  # as complex numbers, a turn is a product
    return places[:, body], _mean(places[:, front]) - _mean(places[:, back])


def _fitted(times: Array, places: Array, shape: Array | None) -> Array:
    centre, angle, length = _mean(places), np.full(len(times), np.nan), np.full(len(times), np.nan)
    if shape is not None:
        expected = np.where(np.isfinite(places), shape, np.nan)
        offsets = expected - _mean(expected)[:, None]
        covariance = np.nansum((places - centre[:, None]) * offsets.conj(), axis=1)
        variance = np.nansum(np.abs(offsets) ** 2, axis=1)
        known = variance > 0
        angle[known] = np.angle(covariance[known])
        extent = np.nanmax(shape.real) - np.nanmin(shape.real)
        length[known] = extent * np.abs(covariance[known]) / variance[known]
        centre[known] -= (_mean(expected) * np.exp(1j * np.nan_to_num(angle)))[known]
    x, y = (np.where(np.isfinite(centre), part, np.nan) for part in (centre.real, centre.imag))
    return poses_of(times, x, y, np.degrees(angle), length, np.zeros(len(times), bool))


def _usual_shape(places: Array, axis: Array) -> Array:
    """Each point's mean place on a body that heads right, around the middle of its length."""
    fullest = np.isfinite(places).sum(axis=1)
    chosen = fullest >= np.median(fullest)
    aligned = (places[chosen] - _mean(places[chosen])[:, None]) * np.exp(-1j * np.angle(axis[chosen]))[:, None]
    shape = _mean(aligned.T)
    return np.asarray(shape - (np.nanmax(shape.real) + np.nanmin(shape.real)) / 2)


def _mean(places: Array) -> Array:
    """The mean of each row's known values, or NaN."""
    counts = np.isfinite(places).sum(axis=1)
    return np.where(counts > 0, np.nansum(places, axis=1) / np.maximum(counts, 1), complex(np.nan, np.nan))
