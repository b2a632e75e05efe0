"""The one planner of spans: the parts that a recording is read in, each giving what one pass over it would."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from kinelex.errors import VideoError
from kinelex.features.base import Extractor
from kinelex.features.streaming import reach_of
from kinelex.types import Clip
from kinelex.video import header

_BLOCK = 16  # frames; the reader's blocks, and so the extractors' cells, fall alike when reading starts on one
_SLOWEST = 10.0  # frames a second, assumed for margins when an extractor keeps each video's own rate


@dataclass(frozen=True, eq=False)
class Span:
    """Steps `first` up to `stop` (None is the end), and the `part` of the video that is read for them."""

    part: Clip
    first: int
    stop: int | None


@dataclass(frozen=True)
class Planner:
    """Steps are `step` seconds long, and each depends on the `extractors`' points within `margin` seconds.

    Spans begin on multiples of `period` steps, and their reading on multiples of `run` frames.
    """

    step: float
    period: int
    margin: float
    extractors: tuple[Extractor, ...]
    run: int = 1

    def spans(self, clip: Clip, length: float, steps: int) -> list[Span]:
        """Cut a clip on the multiples of `steps`. `length` is its video's `seekable_length`."""
        steps = max(math.ceil(steps / self.period), 1) * self.period
        first = self.first_step(clip)
        # A last span too short to repay its margins goes with the one before.
        last = math.floor(min(length, clip.end or math.inf) / self.step) - steps // 4
        edges = [first, *range((first // steps + 1) * steps, last, steps), None]
        return [self.span(clip, start or 0, stop) for start, stop in pairwise(edges)]

    def first_step(self, clip: Clip) -> int:
        return math.floor((clip.start or 0.0) / self.step + 1e-9) // self.period * self.period

    def span(self, clip: Clip, first: int, stop: int | None) -> Span:
        rate = self.extractors[0].rate or _SLOWEST
        margin = self.margin + (max(map(reach_of, self.extractors)) + _BLOCK) / rate
        start = math.floor((first * self.step - margin) * rate / self.run) * self.run / rate
        start = max(start, clip.start or 0.0)
        start = math.floor(start * rate / _BLOCK) * _BLOCK / rate
        end = min(math.inf if stop is None else stop * self.step + margin, clip.end or math.inf)
        return Span(replace(clip, start=start or None, end=None if end == math.inf else end), first, stop)


def seekable_lengths(clips: Sequence[Clip]) -> list[float]:
    """The seconds that each clip's video claims to last, or 0 where it can only be read from its beginning."""
    keys = [(clip.path or id(clip.source), clip.fps) for clip in clips]
    distinct = dict(zip(keys, clips, strict=True))
    lengths = {key: _seekable_length(clip) for key, clip in distinct.items()}
    return [lengths[key] for key in keys]


def _seekable_length(clip: Clip) -> float:
    try:
        claimed = header(clip)
    except VideoError:  # reading it will say why
        return 0.0
    return (claimed.duration or 0.0) if claimed.seekable else 0.0
