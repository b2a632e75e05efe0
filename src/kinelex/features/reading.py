"""The one way that videos' features reach whatever uses them: in parallel, through the cache, decoding each once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

from kinelex._utils.cache import Cache, code_version
from kinelex._utils.parallel import PortableClip, in_order, map_as_finished
from kinelex.errors import DamagedVideoError, VideoError
from kinelex.features.base import Extractor
from kinelex.features.points import Features, Video, join, no_points
from kinelex.features.spilling import Spilled
from kinelex.features.storage import FEATURE_FILE
from kinelex.features.streaming import Feed, read_feeds
from kinelex.types import Clip
from kinelex.video.identity import Identity, identify

_LARGEST_ENTRY = 2**28  # bytes of features that one decoding holds back for the cache


class Consumer[Result](Protocol):
    """Takes the features of one view. Each stream's stretches come in order; the streams need not keep pace."""

    def push(self, stream: int, stretch: Features) -> None: ...

    def finish(self, error: VideoError | None) -> Result:
        """`error` says why the features stopped early, if they did."""


@dataclass(frozen=True, eq=False)
class Job[Result]:
    """A view to read with each of the `extractors`. `consumer` is called where the reading is done."""

    video: Video | Spilled
    extractors: tuple[Extractor, ...]
    consumer: Callable[[], Consumer[Result]]
    identity: Identity | None = None  # saves hashing the video again


def run_jobs[Result](jobs: Sequence[Job[Result]], cache: Cache | None, title: str | None = None) -> Iterator[Result]:
    """Each job's result, in order. Jobs on the same frames of a video share one decoding, whatever their crops."""
    return in_order(jobs_as_finished(jobs, cache, title))


def jobs_as_finished[Result](
    jobs: Sequence[Job[Result]], cache: Cache | None, title: str | None = None, *, are_long: bool = False
) -> Iterator[tuple[int, Result]]:
    """The same results with their jobs' numbers, none held back behind a slower one."""
    sharing: dict[object, list[int]] = {}
    for number, job in enumerate(jobs):
        sharing.setdefault(_decoding_key(job.video), []).append(number)
        if isinstance(job.video, Features):
            job.video.require_settings(job.extractors[0])
    groups = list(sharing.values())
    tasks = [_Task.of([jobs[number] for number in numbers]) for numbers in groups]
    for group, results in map_as_finished(partial(_run, cache), tasks, title, are_long=are_long):
        yield from zip(groups[group], results, strict=True)


def _decoding_key(video: Video | Spilled) -> object:
    if not isinstance(video, Clip):
        return id(video)
    return video.path or id(video.source), video.start, video.end, video.fps


@dataclass(frozen=True, eq=False)
class _Task:
    jobs: list[Job[Any]]
    clip: PortableClip | None

    @classmethod
    def of(cls, jobs: list[Job[Any]]) -> "_Task":
        return cls(jobs, PortableClip(jobs[0].video) if isinstance(jobs[0].video, Clip) else None)


def _run(cache: Cache | None, task: _Task) -> list[Any]:
    consumers = [job.consumer() for job in task.jobs]
    listeners: dict[Feed, list[tuple[Consumer[Any], int]]] = {}
    for job, consumer in zip(task.jobs, consumers, strict=True):
        for stream, extractor in enumerate(job.extractors):
            feed = Feed(getattr(job.video, "crop", None), extractor, getattr(job.video, "focus", None))
            listeners.setdefault(feed, []).append((consumer, stream))
    feeds = list(listeners)
    error = None
    try:
        for index, stretch in _stretches(task, feeds, cache):
            for consumer, stream in listeners[feeds[index]]:
                consumer.push(stream, stretch)
    except DamagedVideoError as damage:
        error = damage
    except VideoError as refusal:
        if len({(feed.crop, feed.focus) for feed in feeds}) > 1:  # a crop that does not fit must not fail the others
            return [result for job in task.jobs for result in _run(cache, replace(task, jobs=[job]))]
        return [consumer.finish(refusal) for consumer in consumers]
    return [consumer.finish(error) for consumer in consumers]


def _stretches(task: _Task, feeds: list[Feed], cache: Cache | None) -> Iterator[tuple[int, Features]]:
    video = task.jobs[0].video
    if isinstance(video, Spilled):
        by_extractor = {features.settings: features for features in video.load()}
        return enumerate(by_extractor[feed.extractor] for feed in feeds)
    if isinstance(video, Features):
        return enumerate(video if feed.extractor.kind == video.kind else _blank(video, feed) for feed in feeds)
    assert task.clip is not None
    clip = task.clip.clip()
    identity = cache and (task.jobs[0].identity or identify(clip))
    return _through_cache(clip, feeds, cache, identity) if cache and identity else read_feeds(clip, feeds)


def _blank(features: Features, feed: Feed) -> Features:
    """Extracted features are one stream. Any other finds nothing in them."""
    nothing = no_points(feed.extractor, features.height, features.width, features.rate)
    return replace(nothing, start=features.start, end=features.end)


def _through_cache(clip: Clip, feeds: list[Feed], cache: Cache, identity: Identity) -> Iterator[tuple[int, Features]]:
    frames = identity.key(replace(clip, crop=None, focus=None))
    version = code_version("features", "subjects", "networks")
    keys = [(frames, feed.crop, feed.focus and feed.focus.digest, feed.extractor, version) for feed in feeds]
    missing = []
    for index, key in enumerate(keys):
        if known := cache.load(FEATURE_FILE, key):
            yield index, known[0]
        else:
            missing.append(index)
    if not missing:
        return
    held: dict[int, list[Features]] = {}
    size = 0
    for number, stretch in read_feeds(clip, [feeds[index] for index in missing]):
        size += stretch.nbytes
        held.setdefault(missing[number], []).append(stretch)
        if size > _LARGEST_ENTRY:
            held.clear()
        yield missing[number], stretch
    if identity.is_current():
        for index, stretches in held.items():
            whole = join(stretches)
            cache.store(FEATURE_FILE, keys[index], [whole], whole.nbytes)
