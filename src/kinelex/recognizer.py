"""The scikit-learn face of kinelex."""

import os
from collections.abc import Generator, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from kinelex._utils.cache import Cache, user_cache
from kinelex._utils.parallel import using_jobs
from kinelex._utils.validation import as_list, require, require_number
from kinelex.applying.clips import Prediction, pool_clips, predict_clips
from kinelex.applying.explaining import Explanation, explain
from kinelex.applying.live import Gap, LiveDetector
from kinelex.applying.recordings import detect_recordings
from kinelex.datasets.dataset import Dataset
from kinelex.errors import DamagedVideoError, KinelexError, VideoError
from kinelex.features.base import Extractor
from kinelex.features.points import Features, Video, as_video
from kinelex.features.pretrained import Choice
from kinelex.methods import Method, as_method
from kinelex.model.file import load_model, save_model
from kinelex.model.model import Model
from kinelex.subjects.views import Views
from kinelex.timeline.events import PerLabel, Rules
from kinelex.training.fitting import train
from kinelex.training.recipe import Recipe
from kinelex.types import Array, Clip, Event, Events, PathLike, Timeline, as_clip


class UntrainedError(KinelexError, NotFittedError):  # type: ignore[misc]
    """A recogniser was used before it was fitted. scikit-learn knows it as its own error."""


