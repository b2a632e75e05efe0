"""One seed's evaluation on recordings: each is detected, as `detect` does it, by a model that has seen none of it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from kinelex.applying.recordings import join_spans, scoring_job, to_timeline
from kinelex.applying.scoring import Scored
from kinelex.datasets import time_spent
from kinelex.datasets.dataset import Recording
from kinelex.errors import DataError, VideoError
from kinelex.evaluation import metrics
from kinelex.evaluation.pair_tables import notes_on_examples, notes_on_totals
from kinelex.evaluation.pairs import Pair, compare_recording
from kinelex.evaluation.recording_results import RecordingEvaluation, TestedRecording
from kinelex.evaluation.sources import label_order
from kinelex.evaluation.splits import Split
from kinelex.evaluation.subject_scores import notes_on_followed
from kinelex.model.model import Model
from kinelex.timeline.events import Rules
from kinelex.timeline.judging import as_judged, shows_false_alarms, without_examples
from kinelex.training.corpus import Corpus, readable
from kinelex.training.examples import TrainingSet
from kinelex.training.recipe import Recipe
from kinelex.training.recordings import train_on_recordings, true_length, watched_spans
from kinelex.training.windows import RowSpan
from kinelex.types import Array, Timeline


def evaluate_recordings(
    corpus: Corpus, recipe: Recipe, data: TrainingSet, split: Split, about: dict[str, Any]
) -> RecordingEvaluation:
    models = train_on_recordings(corpus, recipe, data, [train for train, _ in split.folds], estimate=False)
    fold_of: dict[int, int] = {}
    spans_of: dict[int, list[RowSpan]] = {}
    for fold, (train, test) in enumerate(split.folds):
        spans, _ = watched_spans(recipe.streams(data.take(train)), data.take(test))
        spans_of |= {row: own for row, own in zip(test.tolist(), spans, strict=True) if own}
        fold_of |= dict.fromkeys(test.tolist(), fold)
    rows = sorted(spans_of)
    parts = [span.part for row in rows for span in spans_of[row]]
    jobs = [scoring_job(models[fold_of[row]], span.span) for row in rows for span in spans_of[row]]
    results = iter(list(corpus.run(parts, jobs, "Detecting")))
    found = []
    for row in rows:
        own_results = list(islice(results, len(spans_of[row])))
        found.append(_timeline(models[fold_of[row]], spans_of[row], own_results))
    tested = data.take(rows)
    timelines = readable(tested.rows, found)
    annotated = [row.annotated for row in data.take(fold_of).rows if row.annotated]
    about = about | {"notes": (*about["notes"], *notes_on_followed(annotated))}
    return measure(tested.recordings, timelines, data.classes(), tested.units, [fold_of[row] for row in rows], about)


def _timeline(model: Model, spans: Sequence[RowSpan], results: Sequence[Scored]) -> Timeline | VideoError:
    """The events of the spans that were read, on a timeline as long as the video."""
    runs, row = join_spans([span for _, span in spans], results), spans[0].row
    if runs[-1].error:
        return runs[-1].error
    assert row.recording is not None
    clip, step = row.recording.clip, model.grid.step
    parts = [to_timeline(model, clip, run, Rules()) for run in runs]
    start = math.floor((clip.start or 0.0) / step + 1e-9) * step
    reached_end = runs[-1].stop != spans[-1].span.stop
    end = min(true_length(row, runs[-1].end, reached_end), clip.end or math.inf)
    offsets = [round((part.start - start) / step) for part in parts]
    probabilities = np.full((offsets[-1] + len(parts[-1].probabilities), len(model.labels)), np.nan, np.float32)
    for offset, part in zip(offsets, parts, strict=True):
        probabilities[offset : offset + len(part.probabilities)] = part.probabilities
    events = tuple(event for part in parts for event in part.events)
    unlike = Scored.join(runs).unlike(model)
    return replace(parts[0], events=events, start=start, end=end, probabilities=probabilities, unlike=unlike)


def measure(
    recordings: Sequence[Recording],
    timelines: Sequence[Timeline],
    labels: tuple[str, ...],
    units: Array,
    folds: Sequence[int],
    about: dict[str, Any],
) -> RecordingEvaluation:
    """Judge each recording's timeline. `units` numbers the recordings that are not independent of each other."""
    is_measurable, notes = shows_false_alarms(recordings), [*about["notes"], *notes_on_examples(recordings)]
    if is_measurable:
        watched = [without_examples(recording) for recording in recordings]
        rows = [row for row, recording in enumerate(watched) if recording.known]
        recordings, timelines = [watched[row] for row in rows], [timelines[row] for row in rows]
        units, folds = units[rows], [folds[row] for row in rows]
    judged = [as_judged(recording, line.end) for recording, line in zip(recordings, timelines, strict=True)]
    labels = tuple(sorted(labels, key=label_order))
    compared = [
        compare_recording(recording, line.events, recording.known, labels)
        for recording, line in zip(judged, timelines, strict=True)
    ]
    pair = Pair("annotated", "detected", labels, tuple(compared), units, is_measurable)
    true, said, lengths = pair.pieces
    if not len(lengths):
        raise DataError("the test recordings have no known time inside their videos")

    seconds = _seconds_by_class(pair)
    counts = dict(zip(labels, pair.counts.sum(axis=0).tolist(), strict=True))
    event_scores = {label: metrics.score(*own) for label, own in counts.items()}
    figures = {"accuracy": float(np.average((true == said).all(axis=1), weights=lengths))}
    if pair.has_background:
        classes = {name: metrics.score(*own) for name, own in seconds.items() if any(own)}
        figures |= {"behaviour_f1": pair.figures["f1"], "event_f1": pair.figures["pooled_event_f1"]}
        figures |= metrics.macro(classes)
    else:
        classes = {label: _recall_only(metrics.score(*seconds[label])) for label in labels if seconds[label].true}
        event_scores = {label: _recall_only(own) for label, own in event_scores.items()}
        figures["recall"] = metrics.macro(classes)["recall"]
    figures["kappa"] = metrics.kappa(true, said, lengths)

    if unlike := [line.clip.title for line in timelines if line.unlike]:
        notes.append(f"{len(unlike)} recordings were unlike those that their model learned from, such as {unlike[0]}.")
    notes += notes_on_totals(pair)
    about = about | {"notes": tuple(notes)}
    return RecordingEvaluation(
        **about,
        labels=labels,
        runs=(figures,),
        interval=pair.intervals["f1"],
        event_interval=pair.intervals["pooled_event_f1"],
        classes=classes,
        recordings=tuple(
            TestedRecording(replace(line, events=each.events), own.bouts, own.known, own.group, fold)
            for own, line, each, fold in zip(judged, timelines, compared, folds, strict=True)
        ),
        event_scores=event_scores,
        total_seconds={name: (round(own.true, 3), round(own.predicted, 3)) for name, own in seconds.items()},
        confusion=_confusion(true, said, lengths),
        spent=time_spent(recordings, [line.end for line in timelines]),
        agreement=pair,
    )


