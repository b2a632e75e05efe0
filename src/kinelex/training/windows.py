"""Recordings as stored windows, on a fixed grid of spans and steps. Nothing here sees a label."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from kinelex._utils.archive import FileKind, fingerprint, stored
from kinelex._utils.cache import code_version
from kinelex._utils.parallel import map_threads
from kinelex.classify.channels import Channel
from kinelex.datasets.intervals import Intervals, intersect
from kinelex.encodings.base import Streams, channels_of, extractors_of
from kinelex.encodings.grid import Grid, Scale
from kinelex.encodings.reduction import Reduction, fit_reduction
from kinelex.encodings.stored import STREAM_CLASSES
from kinelex.encodings.windows import WindowPooler, Windows
from kinelex.errors import VideoError
from kinelex.features.points import Features
from kinelex.features.pretrained import Pretrained
from kinelex.features.reading import Job
from kinelex.features.settings import STEP_FRAMES, USUAL_RATE
from kinelex.features.spans import Planner, Span
from kinelex.methods.base import Sample, StreamPlan
from kinelex.training.clips import fit_streams
from kinelex.training.corpus import Corpus, Part, readable, with_points
from kinelex.training.examples import Row
from kinelex.training.recipe import Recipe
from kinelex.types import Array, Clip
from kinelex.video.reader import PastTheEndError

SCALES = (Scale(1, 1), Scale(9, 3), Scale(21, 3), Scale(45, 9))
SPAN_STEPS = 1440
_SAMPLED_SCALES = (Scale(3, 3), Scale(9, 9), Scale(27, 9))  # much like those, and cheaper
_SAMPLED_WINDOWS = 1500
_SAMPLED_STEPS = 16 * SPAN_STEPS  # the most that a dictionary is drawn from
_EXAMPLE_STEPS = 21  # what stands for a clip's length, where an encoding needs one
_MAKERS = ("features", "coding", "encodings", "methods", "training", "networks")


class RowSpan(NamedTuple):
    row: Row
    span: Span

    @property
    def part(self) -> Part:
        return Part(self.row, self.span.part)


@stored("encoder", "streams step reduction")
@dataclass(frozen=True, eq=False)
class Encoder:
    """From frames to stored windows."""

    streams: Streams
    step: float
    reduction: Reduction

    @property
    def channels(self) -> list[Channel]:
        return self.reduction.channels(channels_of(self.streams))

    @cached_property
    def digest(self) -> str:
        return fingerprint(self)


@stored("stored_windows", "first vectors lengths active backdrop source_rate end")
@dataclass(frozen=True, eq=False)
class StoredWindows:
    """The steps of one span from number `first` on, of a video that was read up to `end`."""

    first: int
    vectors: tuple[Array, ...]  # for each of `SCALES`, `(windows, d)` in half precision
    lengths: tuple[Array, ...]  # likewise, of each window's part of motion before it was reduced
    active: Array  # (steps, streams)
    backdrop: Array | None
    source_rate: float | None
    end: float

    @property
    def stop(self) -> int:
        return self.first + len(self.active)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (*self.vectors, *self.lengths, self.active))


_ENCODER = FileKind("encoder", 1, (Encoder, Reduction, *STREAM_CLASSES))
_WINDOWS = FileKind("windows", 1, (StoredWindows,))


def step_seconds(plans: Sequence[StreamPlan]) -> float:
    return STEP_FRAMES / (plans[0].extractor.rate or USUAL_RATE)


def spans_over(clip: Clip, length: float, wanted: Intervals, plans: Sequence[StreamPlan]) -> list[Span]:
    """The spans of the fixed grid that hold any of the `wanted` time. `length` is the video's seekable length."""
    grid = Grid(step_seconds(plans), SCALES)
    # The encodings are not fitted yet, so their reach is taken to be as long as it can usefully be.
    margin = (grid.overhang + _EXAMPLE_STEPS) * grid.step
    # That covers a network's reach too. Left out, it changes nothing in what the other streams learn from.
    extractors = tuple(plan.extractor for plan in plans if not isinstance(plan.extractor, Pretrained))
    planner = Planner(grid.step, grid.period, margin, extractors)
    spans = planner.spans(clip, length, SPAN_STEPS)
    if not length and wanted and wanted[-1][1] < math.inf:  # read from its beginning, but no further than needed
        spans = [planner.span(clip, spans[0].first, math.ceil(wanted[-1][1] / grid.step / SPAN_STEPS) * SPAN_STEPS)]
    return [s for s in spans if intersect(wanted, [(s.first * grid.step, (s.stop or math.inf) * grid.step)])]


