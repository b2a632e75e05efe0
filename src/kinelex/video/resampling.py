"""From a source's pictures to each view's frames, at a steady rate and the working size, in small blocks."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from kinelex._utils.jit import kernel
from kinelex.errors import DamagedVideoError, VideoError
from kinelex.types import Array, Clip
from kinelex.video.boxes import BoxCutter, cutter
from kinelex.video.resize import Resizer
from kinelex.video.source import Layout, Picture, View, known_rate

if TYPE_CHECKING:
    from kinelex.subjects.focus import Focus

_LONGEST_BLEND = 0.25  # seconds; over a longer pause the picture holds, as it does in a player
_SNAP = 0.05  # of a frame; containers round timestamps
_LARGE_FRAME = 2**18  # pixels; larger frames come in shorter blocks
_TIME = attrgetter("time")


class FrameBlock(NamedTuple):
    """Grey frames `(t, y, x)` from 0 to 1. Frame `i` shows the time `(first + i) / rate`.

    `grain` is the step between two grey levels of the source, and `source_rate` its own frames a second.
    `focus` is the subject that the frames follow, if any. `snapshots` are RGB pictures of some frames, by their `i`.
    """

    first: int
    frames: Array
    rate: float
    grain: float = 1 / 255
    source_rate: float | None = None
    focus: "Focus | None" = None
    snapshots: tuple[tuple[int, Array], ...] = ()

    @property
    def last_time(self) -> float:
        return (self.first + len(self.frames) - 1) / self.rate


type Batch = list[tuple[int, FrameBlock]]  # blocks, each with the index of its view


class PastTheEndError(VideoError):
    """A clip starts after its video has ended."""


class _Playable(Protocol):
    """What files and live sources have in common."""

    name: str
    rate: float | None

    def pictures(self, start: float = 0.0) -> Iterator[Picture]: ...


def resample(source: _Playable, clip: Clip, views: Mapping[int, View]) -> Iterator[Batch]:
    """The blocks that end on each frame. They end on multiples of their length, wherever reading began."""
    source_rate = known_rate(source.name, source.rate)
    _keep_freed_memory()
    by_rate: dict[float, dict[int, View]] = {}
    for index, view in views.items():
        by_rate.setdefault(view.rate or source_rate, {})[index] = view
    resamplers = [_Resampler(source, clip, rate, own) for rate, own in by_rate.items()]
    damage = None
    try:
        yield from _play(source, 1 / source_rate, clip, resamplers)
    except DamagedVideoError as error:
        damage = error
    unfinished = [item for resampler in resamplers for item in resampler.flush()]
    if unfinished:
        yield sorted(unfinished, key=lambda item: item[1].last_time)
    if damage:
        raise damage


@cache
def _keep_freed_memory() -> None:
    """glibc hands freed memory back to the system, and faults it in again for the next block of frames, unless it has
    seen a larger buffer freed (mallopt(3), "dynamic mmap threshold"). That is a third of the time.
    """
    np.empty(30 * 2**20, np.uint8)  # never touched, so it costs nothing


class _Still:
    """A picture that is loaded when a view first needs it, so that skipped ones cost only their decoding."""

    def __init__(self, picture: Picture) -> None:
        self.time, self.picture = picture.time, picture
        self._loaded: tuple[Array, Layout] | None = None
        self.shrunk: dict[float, list[Array]] = {}  # the frames of the views at each rate

    def load(self) -> tuple[Array, Layout]:
        self._loaded = self._loaded or self.picture.load()
        return self._loaded


class _Resampler:
    """Fills the blocks of the views that share a rate."""

    def __init__(self, source: _Playable, clip: Clip, rate: float, views: Mapping[int, View]) -> None:
        self._source, self.rate, self._views = source, rate, views
        self.first = self.next = math.ceil((clip.start or 0.0) * rate - _SNAP)
        self._stop = math.inf if clip.end is None else max(clip.end * rate - _SNAP, self.first + 0.5)
        self.time = self.next / rate  # of the next frame; infinite after the last
        self._resizers: list[BoxCutter | Resizer] = []
        self._blocks: list[FrameBlock | None] = [None] * len(views)

    def is_due(self, before: _Still, until: float) -> bool:
        """Whether the next frame falls between a picture and the time of the one after it."""
        return self.time < until - _SNAP * min(until - before.time, _LONGEST_BLEND)

    def advance(self, before: _Still, after: _Still | None, until: float) -> Batch:
        """Add the next frame, and give the blocks that it fills. Blending the two pictures keeps motion even."""
        share = 1 - (until - self.time) / min(until - before.time, _LONGEST_BLEND)
        frames = self._shrink(before)
        following = None if after is None or share < _SNAP else self._shrink(after)
        return self._add(before.picture, frames, following, share)

    def flush(self) -> Batch:
        """The blocks that are not full."""
        blocks = zip(self._views, self._blocks, strict=True)
        return [(i, block._replace(frames=block.frames[: self.next - block.first])) for i, block in blocks if block]

    def _shrink(self, still: _Still) -> list[Array]:
        if self.rate not in still.shrunk:
            plane, layout = still.load()
            self._resizers = self._resizers or [
                cutter(self._source.name, layout, view) for view in self._views.values()
            ]
            still.shrunk[self.rate] = [resizer(plane, layout, still.time) for resizer in self._resizers]
        return still.shrunk[self.rate]

    def _add(self, picture: Picture, frames: list[Array], following: list[Array] | None, share: float) -> Batch:
        full = []
        for slot, (index, view) in enumerate(self._views.items()):
            block = self._blocks[slot] or self._new_block(self._resizers[slot], view)
            row = self.next - block.first
            if view.snapshot_interval and (self.next == self.first or self.next % view.snapshot_interval == 0):
                block = self._with_snapshot(block, view, picture)
            if following:
                _blend(frames[slot], following[slot], share, block.frames[row])
            else:
                block.frames[row] = frames[slot]
            is_full = row + 1 == len(block.frames)
            self._blocks[slot] = None if is_full else block
            if is_full:
                full.append((index, block))
        self.next += 1
        self.time = self.next / self.rate if self.next < self._stop else math.inf
        return full

    def _with_snapshot(self, block: FrameBlock, view: View, picture: Picture) -> FrameBlock:
        from kinelex.video.painting import snapshot  # Pillow is slow to import

        taken = (self.next - block.first, snapshot(self._source.name, view, picture))
        return block._replace(snapshots=(*block.snapshots, taken))

    def _new_block(self, resizer: BoxCutter | Resizer, view: View) -> FrameBlock:
        length = 16 if math.prod(resizer.shape) <= _LARGE_FRAME else 4
        frames = np.empty((length - self.next % length, *resizer.shape), np.float32)
        return FrameBlock(self.next, frames, self.rate, resizer.grain, self._source.rate, view.focus)


def _play(source: _Playable, interval: float, clip: Clip, resamplers: list[_Resampler]) -> Iterator[Batch]:
    start = min(resampler.first / resampler.rate for resampler in resamplers)
    seen, until = 0, 0.0
    for before, after in _neighbours(map(_Still, source.pictures(start))):
        seen += 1
        if after is None and seen == 1 and start == 0:
            continue
        until = after.time if after else before.time + interval
        while (due := min(resamplers, key=_TIME)).is_due(before, until):
            if batch := due.advance(before, after, until):
                yield batch
        if due.time == math.inf:
            return
    if seen == 1 and start == 0:
        raise VideoError(f"{source.name}: a single frame, in which nothing can move")
    if all(resampler.next == resampler.first for resampler in resamplers):
        raise PastTheEndError(f"{source.name}: it ends at {until:.2f} s, before the start at {clip.start} s")


def _neighbours(stills: Iterable[_Still]) -> Iterator[tuple[_Still, _Still | None]]:
    """Each picture with the next one, or with None where the video ends or breaks."""
    previous = None
    try:
        for still in stills:
            if previous:
                yield previous, still
            previous = still
    except DamagedVideoError:
        if previous:
            yield previous, None
        raise
    if previous:
        yield previous, None


@kernel
def _blend(first: Array, second: Array, share: float, out: Array) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            out[y, x] = first[y, x] + np.float32(share) * (second[y, x] - first[y, x])
