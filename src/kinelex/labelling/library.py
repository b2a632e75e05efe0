"""The stored windows of all the views, which arrive span by span while a person is already at work."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

import numpy as np

from kinelex._utils.parallel import map_threads, workers
from kinelex._utils.progress import Advance, showing, warn
from kinelex.classify.channels import channel_slices
from kinelex.datasets.dataset import Recording
from kinelex.datasets.intervals import ALL_TIME, Intervals, intersect, union
from kinelex.errors import VideoError
from kinelex.features.spans import seekable_lengths
from kinelex.labelling.views import OpenView
from kinelex.training.corpus import Corpus, UnreadableError
from kinelex.training.examples import Row, TrainingSet
from kinelex.training.recipe import Recipe
from kinelex.training.scoring import by_window
from kinelex.training.windows import (
    SCALES,
    Encoder,
    RowSpan,
    StoredWindows,
    encode,
    fit_encoder,
    spans_over,
    step_seconds,
)
from kinelex.types import Array
from kinelex.video.identity import identify

PERIOD = math.lcm(*(scale.stride for scale in SCALES))
STRETCH_STEPS = 18
_LOOK_SCALE = 2  # whose windows are about as long as a stretch


@dataclass(frozen=True, eq=False)
class EncodedSpan:
    view: OpenView
    windows: StoredWindows

    @cached_property
    def looks(self) -> Array:
        """`(stretches, d)`: what each stretch of the fixed grid looks like. A last, shorter one is included."""
        vectors = self.windows.vectors[_LOOK_SCALE]
        each = STRETCH_STEPS // SCALES[_LOOK_SCALE].stride
        counts = by_window(np.ones(len(vectors), np.float32), each)
        return np.asarray(by_window(vectors.astype(np.float32), each) / counts[:, None])


class Library:
    """`encode` fills it, in any thread. `progress` is what it is doing, and the share of that which is done."""

    def __init__(self, views: Sequence[OpenView], recipe: Recipe) -> None:
        self.views, self.recipe = views, recipe
        self._plans = recipe.streams(TrainingSet(tuple(Row(view.clip, None) for view in views)))
        self.step = step_seconds(self._plans)
        self.encoder: Encoder | None = None
        self.rows: dict[OpenView, Row] = {}
        self.spans: dict[OpenView, list[EncodedSpan]] = {view: [] for view in views}
        self.problems: dict[OpenView, str] = {}
        self.progress = ("Opening videos", 0.0)
        self.is_complete = False
        self.version = 0
        self._lock = threading.Lock()

    def all_spans(self) -> list[EncodedSpan]:
        return [span for own in self.spans.values() for span in own]

    def encode(self, cancelled: Callable[[], bool] = lambda: False) -> None:
        """A video that turns out to be unreadable is left out from there on, and listed in `problems`."""
        with self._lock:
            if self.is_complete:
                return
            videos = {view.key.path: view.clip for view in self.views}
            identities = dict(zip(videos, map_threads(identify, list(videos.values())), strict=True))
            self.rows = {view: Row(view.clip, identities[view.key.path]) for view in self.views}
            lengths = dict(zip(self.views, seekable_lengths([view.clip for view in self.views]), strict=True))
            planned = {
                view: [RowSpan(row, span) for span in spans_over(view.clip, lengths[view], ALL_TIME, self._plans)]
                for view, row in self.rows.items()
            }
            corpus = Corpus(self.recipe.cache)
            with showing(self._bar):
                self.encoder = self.encoder or self._fit_encoder(corpus, planned, lengths)
            self.spans = {view: [] for view in self.views}
            self._encode_spans(corpus, self.encoder, planned, cancelled)

    @contextmanager
    def _bar(self, title: str, total: int) -> Iterator[Advance]:
        def advance() -> None:
            self.progress = (title, self.progress[1] + 1 / total)

        self.progress = (title, 0.0)
        yield advance

    def _fit_encoder(
        self, corpus: Corpus, planned: dict[OpenView, list[RowSpan]], lengths: dict[OpenView, float]
    ) -> Encoder:
        while usable := [view for view in self.views if view not in self.problems]:
            spans = [span for view in usable for span in planned[view]]
            span_lengths = [lengths[view] for view in usable for _ in planned[view]]
            try:
                return fit_encoder(corpus, self.recipe, self._plans, spans, span_lengths)
            except UnreadableError as unreadable:
                self._leave_out(unreadable)
        raise VideoError("\n  ".join(["no video can be read to its end:", *self.problems.values()]))

    def _leave_out(self, unreadable: UnreadableError) -> None:
        for view, row in self.rows.items():
            if row in unreadable.errors:
                self.problems[view] = str(unreadable.errors[row])
                warn(f"The model leaves out {self.problems[view]}")

    def _encode_spans(
        self, corpus: Corpus, encoder: Encoder, planned: dict[OpenView, list[RowSpan]], cancelled: Callable[[], bool]
    ) -> None:
        """Every video's first span comes before any second one, and views of the same frames are read together."""
        decodings: dict[object, list[tuple[OpenView, RowSpan]]] = {}
        for turn in zip_longest(*planned.values()):
            for view, span in zip(planned, turn, strict=True):
                if span is not None:
                    decodings.setdefault((view.key.path, span.span.first), []).append((view, span))
        waiting, size = list(decodings.values()), 2 * workers()
        for at in range(0, len(waiting), size):
            if cancelled():
                return
            self.progress = ("Encoding", at / len(waiting))
            self._encode_batch(corpus, encoder, [pair for pairs in waiting[at : at + size] for pair in pairs])
        self.is_complete = True
        self.version += 1

    def _encode_batch(self, corpus: Corpus, encoder: Encoder, batch: list[tuple[OpenView, RowSpan]]) -> None:
        batch = [(view, span) for view, span in batch if view not in self.problems]
        try:
            results = encode(corpus, [(encoder, span) for _, span in batch])
        except UnreadableError as unreadable:
            self._leave_out(unreadable)
            self._encode_batch(corpus, encoder, batch)
            return
        for (view, _), windows in zip(batch, results, strict=True):
            if windows is not None and len(windows.active):
                self.spans[view] = [*self.spans[view], EncodedSpan(view, windows)]
        self.version += 1

    def training_row(self, view: OpenView, recording: Recording) -> Row:
        return replace(self.rows[view], annotated=recording)

    def around(self, view: OpenView, time: Intervals) -> list[StoredWindows]:
        """The windows in and just beside some time, so that a fit costs no more for all the footage around it."""
        period = PERIOD * self.step
        margin = 2 * self.step
        periods = union((math.floor((a - margin) / period), math.ceil((b + margin) / period)) for a, b in time)
        steps = [(first * PERIOD, stop * PERIOD) for first, stop in periods]
        return [
            _cut(span.windows, int(first), int(stop))
            for span in self.spans[view]
            for first, stop in intersect(steps, [(span.windows.first, span.windows.stop)])
        ]

    def comparable(self, looks: Array) -> Array:
        """Looks in which every channel has the same spread, so that distances between them mean something."""
        assert self.encoder is not None
        centred = looks - looks.mean(axis=0)
        for columns in channel_slices([channel.length for channel in self.encoder.channels]):
            centred[:, columns] /= max(float(np.sqrt(centred[:, columns].var(axis=0).sum())), 1e-6)
        return np.asarray(centred)


def _cut(windows: StoredWindows, first: int, stop: int) -> StoredWindows:
    start, end = first - windows.first, stop - windows.first
    rows = [slice(start // scale.stride, -(-end // scale.stride)) for scale in SCALES]
    return replace(
        windows,
        first=first,
        vectors=tuple(own[kept] for own, kept in zip(windows.vectors, rows, strict=True)),
        lengths=tuple(own[kept] for own, kept in zip(windows.lengths, rows, strict=True)),
        active=windows.active[start:end],
    )