def fit_encoder(
    corpus: Corpus, recipe: Recipe, plans: Sequence[StreamPlan], spans: Sequence[RowSpan], lengths: Sequence[float]
) -> Encoder:
    """Dictionaries and a reduction from a bounded sample of the spans, whose videos have these seekable `lengths`."""
    step = step_seconds(plans)
    sampled = _sampled(spans, lengths, step)
    settings = {n: v for n, v in recipe.method.settings().items() if n not in recipe.method.classifier_settings}
    extractors = [plan.extractor for plan in plans]
    key = (recipe.method.name, settings, recipe.seed, extractors, [s.part.key for s in sampled], code_version(*_MAKERS))
    cache = corpus.windows if all(span.row.identity for span in sampled) else None
    if cache and isinstance(known := cache.load(_ENCODER, key), Encoder):
        return known
    results = corpus.sample([span.part for span in sampled], plans)
    exists = [not _is_past_the_end(span, result) for span, result in zip(sampled, results, strict=True)]
    sampled = [span for span, kept in zip(sampled, exists, strict=True) if kept]
    points = readable((s.row for s in sampled), (result for result, kept in zip(results, exists, strict=True) if kept))
    samples = [Sample(with_points(points, stream), _EXAMPLE_STEPS * step, whole=False) for stream in range(len(plans))]
    streams = fit_streams(recipe.seed, (plans, samples))
    windows = _sample_windows(corpus, streams, step, sampled, recipe.seed)
    encoder = Encoder(streams, step, fit_reduction(windows, channels_of(streams), recipe.seed))
    if cache and all(span.row.identity and span.row.identity.is_current() for span in sampled):
        cache.store(_ENCODER, key, encoder, sum(axes.nbytes for axes in encoder.reduction.axes) + 2**20)
    return encoder


def _sampled(spans: Sequence[RowSpan], lengths: Sequence[float], step: float) -> list[RowSpan]:
    """Spans in an order that their frames alone decide, so that one span more seldom changes the choice."""

    def place(number: int) -> bytes:
        return hashlib.sha256(repr(spans[number].part.key).encode()).digest()

    chosen: list[RowSpan] = []
    steps = 0.0
    for number in sorted(range(len(spans)), key=place):
        span = spans[number].span
        chosen.append(spans[number])
        steps += min(lengths[number] / step - span.first, SPAN_STEPS) if lengths[number] else SPAN_STEPS / 8
        if steps >= _SAMPLED_STEPS:
            break
    return chosen


def _is_past_the_end(span: RowSpan, result: object) -> bool:
    """A header may claim more than the video holds."""
    return isinstance(result, PastTheEndError) and span.span.first > 0


