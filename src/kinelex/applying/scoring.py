"""The scores of a recording's steps, as its features arrive. Files, evaluation and live sources all come this way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from kinelex._utils.archive import stored
from kinelex.classify.scorers import LinearScorer, Scorer
from kinelex.encodings.windows import Vectors, WindowPooler, Windows
from kinelex.errors import VideoError
from kinelex.features.points import Features
from kinelex.model.model import Model
from kinelex.timeline.heads import Steps
from kinelex.types import Array


@stored("scored", "first scores active resemblance backdrop end error")
@dataclass(frozen=True, eq=False)
class Scored:
    """Consecutive steps from number `first` on, before any threshold. `end` is how far the video was read."""

    first: int
    scores: Array  # (steps, scales · states)
    active: Array  # (steps, streams)
    resemblance: Array  # (steps,)
    backdrop: Array | None
    end: float
    error: VideoError | None = None

    @property
    def stop(self) -> int:
        return self.first + len(self.scores)

    def steps(self, model: Model) -> Steps:
        """What the segmenter takes. Motion that resembles no class counts as none."""
        active = self.active.copy()
        if model.familiarity:
            confidence = model.label_probabilities(self.scores[:, -len(model.states) :]).max(axis=1)
            active[:, 0] &= model.familiarity.resembles(self.resemblance, confidence)
        return Steps(self.scores, active)

    def unlike(self, model: Model) -> str | None:
        if model.familiarity is None:
            return None
        return model.familiarity.unlike(self.resemblance[self.active[:, 0]], self.backdrop)

    @staticmethod
    def join(parts: Sequence["Scored"]) -> "Scored":
        backdrops = [part.backdrop for part in parts if part.backdrop is not None]
        return Scored(
            first=parts[0].first,
            scores=np.concatenate([part.scores for part in parts]),
            active=np.concatenate([part.active for part in parts]),
            resemblance=np.concatenate([part.resemblance for part in parts]),
            backdrop=np.mean(backdrops, axis=0) if backdrops else None,
            end=max(part.end for part in parts),
            error=parts[-1].error,
        )


class StepScorer:
    """A consumer of features that scores steps `first` up to `stop`. With `prompt`, each as soon as it can be."""

    def __init__(self, model: Model, name: str, first: int, stop: int | None = None, prompt: bool = False) -> None:
        self._model, self._name, self._first = model, name, first
        self._pooler = WindowPooler(model.streams, model.grid, first, stop, prompt)
        self._backdrop: Array | None = None
        self._scores = [np.empty((0, len(model.scorers) * len(model.states)), np.float32)]
        self._active = [np.empty((0, len(model.streams)), bool)]
        self._resemblance = [np.empty(0, np.float32)]

    def push(self, stream: int, stretch: Features) -> None:
        self._model.footage.check_rate(self._name, stretch)
        if stream == 0:
            self._backdrop = stretch.backdrop
        self._score(self._pooler.push(stream, stretch))

    def finish(self, error: VideoError | None = None) -> Scored:
        """The remaining steps; where the video breaks, all up to the break."""
        self._score(self._pooler.finish())
        return self.take(error)

    def take(self, error: VideoError | None = None) -> Scored:
        """The steps scored since the last call."""
        columns: tuple[list[Array], ...] = (self._scores, self._active, self._resemblance)
        scores, active, resemblance = map(np.concatenate, columns)
        for column in columns:
            del column[1:]
        scored = Scored(self._first, scores, active, resemblance, self._backdrop, self._pooler.end, error)
        self._first = scored.stop
        return scored

    def _score(self, batches: Iterable[Windows]) -> None:
        model = self._model
        for vectors, active in batches:
            by_scale = [_scores(scorer, own) for scorer, own in zip(model.scorers, vectors, strict=True)]
            self._scores.append(model.grid.by_step(by_scale, len(active)).astype(np.float32))
            self._active.append(active)
            resemblance, motion = np.zeros(vectors[-1].count, np.float32), vectors[-1].parts[0]
            if model.familiarity and motion.rows:
                resemblance[motion.rows] = model.familiarity.resemblance(motion.vectors)
            self._resemblance.append(np.repeat(resemblance, model.grid.scales[-1].stride)[: len(active)])


def _scores(scorer: Scorer, vectors: Vectors) -> Array:
    if isinstance(scorer, LinearScorer) and not scorer.of_shares:
        return np.asarray(vectors.products(scorer.weights) + scorer.bias)
    return scorer.scores(vectors.whole())
