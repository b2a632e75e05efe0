"""Which places spoke for a label and which against it: how the model's score changes without a place's points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kinelex._utils.validation import require
from kinelex.applying.clips import predict_pooled
from kinelex.applying.inputs import refusals, warn_if_unlike
from kinelex.applying.recordings import detect_recordings
from kinelex.classify.channels import channel_slices
from kinelex.coding.pooling import block_numbers
from kinelex.encodings.base import Encoding, merged
from kinelex.encodings.clips import ClipPooler, PooledClip, part_numbers
from kinelex.encodings.pieces import Pieces
from kinelex.errors import VideoError
from kinelex.features.followed import POSTURE_GRID, Movement, Posture
from kinelex.features.points import Features, join
from kinelex.features.streaming import Feed, read_feeds
from kinelex.model.model import Model
from kinelex.timeline.events import Rules
from kinelex.types import Array, Clip, Event

_ROWS = 6  # of places; they are about square
_MOMENT = 8  # frames in a place
_LONGEST_CLIP = 5  # windows; a longer video is a recording, and is explained event by event
_SHORTEST_RECORDING = 15.0  # seconds
_BATCH = 64


@dataclass(frozen=True, eq=False)
class Explanation:
    """The `verdicts` on a video (one for a clip, the events for a recording), and the places behind them.

    Row `i` of `places` is `(start, end, top, left, bottom, right)`, in seconds and in fractions of the picture (of the
    crop, if any). `effects[i]` is how far the label's score falls, beside the other labels' mean, without that place's
    points: above 0 speaks for the label, below 0 against. `streams[i]` is the kind of features it is about, such as
    `dense`, `shape` or `posture`. For a followed subject the picture is its box, which `head_up` says was turned.
    """

    clip: Clip
    verdicts: tuple[Event, ...]
    places: Array
    effects: Array
    streams: Array
    head_up: bool = False


_Effects = tuple[Array, Array, Array]  # places, their effects, and their stream's kind


def explain(model: Model, clip: Clip, label: str | None = None) -> Explanation:
    """Explain the model's label for a clip, or another `label`. For a recording, each event (of that `label`)."""
    require(label is None or label in model.labels, f"the model knows {', '.join(model.labels)}; not {label!r}")
    if refusal := refusals(model, [clip])[0]:
        raise refusal
    if streams := _short_features(model, clip):
        verdicts = _clip_verdicts(model, clip, streams, label)
        found = [part for verdict in verdicts for part in _place_effects(model, streams, verdict.label, whole=True)]
    else:
        (timeline,) = detect_recordings(model, [clip], Rules())
        if timeline.error:
            raise VideoError(timeline.error)
        verdicts = [event for event in timeline.events if label in (None, event.label)]
        found = list(_event_effects(model, clip, verdicts))
    nothing = (np.empty((0, 6)), np.empty(0), np.empty(0, str))
    places, effects, kinds = (np.concatenate(column) for column in zip(nothing, *found, strict=True))
    return Explanation(clip, tuple(verdicts), places, effects, kinds, head_up=model.framing == "head-up")


def _read(model: Model, clip: Clip) -> Iterator[tuple[int, Features]]:
    return read_feeds(clip, [Feed(clip.crop, extractor, clip.focus) for extractor in model.extractors])


def _short_features(model: Model, clip: Clip) -> list[Features] | None:
    """Each stream's features, unless the video is a recording."""
    held: list[list[Features]] = [[] for _ in model.streams]
    for stream, stretch in _read(model, clip):
        model.footage.check_rate(clip.name, stretch)
        held[stream].append(stretch)
        if stretch.end - held[stream][0].start > max(_LONGEST_CLIP * model.window_seconds, _SHORTEST_RECORDING):
            return None
    return [join(stretches) for stretches in held]


def _clip_verdicts(model: Model, clip: Clip, streams: Sequence[Features], label: str | None) -> list[Event]:
    pooler = ClipPooler(model.streams)
    for stream, features in enumerate(streams):
        pooler.push(stream, features)
    pooled = pooler.finish()
    assert isinstance(pooled, PooledClip)
    prediction = predict_pooled(model, clip.name, pooled)
    warn_if_unlike(clip.title, prediction.unlike)
    if label is None and prediction.idle:
        return []
    label = label or prediction.label
    return [Event(streams[0].start, streams[0].end, label, prediction.probabilities[label], clip.subject)]


def _pieces(model: Model, clip: Clip) -> Iterator[tuple[int, list[Features]]]:
    """The recording cut into windows that do not overlap, each with its number and every stream's features."""
    cutters = [Pieces(model.window_seconds) for _ in model.streams]
    waiting: dict[int, dict[int, Features]] = {}

    def complete(stream: int) -> Iterator[tuple[int, list[Features]]]:
        for number, piece in cutters[stream].complete():
            waiting.setdefault(number, {})[stream] = piece
            if len(waiting[number]) == len(cutters):
                yield number, [features for _, features in sorted(waiting.pop(number).items())]

    for stream, stretch in _read(model, clip):
        cutters[stream].push(stretch)
        yield from complete(stream)
    for stream, cutter in enumerate(cutters):
        cutter.finish()
        yield from complete(stream)


def _event_effects(model: Model, clip: Clip, events: list[Event]) -> Iterator[_Effects]:
    starts, ends = np.array([(event.start, event.end) for event in events]).reshape(-1, 2).T
    for number, streams in _pieces(model, clip):
        low, high = number * model.window_seconds, (number + 1) * model.window_seconds
        for index in np.flatnonzero((starts < high) & (ends > low)):
            for places, effects, kinds in _place_effects(model, streams, events[index].label, whole=False):
                middles = places[:, :2].mean(axis=1)
                inside = (middles >= starts[index]) & (middles < ends[index])
                yield places[inside], effects[inside], kinds[inside]


