"""What training asks of a method."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from kinelex.classify.labelled import Fit, Labelled
from kinelex.features.points import Features
from kinelex.features.settings import Extractor
from kinelex.timeline.encoding import Encoding


class Sample(NamedTuple):
    """Some points of each training video. `duration` is the median example's, and `whole` is true of clips."""

    videos: Sequence[Features]
    duration: float
    whole: bool


class Method(BaseEstimator, ABC):  # type: ignore[misc]
    """Settings only; what is learned goes into a `Model`."""

    name: ClassVar[str]
    default_features: ClassVar[str] = "stip"
    sample_size: ClassVar[int]
    needs_neighbours: ClassVar[bool] = False  # so the sample is whole stretches, not single points

    @abstractmethod
    def check(self, extractor: Extractor) -> None:
        """Refuse bad settings before any video is read."""

    def settings(self) -> dict[str, Any]:
        """The constructor's arguments, as JSON can hold them."""
        return {name: np.asarray(value).tolist() for name, value in self.get_params().items()}

    def variants(self) -> Sequence["Method"]:
        """The settings among which held-out accuracy chooses."""
        return [self]

    @abstractmethod
    def fit_encoding(self, sample: Sample, seed: int) -> Encoding:
        """Learn the dictionary, without labels."""

    @abstractmethod
    def fit_classifier(self, data: Labelled, lengths: Sequence[int]) -> Fit:
        """Learn the classes from pooled vectors whose channels have these lengths."""
