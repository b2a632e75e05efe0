"""What training asks of a method.

A method's module imports its numerical code only where it runs it, so that listing the options stays quick.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from kinelex._utils.validation import require_choice
from kinelex.classify.channels import Channel
from kinelex.encodings.base import Encoding
from kinelex.errors import SettingError
from kinelex.features.base import Extractor
from kinelex.features.points import Features
from kinelex.features.settings import USUAL_RATE, Stip

if TYPE_CHECKING:
    from kinelex.classify.examples import Fit, Labelled
    from kinelex.features.pretrained import Choice


class Sampling(NamedTuple):
    """A dictionary learns from about `size` points, drawn one by one, or as whole moments or stretches of time."""

    size: int
    unit: Literal["points", "moments", "stretches"] = "points"


class Sample(NamedTuple):
    """Some points of each training video. `duration` is that of a usual example, and `whole` is true of clips."""

    videos: Sequence[Features]
    duration: float
    whole: bool


class StreamPlan(NamedTuple):
    """How to learn one feature stream. `fit` takes a sample and a seed, and no labels."""

    extractor: Extractor
    sampling: Sampling
    fit: Callable[[Sample, int], Encoding]


@dataclass
class Method(ABC):
    """Settings only; what is learned goes into a `Model`.

    It follows scikit-learn's protocol for parameters without importing scikit-learn, which `motion` has no use for.
    """

    name: ClassVar[str]
    sampling: ClassVar[Sampling]
    default_features: ClassVar[str] = "stip"
    default_stip: ClassVar[Stip] = Stip(size=144, rate=USUAL_RATE, adapt=True, light=True, stride=1)
    presets: ClassVar[dict[str, dict[str, Any]]] = {}
    classifier_settings: ClassVar[tuple[str, ...]] = ()  # they change no encoding

    @abstractmethod
    def check(self, extractor: Extractor) -> None:
        """Refuse bad settings before any video is read."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            require_choice(f"a setting of {self.name}", name, list(self.get_params()))
            setattr(self, name, value)
        return self

    def settings(self) -> dict[str, Any]:
        """The constructor's arguments, as JSON can hold them."""
        return {name: np.asarray(value).tolist() for name, value in self.get_params().items()}

    def variants(self) -> Sequence["Method"]:
        """The settings among which held-out scores choose."""
        return [self]

    def streams(self, extractor: Extractor) -> list[StreamPlan]:
        """The feature streams, of which the first is that of motion, from this extractor."""
        return [StreamPlan(extractor, self.sampling, self.fit_encoding)]

    def network_stream(self, extractor: Extractor, network: "Choice", interval: int) -> StreamPlan:
        """One more stream: a pretrained network's, which looks at the same view every `interval` frames."""
        raise SettingError(f"a pretrained network adds to the method motion; {self.name} stays as it was published")

    @abstractmethod
    def fit_encoding(self, sample: Sample, seed: int) -> Encoding:
        """Learn the first stream's dictionary."""

    @abstractmethod
    def fit_classifier(self, data: "Labelled", channels: Sequence[Channel]) -> "Fit":
        """Learn the classes of clips from their pooled vectors."""
