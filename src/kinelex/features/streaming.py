"""From the frames of one decoding to the features of every view and extractor that it feeds."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kinelex.errors import DamagedVideoError, VideoError
from kinelex.features.base import Extraction, Extractor, Overview
from kinelex.features.light import REACH, LightFilter
from kinelex.features.points import BACKDROP_SIDE, Features
from kinelex.features.pretrained import Pretrained
from kinelex.types import FOLLOWING, Array, Cell, Clip, Crop
from kinelex.video import FrameBlock, View, overview, read_views

if TYPE_CHECKING:
    from kinelex.subjects.focus import Focus

_GLANCE_EVERY = 64  # frames between those that a backdrop is the mean of


class Feed(NamedTuple):
    """One extractor on one region, or on the box that follows a subject."""

    crop: Crop | Cell | None
    extractor: Extractor
    focus: "Focus | None" = None

    @property
    def view(self) -> View:
        return View(self.crop, self.extractor.size, self.extractor.rate, self.extractor.framing, self.focus)


def views_of(feeds: Sequence[Feed]) -> list[View]:
    """The views to decode. Extractors that take the same frames share one, with snapshots if any wants them."""
    spacings = {feed.view: feed.extractor.spacing for feed in feeds if isinstance(feed.extractor, Pretrained)}
    views = dict.fromkeys(feed.view for feed in feeds)
    return [view._replace(snapshot_interval=spacings.get(view, 0)) for view in views]


def reach_of(extractor: Extractor) -> int:
    """Frames of the video to either side that a point depends on."""
    return extractor.reach + REACH if extractor.light else extractor.reach


def read_feeds(clip: Clip, feeds: Sequence[Feed]) -> Iterator[tuple[int, Features]]:
    """Consecutive stretches of each feed's features, with the feed's index. The clip's own view is ignored."""
    if any(feed.extractor.framing in FOLLOWING and not feed.focus for feed in feeds):
        raise VideoError(f"{clip.name}: no subject is followed in it, unlike in the other videos")
    views = views_of(feeds)
    return extract_feeds(feeds, read_views(clip, views), cache(partial(overview, clip, views)))


def extract_feeds(
    feeds: Sequence[Feed], blocks: Iterable[tuple[int, FrameBlock]], overviews: Callable[[], list[Array]] | None = None
) -> Iterator[tuple[int, Features]]:
    """The same from blocks of `views_of(feeds)`. A damaged video gives all up to the damage, which is then raised."""
    views = dict.fromkeys(feed.view for feed in feeds)
    branches = [
        _branches(feeds, view, partial(_own_overview, overviews, number) if overviews else None)
        for number, view in enumerate(views)
    ]
    damage = None
    try:
        for number, block in blocks:
            for branch in branches[number]:
                yield from branch.push(block)
    except DamagedVideoError as error:
        damage = error
    for own_branches in branches:
        for branch in own_branches:
            yield from branch.finish()
    if damage:
        raise damage


def _own_overview(overviews: Callable[[], list[Array]], number: int) -> Array:
    return overviews()[number]


def _branches(feeds: Sequence[Feed], view: View, own_overview: Overview | None) -> list["_Branch"]:
    """A view's extractors: those that take its light as it is, and those that take it evened out."""
    extractors = {index: feed.extractor for index, feed in enumerate(feeds) if feed.view == view}
    branches = []
    for light in (False, True):
        alike = {index: extractor for index, extractor in extractors.items() if extractor.light == light}
        if alike:
            branches.append(_Branch(alike, light, own_overview))
    return branches


class _Branch:
    """The extractors that take the very same frames, by their feed's index."""

    def __init__(self, extractors: dict[int, Extractor], light: bool, own_overview: Overview | None) -> None:
        self._extractors, self._overview = extractors, own_overview
        self._filter = LightFilter() if light else None
        self._extractions: dict[int, Extraction] = {}
        self._source_rate: float | None = None
        self._backdrop: Array = np.zeros((BACKDROP_SIDE, BACKDROP_SIDE), np.float32)
        self._glances = 0

    def push(self, block: FrameBlock) -> Iterator[tuple[int, Features]]:
        self._source_rate = block.source_rate
        if block.first % _GLANCE_EVERY == 0 or not self._glances:
            self._glances += 1
            self._backdrop = self._backdrop + (_coarse(block.frames[0]) - self._backdrop) / self._glances
        yield from self._extract(self._filter.push(block) if self._filter else [block])

    def finish(self) -> Iterator[tuple[int, Features]]:
        if self._filter:
            yield from self._extract(self._filter.finish())
        for index, extraction in self._extractions.items():
            yield index, self._described(extraction.finish())

    def _extract(self, blocks: Iterable[FrameBlock]) -> Iterator[tuple[int, Features]]:
        for block in blocks:
            for index, extractor in self._extractors.items():
                if index not in self._extractions:
                    self._extractions[index] = extractor.start(block, self._overview)
                stretch = self._extractions[index].push(block)
                if stretch.end > stretch.start:
                    yield index, self._described(stretch)

    def _described(self, stretch: Features) -> Features:
        return replace(stretch, source_rate=self._source_rate, backdrop=self._backdrop)


def _coarse(frame: Array) -> Array:
    """The mean of each part of a frame."""
    return np.asarray(_part_means(frame.shape[0]) @ frame @ _part_means(frame.shape[1]).T)


@lru_cache(maxsize=64)
def _part_means(length: int) -> Array:
    """`(parts, length)`: the matrix that takes the mean of each part along one axis."""
    starts = np.arange(BACKDROP_SIDE)[:, None] * length // BACKDROP_SIDE
    sizes = np.maximum(np.diff(starts, axis=0, append=length), 1)
    is_inside = (starts <= np.arange(length)) & (np.arange(length) < starts + sizes)
    return np.asarray(is_inside / sizes, np.float32)
