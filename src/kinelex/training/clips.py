"""Models of clips, for any number of folds: dictionaries, then one shared pass that pools, then classifiers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress, product

import numpy as np

from kinelex import __version__
from kinelex._utils.arrays import unit_rows
from kinelex._utils.parallel import map_jobs, map_threads
from kinelex.classify.calibration import fit_inverse_temperature
from kinelex.classify.examples import Fit, Labelled
from kinelex.classify.familiarity import fit_familiarity
from kinelex.encodings.base import Stream, Streams, channels_of, extractors_of
from kinelex.encodings.clips import ClipPooler, PooledClip
from kinelex.encodings.grid import Grid, Scale
from kinelex.features.reading import Job
from kinelex.features.settings import STEP_FRAMES
from kinelex.methods import Method
from kinelex.methods.base import Sample, StreamPlan
from kinelex.model.model import Model
from kinelex.model.summary import Summary
from kinelex.timeline.clips import clip_segmenter
from kinelex.training.corpus import Corpus, Part, Samples, readable, with_points
from kinelex.training.examples import TrainingSet
from kinelex.training.footage import footage_of
from kinelex.training.pruning import of_streams, scorer_of_streams
from kinelex.training.recipe import Recipe
from kinelex.types import Array

_POOLED_BYTES = 2**30  # folds share a pass for as long as their vectors fit in this
_MOST_IMBALANCE = 5
_WINDOW = Scale(length=7, stride=1)  # in a recording, which is then about as long as a usual clip
_LONGEST_STEP = 7  # cells of the dense extractor


@dataclass(frozen=True, eq=False)
class ClipFold:
    """The rows of `data` to `train` on and to `test`, and the `samples` of all its rows."""

    data: TrainingSet
    samples: Sequence[Samples]
    train: Array
    test: Array

    @property
    def training(self) -> TrainingSet:
        return self.data.take(self.train)

    @property
    def duration(self) -> float:
        """Of the median training clip."""
        return max(
            float(np.median([self.samples[row][0].end - self.samples[row][0].start for row in self.train])), 1e-3
        )

    def labelled(self, vectors: Array) -> Labelled:
        """From the vectors of the training clips. Groups are held out whole, unless most classes lie in just one."""
        training = self.training
        numbers = {label: number for number, label in enumerate(training.classes())}
        y = np.array([numbers[row.label] for row in training.rows])
        by_group = Labelled(vectors, y, self.data.units[self.train], len(numbers))
        return by_group if by_group.checkable().mean() > 0.5 else replace(by_group, groups=self.data.files[self.train])

    def sample(self, stream: int) -> Sample:
        """The dictionary sees a rare class's clips several times, or it would spend no words on them."""
        y = self.labelled(np.empty(0)).y
        counts = np.bincount(y)
        rows = np.repeat(self.train, np.ceil(counts.max() / _MOST_IMBALANCE / counts).astype(int)[y])
        return Sample(with_points((self.samples[row] for row in rows), stream), self.duration, whole=True)


@dataclass(frozen=True, eq=False)
class Trained:
    """One fold's model, the examples that its classifier saw, and the vectors of the clips left out."""

    model: Model
    method: Method
    data: Labelled
    test_vectors: Array


def sample_folds(
    corpus: Corpus, data: TrainingSet, plans: Sequence[StreamPlan], folds: Sequence[tuple[Array, Array]]
) -> list[ClipFold]:
    """The first pass, which all folds share."""
    samples = readable(data.rows, corpus.sample([Part(row, row.video) for row in data.rows], plans))
    data.refuse_contradictions()
    return [ClipFold(data, samples, train, test) for train, test in folds]


def train_on_clips(
    corpus: Corpus, recipe: Recipe, data: TrainingSet, folds: Sequence[tuple[Array, Array]]
) -> Iterator[Trained]:
    """A model for each `(train, test)`. Nothing in it, not even its dictionary, has seen the test clips."""
    variants = recipe.method.variants()
    plans = [replace(recipe, method=variant).streams(data) for variant in variants]
    tries = list(product(sample_folds(corpus, data, plans[0], folds), range(len(variants))))
    tasks = [(plans[variant], [fold.sample(i) for i in range(len(plans[0]))]) for fold, variant in tries]
    fitted = list(map_jobs(partial(fit_streams, recipe.seed), tasks, "Learning dictionaries"))

    def finish(task: tuple[int, list[PooledClip]]) -> Trained:
        number, pooled = task
        fold, variant = tries[number]
        return _finish(recipe.method, variants[variant], fold, fitted[number], pooled)

    for batch in pooled_batches(corpus, [fold for fold, _ in tries], fitted, together=len(variants)):
        done = list(map_threads(finish, batch, "Fitting classifiers"))
        for first in range(0, len(done), len(variants)):
            yield max(done[first : first + len(variants)], key=lambda trained: trained.model.summary.accuracy or 0)
        del batch, done


def fit_streams(seed: int, task: tuple[Sequence[StreamPlan], Sequence[Sample]]) -> Streams:
    return tuple(Stream(plan.extractor, plan.fit(sample, seed)) for plan, sample in zip(*task, strict=True))


