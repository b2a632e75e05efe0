"""From a clip to its features."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from kinelex.errors import DamagedVideoError
from kinelex.features.cache import LARGEST_ENTRY, FeatureCache
from kinelex.features.points import Features, join
from kinelex.features.settings import Extractor, Stip, extractor
from kinelex.types import Clip, PathLike, as_clip
from kinelex.video import FrameBlock, read_frames

# glibc hands freed memory back to the system, and faults it in again for the next block of frames, unless it has seen
# a larger buffer freed (mallopt(3), "dynamic mmap threshold"). That cost a third of the time. This one is never touched.
np.empty(30 * 2**20, np.uint8)


def from_frames(blocks: Iterable[FrameBlock], settings: Extractor) -> Iterator[Features]:
    """Consecutive stretches of features. Those of a damaged video run up to the damage, which is then raised."""
    stream, damage = None, None
    try:
        for block in blocks:
            if stream is None:
                if isinstance(settings, Stip):
                    from kinelex.features.stip import StipStream

                    stream = StipStream(settings, block)
                else:
                    from kinelex.features.dense import DenseStream

                    stream = DenseStream(settings, block)
            yield stream.push(block)
    except DamagedVideoError as error:
        damage = error
    if stream is not None:
        yield stream.finish()
    if damage:
        raise damage


def stretches(
    clip: Clip, settings: Extractor, cache: FeatureCache | None = None, digest: str | None = None
) -> Iterator[Features]:
    """A clip's features as they are found, or from the cache. `digest` saves hashing the video again."""
    entry = cache.entry(clip, settings, digest) if cache else None
    if cache and entry and (known := cache.load(entry)) is not None:
        yield known
        return
    kept, size = [], 0
    for stretch in from_frames(read_frames(clip, settings.size, settings.rate), settings):
        size += stretch.nbytes
        if entry and size <= LARGEST_ENTRY:
            kept.append(stretch)
        else:
            kept.clear()
        yield stretch
    if cache and entry and kept:
        cache.store(entry, join(kept))


def extract(video: Clip | PathLike, features: str | Extractor = "stip", *, cache: bool = True) -> Features:
    """The local features of one video.

    Args:
        video: A path, or a `Clip`.
        features: `stip` or `dense`, or `Stip(...)` or `Dense(...)` with settings. By default interest points are
            found at the video's own size and rate.
        cache: Use the feature cache.
    """
    clip = as_clip(video)
    found = list(stretches(clip, extractor(features), FeatureCache() if cache else None))
    return replace(join(found), name=clip.name)
