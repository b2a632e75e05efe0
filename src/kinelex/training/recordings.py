"""Models of recordings, for any number of folds: encode the spans that were watched, then fit on what is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from kinelex._utils.parallel import map_threads
from kinelex.datasets.videos.lengths import header_length
from kinelex.features.spans import seekable_lengths
from kinelex.methods.base import StreamPlan
from kinelex.model.model import Model
from kinelex.timeline.judging import needed_time
from kinelex.training.corpus import Corpus
from kinelex.training.examples import Row, TrainingSet
from kinelex.training.pruning import without_unused_network
from kinelex.training.recipe import Recipe
from kinelex.training.refitting import Encoded, fit_on_windows
from kinelex.training.windows import Encoder, RowSpan, encode, fit_encoder, spans_over
from kinelex.types import Array


@dataclass(frozen=True, eq=False)
class _Try:
    """One fold under one of the method's variants."""

    recipe: Recipe
    data: TrainingSet
    encoder: Encoder
    spans: list[list[RowSpan]]  # of each row


def watched_spans(plans: Sequence[StreamPlan], data: TrainingSet) -> tuple[list[list[RowSpan]], list[float]]:
    """The spans that each row needs read, for a model with these streams. And its video's seekable length."""
    lengths = seekable_lengths([recording.clip for recording in data.recordings])
    spans = [
        [RowSpan(row, span) for span in spans_over(recording.clip, length, needed_time(recording), plans)]
        for row, recording, length in zip(data.rows, data.recordings, lengths, strict=True)
    ]
    return spans, lengths


def true_length(row: Row, read_to: float, reached_end: bool) -> float:
    """How long a row's video is. Only what decodes is sure, but the rest is not decoded just to measure it."""
    if reached_end or row.recording is None:
        return read_to
    return max(header_length(row.recording.clip) or 0.0, read_to)


def train_on_recordings(
    corpus: Corpus, recipe: Recipe, data: TrainingSet, folds: Sequence[Array], *, estimate: bool
) -> list[Model]:
    """A model of each fold's rows. Nothing in it, not even its dictionary or its rate, has seen any others."""
    variants = recipe.method.variants()
    tries = [
        _prepare(corpus, replace(recipe, method=variant), data.take(rows)) for rows in folds for variant in variants
    ]
    windows = iter(encode(corpus, [(one.encoder, span) for one in tries for own in one.spans for span in own]))
    tasks = [(one, [_encoded(own, list(islice(windows, len(own)))) for own in one.spans]) for one in tries]

    def fit(task: tuple[_Try, list[Encoded]]) -> Model:
        one, encoded = task
        return fit_on_windows(one.recipe.method, one.encoder, one.data, encoded, estimate=estimate or len(variants) > 1)

    models = list(map_threads(fit, tasks, "Fitting heads"))
    chosen = []
    for first in range(0, len(models), len(variants)):
        best = max(models[first : first + len(variants)], key=_merit)
        settings = recipe.method.settings()
        picked = {name: value for name, value in best.summary.settings.items() if value != settings[name]}
        summary = replace(best.summary, settings=settings, choices=best.summary.choices | picked)
        chosen.append(without_unused_network(replace(best, summary=summary)))
    return chosen


def _prepare(corpus: Corpus, recipe: Recipe, data: TrainingSet) -> _Try:
    data.classes()
    plans = recipe.streams(data)
    spans, lengths = watched_spans(plans, data)
    flat = [span for own in spans for span in own]
    span_lengths = [length for own, length in zip(spans, lengths, strict=True) for _ in own]
    return _Try(recipe, data, fit_encoder(corpus, recipe, plans, flat, span_lengths), spans)


def _encoded(spans: Sequence[RowSpan], results: Sequence[Any]) -> Encoded:
    windows = [own for own in results if own is not None and len(own.active)]
    if not windows:
        return Encoded([], 0.0)
    return Encoded(windows, true_length(spans[-1].row, windows[-1].end, windows[-1].stop != spans[-1].span.stop))


def _merit(model: Model) -> float:
    estimate = model.summary.estimate
    if estimate is None:
        return 0.0
    return float(np.mean(estimate.by_label or estimate.recall))
