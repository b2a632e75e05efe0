"""Where a recording's steps and windows lie. It depends on no label."""

import math
from dataclasses import dataclass

import numpy as np

from kinelex._utils.archive import stored
from kinelex._utils.validation import require, require_number
from kinelex.encodings.base import Streams, extractors_of, network_of
from kinelex.features.spans import Planner
from kinelex.types import Array


@stored("scale", "length stride")
@dataclass(frozen=True)
class Scale:
    """Windows of `length` steps. Window `i` is centred on, and speaks for, the `stride` steps from `i · stride`."""

    length: int
    stride: int

    def __post_init__(self) -> None:
        require_number("a window's length", self.length, 1, 129, whole=True)
        require_number("a window's stride", self.stride, 1, 16, whole=True)
        require(self.length % (2 * self.stride) == self.stride, "a window must be an odd number of strides long")

    @property
    def overhang(self) -> int:
        """Steps that a window reaches past its own, to each side."""
        return (self.length - self.stride) // 2


@stored("grid", "step scales")
@dataclass(frozen=True)
class Grid:
    """Step `i` is the `step` seconds from `i · step`. Each of the `scales` lays windows over the steps."""

    step: float
    scales: tuple[Scale, ...]

    def __post_init__(self) -> None:
        require_number("step", self.step, 1e-3, 1e6)
        require(0 < len(self.scales) <= 8 and all(isinstance(s, Scale) for s in self.scales), "bad window lengths")
        require(self.period <= 64, "the windows' strides do not fit each other")

    @property
    def period(self) -> int:
        """Steps after which all scales begin a window together."""
        return math.lcm(*(scale.stride for scale in self.scales))

    @property
    def overhang(self) -> int:
        return max(scale.overhang for scale in self.scales)

    def planner(self, streams: Streams) -> Planner:
        steps = self.overhang + self.period * max(stream.extractor.pause for stream in streams)
        margin = steps * self.step + max(stream.encoding.reach for stream in streams)
        network = network_of(streams)
        return Planner(self.step, self.period, margin, extractors_of(streams), network.run if network else 1)

    def by_step(self, of_windows: list[Array], count: int) -> Array:
        """`(count, scales · columns)` from each scale's `(windows, columns)`, which start on the same step."""
        pairs = zip(of_windows, self.scales, strict=True)
        return np.concatenate([np.repeat(rows, scale.stride, axis=0)[:count] for rows, scale in pairs], axis=1)