class Recognizer(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learns actions from labelled clips or annotated recordings, and finds them in new video.

    Wherever a video is asked for, a path, a `Clip` or extracted `Features` will do.

    Args:
        method: `motion`, `codebook` or `structure`, or `Motion(...)`, `Codebook(...)` or `Structure(...)`.
        features: `dense` or `stip`, or `Dense(...)` or `Stip(...)`. None is the method's own.
        size: The working height in pixels. None is 120 for dense features, and 144 for interest points, or
            180 under `structure`.
        rate: The working frames a second. None is 25, or the videos' own if that is under 8, or a
            multiple of 25 where bouts are brief and the videos fast.
        upright: Whether a followed subject's box stays upright, for a camera that looks from the side, or is turned
            head-up. None keeps it upright if the training subjects nearly always stand straight or lie level.
        pretrained: Also try a pretrained network, and keep it if held-out scores clearly gain. True is X-CLIP; a name
            on Hugging Face or a folder is any other image or video encoder. It needs the extra `pretrained`.
        min_confidence: Switches abstaining on: `predict` gives None below it, and where nothing moves.
        skip_unreadable: Leave out training videos that cannot be read, instead of stopping.
        random_state: The same seed gives the same model, for any `n_jobs`.
        n_jobs: Workers; −1 is every core, or every worker inside a joblib Dask context.
        cache: Keep features and recordings' scores in the user's cache, and use those that are there.

    Attributes:
        classes_: The labels.
        model_: The fitted `Model`. Its `summary` has the held-out estimates and what training chose.
    """

    def __init__(
        self,
        method: str | Method = "motion",
        *,
        features: str | Extractor | None = None,
        size: int | None = None,
        rate: float | None = None,
        upright: bool | None = None,
        pretrained: Choice | None = None,
        min_confidence: float | None = None,
        skip_unreadable: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        cache: bool = True,
    ) -> None:
        self.method = method
        self.features = features
        self.size = size
        self.rate = rate
        self.upright = upright
        self.pretrained = pretrained
        self.min_confidence = min_confidence
        self.skip_unreadable = skip_unreadable
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.cache = cache

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. `method__keep` and the like also work when the method was given by name."""
        if any(name.startswith("method__") for name in params):
            params["method"] = as_method(params.get("method", self.method))
        super().set_params(**params)
        return self

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Learn from videos and their labels `y`, or from a `Dataset`, whose own labels a `y` replaces.

        `groups` names who or what each video shows, so that confidence is calibrated on groups held out whole.
        """
        recipe = Recipe.of(self.get_params(deep=False))
        with using_jobs(self.n_jobs):
            return self._adopt(train(recipe, X, y, groups))

    def _adopt(self, model: Model) -> Self:
        self.model_, self.classes_ = model, model.classes
        return self

    @property
    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            raise UntrainedError("this Recognizer has not been fitted; call fit, or use Recognizer.load")
        return self.model_

    def _inputs(self, X: Any) -> tuple[Model, list[Video]]:
        require(not isinstance(X, str | os.PathLike | Clip | Features), "give a list of videos, such as [path]")
        videos = [as_video(video) for video in (X.clips if isinstance(X, Dataset) else as_list("videos", X))]
        return self._model, videos

    def predictions(self, X: Any) -> list[Prediction]:
        """Each video's label, confidence and probabilities, or the error that kept it from being read."""
        with using_jobs(self.n_jobs):
            return list(predict_clips(*self._inputs(X), cache=self.cache))

    def _readable_predictions(self, X: Any) -> list[Prediction]:
        predictions = self.predictions(X)
        _raise_all(prediction.error for prediction in predictions)
        return predictions

    def predict(self, X: Any) -> Array:
        """One of `classes_` for each video. With `min_confidence`, None where the model abstains."""
        if self.min_confidence is not None:
            require_number("min_confidence", self.min_confidence, 0, 1)
        predictions = self._readable_predictions(X)
        labels = self.classes_[[self.model_.labels.index(prediction.label) for prediction in predictions]]
        if self.min_confidence is None:
            return labels
        return np.where([p.abstains(self.min_confidence) for p in predictions], np.array(None), labels.astype(object))

    def predict_proba(self, X: Any) -> Array:
        """`(videos, classes)` calibrated probabilities, in the order of `classes_`."""
        rows = [list(prediction.probabilities.values()) for prediction in self._readable_predictions(X)]
        return np.array(rows).reshape(len(rows), len(self.classes_))

    def transform(self, X: Any) -> Array:
        """`(videos, d)` pooled vectors, whose channels `model_.channels` lists."""
        with using_jobs(self.n_jobs):
            pooled = list(pool_clips(*self._inputs(X), cache=self.cache))
        _raise_all(result for result in pooled if isinstance(result, VideoError))
        rows = [result.vector for result in pooled if not isinstance(result, VideoError)]
        return np.array(rows, np.float32).reshape(len(rows), self.model_.length)

    def timelines(
        self,
        videos: Iterable[Clip | PathLike],
        *,
        threshold: PerLabel = 0.0,
        min_duration: PerLabel = 0.0,
        resume: PathLike | None = None,
    ) -> list[Timeline]:
        """Each recording's events and probabilities over time. A damaged one has those up to the break, and an `error`.

        Events less confident than `threshold`, or shorter than `min_duration` seconds, are left out. Either is a
        number, or one for each label as in `{"walk": 0.8, "*": 0.5}`. With a folder to `resume` from, each
        recording's result is saved there as it finishes, and not computed again.
        """
        require(not isinstance(videos, str | os.PathLike | Clip), "give a list of videos, such as [path]")
        progress = None if resume is None else Cache(Path(resume).absolute() / "kinelex-progress")
        cache = user_cache("windows") if self.cache else None
        clips = list(map(as_clip, as_list("videos", videos)))
        with using_jobs(self.n_jobs):
            return list(detect_recordings(self._model, clips, Rules(threshold, min_duration), progress, cache))

    def detect(self, video: Clip | PathLike, *, threshold: PerLabel = 0.0, min_duration: PerLabel = 0.0) -> Events:
        """The events of one recording, in order of their start. The options are those of `timelines`.

        A damaged recording raises `DamagedVideoError`, whose `events` are those up to the break.
        """
        (timeline,) = self.timelines([video], threshold=threshold, min_duration=min_duration)
        if timeline.error is None:
            return Events(timeline)
        if timeline.end > timeline.start:
            raise DamagedVideoError(timeline.error, timeline.end, timeline.events)
        raise VideoError(timeline.error)

    def watch(
        self,
        source: str,
        *,
        crop: Any = None,
        views: Views | None = None,
        threshold: PerLabel = 0.0,
        min_duration: PerLabel = 0.0,
        certificate: PathLike | None = None,
    ) -> Generator[Event | Gap]:
        """Events as they close, from a stream's URL, `camera:0` or `-` (standard input), and a `Gap` for lost time.

        It watches one `crop`, or the regions of `views`, whose names are the events' subjects.
        `certificate` is the file of a camera's own certificate, to trust in place of the system's.
        """
        require(crop is None or views is None, "give either crop, or views with crops")
        views = views or Views([] if crop is None else [crop])
        rules = Rules(threshold, min_duration)
        return _without_views(LiveDetector(self._model, Clip(source), views, rules, certificate=certificate))

    def explain(self, video: Clip | PathLike, label: str | None = None) -> Explanation:
        """The places that spoke for and against the label. `kinelex.report.write_overlay` draws them."""
        with using_jobs(self.n_jobs):
            return explain(self._model, as_clip(video), label)

    def save(self, path: PathLike) -> None:
        """Write the model file. An earlier one stays whole until the new one is."""
        save_model(path, self._model)

    @classmethod
    def load(cls, path: PathLike, **params: Any) -> Self:
        """Read a model file. `params` are the constructor's, such as `n_jobs`.

        `pretrained` says where to find the model's network: a folder, or its name, which allows its download.
        """
        model = load_model(path, params.get("pretrained"))
        method = as_method(model.method)
        method.set_params(
            **{name: value for name, value in model.summary.settings.items() if name in method.get_params()}
        )
        settings: dict[str, Any] = {"method": method, "features": model.extractors[0], "pretrained": model.network}
        return cls(**(settings | params))._adopt(model)


def _without_views(detector: LiveDetector) -> Generator[Event | Gap]:
    with closing(detector.run()) as items:
        for item in items:
            yield item if isinstance(item, Gap) else item[1]


def _raise_all(errors: Iterable[VideoError | None]) -> None:
    found = [error for error in errors if error is not None]
    if found:
        raise found[0] if len(found) == 1 else VideoError("\n".join(map(str, found)))
