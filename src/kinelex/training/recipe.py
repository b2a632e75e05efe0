"""All the settings that a model is made from, and the working size and rate that follow from them and the data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from statistics import median
from typing import Any

import numpy as np

from kinelex._utils.validation import require, require_choice, require_number
from kinelex.datasets.videos.lengths import header_length
from kinelex.errors import VideoError
from kinelex.features.base import Extractor
from kinelex.features.points import Features, Video
from kinelex.features.pretrained import Choice
from kinelex.features.settings import USUAL_RATE, as_extractor
from kinelex.methods import Method, as_method
from kinelex.methods.base import StreamPlan
from kinelex.subjects.focus import Focus, keep_their_axis
from kinelex.training.examples import TrainingSet
from kinelex.types import FOLLOWING, Clip
from kinelex.video import header

_TIME_LAPSE = 8.0  # frames a second; footage slower than this keeps its own rate
_FRAMES_A_BOUT = 24  # that the briefest behaviour should usually last, where the video has them
_FASTEST = 800.0
_BOX_SIZE = 72  # working pixels, of which a followed body is 40
_INTERVAL_IN_RECORDINGS, _SHORTEST_INTERVAL, _LONGEST_INTERVAL = 36, 12, 48  # frames
_MOST_MOMENTS = 4  # of a usual clip


@dataclass(frozen=True)
class Recipe:
    """The parameters of a `Recognizer` that training uses, settled."""

    method: Method
    features: str | Extractor | None = None
    size: int | None = None
    rate: float | None = None
    seed: int = 0
    cache: bool = True
    skip_unreadable: bool = False
    upright: bool | None = None
    pretrained: Choice | None = None

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> "Recipe":
        """From a `Recognizer`'s parameters, or some of them."""
        same = ("features", "size", "rate", "cache", "skip_unreadable", "upright", "pretrained")
        return cls(
            method=as_method(parameters["method"]),
            seed=as_seed(parameters.get("random_state", 0)),
            **{name: parameters[name] for name in same if name in parameters},
        )

    def streams(self, data: TrainingSet) -> list[StreamPlan]:
        """The feature streams to learn from this data. Bad settings are refused here, before any decoding."""
        extracted = next((row.video for row in data.rows if isinstance(row.video, Features)), None)
        extractor = self._extractor(data, extracted)
        self.method.check(extractor)
        streams = self.method.streams(extractor)
        if self.pretrained is None or self.pretrained is False:
            return streams if extracted is None else streams[:1]
        require(extracted is None, "a pretrained network needs the videos themselves, not their extracted features")
        return [*streams, self.method.network_stream(extractor, self.pretrained, _moment_interval(data, extractor))]

    def _extractor(self, data: TrainingSet, extracted: Features | None) -> Extractor:
        features = self.features or self.method.default_features
        extractor: Any = self.method.default_stip if features == "stip" else as_extractor(features)
        if extracted is not None and (self.features is None or self.features == extracted.kind):
            extractor = extracted.settings
        elif self.rate is None and isinstance(features, str):
            extractor = replace(extractor, rate=_working_rate(data))
        if focuses := [row.video.focus for row in data.rows if isinstance(row.video, Clip) and row.video.focus]:
            extractor = self._following(extractor, focuses, is_own=not isinstance(features, str))
        elif extracted is None and extractor.framing in FOLLOWING:  # the settings of a loaded model, on other data
            extractor = replace(extractor, framing="region")
        changes = {name: value for name in ("size", "rate") if (value := getattr(self, name)) is not None}
        return as_extractor(replace(extractor, **changes))

    def _following(self, extractor: Any, focuses: Sequence[Focus], *, is_own: bool) -> Any:
        """The extractor for followed views. One that the user set up keeps its size.

        The floor moves through such a view, so flicker cannot be told from it.
        """
        require_choice("upright", self.upright, (None, True, False))
        is_upright = keep_their_axis(focuses) if self.upright is None else self.upright
        size = extractor.size if is_own and extractor.size else _BOX_SIZE
        return replace(extractor, size=size, light=False, framing="upright" if is_upright else "head-up")


def as_seed(random_state: Any) -> int:
    """A `random_state` of scikit-learn's as one number."""
    if isinstance(random_state, Integral):
        require_number("the seed", random_state, 0, 2**31, whole=True)
        return int(random_state)
    from sklearn.utils import check_random_state

    return int(check_random_state(random_state).randint(2**31))


def _working_rate(data: TrainingSet) -> float:
    """The usual rate, doubled as long as bouts are too brief for it and the videos have more frames to give."""
    rates = [_own_rate(row.video) for row in data.rows[:: max(len(data) // 3, 1)]]
    own = median([rate for rate in rates if rate] or [USUAL_RATE])
    if own < _TIME_LAPSE:
        return own
    lengths: dict[str, list[float]] = {}
    for recording in data.recordings:
        for bout in recording.bouts:
            if bout.end > bout.start:
                lengths.setdefault(bout.label, []).append(bout.end - bout.start)
    briefest = min((float(np.median(values)) for values in lengths.values()), default=math.inf)
    rate = USUAL_RATE
    while rate * briefest < _FRAMES_A_BOUT and 2 * rate <= min(1.05 * own, _FASTEST):
        rate *= 2
    return rate


def _moment_interval(data: TrainingSet, extractor: Extractor) -> int:
    """Frames from one of a network's looks to the next: a few in a clip, and one in a short window of a recording."""
    if not all(row.label for row in data.rows):
        return _INTERVAL_IN_RECORDINGS
    seconds = median(_seconds(row.video) for row in data.rows[:: max(len(data) // 15, 1)])
    interval = _SHORTEST_INTERVAL
    while seconds * (extractor.rate or USUAL_RATE) > _MOST_MOMENTS * interval and interval < _LONGEST_INTERVAL:
        interval *= 2
    return interval


def _seconds(video: Video) -> float:
    assert isinstance(video, Clip)
    return (video.end or header_length(video) or 0.0) - (video.start or 0.0)


def _own_rate(video: Video) -> float | None:
    try:
        return video.rate if isinstance(video, Features) else header(video).fps
    except VideoError:
        return None
