"""Which places spoke for a label and which against it: how the model's score changes without a place's points."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from kinelex._utils.validation import require
from kinelex.applying.clips import predict_pooled
from kinelex.applying.inputs import refusals, warn_if_unlike
from kinelex.applying.places import Places, PosturePlaces
from kinelex.applying.recordings import detect_recordings, to_timeline
from kinelex.applying.scoring import StepScorer
from kinelex.classify.channels import channel_slices
from kinelex.encodings.clips import ClipPooler, PooledClip
from kinelex.encodings.pieces import Pieces
from kinelex.errors import VideoError
from kinelex.features.followed import Movement, Posture
from kinelex.features.points import Features, join
from kinelex.features.streaming import Feed, read_feeds
from kinelex.model.model import Model
from kinelex.timeline.events import Rules
from kinelex.types import Array, Clip, Event, Timeline

_LONGEST_CLIP = 5  # windows; a longer video is a recording, and is explained event by event
_SHORTEST_RECORDING = 15.0  # seconds
_MOST_HELD = 2**27  # bytes of features; a recording with more is read twice
_BATCH = 16  # places, whose vectors then stay in the cache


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
_Stretches = Iterable[tuple[int, Features]]  # each with its stream's number


def explain(model: Model, clip: Clip, label: str | None = None) -> Explanation:
    """Explain the model's label for a clip, or another `label`. For a recording, each event (of that `label`)."""
    require(label is None or label in model.labels, f"the model knows {', '.join(model.labels)}; not {label!r}")
    if refusal := refusals(model, [clip])[0]:
        raise refusal
    feeds = [Feed(clip.crop, extractor, clip.focus) for extractor in model.extractors]
    rest = read_feeds(clip, feeds)
    opening, is_whole = _opening(model, clip, rest)
    if is_whole and not _is_recording(model, opening):
        streams = [join([part for own, part in opening if own == stream]) for stream in range(len(feeds))]
        verdicts = _clip_verdicts(model, clip, streams, label)
        found = [part for verdict in verdicts for part in _place_effects(model, streams, verdict, whole=True)]
    else:
        # Detection begins a little before a clip's own start, and so takes other features.
        timeline = _scored(model, clip, opening) if is_whole and not clip.start else _detected(model, clip)
        verdicts = [event for event in timeline.events if label in (None, event.label)]
        found = list(_event_effects(model, chain(opening, rest), verdicts))
    nothing = (np.empty((0, 6)), np.empty(0), np.empty(0, str))
    places, effects, kinds = (np.concatenate(column) for column in zip(nothing, *found, strict=True))
    return Explanation(clip, tuple(verdicts), places, effects, kinds, head_up=model.framing == "head-up")


def _opening(model: Model, clip: Clip, stretches: _Stretches) -> tuple[list[tuple[int, Features]], bool]:
    """The first stretches, and whether they are all. Those of a clip always are."""
    held, size = [], 0
    for stream, stretch in stretches:
        model.footage.check_rate(clip.name, stretch)
        held.append((stream, stretch))
        size += stretch.nbytes
        if size > _MOST_HELD and _is_recording(model, held):
            return held, False
    return held, True


def _is_recording(model: Model, stretches: Sequence[tuple[int, Features]]) -> bool:
    seconds = stretches[-1][1].end - stretches[0][1].start
    return seconds > max(_LONGEST_CLIP * model.window_seconds, _SHORTEST_RECORDING)


def _scored(model: Model, clip: Clip, stretches: _Stretches) -> Timeline:
    scorer = StepScorer(model, clip.name, 0)
    for stream, stretch in stretches:
        scorer.push(stream, stretch)
    timeline = to_timeline(model, clip, scorer.finish(), Rules())
    warn_if_unlike(clip.title, timeline.unlike)
    return timeline


def _detected(model: Model, clip: Clip) -> Timeline:
    (timeline,) = detect_recordings(model, [clip], Rules())
    if timeline.error:
        raise VideoError(timeline.error)
    return timeline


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


def _pieces(model: Model, stretches: _Stretches) -> Iterator[tuple[int, list[Features]]]:
    """The recording cut into windows that do not overlap, each with its number and every stream's features."""
    cutters = [Pieces(model.window_seconds) for _ in model.streams]
    waiting: dict[int, dict[int, Features]] = {}

    def complete(stream: int) -> Iterator[tuple[int, list[Features]]]:
        for number, piece in cutters[stream].complete():
            waiting.setdefault(number, {})[stream] = piece
            if len(waiting[number]) == len(cutters):
                yield number, [features for _, features in sorted(waiting.pop(number).items())]

    for stream, stretch in stretches:
        cutters[stream].push(stretch)
        yield from complete(stream)
    for stream, cutter in enumerate(cutters):
        cutter.finish()
        yield from complete(stream)


def _event_effects(model: Model, stretches: _Stretches, events: list[Event]) -> Iterator[_Effects]:
    starts, ends = np.array([(event.start, event.end) for event in events]).reshape(-1, 2).T
    last_end = ends.max(initial=0)
    for number, streams in _pieces(model, stretches):
        low, high = number * model.window_seconds, (number + 1) * model.window_seconds
        if low >= last_end:
            return
        for index in np.flatnonzero((starts < high) & (ends > low)):
            yield from _place_effects(model, streams, events[index], whole=False)


def label_scores(model: Model, vectors: Array, label: str) -> Array:
    """The label's best state's score, less the mean of the states without it."""
    scores, has_label = model.clip_scores(vectors), model.states[:, model.labels.index(label)]
    return np.asarray(scores[:, has_label].max(axis=1) - scores[:, ~has_label].mean(axis=1))


def _place_effects(model: Model, streams: Sequence[Features], verdict: Event, whole: bool) -> Iterator[_Effects]:
    """For each stream, the places in which it saw something during the verdict, and the effect of each."""
    label = verdict.label
    summed = [
        (PosturePlaces if own.kind == Posture.kind else Places)(stream.encoding, own, whole)
        for stream, own in zip(model.streams, streams, strict=True)
    ]
    vector = np.concatenate([places.vector for places in summed])
    full = label_scores(model, vector[None], label)
    for places, columns in zip(summed, channel_slices([stream.length for stream in model.streams]), strict=True):
        if places.kind == Movement.kind:  # it belongs to no place in the picture
            continue
        middles = places.bounds[:, :2].mean(axis=1)
        wanted = np.flatnonzero(whole | ((verdict.start <= middles) & (middles < verdict.end)))
        batch = np.repeat(vector[None], min(len(wanted), _BATCH), axis=0)
        for at in range(0, len(wanted), _BATCH):
            rows = wanted[at : at + _BATCH]
            lacking = batch[: len(rows)]
            lacking[:, columns] = places.vectors_without(rows)
            yield places.bounds[rows], full - label_scores(model, lacking, label), np.full(len(rows), places.kind)
