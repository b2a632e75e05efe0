"""What every method offers for turning features into a pooled vector.

`statistics` sums up the points of each bin; statistics `merge` by sum or max; and `finish`
turns the merged statistics of a clip's `parts` in time into its vector. A point's code never depends on the window
it falls in, so timelines and explanations need nothing else.
"""

from dataclasses import dataclass
from typing import Protocol

from kinelex._utils.archive import stored
from kinelex._utils.validation import require
from kinelex.classify.channels import Channel
from kinelex.features.base import Extractor
from kinelex.features.points import Features
from kinelex.features.pretrained import Pretrained
from kinelex.types import Array


class Encoding(Protocol):
    @property
    def merge(self) -> str:
        """`sum` or `max`."""

    @property
    def parts(self) -> int:
        """Blocks in time."""

    @property
    def reach(self) -> float:
        """Seconds to either side in which other points affect a point's code."""

    @property
    def channels(self) -> tuple[Channel, ...]:
        """The parts of the pooled vector."""

    def check(self, extractor: Extractor) -> None:
        """Refuse an extractor whose descriptors do not fit."""

    def active(self, features: Features) -> Array:
        """Which points show that something is going on. Others may only describe."""

    def statistics(self, features: Features, bins: Array, count: int, whole: bool) -> Array:
        """`(count, s)`. Points whose bin is not below `count`, or is negative, are only context.

        `whole` says that the features are an entire clip, not a stretch of a recording.
        """

    def finish(self, merged: Array) -> Array:
        """`(n, parts, s)` to `(n, d)`."""


@stored("stream", "extractor encoding")
@dataclass(frozen=True, eq=False)
class Stream:
    """One way from frames to a part of the pooled vector. A model's first stream is that of motion."""

    extractor: Extractor
    encoding: Encoding

    def __post_init__(self) -> None:
        require(isinstance(self.extractor, Extractor), "a stream's extractor is of the wrong kind")
        self.encoding.check(self.extractor)

    @property
    def length(self) -> int:
        return sum(channel.length for channel in self.encoding.channels)


Streams = tuple[Stream, ...]


def channels_of(streams: Streams) -> list[Channel]:
    return [channel for stream in streams for channel in stream.encoding.channels]


def extractors_of(streams: Streams) -> tuple[Extractor, ...]:
    return tuple(stream.extractor for stream in streams)


def network_of(streams: Streams) -> Pretrained | None:
    """A pretrained network's stream is always the last."""
    return last if isinstance(last := streams[-1].extractor, Pretrained) else None


def merged(encoding: Encoding, statistics: Array) -> Array:
    """Rows of statistics as one."""
    return statistics.sum(axis=0) if encoding.merge == "sum" else statistics.max(axis=0)
