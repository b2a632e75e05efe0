"""A fitted model: every array and setting that prediction needs."""

from dataclasses import dataclass

import numpy as np

from kinelex._utils.archive import stored
from kinelex._utils.arrays import shares, softmax
from kinelex._utils.validation import require, require_choice, require_number, require_shape
from kinelex.classify.channels import Channel
from kinelex.classify.familiarity import Familiarity
from kinelex.classify.scorers import Scorer
from kinelex.encodings.base import Stream, Streams, channels_of, extractors_of, network_of
from kinelex.encodings.grid import Grid
from kinelex.errors import VideoError
from kinelex.features.base import Extractor
from kinelex.features.points import BACKDROP_SIDE
from kinelex.features.pretrained import Pretrained
from kinelex.model.footage import Footage
from kinelex.model.summary import Summary
from kinelex.timeline.heads import Segmenter
from kinelex.types import FOLLOWING, Array


@stored(
    "model",
    "method labels label_type streams grid scorers states inverse_temperature knows_stillness segmenter familiarity "
    "footage summary",
)
@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """The `streams` pool a clip or a window into a vector. Each of the `grid`'s scales has a scorer for those.

    A scorer's classes are `states`: sets of labels, of which the empty one is background. The last scorer also scores
    whole clips. The `segmenter` turns all the scores of a recording into events.
    """

    method: str
    labels: tuple[str, ...]
    label_type: str  # what the user's labels were: str, int, float or bool
    streams: Streams
    grid: Grid
    scorers: tuple[Scorer, ...]
    states: Array  # (states, labels)
    inverse_temperature: float  # of a clip's scores
    knows_stillness: bool  # whether a clip in which nothing goes on can have a label
    segmenter: Segmenter
    familiarity: Familiarity | None
    footage: Footage
    summary: Summary

    def __post_init__(self) -> None:
        parts = [
            (self.method, str),
            (self.grid, Grid),
            (self.segmenter, Segmenter),
            (self.familiarity, Familiarity | None),
            (self.footage, Footage),
            (self.summary, Summary),
            *((label, str) for label in self.labels),
            *((stream, Stream) for stream in self.streams),
            *((scorer, Scorer) for scorer in self.scorers),
        ]
        require(self.streams and all(isinstance(*part) for part in parts), "a part is of the wrong kind")
        require_choice("label_type", self.label_type, ("str", "int", "float", "bool"))
        require(len(self.classes) == len(set(self.labels)) == len(self.summary.counts), "the labels do not fit")
        require_number("the inverse temperature", self.inverse_temperature, 0, 1e6)
        require_shape("states", self.states, (None, len(self.labels)), np.bool_)
        shapes = [(len(self.states), self.length)] * len(self.grid.scales)
        require([scorer.shape for scorer in self.scorers] == shapes, "the scorer does not fit the encoding")
        self.segmenter.check(len(self.labels), len(self.scorers) * len(self.states), len(self.streams))
        if self.familiarity:
            self.familiarity.check(self.streams[0].length, BACKDROP_SIDE**2)

    @property
    def classes(self) -> Array:
        """The labels, of the type they were given in."""
        labels = np.array(self.labels)
        return np.asarray(labels == "True" if self.label_type == "bool" else labels.astype(self.label_type))

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return extractors_of(self.streams)

    @property
    def network(self) -> Pretrained | None:
        """The pretrained network that it needs, if any."""
        return network_of(self.streams)

    @property
    def framing(self) -> str:
        """How the training videos became frames: one of `FRAMINGS`."""
        return self.extractors[0].framing

    def check_following(self, name: str, *, is_followed: bool) -> None:
        """Refuse a followed view unless the model learned from such, and any other view if it did."""
        if self.framing in FOLLOWING and not is_followed:
            raise VideoError(
                f"{name}: the model learned from followed subjects, and needs them in a recording; "
                "give --follow N or --tracks (in Python, the clips of Views(follow=N).of(video))"
            )
        if is_followed and self.framing not in FOLLOWING:
            raise VideoError(
                f"{name}: the model learned from a fixed view, and cannot judge a box that follows a subject; "
                "leave out --follow and --tracks, or train with them"
            )

    @property
    def channels(self) -> list[Channel]:
        """The parts of a pooled vector."""
        return channels_of(self.streams)

    @property
    def length(self) -> int:
        """Of a pooled vector."""
        return sum(stream.length for stream in self.streams)

    @property
    def window_seconds(self) -> float:
        """The length of the windows that are scored as clips are."""
        return self.grid.scales[-1].length * self.grid.step

    @property
    def of_recordings(self) -> bool:
        """Only a model of recordings scores background."""
        return not self.states.any(axis=1).all()

    @property
    def exclusive(self) -> tuple[tuple[str, ...], ...]:
        """The groups of labels of which at most one holds at a time."""
        heads = [head for head in self.segmenter.heads if head.states.sum(axis=1).max() == 1]
        return tuple(tuple(self.labels[label] for label in np.flatnonzero(head.states.any(axis=0))) for head in heads)

    def clip_scores(self, vectors: Array) -> Array:
        return self.scorers[-1].scores(vectors)

    def label_probabilities(self, scores: Array) -> Array:
        """`(n, labels)`, each row summing to 1: which label a clip shows, given that it shows one."""
        labelled = self.states.any(axis=1)
        probabilities = softmax(scores[:, labelled].astype(np.float64) * self.inverse_temperature)
        return shares(probabilities @ self.states[labelled])