def _sample_windows(corpus: Corpus, streams: Streams, step: float, spans: Sequence[RowSpan], seed: int) -> Array:
    quota = -(-_SAMPLED_WINDOWS // len(spans))
    sampler = partial(_WindowSampler, streams, Grid(step, _SAMPLED_SCALES), quota, seed)
    jobs = [Job(span.part, extractors_of(streams), partial(sampler, span)) for _, span in spans]
    results = corpus.run([span.part for span in spans], jobs, "Sampling windows")
    return np.concatenate(readable((span.row for span in spans), results))


class _WindowSampler:
    """A consumer of features that keeps `quota` windows at random, those that are not empty first."""

    def __init__(self, streams: Streams, grid: Grid, quota: int, seed: int, span: Span) -> None:
        self._pooler, self._quota = WindowPooler(streams, grid, span.first, span.stop), quota
        self._random = np.random.default_rng([seed, span.first])
        self._keys = np.full(quota, np.inf)
        self._kept = np.zeros((quota, sum(stream.length for stream in streams)), np.float16)
        # A network describes even an empty room, and must not change what the other channels are reduced by.
        self._telling = sum(channel.length for channel in channels_of(streams) if not channel.is_costly)

    def push(self, stream: int, stretch: Features) -> None:
        self._offer(self._pooler.push(stream, stretch))

    def finish(self, error: VideoError | None) -> Array | VideoError:
        self._offer(self._pooler.finish())
        return error or self._kept[self._keys < np.inf]

    def _offer(self, batches: Iterable[Windows]) -> None:
        for windows in batches:
            for vector in (vector for vectors in windows.vectors for vector in vectors.whole()):
                key, worst = self._random.random(), int(self._keys.argmax())
                if key < self._keys[worst] and not vector[: self._telling].any():
                    key += 1
                if key < self._keys[worst]:
                    self._keys[worst], self._kept[worst] = key, vector


def encode(corpus: Corpus, wanted: Sequence[tuple[Encoder, RowSpan]]) -> list[StoredWindows | None]:
    """Each span's windows under its encoder, from the cache or made now. None for a span past its video's end."""
    cache = corpus.windows
    keys = [(e.digest, s.part.key, s.span.first, s.span.stop, code_version(*_MAKERS)) for e, s in wanted]
    found: list[Any] = list(map_threads(lambda key: cache and cache.load(_WINDOWS, key), keys))
    missing = [number for number, windows in enumerate(found) if not isinstance(windows, StoredWindows)]
    jobs = [_encoding_job(*wanted[number]) for number in missing]
    for result, number in zip(corpus.run([wanted[n][1].part for n in missing], jobs, "Encoding"), missing, strict=True):
        span = wanted[number][1]
        found[number] = None if _is_past_the_end(span, result) else result
        if cache and isinstance(result, StoredWindows) and span.row.identity and span.row.identity.is_current():
            cache.store(_WINDOWS, keys[number], result, result.nbytes)
    return readable((span.row for _, span in wanted), found)


def _encoding_job(encoder: Encoder, span: RowSpan) -> Job[StoredWindows | VideoError]:
    return Job(span.span.part, extractors_of(encoder.streams), partial(_Reducer, encoder, span.span))


class _Reducer:
    """A consumer of features that makes a span's stored windows."""

    def __init__(self, encoder: Encoder, span: Span) -> None:
        self._encoder = encoder
        self._pooler = WindowPooler(encoder.streams, Grid(encoder.step, SCALES), span.first, span.stop)
        no_vectors = np.empty((0, sum(channel.length for channel in encoder.channels)), np.float16)
        self._vectors = [[no_vectors] for _ in SCALES]
        self._lengths = [[np.empty(0, np.float16)] for _ in SCALES]
        self._active = [np.empty((0, len(encoder.streams)), bool)]
        self._stored = StoredWindows(span.first, (), (), self._active[0], None, None, 0.0)

    def push(self, stream: int, stretch: Features) -> None:
        if stream == 0:
            self._stored = replace(self._stored, backdrop=stretch.backdrop, source_rate=stretch.source_rate)
        self._reduce(self._pooler.push(stream, stretch))

    def finish(self, error: VideoError | None) -> StoredWindows | VideoError:
        if error:
            return error
        self._reduce(self._pooler.finish())
        return replace(
            self._stored,
            vectors=tuple(map(np.concatenate, self._vectors)),
            lengths=tuple(map(np.concatenate, self._lengths)),
            active=np.concatenate(self._active),
            end=self._pooler.end,
        )

    def _reduce(self, batches: Iterable[Windows]) -> None:
        for windows in batches:
            self._active.append(windows.active)
            for scale, vectors in enumerate(own.whole() for own in windows.vectors):
                motion = vectors[:, : self._encoder.streams[0].length]
                self._lengths[scale].append(np.sqrt(np.einsum("ij,ij->i", motion, motion)).astype(np.float16))
                self._vectors[scale].append(self._encoder.reduction.reduce(vectors).astype(np.float16))
