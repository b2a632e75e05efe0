"""What an evaluation found. With repeats, the figures are means over seeds and the cases are the first seed's."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from kinelex._utils.tables import Table, counted, percent
from kinelex._utils.validation import require_choice
from kinelex.datasets.writing import view_facts
from kinelex.evaluation import methods_text
from kinelex.evaluation.metrics import Score
from kinelex.evaluation.noted import Noted
from kinelex.features.points import Video
from kinelex.timeline.uncertainty import FEWEST_GROUPS
from kinelex.types import Array, Clip, data_frame


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Noted):
    """`runs` has each seed's figures by name.

    `interval` is a 95% interval for the first seed's headline figure, or None where there are too few groups for one.
    """

    method: str
    settings: dict[str, Any]
    split: str
    notes: tuple[str, ...]
    labels: tuple[str, ...]
    runs: tuple[dict[str, float], ...]
    interval: tuple[float, float] | None
    classes: dict[str, Score]

    @property
    def figures(self) -> dict[str, float]:
        return {name: float(np.mean([run[name] for run in self.runs])) for name in self.runs[0]}

    @property
    def spread(self) -> dict[str, float]:
        """The standard deviation of each figure over seeds."""
        return {name: float(np.std([run[name] for run in self.runs], ddof=len(self.runs) > 1)) for name in self.runs[0]}

    @property
    def accuracy(self) -> float:
        return self.figures["accuracy"]

    @property
    def precision(self) -> float:
        return self.figures.get("precision", math.nan)

    @property
    def recall(self) -> float:
        return self.figures["recall"]

    @property
    def f1(self) -> float:
        return self.figures.get("f1", math.nan)

    def shown(self, name: str) -> str:
        """One figure as text, with its spread over seeds."""
        mean, spread = self.figures[name], self.spread[name]
        if name in ("accuracy", "precision", "recall", "f1"):
            value, deviation = percent(mean), f"{100 * spread:.1f}"
        else:
            digits = 0 if name == "words" else 3
            value, deviation = f"{mean:.{digits}f}", f"{spread:.{digits}f}"
        return f"{value} ± {deviation}" if len(self.runs) > 1 else value

    def _how_tested(self) -> str:
        seeds = f"mean of {len(self.runs)} seeds, " if len(self.runs) > 1 else ""
        return f"{seeds}tested {self.split}"

    def _how_sure(self, show: Callable[[float], str]) -> str:
        if self.interval is None:
            return f"no interval: that takes {FEWEST_GROUPS} groups or more"
        return f"95% interval {show(self.interval[0])} to {show(self.interval[1])}"

    def methods(self) -> dict[str, Any]:
        """A paragraph for a paper, and the facts that it states."""
        raise NotImplementedError

    def _methods(self, of_data: str, *of_figures: str, **data: Any) -> dict[str, Any]:
        seeds = f"Figures are means over {len(self.runs)} seeds; intervals are the first seed's."
        return methods_text.methods(
            f"The {self.method} method was evaluated on {of_data}, tested {self.split}.",
            "Everything that is learned was fitted anew in each fold, on its training part alone.",
            seeds if len(self.runs) > 1 else "",
            *of_figures,
            settings=self.settings,
            data={**data, "labels": list(self.labels)},
            validation={"split": self.split, "seeds": len(self.runs)},
        )

    def _frames(self) -> dict[str, list[dict[str, Any]]]:
        return {"classes": [{"label": label, **score._asdict()} for label, score in self.classes.items()]}

    def to_frame(self, table: str = "classes") -> Any:
        """A pandas table of the `classes`; or `predictions`; or `behaviours`, `subjects`, `recordings` or `events`."""
        frames = self._frames()
        require_choice("table", table, list(frames))
        return data_frame(frames[table])

    def to_dict(self) -> dict[str, Any]:
        """What `kinelex evaluate --json` prints."""
        classes = {label: score.to_dict() for label, score in self.classes.items()}
        about = {"method": self.method, "settings": self.settings, "split": self.split, "notes": list(self.notes)}
        return {
            **self.figures,
            "interval": self.interval and list(self.interval),
            "spread": self.spread,
            "runs": list(self.runs),
            **about,
            "classes": classes,
            "methods": self.methods(),
        }


FIGURE_NAMES = {
    "behaviour_f1": "Mean F1 of behaviours",
    "event_f1": "Event F1",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "kappa": "Cohen's κ",
    "calibration_error": "Calibration error",
    "words": "Words kept",
}


def side_by_side(results: list[Evaluation]) -> Table:
    """The figures of evaluations, a column each."""
    names = [name for name in FIGURE_NAMES if any(name in result.figures for result in results)]
    rows = [[FIGURE_NAMES[name], *(r.shown(name) if name in r.figures else "–" for r in results)] for name in names]
    title = "Precision, recall and F1 are means over the classes of clips"
    if "behaviour_f1" in names:
        title = "Precision, recall and F1 are of time, as means over the behaviours and background"
    elif not isinstance(results[0], ClipEvaluation):
        title = "Over the time inside the examples; recall is the mean over the behaviours"
    return Table(title, ["", *(result.method for result in results)], rows)


class TestedClip(NamedTuple):
    video: Video
    label: str
    predicted: str
    confidence: float
    group: str | None
    fold: int


@dataclass(frozen=True, eq=False)
class Details:
    """What only a report needs.

    Attributes:
        channel_probabilities: For each channel, `(clips, labels)` from a classifier of that channel alone.
        class_vectors: For each channel, `(labels, d)` mean pooled vectors of the first fold's training clips.
        learning_curve: The mean number of training clips, and the accuracy, with the classifier refitted on fewer.
    """

    channel_probabilities: dict[str, Array] = field(default_factory=dict)
    class_vectors: dict[str, Array] = field(default_factory=dict)
    learning_curve: tuple[tuple[float, float], ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class ClipEvaluation(Evaluation):
    """`probabilities` is `(predictions, labels)`."""

    predictions: tuple[TestedClip, ...]
    probabilities: Array
    details: Details | None

    @property
    def confusion(self) -> Array:
        """`(true, predicted)` counts, in the order of `labels`."""
        numbers = {label: i for i, label in enumerate(self.labels)}
        counts = np.zeros((len(numbers), len(numbers)), int)
        for clip in self.predictions:
            counts[numbers[clip.label], numbers[clip.predicted]] += 1
        return counts

    def headline(self) -> str:
        return (
            f"{self.method} labelled {percent(self.accuracy)} of {len(self.predictions)} clips correctly "
            f"({self._how_sure(percent)}), {self._how_tested()}."
        )

    def tables(self) -> list[Table]:
        mistakes = self.confusion * (1 - np.eye(len(self.labels), dtype=int))
        rows = []
        for label, wrong in zip(self.labels, mistakes, strict=True):
            if score := self.classes.get(label):
                confused = f"{self.labels[wrong.argmax()]} ({wrong.max()})" if wrong.any() else ""
                rows.append([label, str(score.support), *map(percent, score[:3]), confused])
        return [side_by_side([self]), Table("", ["Class", "Clips", "Precision", "Recall", "F1", "Mistaken for"], rows)]

    def methods(self) -> dict[str, Any]:
        groups = {clip.group for clip in self.predictions if clip.group is not None}
        of_groups = f" from {counted(len(groups), 'group')}" if groups else ""
        how_sure = (
            "The 95% interval of accuracy is a Wilson interval whose effective sample size comes from a jackknife "
            "over groups, or over videos where there are none."
        )
        return self._methods(
            f"{counted(len(self.predictions), 'clip')} of {len(self.labels)} classes{of_groups}",
            "Precision, recall and F1 are unweighted means over the classes.",
            how_sure if self.interval else methods_text.of_intervals(0),
            clips=len(self.predictions),
            groups=len(groups),
        )

    def _predictions(self) -> list[dict[str, Any]]:
        return [
            {"path": clip.video.name}
            | (view_facts(clip.video) if isinstance(clip.video, Clip) else {})
            | {name: getattr(clip, name) for name in clip._fields[1:]}
            for clip in self.predictions
        ]

    def _frames(self) -> dict[str, list[dict[str, Any]]]:
        return super()._frames() | {"predictions": self._predictions()}

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "predictions": self._predictions()}
