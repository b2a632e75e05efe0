"""Tables 1 and 2 of Wei et al. for any data, with two controls. Each fold shares its K-means and its lasso codes."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import product
from typing import Any, ClassVar, NamedTuple

import numpy as np

from kinelex._utils.arrays import shares
from kinelex._utils.parallel import map_jobs, using_jobs
from kinelex._utils.tables import Table, counted, percent
from kinelex._utils.validation import as_list, require, require_number
from kinelex.classify.channels import Channel, channel_slices
from kinelex.classify.voting import class_counts, vote_table
from kinelex.coding.codebook import kmeans_words, weigh_words
from kinelex.coding.words import WEIGHTINGS, closeness, heaviest_words, nearest_kept_words
from kinelex.encodings.base import Stream
from kinelex.encodings.words import scale_counts
from kinelex.errors import DataError
from kinelex.evaluation import methods_text
from kinelex.evaluation.noted import Noted
from kinelex.evaluation.splits import check_cv, split
from kinelex.features.base import Extractor
from kinelex.features.points import Features, Video, join
from kinelex.methods import Codebook
from kinelex.methods.base import Sample
from kinelex.recognizer import Recognizer
from kinelex.training.clips import ClipFold, pooled_batches, sample_folds
from kinelex.training.corpus import Corpus, on_readable
from kinelex.training.examples import TrainingSet, training_set
from kinelex.training.recipe import Recipe
from kinelex.types import Array, data_frame

CONTROLS = ("kmeans", "random")
_GALLERY_WORDS, _PATCHES = 8, 6
_Key = tuple[int, float, str]  # words, keep and selection


class Cell(NamedTuple):
    """One codebook, as means over folds and seeds. `selection` is a weighting or one of `CONTROLS`."""

    words: int
    keep: float
    selection: str
    size: float
    accuracy: float
    raw_accuracy: float


class Patch(NamedTuple):
    """Where a point lies: `y` and `x` as fractions of the picture, and its `radius` as a fraction of the height."""

    video: Video
    time: float
    y: float
    x: float
    radius: float


class Word(NamedTuple):
    """A word of the largest codebook, its share of the weight, and the points nearest to it."""

    number: int
    weight: float
    patches: tuple[Patch, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Noted):
    """`accuracy` is under the balanced table of votes and `raw_accuracy` under raw counts; `table` is the one shown.

    The controls are plain K-means, and a random subset of the words, at the six weightings' mean size.
    """

    cells: tuple[Cell, ...]
    table: str
    split: str
    notes: tuple[str, ...]
    settings: dict[str, Any]
    heaviest: tuple[Word, ...] = ()
    dropped: tuple[Word, ...] = ()
    clips: int = 0

    def mean(self, words: int, keep: float, selections: Sequence[str] = WEIGHTINGS) -> tuple[float, float]:
        """The mean size and accuracy of these selections."""
        cells = [c for c in self.cells if (c.words, c.keep) == (words, keep) and c.selection in selections]
        accuracies = [cell.raw_accuracy if self.table == "raw" else cell.accuracy for cell in cells]
        return float(np.mean([cell.size for cell in cells])), float(np.mean(accuracies))

    def headline(self) -> str:
        return f"Accuracy and words kept, with the {self.table} table of votes, tested {self.split}."

    def tables(self) -> list[Table]:
        sizes = sorted({cell.words for cell in self.cells}, reverse=True)
        keeps = sorted({cell.keep for cell in self.cells}, reverse=True)
        first, second = [], []
        for words, keep in product(sizes, keeps):
            size, accuracy = self.mean(words, keep)
            controls = [percent(self.mean(words, keep, [control])[1]) for control in CONTROLS]
            first.append([str(words), f"{keep:g}", f"{size:.0f}", percent(accuracy), *controls])
        for keep in keeps:
            cells = (self.mean(sizes[0], keep, [weighting]) for weighting in WEIGHTINGS)
            second.append([f"{keep:g}", *(f"{percent(accuracy)} {size:4.0f}" for size, accuracy in cells)])
        return [
            Table("Mean of the six weightings", ["Words", "α", "Kept", "Compact", "K-means", "Random"], first, 0),
            Table(f"Each weighting, from {sizes[0]} words", ["α", *WEIGHTINGS], second, 0),
        ]

    def methods(self) -> dict[str, Any]:
        sizes = sorted({cell.words for cell in self.cells})
        return methods_text.methods(
            f"Codebooks of {', '.join(map(str, sizes))} words were cut down by {len(WEIGHTINGS)} weightings, and "
            "compared with K-means and with a random subset of the words at the weightings' mean size.",
            f"Accuracy is on {counted(self.clips, 'clip')} with the {self.table} table of votes, tested {self.split}, "
            "with the words fitted anew in each fold.",
            settings=self.settings,
            data={"clips": self.clips},
            validation={"split": self.split},
        )

    def to_frame(self) -> Any:
        """The cells as a pandas table."""
        return data_frame(self.cells, Cell._fields)

    def to_dict(self) -> dict[str, Any]:
        """What `kinelex sweep --json` prints."""
        about = {"split": self.split, "notes": list(self.notes), "settings": self.settings, "methods": self.methods()}
        return {**about, "cells": [cell._asdict() for cell in self.cells]}


@dataclass(frozen=True, eq=False)
class _ManyCodebooks:
    """An encoding with a channel for each subset of each set of words, so that one pass counts them all."""

    books: list[tuple[Array, Array]]  # words, and a row of marks for each subset
    channel_of: dict[_Key, int]

    merge: ClassVar[str] = "sum"
    parts: ClassVar[int] = 1
    reach: ClassVar[float] = 0.0

    @property
    def channels(self) -> tuple[Channel, ...]:
        sizes = np.concatenate([kept.sum(axis=1) for _, kept in self.books])
        return tuple(Channel(str(index), int(size)) for index, size in enumerate(sizes))

    def active(self, features: Features) -> Array:
        return np.ones(len(features), bool)

    def check(self, extractor: Extractor) -> None:
        """It is never stored, so it always fits."""

    def statistics(self, features: Features, bins: Array, count: int, whole: bool) -> Array:
        descriptors = features.rooted()
        counts = [nearest_kept_words(descriptors, words, kept)[kept] for words, kept in self.books]
        return np.concatenate(counts, dtype=np.float32)[None]

    def finish(self, merged: Array) -> Array:
        return merged[:, 0]


def _fit_codebooks(
    sizes: Sequence[int], keeps: Sequence[float], alpha: float, seed: int, sample: Sample
) -> _ManyCodebooks:
    descriptors, random = join(sample.videos).rooted(), np.random.default_rng(seed)
    books: list[tuple[Array, Array]] = []
    channel_of: dict[_Key, int] = {}

    def add(words: Array, subsets: dict[_Key, Array]) -> None:
        channel_of.update({key: len(channel_of) + index for index, key in enumerate(subsets)})
        books.append((words, np.array([np.isin(np.arange(len(words)), kept) for kept in subsets.values()])))

    for size in sizes:
        words = kmeans_words(descriptors, size, seed)
        subsets: dict[_Key, Array] = {}
        weights = weigh_words(descriptors, words, alpha, WEIGHTINGS)
        for keep in keeps:
            cuts = {(size, keep, weighting): heaviest_words(weights[weighting], keep) for weighting in WEIGHTINGS}
            usual = round(float(np.mean([len(kept) for kept in cuts.values()])))
            subsets |= cuts | {(size, keep, "random"): random.permutation(len(words))[:usual]}
            plain = {(size, keep, "kmeans"): np.arange(usual)}
            if usual == len(words):
                subsets |= plain
            else:
                add(kmeans_words(descriptors, usual, seed), plain)
        add(words, subsets)
    return _ManyCodebooks(books, channel_of)


def sweep(
    data: Any,
    labels: Any = None,
    groups: Any = None,
    *,
    words: Sequence[int] = (200, 400, 800, 1000),
    keep: Sequence[float] = (1.0, 0.9, 0.8, 0.7, 0.6),
    model: Recognizer | None = None,
    cv: str | int = "auto",
    repeats: int = 1,
    details: bool = False,
) -> Sweep:
    """Accuracy for each number of `words`, each α in `keep` and each weighting.

    `model`, a `Recognizer` of the `codebook` method, gives the other settings. `details` adds the words for a report's
    gallery. The remaining arguments are those of `evaluate`.
    """
    model = Recognizer("codebook") if model is None else model
    require(isinstance(model, Recognizer), f"model is a Recognizer; got {type(model).__name__}")
    require(not isinstance(data, Recognizer), "the data comes first; give the recogniser as model=")
    recipe, cv = Recipe.of(model.get_params(deep=False)), check_cv(cv)
    method = recipe.method
    words, keep = as_list("numbers of words", words), as_list("shares to keep", keep)
    require(isinstance(method, Codebook) and words and keep, "a sweep needs the codebook method, words and keep")
    assert isinstance(method, Codebook)
    require_number("repeats", repeats, 1, 1000, whole=True)
    words, keep = sorted(set(words)), sorted(set(keep), reverse=True)
    corpus = Corpus(recipe.cache)

    def run(rows: TrainingSet) -> Sweep:
        plans = recipe.streams(rows)
        extractor: Any = plans[0].extractor
        for size, share in product(words, keep):
            replace(method, words=size, keep=share).check(extractor)
        totals: dict[_Key, Array] = {}
        for seed in range(recipe.seed, recipe.seed + repeats):
            division = split(rows, cv, seed)
            folds = sample_folds(corpus, rows, plans, division.folds)
            fit = partial(_fit_codebooks, words, keep, method.alpha, seed)
            books = list(map_jobs(fit, [fold.sample(0) for fold in folds], "Learning codebooks"))
            for batch in pooled_batches(corpus, folds, [(Stream(extractor, many),) for many in books]):
                for number, pooled in batch:
                    for key, tally in _tallies(folds[number], books[number], np.stack([c.vector for c in pooled])):
                        totals[key] = totals.get(key, 0) + tally
        cells = tuple(Cell(*key, *(total[:3] / total[3]).tolist()) for key, total in totals.items())
        settings = {"alpha": method.alpha, "features": extractor.kind, **asdict(extractor)}
        settings |= {"seed": recipe.seed, "repeats": repeats}
        gallery = _gallery(folds[0], replace(method, words=words[-1]), recipe.seed) if details else ((), ())
        tested = sum(len(test) for _, test in division.folds)
        return Sweep(cells, method.table, division.description, division.notes, settings, *gallery, tested)

    with using_jobs(model.n_jobs):
        rows = training_set(data, labels, groups, skip_missing=recipe.skip_unreadable)
        if rows.recordings:
            raise DataError("a sweep needs clips, not annotated recordings")
        return on_readable(run, rows, recipe.skip_unreadable)


def _tallies(fold: ClipFold, books: _ManyCodebooks, vectors: Array) -> Iterator[tuple[_Key, Array]]:
    """For each codebook, sums over the test clips: its size, those right under each table of votes, and 1."""
    labels = np.array(fold.training.classes())
    true = np.array([row.label for row in fold.data.take(fold.test).rows])
    y = fold.labelled(vectors).y
    columns = channel_slices([channel.length for channel in books.channels])
    for key, channel in books.channel_of.items():
        counts = scale_counts(vectors[:, columns[channel]])
        totals, tested = class_counts(counts[: len(y)], y, len(labels)), shares(counts[len(y) :])
        votes = [tested @ vote_table(totals, balanced).T for balanced in (True, False)]
        right = [(labels[scores.argmax(axis=1)] == true).sum() for scores in votes]
        yield key, np.array([(counts.shape[1] - 1) * len(true), *right, len(true)])


def _gallery(fold: ClipFold, method: Codebook, seed: int) -> tuple[tuple[Word, ...], tuple[Word, ...]]:
    """The heaviest and the lightest dropped words of a codebook of all the clips. It is never scored."""
    samples = [own[0] for own in fold.samples]
    sources = [(owner, sample, row) for owner, sample in enumerate(samples) for row in range(len(sample))]
    descriptors = join(samples).rooted()
    words = kmeans_words(descriptors, method.words, seed)
    weights = weigh_words(descriptors, words, method.alpha, (method.weighting,))[method.weighting]

    def word(number: int) -> Word:
        patches = []
        for index in np.argsort(-closeness(words[number, None], descriptors)[0])[:_PATCHES]:
            owner, sample, row = sources[index]
            y, x = (sample.position[row] / (sample.height, sample.width)).tolist()
            radius = 9 * float(sample.scale[row, 0]) ** 0.5 / sample.height
            patches.append(Patch(fold.data.rows[owner].video, float(sample.time[row]), y, x, radius))
        return Word(number, float(shares(weights)[number]), tuple(patches))

    order = np.argsort(-weights, kind="stable").tolist()
    kept = set(heaviest_words(weights, method.keep).tolist())
    dropped = [number for number in reversed(order) if number not in kept]
    return tuple(map(word, order[:_GALLERY_WORDS])), tuple(map(word, dropped[:_GALLERY_WORDS]))