class _Seconds(NamedTuple):
    right: float
    predicted: float
    true: float


def _seconds_by_class(pair: Pair) -> dict[str, _Seconds]:
    """Of each behaviour, and then of background."""
    of_behaviours = pair.seconds[:, :, :3].sum(axis=0).tolist()
    seconds = {label: _Seconds(*own) for label, own in zip(pair.labels, of_behaviours, strict=True)}
    true, said, lengths = pair.pieces
    is_true, is_said = true[:, -1], said[:, -1]
    background = "(no annotation)" if "background" in pair.labels else "background"
    seconds[background] = _Seconds(*(float(lengths @ marks) for marks in (is_true & is_said, is_said, is_true)))
    return seconds


def _recall_only(score: metrics.Score) -> metrics.Score:
    return score._replace(precision=math.nan, f1=math.nan)


def _confusion(true: Array, said: Array, lengths: Array) -> Array:
    """In whole seconds. Where behaviours overlap, only those that were not found count as confused."""
    missed, extra = true & ~said, said & ~true
    missed[:, -1] |= extra.any(axis=1) & ~missed.any(axis=1)
    extra[:, -1] |= missed.any(axis=1) & ~extra.any(axis=1)
    seconds = (missed.T * lengths) @ extra + np.diag(lengths @ (true & said))
    return np.asarray(seconds.round().astype(int))
