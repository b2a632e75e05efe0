"""Which end of a body is the head.

Subjects mostly travel head first, and their bodies are lopsided in a way that travel reveals. Both are evidence, in
body lengths, for one end of the long axis. The best sequence of ends pays for each swap, as in Viterbi's algorithm.
"""

from collections.abc import Iterator

import numpy as np

from kinelex._utils.jit import kernel
from kinelex.subjects.blobs import ACROSS, ALONG, AXIS, BODY_VALUES, SKEW, X, Y
from kinelex.subjects.pages import Pages
from kinelex.subjects.tracks import wrapped
from kinelex.types import Array

_SWAP_COST = 2.0  # body lengths that a slender subject may back up before its ends are swapped
_SHAPE_WEIGHT = 1.0  # body lengths a second that a lopsided shape is worth, if it always agrees with travel
_FASTEST = 0.5  # body lengths a frame; more is a jump, which says nothing
_PRIOR_TRAVEL = 0.5  # body lengths of travel before the shape is half trusted


class Headings:
    """Decides the heads of consecutive runs of bodies `(t, subjects, values)`, and keeps what it has learned."""

    def __init__(self, count: int, rate: float) -> None:
        self._rate = rate
        self._nothing = np.full((1, count, BODY_VALUES), np.nan, np.float32)
        self._last = self._nothing
        self._beliefs = np.zeros(count)
        self._agreement, self._travel = 0.0, 0.0

    def angles(self, bodies: Array) -> Array:
        """Degrees `(t, subjects)`. Each frame gains from all of this run and from earlier ones."""
        before, self._last = self._last, bodies[-1:]
        self._learn(before, bodies)
        return self._decided(before, bodies, np.zeros(len(self._beliefs)))

    def with_hindsight(self, sightings: Pages) -> Iterator[Array]:
        """The angles of each page, in which each frame gains from all others, in all pages."""

        def run(number: int) -> tuple[Array, Array]:
            return sightings[number - 1]["bodies"][-1:] if number else self._nothing, sightings[number]["bodies"]

        for number in range(len(sightings)):
            self._learn(*run(number))
        later = np.zeros((len(sightings), len(self._beliefs)))  # what the pages after each one say
        for number in range(len(sightings) - 1, 0, -1):
            evidence, costs = self._evidence(*run(number))
            first = _from_later(evidence, costs, later[number])[0] + evidence[0]
            later[number - 1] = first.clip(-costs[0], costs[0])
        for number in range(len(sightings)):
            yield self._decided(*run(number), later[number])

    def _learn(self, before: Array, bodies: Array) -> None:
        travel = _travel(np.concatenate([before, bodies[:-1]]), bodies)
        self._agreement += float((travel * _lean(bodies)).sum())
        self._travel += float(np.abs(travel).sum())

    def _evidence(self, before: Array, bodies: Array) -> tuple[Array, Array]:
        """What each frame says for the front end of the axis, and the cost of a swap on the way into it."""
        before = np.concatenate([before, bodies[:-1]])
        trust = self._agreement / (self._travel + _PRIOR_TRAVEL)
        evidence = _travel(before, bodies) + _SHAPE_WEIGHT * trust / self._rate * _lean(bodies)
        slenderness = 1 - bodies[..., ACROSS] / bodies[..., ALONG]
        steadiness = np.cos(bodies[..., AXIS] - before[..., AXIS]).clip(min=0)
        costs = np.nan_to_num(_SWAP_COST * (slenderness * steadiness) ** 2)
        return evidence.astype(np.float64), costs.astype(np.float64)

    def _decided(self, before: Array, bodies: Array, later: Array) -> Array:
        evidence, costs = self._evidence(before, bodies)
        so_far = _carried(evidence, costs, self._beliefs) + evidence
        self._beliefs = so_far[-1]
        is_backwards = so_far + _from_later(evidence, costs, later) < 0
        return wrapped(np.degrees(bodies[..., AXIS]) + np.float32(180) * is_backwards)


def _lean(bodies: Array) -> Array:
    return np.asarray(np.tanh(np.nan_to_num(bodies[..., SKEW]) / 0.1))  # a tenth is a clearly lopsided body


def _travel(before: Array, bodies: Array) -> Array:
    """Each step along the body's axis, in body lengths."""
    step, axis = bodies[..., : Y + 1] - before[..., : Y + 1], bodies[..., AXIS]
    forward = (step[..., X] * np.cos(axis) + step[..., Y] * np.sin(axis)) / (4 * np.sqrt(bodies[..., ALONG]))
    return np.where(np.abs(forward) < _FASTEST, forward, 0)


def _from_later(evidence: Array, costs: Array, later: Array) -> Array:
    """What the frames after each one say for its front end, where `later` is that of the last."""
    costs_out = np.concatenate([np.full_like(costs[:1], np.inf), costs[:0:-1]])
    return np.asarray(_carried(evidence[::-1].copy(), costs_out, later)[::-1])


@kernel
def _carried(evidence: Array, costs: Array, beliefs: Array) -> Array:
    """What the frames before each one say for its front end. No more than the cost of a swap carries over."""
    carried = np.empty(evidence.shape)
    for subject in range(len(beliefs)):
        belief = beliefs[subject]
        for t in range(len(evidence)):
            carried[t, subject] = min(max(belief, -costs[t, subject]), costs[t, subject])
            belief = carried[t, subject] + evidence[t, subject]
    return carried
