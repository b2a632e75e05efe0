"""Nayak and Roy-Chowdhury, "Learning a sparse dictionary of video structure for activity modeling" (ICIP 2014)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from kinelex import classify
from kinelex._utils.settings import setting
from kinelex._utils.validation import require, require_choice, require_number
from kinelex.classify.channels import KERNELS, Channel
from kinelex.encodings.base import Encoding
from kinelex.features.base import Extractor
from kinelex.methods.base import Method, Sample, Sampling

if TYPE_CHECKING:
    from kinelex.classify.examples import Fit, Labelled

_ALPHAS = (0.025, 0.05, 0.1, 0.2, 0.35, 0.5)  # half of λ, which the paper takes from 0.01 to 1


def _alpha(text: str) -> float | str:
    return text if text == "cv" else float(text)


def _layer(text: str) -> int | str:
    return text if text == "both" else int(text)


@dataclass
class Structure(Method):
    """Stacked predictive sparse decomposition of points and of their pairs, under a multiple-kernel SVM.

    `literal` follows the paper's formulas to the letter. `Structure.as_printed()` also takes its settings.
    """

    name = "structure"
    sampling = Sampling(60_000, "stretches")  # so that a point comes with its neighbours
    default_stip = replace(Method.default_stip, size=180, levels=2)  # more, and finer, points to pair up
    classifier_settings = ("kernel",)
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "paper": {"channels": ("hog",), "pooling": "max", "blocks": (2, 1, 2), "neighbours": 1024, "literal": True}
    }

    atoms: int = setting(250, "atoms in each layer's dictionary")
    alpha: float | str | Sequence[float] = setting(
        0.1, "the sparsity penalty, λ/2; several, or cv, to choose by held-out accuracy", _alpha, several=True
    )
    radius: float = setting(0.1, "how near two points must be to pair up, in the cube of the frame and the clip")
    blocks: Sequence[int] = setting((1, 1, 1), "pooling blocks along y, x and t", int, several=True)
    pooling: str = setting("sum", "how codes are pooled", choices=("sum", "max"))
    layers: int | str | Sequence[int] = setting((1, 2), "1, 2 or both", _layer, several=True)
    channels: str | Sequence[str] | None = setting(None, "descriptors, such as hog (default: all)", str, several=True)
    kernel: str = setting("poly", "the SVM's kernel", choices=KERNELS)
    neighbours: int = setting(32, "the most pairs of one point; the nearest are kept")
    literal: bool = False

    @classmethod
    def as_printed(cls, **changes: Any) -> Self:
        """The paper's method: raw HOG, a linear encoder, the max of magnitudes, and n outside the root."""
        return cls(**(cls.presets["paper"] | changes))

    @property
    def _layers(self) -> tuple[int, ...]:
        if isinstance(self.layers, str) and self.layers == "both":
            return 1, 2
        return tuple(np.unique(self.layers).tolist())

    @property
    def _alphas(self) -> list[Any]:
        if isinstance(self.alpha, str) and self.alpha == "cv":
            return list(_ALPHAS)
        return list(np.ravel(self.alpha).tolist())

    def _channels(self, extractor: Extractor) -> tuple[str, ...]:
        if isinstance(self.channels, str):
            return (self.channels,)
        return tuple(self.channels or extractor.channels)

    def check(self, extractor: Extractor) -> None:
        from kinelex.encodings.structure import Neighbourhood, check_layout

        neighbourhood = Neighbourhood(self.radius, self.neighbours, 1.0, self.literal)
        check_layout(self.atoms, self._layers, tuple(np.ravel(self.blocks).tolist()), self.pooling, neighbourhood)
        require_choice("kernel", self.kernel, KERNELS)
        require(self._alphas, "alpha needs a value")
        for alpha in self._alphas:
            require_number("alpha", alpha, 0, 10)
        for channel in self._channels(extractor):
            require_choice("a channel", channel, list(extractor.channels))

    def variants(self) -> Sequence[Method]:
        return [replace(self, alpha=alpha) for alpha in self._alphas]

    def fit_encoding(self, sample: Sample, seed: int) -> Encoding:
        from kinelex.encodings.structure import Neighbourhood, StructureEncoding
        from kinelex.encodings.structure_fitting import LayerFitter

        fitter = LayerFitter(self.atoms, self._alphas[0], self.literal, seed)
        points = fitter.points(sample.videos, self._channels(sample.videos[0].settings))
        neighbourhood = Neighbourhood(float(self.radius), self.neighbours, sample.duration, self.literal)
        pair_encoder, pair_threshold = None, 0.0
        if 2 in self._layers:
            pair_encoder, pair_threshold = fitter.pairs(sample.videos, sample.whole, points, neighbourhood)
        y, x, t = map(int, self.blocks)
        return StructureEncoding(
            points=points,
            neighbourhood=neighbourhood,
            pair_encoder=pair_encoder,
            pair_threshold=pair_threshold,
            layers=self._layers,
            blocks=(y, x, t),
            merge=self.pooling,
        )

    def fit_classifier(self, data: "Labelled", channels: Sequence[Channel]) -> "Fit":
        lengths = [channel.length for channel in channels]
        centre = not self.literal and self.kernel != "chi2"
        fit = classify.MultipleKernelSVC(lengths, kernel=self.kernel, centre=centre).fit_labelled(data)
        return replace(fit, choices={**fit.choices, "alpha": self._alphas[0]})
