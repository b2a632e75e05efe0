"""A model of recordings from stored windows and annotations. It decodes nothing, so a change of labels costs little."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from kinelex import __version__
from kinelex._utils.parallel import map_threads
from kinelex.classify.calibration import fit_inverse_temperature
from kinelex.classify.examples import Labelled
from kinelex.classify.familiarity import Familiarity, fit_familiarity
from kinelex.classify.scorers import LinearScorer
from kinelex.datasets import time_spent
from kinelex.datasets.dataset import Recording
from kinelex.encodings.grid import Grid
from kinelex.errors import DataError
from kinelex.features.settings import STEP_FRAMES
from kinelex.methods import Method
from kinelex.model.model import Model
from kinelex.model.summary import Summary
from kinelex.timeline.heads import Segmenter, Steps
from kinelex.timeline.judging import as_judged, has_background
from kinelex.training import estimating
from kinelex.training.examples import TrainingSet
from kinelex.training.footage import footage_of
from kinelex.training.heads import Evidence, fit_head
from kinelex.training.scoring import ScaleFit, by_window, fit_gate, fit_scale, median_steps, suited_scales
from kinelex.training.targets import Segment, as_taught, exclusive_groups, into_folds, segments_of
from kinelex.training.windows import SCALES, Encoder, StoredWindows
from kinelex.types import FOLLOWING, Array

_FLATTERING = {
    "recordings": "No groups are known, so the estimate may flatter: recordings of one animal or day are alike. "
    "Give a `group` column or --names.",
    "groups": "Most behaviours lie in one group only, so single recordings were held out. The estimate may flatter.",
    "stretches": "Most behaviours lie in one recording only, so stretches of it were held out. The estimate flatters, "
    "and cannot tell how the model does on another recording.",
}


class Encoded(NamedTuple):
    """The stored windows of one row's spans, in order, and how long its video is."""

    spans: list[StoredWindows]
    duration: float


def fit_on_windows(
    method: Method, encoder: Encoder, data: TrainingSet, encoded: Sequence[Encoded], *, estimate: bool = True
) -> Model:
    """With `estimate`, the summary says how well each behaviour was found where it was held out."""
    labels, step = data.classes(), encoder.step
    taught = [as_taught(recording, own.duration, step) for recording, own in zip(data.recordings, encoded, strict=True)]
    segments, held_out = _segments(data, taught, encoded, labels, step)
    medians, with_background = median_steps(taught, labels, step), has_background(data.recordings)
    suited = suited_scales(medians)
    scales = np.flatnonzero(suited.any(axis=0)).tolist()
    grid = Grid(step, tuple(SCALES[scale] for scale in scales))
    mirror = method.get_params().get("mirror")
    fits = list(map_threads(lambda scale: fit_scale(segments, scale, encoder.channels, mirror), scales))

    gate = fit_gate(segments, medians, with_background, encoder.streams[0].extractor.framing in FOLLOWING)
    steps = [Steps(grid.by_step([f.held_out[i] for f in fits], len(s)), s.active) for i, s in enumerate(segments)]
    evidence = [
        Evidence(own.scores, gate.possible(own.active), segment.shares, segment.known, checkable)
        for segment, own, checkable in zip(segments, steps, _checkable(segments), strict=True)
    ]
    groups = exclusive_groups(taught, labels)

    def fit_segmenter(numbers: Sequence[int]) -> Segmenter:
        joined = Evidence.join([evidence[number] for number in numbers])
        heads = tuple(fit_head(joined, group, suited[:, scales], grid, with_background) for group in groups)
        return Segmenter(heads=heads, gate=gate, briefest=0, refines=True)

    summary = _summary(method, data, encoded, held_out, _choices(labels, encoder, fits, suited, groups))
    if estimate:
        events = estimating.held_out_events(segments, steps, fit_segmenter, labels, step)
        judged = [as_judged(recording, own.duration) for recording, own in zip(data.recordings, encoded, strict=True)]
        units = data.units if held_out == "groups" else data.files
        summary = replace(summary, estimate=estimating.estimate(judged, events, labels, units, held_out))
    return Model(
        method=method.name,
        labels=labels,
        label_type=data.label_type,
        streams=encoder.streams,
        grid=grid,
        scorers=tuple(_scorer(encoder, own.fit.coefficients) for own in fits),
        states=np.eye(len(labels) + 1, len(labels), k=-1, dtype=bool),
        inverse_temperature=_inverse_temperature(segments, fits[-1], grid.scales[-1].stride),
        knows_stillness=not gate.needs[:, 0].all() or bool(gate.needs[:, 1:].any()),
        segmenter=fit_segmenter(range(len(segments))),
        familiarity=_familiarity(encoder, data, encoded, segments, scales[-1]),
        footage=footage_of(data, STEP_FRAMES / step, (span.source_rate for own in encoded for span in own.spans)),
        summary=summary,
    )