def pooled_batches(
    corpus: Corpus, folds: Sequence[ClipFold], fitted: Sequence[Streams], together: int = 1
) -> Iterator[list[tuple[int, list[PooledClip]]]]:
    """The second pass. Each fold's number, with its training clips and then its test clips under its streams.

    As many folds as fit in memory, and a multiple of `together`, share each reading of the clips.
    """
    largest = 4 * len(folds[0].data) * max(sum(stream.length for stream in streams) for streams in fitted)
    size = max(_POOLED_BYTES // (largest * together), 1) * together
    for first in range(0, len(folds), size):
        numbers = range(first, min(first + size, len(folds)))
        wanted = [(n, folds[n].data.rows[row]) for n in numbers for row in (*folds[n].train, *folds[n].test)]
        parts = [Part(row, row.video) for _, row in wanted]
        jobs = [Job(row.video, extractors_of(fitted[n]), partial(ClipPooler, fitted[n])) for n, row in wanted]
        pooled = iter(readable((row for _, row in wanted), corpus.run(parts, jobs, "Encoding")))
        yield [(n, [next(pooled) for _ in range(len(folds[n].train) + len(folds[n].test))]) for n in numbers]


def _finish(method: Method, variant: Method, fold: ClipFold, streams: Streams, pooled: list[PooledClip]) -> Trained:
    training, labels = fold.training, fold.training.classes()
    vectors = np.stack([clip.vector for clip in pooled])
    active = np.stack([clip.active for clip in pooled[: len(training)]])
    backdrops = [clip.backdrop for clip in pooled[: len(training)]]
    pooled.clear()  # its vectors are copied
    data = fold.labelled(vectors[: len(training)])
    fit = variant.fit_classifier(data, channels_of(streams))
    used = _used_streams(streams, fit)
    vectors, scorer = of_streams(vectors, streams, used), scorer_of_streams(fit.scorer, streams, used)
    streams, active = tuple(compress(streams, used)), active[:, used]
    data = replace(data, vectors=vectors[: len(training)])

    members = np.eye(len(labels), dtype=np.float32)[data.y]
    moving = np.flatnonzero(active[:, 0])
    familiarity = fit_familiarity(
        vectors=unit_rows(data.vectors[moving, : streams[0].length]),
        members=members[moving],
        videos=moving,
        groups=data.groups[moving],
        backdrops=[(group, own) for group, own in zip(data.groups, backdrops, strict=True) if own is not None],
    )
    inverse_temperature = fit_inverse_temperature(fit.held_out, data)
    segmenter = clip_segmenter(inverse_temperature, members.T @ active / members.sum(axis=0)[:, None])
    firsts = [fold.samples[row][0] for row in fold.train]
    model = Model(
        method=method.name,
        labels=labels,
        label_type=training.label_type,
        streams=streams,
        grid=_grid(fold.duration, firsts[0].rate),
        scorers=(scorer,),
        states=np.eye(len(labels), dtype=bool),
        inverse_temperature=inverse_temperature,
        knows_stillness=bool((members.T @ ~active[:, 0] > members.sum(axis=0) / 2).any()),
        segmenter=segmenter,
        familiarity=familiarity,
        footage=footage_of(training, firsts[0].rate, (sample.source_rate for sample in firsts)),
        summary=_summary(method, fold, data, fit),
    )
    return Trained(model, variant, data, vectors[len(training) :])


def _used_streams(streams: Streams, fit: Fit) -> list[bool]:
    weights = fit.choices.get("channel_weights", {})
    return [any(weights.get(channel.name, 1) for channel in stream.encoding.channels) for stream in streams]


def _grid(seconds: float, rate: float) -> Grid:
    """Windows of about that many seconds, from 28 to 196 frames."""
    cells = round(min(seconds * rate / STEP_FRAMES / _WINDOW.length, _LONGEST_STEP))
    return Grid(max(cells, 1) * STEP_FRAMES / rate, (_WINDOW,))


def _summary(method: Method, fold: ClipFold, data: Labelled, fit: Fit) -> Summary:
    """With the accuracy and commonest confusions among the clips whose class could be checked."""
    training, checkable = fold.training, data.checkable()
    labels = training.classes()
    true, predicted = data.y[checkable], fit.held_out[checkable].argmax(axis=1)
    mistakes = Counter((labels[a], labels[b]) for a, b in zip(true, predicted, strict=True) if a != b)
    choices = {name: choice for name, choice in fit.choices.items() if choice != {}}
    if "directed" in choices:
        choices["directed"] = [labels[number] for number in choices["directed"]]
    notes = []
    if not training.group_count:
        notes.append("No groups are known, so the estimate may flatter; give a `group` column or --names.")
    elif len(set(data.groups.tolist())) > len(set(training.units.tolist())):
        notes.append("Most classes lie in one group only, so single clips were held out, and the estimate may flatter.")
    return Summary(
        version=__version__,
        settings=method.settings(),
        counts=tuple(np.bincount(data.y).tolist()),
        groups=training.group_count,
        accuracy=float(np.mean(true == predicted)) if len(true) else None,
        confusions=tuple((*pair, count) for pair, count in mistakes.most_common(5)),
        choices=choices,
        notes=tuple(notes) if len(true) else (),
    )