def label_scores(model: Model, vectors: Array, label: str) -> Array:
    """The label's best state's score, less the mean of the states without it."""
    scores, has_label = model.clip_scores(vectors), model.states[:, model.labels.index(label)]
    return np.asarray(scores[:, has_label].max(axis=1) - scores[:, ~has_label].mean(axis=1))


def _place_effects(model: Model, streams: Sequence[Features], label: str, whole: bool) -> Iterator[_Effects]:
    """For each stream, the places in which it saw something, and the effect of each."""
    summed = [
        (_PosturePlaces if own.kind == Posture.kind else _Places)(stream.encoding, own, whole)
        for stream, own in zip(model.streams, streams, strict=True)
    ]
    vector = np.concatenate([places.vector for places in summed])
    full = label_scores(model, vector[None], label)
    for places, columns in zip(summed, channel_slices([stream.length for stream in model.streams]), strict=True):
        if places.kind == Movement.kind:  # it belongs to no place in the picture
            continue
        for at in range(0, len(places.bounds), _BATCH):
            rows = np.arange(at, min(at + _BATCH, len(places.bounds)))
            lacking = np.repeat(vector[None], len(rows), axis=0)
            lacking[:, columns] = places.vectors_without(rows)
            yield places.bounds[rows], full - label_scores(model, lacking, label), np.full(len(rows), places.kind)


class _Places:
    """One stream's points, summed up by place. `bounds` has a row for each place, as `Explanation.places` does."""

    def __init__(self, encoding: Encoding, features: Features, whole: bool) -> None:
        self._encoding, self.kind = encoding, features.kind
        seconds = max(_MOMENT, features.settings.interval) / features.rate
        origin = features.time[0] if features.settings.interval and len(features) else features.start
        grid = (_ROWS, max(round(_ROWS * features.width / features.height), 1))
        cells = block_numbers(features.position, (features.height, features.width), grid)
        moments = ((features.time - origin) / seconds + 1e-6).astype(np.int64)
        keys = np.column_stack([part_numbers(features, encoding.parts), moments, cells])
        active = encoding.active(features)
        places, numbers = np.unique(keys[active], axis=0, return_inverse=True)
        bins = np.full(len(features), -1)
        bins[active] = numbers.ravel()
        statistics = encoding.statistics(features, bins, max(len(places), 1), whole)
        blank = np.zeros_like(statistics[:1])
        self._parts = places[:, 0]
        by_part = [statistics[a:b] for a, b in pairwise(np.searchsorted(self._parts, np.arange(encoding.parts + 1)))]
        self._total = np.stack([merged(encoding, np.concatenate([blank, own])) for own in by_part])
        self._others = np.concatenate([_without_each(own, encoding.merge) for own in by_part])
        self.vector = encoding.finish(self._total[None])[0]
        start = origin + places[:, 1] * seconds
        row, column = np.divmod(places[:, 2], grid[1])
        corners = [row / grid[0], column / grid[1], (row + 1) / grid[0], (column + 1) / grid[1]]
        self.bounds = np.column_stack([start, start + seconds, *corners])

    def vectors_without(self, places: Array) -> Array:
        lacking = np.repeat(self._total[None], len(places), axis=0)
        lacking[np.arange(len(places)), self._parts[places]] = self._others[places]
        return self._encoding.finish(lacking)


class _PosturePlaces:
    """The same for posture, whose every point covers all places. One is left out by giving it its usual look."""

    def __init__(self, encoding: Encoding, features: Features, whole: bool) -> None:
        self._encoding, self.kind = encoding, features.kind
        seconds = _MOMENT / features.rate
        moments, bins = np.unique(((features.time - features.start) / seconds + 1e-6).astype(int), return_inverse=True)
        self._by_moment = encoding.statistics(features, bins, len(moments), whole)
        self._total = self._by_moment.sum(axis=0)
        self.vector = encoding.finish(self._total[None, None])[0]
        moment, row, column = np.indices((len(moments), POSTURE_GRID, POSTURE_GRID)).reshape(3, -1)
        start = features.start + moments[moment] * seconds
        corners = np.column_stack([row, column, row + 1, column + 1]) / POSTURE_GRID
        self.bounds = np.column_stack([start, start + seconds, corners])

    def vectors_without(self, places: Array) -> Array:
        moments, cells = np.divmod(places, POSTURE_GRID**2)
        bins_a_cell = Posture.channels[Posture.kind] // POSTURE_GRID**2
        is_own = np.arange(len(self._total)) // bins_a_cell == cells[:, None]
        return self._encoding.finish((self._total - is_own * self._by_moment[moments])[:, None])


def _without_each(statistics: Array, merge: str) -> Array:
    """For each row, all the others merged. Subtracting it would not leave exact zeros where it was alone."""
    operation = np.add if merge == "sum" else np.maximum
    others = np.zeros_like(statistics)
    for row in range(1, len(others)):  # `accumulate` takes ten times as long down the columns
        operation(others[row - 1], statistics[row - 1], out=others[row])
    later = np.zeros_like(statistics[:1])
    for row in reversed(range(len(others))):
        operation(others[row], later[0], out=others[row])
        operation(later[0], statistics[row], out=later[0])
    return others
