"""Soft histograms of how a subject moves and where its nearest companion is, in body lengths and frames.

Places and steps are complex numbers. Divided by the subject's heading, they have 1 straight ahead.
"""

from typing import TYPE_CHECKING

import numpy as np

from kinelex.types import Array

if TYPE_CHECKING:
    from kinelex.subjects.focus import Focus

_REACH = 2  # frames to either side over which a change is measured
_SPEEDS = np.array([0.002, 0.005, 0.012, 0.03, 0.06, 0.12, 0.25])  # body lengths a frame
_TURNS = np.radians([-15, -5, -1.5, 0, 1.5, 5, 15])  # a frame
_DISTANCES = np.array([0.6, 1.0, 1.6, 2.6, 4.5, 9.0])  # body lengths
_CLOSING = np.array([-0.08, -0.02, 0, 0.02, 0.08])  # body lengths a frame
_DIRECTIONS = 8


def _mirror_order() -> Array:
    around = -np.arange(_DIRECTIONS) % _DIRECTIONS
    parts = [
        np.arange(len(_SPEEDS)),
        around,
        np.arange(len(_TURNS))[::-1],
        np.arange(len(_DISTANCES)),
        around,
        around,
        np.arange(len(_CLOSING)),
    ]
    starts = np.cumsum([0, *map(len, parts[:-1])])
    return np.concatenate([start + part for start, part in zip(starts, parts, strict=True)])


MIRROR_ORDER = _mirror_order()


def histograms(focus: "Focus", times: Array, interval: float, is_upright: bool) -> Array:
    """A row for each time: speed, course, turning, and the nearest other's distance, bearing, heading and approach.

    An upright view has no head, so there ahead is up, and nothing turns.
    """
    around = times + np.array([-_REACH, 0, _REACH])[:, None] * interval
    x, y, heading = focus.pose(around)
    if is_upright:
        heading = np.full_like(heading, -np.pi / 2)
    places = x + 1j * y
    ahead = np.exp(1j * heading[1])
    length = focus.track.body_length
    velocity = (places[2] - places[0]) / (2 * _REACH * length) / ahead
    offsets, other_heading = _nearest(focus, around, places)
    distances = np.abs(offsets) / length
    nearness = np.interp(distances[1], _DISTANCES[[2, -1]], [1, 0])[:, None]
    parts = [
        _spread(np.abs(velocity), _SPEEDS),
        _around(np.angle(velocity)) * np.interp(np.abs(velocity), _SPEEDS[[0, 3]], [0, 1])[:, None],
        _spread((heading[2] - heading[0]) / (2 * _REACH), _TURNS),
        _spread(distances[1], _DISTANCES),
        _around(np.angle(offsets[1] / ahead)) * nearness,
        _around(other_heading - heading[1]) * nearness * (not is_upright),
        _spread((distances[0] - distances[2]) / (2 * _REACH), _CLOSING) * nearness,
    ]
    return np.concatenate(parts, axis=1)


def _nearest(focus: "Focus", around: Array, places: Array) -> tuple[Array, Array]:
    """The way to the other that is nearest at each middle time, at all three times, and its heading. Or far away."""
    offsets = np.full(around.shape, 2 * _DISTANCES[-1] * focus.track.body_length, complex)
    headings = np.zeros(around.shape[1])
    for other in focus.companions:
        x, y, heading = other.pose(around)
        own = x + 1j * y - places
        is_nearer = ~other.unseen.hold(around[1]) & (np.abs(own[1]) < np.abs(offsets[1]))
        offsets[:, is_nearer] = own[:, is_nearer]
        headings[is_nearer] = heading[1, is_nearer]
    return offsets, headings


def _spread(values: Array, centres: Array) -> Array:
    """Each value shared between the two nearest of the rising centres."""
    positions = np.interp(values, centres, np.arange(len(centres)))
    return np.asarray(np.maximum(1 - np.abs(positions[:, None] - np.arange(len(centres))), 0))


def _around(angles: Array) -> Array:
    """The same on a circle."""
    steps = angles[:, None] * _DIRECTIONS / (2 * np.pi) - np.arange(_DIRECTIONS)
    return np.asarray(np.maximum(1 - np.abs((steps + _DIRECTIONS / 2) % _DIRECTIONS - _DIRECTIONS / 2), 0))