def _segments(
    data: TrainingSet, taught: Sequence[Recording], encoded: Sequence[Encoded], labels: Sequence[str], step: float
) -> tuple[list[Segment], str]:
    segments = [
        segment
        for row, (recording, own) in enumerate(zip(taught, encoded, strict=True))
        if own.spans
        for segment in segments_of(row, recording, own.spans, labels, step)
    ]
    if segments:
        seen = np.sum([segment.shares[segment.known].sum(axis=0) for segment in segments], axis=0) >= 1
        if len(labels) == 1 and not seen[0]:
            raise DataError(
                "the known time holds one behaviour and no background, so there is nothing to tell it from; mark time "
                "that was watched as [scored], or pass --fully-annotated if the rest of each recording is background"
            )
        segments, held_out = into_folds(segments, data)
        if len({segment.fold for segment in segments}) > 1:
            return segments, held_out
    raise DataError("the annotated time lies outside the videos, or is too short to learn from")


def _checkable(segments: Sequence[Segment]) -> list[Array]:
    """For each segment, `(steps, labels)`: whether each label is taught outside its fold."""
    shown = np.zeros((max(segment.fold for segment in segments) + 1, segments[0].shares.shape[1] - 1), bool)
    for segment in segments:
        shown[segment.fold] |= segment.shares[segment.known, 1:].any(axis=0)
    elsewhere = shown.sum(axis=0) - shown > 0
    return [np.broadcast_to(elsewhere[segment.fold], (len(segment), shown.shape[1])) for segment in segments]


def _scorer(encoder: Encoder, coefficients: Array) -> LinearScorer:
    return LinearScorer(encoder.reduction.expand(coefficients[:-1].T), coefficients[-1])


def _inverse_temperature(segments: Sequence[Segment], fit: ScaleFit, stride: int) -> float:
    """For labelling clips: of the windows that show a behaviour."""
    shares = np.concatenate([by_window(s.shares * s.known[:, None], stride) for s in segments])
    folds = np.concatenate([np.full(len(own), s.fold) for s, own in zip(segments, fit.held_out, strict=True)])
    rows = np.flatnonzero(shares[:, 1:].max(axis=1) > shares[:, 0])
    scores = np.concatenate(fit.held_out)[rows, 1:]
    return fit_inverse_temperature(
        scores, Labelled(scores, shares[rows, 1:].argmax(axis=1), folds[rows], len(scores.T))
    )


def _familiarity(
    encoder: Encoder, data: TrainingSet, encoded: Sequence[Encoded], segments: Sequence[Segment], scale: int
) -> Familiarity:
    stride = SCALES[scale].stride
    motion_channels = len(encoder.streams[0].encoding.channels)
    columns = sum(channel.length for channel in encoder.channels[:motion_channels])
    vectors, members, rows, folds = [], [], [], []
    for segment in segments:
        is_used = by_window((segment.active[:, 0] & segment.known).astype(int), stride) > 0
        lengths = np.maximum(segment.lengths[scale][is_used, None].astype(np.float32), 1e-6)
        vectors.append(segment.vectors[scale][is_used, :columns] / lengths)
        members.append(by_window(segment.shares, stride)[is_used])
        rows.append(np.full(is_used.sum(), segment.row))
        folds.append(np.full(is_used.sum(), segment.fold))
    backdrops = [
        (int(unit), span.backdrop)
        for unit, own in zip(data.units, encoded, strict=True)
        for span in own.spans
        if span.backdrop is not None
    ]
    reduced = fit_familiarity(
        vectors=np.concatenate(vectors),
        members=np.concatenate(members),
        videos=np.concatenate(rows),
        groups=np.concatenate(folds),
        backdrops=backdrops,
    )
    of_motion = replace(encoder.reduction, axes=encoder.reduction.axes[: 2 * motion_channels])
    return replace(reduced, prototypes=of_motion.expand(reduced.prototypes))


def _choices(
    labels: Sequence[str], encoder: Encoder, fits: Sequence[ScaleFit], suited: Array, groups: Sequence[Sequence[int]]
) -> dict[str, Any]:
    """What each behaviour was given, by name."""
    seconds = np.round([scale.length * encoder.step for scale in SCALES], 3)
    directed = np.any([own.fit.directed[1:] for own in fits], axis=0)
    weights = np.mean([own.fit.channel_weights[1:] for own in fits], axis=0).round(2)
    choices: dict[str, Any] = {
        "windows": {label: seconds[own].tolist() for label, own in zip(labels, suited, strict=True)},
        "exclusive": [[labels[number] for number in group] for group in groups if len(group) > 1],
    }
    if any(channel.odd for channel in encoder.channels):
        choices["directed"] = [label for label, own in zip(labels, directed, strict=True) if own]
    for channel, own in zip(encoder.channels, weights.T, strict=True):
        if channel.weights:
            choices[f"{channel.name}_weights"] = dict(zip(labels, own.tolist(), strict=True))
    return choices


def _summary(
    method: Method, data: TrainingSet, encoded: Sequence[Encoded], held_out: str, choices: dict[str, Any]
) -> Summary:
    labels = data.classes()
    counts = Counter(bout.label for recording in data.recordings for bout in recording.bouts)
    spent = time_spent(data.recordings, [own.duration for own in encoded])
    notes = []
    if held_out == "recordings":
        notes.append(_FLATTERING["groups" if data.group_count else "recordings"])
    elif held_out == "stretches":
        notes.append(_FLATTERING["stretches"])
    return Summary(
        version=__version__,
        settings=method.settings(),
        counts=tuple(counts[label] for label in labels),
        groups=data.group_count,
        choices=choices,
        seconds=(*(spent.behaviours.get(label, 0.0) for label in labels), spent.background, spent.unknown),
        notes=tuple(notes),
    )
