"""The default: dense motion and shape, a Fisher vector a channel, and ridge regression on their kernels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from kinelex._utils.settings import setting
from kinelex._utils.validation import require_choice, require_number
from kinelex.classify.channels import Channel
from kinelex.encodings.base import Encoding
from kinelex.features.base import Extractor
from kinelex.methods.base import Method, Sample, Sampling, StreamPlan
from kinelex.types import FOLLOWING

if TYPE_CHECKING:
    from kinelex.classify.examples import Fit, Labelled
    from kinelex.features.pretrained import Choice

_SHAPE_SAMPLING = Sampling(90_000, "moments")
_MEAN_SAMPLING = Sampling(4000)
# Beside motion, which is of less use where the body holds still in its box. A large weight also shrinks the fit less.
_POSTURE_WEIGHTS = (4.0, 1.0, 16.0, 64.0, 256.0)
_MOVEMENT_WEIGHTS = (0.2, 0.0, 1.0)
_NETWORK_WEIGHTS = (0.0, 0.2, 1.0)


@dataclass
class Motion(Method):
    """The default method. With `mirror=None`, each class trains on mirror images unless its direction matters."""

    name = "motion"
    default_features = "dense"
    sampling = Sampling(30_000)
    classifier_settings = ("mirror",)

    components: int = setting(64, "Gaussians a channel, each with a mirrored twin")
    dimensions: int = setting(32, "dimensions of a descriptor kept by PCA")
    mirror: bool | None = setting(None, "train all classes on mirror images, or none (default: where they help)", bool)
    shape: bool = setting(True, "also describe what stands out from the empty scene, where held-out scores favour it")

    def check(self, extractor: Extractor) -> None:
        require_number("components", self.components, 1, 512, whole=True)
        require_number("dimensions", self.dimensions, 1, 128, whole=True)
        require_choice("mirror", self.mirror, (None, True, False))
        require_choice("shape", self.shape, (True, False))

    def streams(self, extractor: Extractor) -> list[StreamPlan]:
        from kinelex.features.shape import Shape

        if extractor.framing in FOLLOWING:
            return [*super().streams(extractor), *self._of_subject(extractor)]
        if not self.shape or extractor.size is None:  # pictures of any size could not share a room
            return super().streams(extractor)
        shape = Shape(max(extractor.size, 32), extractor.rate, extractor.light, extractor.framing)
        return [*super().streams(extractor), StreamPlan(shape, _SHAPE_SAMPLING, _fit_shape)]

    def _of_subject(self, extractor: Extractor) -> list[StreamPlan]:
        """A box that follows a subject has no empty scene, so posture takes the place of shape."""
        from kinelex.features.followed import Movement, Posture

        frames = (extractor.size and max(extractor.size, 32), extractor.rate, extractor.light, extractor.framing)
        posture = StreamPlan(Posture(*frames), _MEAN_SAMPLING, partial(_fit_mean, _POSTURE_WEIGHTS))
        movement = StreamPlan(Movement(*frames), _MEAN_SAMPLING, partial(_fit_mean, _MOVEMENT_WEIGHTS))
        return [posture, movement] if self.shape else [movement]

    def network_stream(self, extractor: Extractor, network: "Choice", interval: int) -> StreamPlan:
        from kinelex.features.pretrained import Pretrained

        return StreamPlan(Pretrained.beside(extractor, network, interval), _MEAN_SAMPLING, _fit_network)

    def fit_encoding(self, sample: Sample, seed: int) -> Encoding:
        from kinelex.encodings.fisher import fit_fisher_encoding

        return fit_fisher_encoding(sample.videos, self.components, self.dimensions, seed)

    def fit_classifier(self, data: "Labelled", channels: Sequence[Channel]) -> "Fit":
        from kinelex.classify.ridge import fit_ridge

        return fit_ridge(data, channels, self.mirror)


def _fit_mean(weights: tuple[float, ...], sample: Sample, seed: int) -> Encoding:
    from kinelex.encodings.means import fit_mean_encoding

    return fit_mean_encoding(sample.videos, weights)


def _fit_network(sample: Sample, seed: int) -> Encoding:
    from kinelex.encodings.means import NetworkEncoding, fit_mean_encoding

    return fit_mean_encoding(sample.videos, _NETWORK_WEIGHTS, NetworkEncoding)


def _fit_shape(sample: Sample, seed: int) -> Encoding:
    from kinelex.encodings.shape import fit_shape_encoding

    return fit_shape_encoding(sample.videos, seed)
