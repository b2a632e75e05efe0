"""What turns the scores of a recording's windows into probabilities, and then into bouts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kinelex._utils.archive import stored
from kinelex._utils.arrays import softmax
from kinelex._utils.validation import require, require_choice, require_number, require_shape
from kinelex.types import Array

NEVER = -1e4  # the bias of a state that no score can bring about
_MARGIN = 6  # steps by which an event may outlast its activity
_LEAST = 2e-3  # no single step may rule a state out


class Steps(NamedTuple):
    """Consecutive steps: their windows' `scores`, and which streams are `active`."""

    scores: Array
    active: Array

    def take(self, rows: slice) -> "Steps":
        return Steps(*(column[rows] for column in self))

    @staticmethod
    def join(parts: "list[Steps]") -> "Steps":
        return Steps(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


@stored("durations", "transitions shortest")
@dataclass(frozen=True, eq=False)
class Durations:
    """A state lasts its `shortest` number of steps, and from then on stays or changes by the `transitions`."""

    transitions: Array  # (from, to), as log weights
    shortest: Array  # (states,)

    def __post_init__(self) -> None:
        require_shape("shortest", self.shortest, (None,), np.int64)
        require_shape("transitions", self.transitions, (len(self.shortest),) * 2)
        require(1 <= self.shortest.min() <= self.shortest.max() <= 64, "a state's least duration is out of range")


@stored("head", "states offsets weights bias durations thresholds evidence_weight")
@dataclass(frozen=True, eq=False)
class Head:
    """Decodes states that exclude each other. The first is background.

    A step's probabilities are a softmax of the scores at `offsets` steps around it. Its evidence for a state is the log
    probability less that state's threshold, times `evidence_weight`, as neighbouring steps mostly repeat each other.
    """

    states: Array  # (states, labels): which labels hold in each
    offsets: tuple[int, ...]
    weights: Array  # (offsets · scores, states)
    bias: Array  # (states,)
    durations: Durations
    thresholds: Array  # (states,)
    evidence_weight: float

    def __post_init__(self) -> None:
        require(0 < len(self.offsets) <= 64 and isinstance(self.durations, Durations), "a head is malformed")
        for offset in self.offsets:
            require_number("an offset", offset, -64, 64, whole=True)
        count = len(self.durations.shortest)
        require_shape("states", self.states, (count, None), np.bool_)
        require_shape("weights", self.weights, (None, count))
        require_shape("bias", self.bias, (count,))
        require_shape("thresholds", self.thresholds, (count,))
        require_number("the evidence's weight", self.evidence_weight, 1e-3, 1e3)
        require(not self.states[0].any(), "a head's first state must be background")

    def probabilities(self, scores: Array, possible: Array) -> Array:
        """`(steps, states)`. What would go to a label that is not `possible` at a step goes to background."""
        probabilities = softmax(in_context(scores, self.offsets) @ self.weights + self.bias)
        return restricted(probabilities, self.states, possible)

    def evidence(self, probabilities: Array) -> Array:
        return np.asarray(self.evidence_weight * (np.log(probabilities + _LEAST) - self.thresholds), np.float64)


def restricted(probabilities: Array, states: Array, possible: Array) -> Array:
    """The probabilities of `states`, with those that need a label that is not `possible` moved to background."""
    ruled_out = probabilities * (~possible @ states.T)
    kept = probabilities - ruled_out
    kept[:, 0] += ruled_out.sum(axis=1)
    return np.asarray(kept)


@stored("gate", "needs hold")
@dataclass(frozen=True, eq=False)
class Gate:
    """A label is possible only around activity in a stream that it `needs`, if it needs any.

    Pauses of up to twice `hold` steps are bridged. Windows reach further, and would draw an event out past its end.
    """

    needs: Array  # (labels, streams)
    hold: int

    def __post_init__(self) -> None:
        require_shape("needs", self.needs, (None, None), np.bool_)
        require_number("hold", self.hold, 0, 64, whole=True)

    def possible(self, active: Array) -> Array:
        """`(steps, labels)` from `(steps, streams)`."""
        near = held(active @ self.needs.T, self.hold)
        bridged = ~held(~near, max(self.hold - _MARGIN, 0))
        return np.asarray(bridged | ~self.needs.any(axis=1))


@stored("segmenter", "heads gate briefest refines")
@dataclass(frozen=True, eq=False)
class Segmenter:
    """Each label belongs to one of the `heads`, which are decoded apart.

    Events of `briefest` steps or fewer are dropped. With `refines`, edges are placed between steps.
    """

    heads: tuple[Head, ...]
    gate: Gate
    briefest: int
    refines: bool

    def __post_init__(self) -> None:
        is_whole = self.heads and all(isinstance(head, Head) for head in self.heads) and isinstance(self.gate, Gate)
        require(is_whole, "the segmenter is malformed")
        require_number("briefest", self.briefest, 0, 64, whole=True)
        require_choice("refines", self.refines, (True, False))

    @property
    def reach(self) -> int:
        """Steps to either side that a step's probabilities depend on."""
        return max(1, 2 * self.gate.hold, *(abs(offset) for head in self.heads for offset in head.offsets))

    def check(self, labels: int, scores: int, streams: int) -> None:
        fits = all(h.states.shape[1] == labels and len(h.weights) == len(h.offsets) * scores for h in self.heads)
        require(fits and self.gate.needs.shape == (labels, streams), "the segmenter does not fit the scorers")


def in_context(rows: Array, offsets: tuple[int, ...]) -> Array:
    """Each row replaced by those at the offsets from it, side by side. The first and last repeat."""
    around = np.clip(np.arange(len(rows))[:, None] + offsets, 0, len(rows) - 1)
    return np.asarray(rows[around].reshape(len(rows), len(offsets) * rows.shape[1]))


def held(marks: Array, steps: int) -> Array:
    """Marks that also hold for `steps` rows to either side."""
    spread = marks.copy()
    for shift in range(1, steps + 1):
        spread[shift:] |= marks[:-shift]
        spread[:-shift] |= marks[shift:]
    return spread
