"""The extractors of motion. Their kernels are imported only when frames arrive, which keeps `--help` quick."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, cast

import numpy as np

from kinelex._utils.archive import stored
from kinelex._utils.settings import setting
from kinelex._utils.validation import require, require_choice, require_number
from kinelex.features.base import Extraction, Extractor, Overview
from kinelex.features.points import BYTE_UNIT
from kinelex.types import FRAMINGS, Array

if TYPE_CHECKING:
    from kinelex.video import FrameBlock

USUAL_RATE = 25.0
STEP_FRAMES = 4  # a step of a timeline is a whole cell of the dense extractor, so that every step holds as many points
_LIGHT = "even out flicker and rolling bands first"


def check_frames(extractor: Extractor, smallest: int) -> None:
    if extractor.size is not None:
        require_number("size", extractor.size, smallest, 2160, whole=True)
    if extractor.rate is not None:
        require_number("rate", extractor.rate, 1e-3, 1000)
    require_choice("light", extractor.light, (True, False))
    require_choice("framing", extractor.framing, FRAMINGS)


@stored("stip", "size rate levels first_level k threshold border patch_space patch_time adapt light framing stride")
@dataclass(frozen=True)
class Stip:
    """Harris3D interest points with HOG and HOF. The defaults are those of `stipdet` 2.0.

    `size` is the working height in pixels, and `rate` the working frames a second; None keeps the video's own. The
    smoothed derivatives are taken every `stride` frames, 1 or 2; points are found on every frame either way.
    """

    size: int | None = None
    rate: float | None = None
    levels: int = setting(3, "pyramid levels, each searched at σ² ∈ {4, 8} and τ² ∈ {2, 4} (-nplev)")
    first_level: int = setting(0, "levels to skip at the fine end (-plev0)")
    k: float = setting(0.0005, "the k of det − k·trace³ (-kparam)")
    threshold: float = setting(1e-9, "the weakest response kept (-thresh)")
    border: int = setting(5, "pixels at each level's edge without points (-border)")
    patch_space: float = setting(9.0, "a patch's reach to each side, in σ (-szf)")
    patch_time: float = setting(4.0, "a patch's reach to each side, in τ (-tszf)")
    adapt: bool = setting(False, "scale the threshold with the contrast, so that dim footage gives points too")
    light: bool = setting(False, _LIGHT)
    framing: str = "region"
    stride: int = 2

    kind: ClassVar[str] = "stip"
    channels: ClassVar[dict[str, int]] = {"hog": 72, "hof": 90}
    descriptor_type: ClassVar[type] = np.float32
    interval: ClassVar[int] = 0
    pause: ClassVar[int] = 2  # interest points mark only the turns in a motion

    def __post_init__(self) -> None:
        check_frames(self, 16)
        require_number("levels", self.levels, 1, 8, whole=True)
        require_number("first_level", self.first_level, 0, 8, whole=True)
        require_number("k", self.k, 0, 1 / 27)
        require_number("threshold", self.threshold, 1e-30, 1)
        require_number("border", self.border, 0, 1000, whole=True)
        require_number("patch_space", self.patch_space, 2, 50)
        require_number("patch_time", self.patch_time, 0.5, 20)
        require_choice("adapt", self.adapt, (True, False))
        require_choice("stride", self.stride, (1, 2))

    @property
    def reach(self) -> int:
        return 16 + round(2 * self.patch_time)

    def start(self, first: "FrameBlock", overview: Overview | None) -> Extraction:
        from kinelex.features.stip import StipStream

        return StipStream(self, first)

    def rooted(self, descriptors: Array) -> Array:
        from kinelex.features.hoghof import CELLS

        return np.asarray(np.sqrt(descriptors / np.float32(CELLS)))

    def mirror_order(self, channel: str) -> Array:
        from kinelex.features.hoghof import mirror_order

        return mirror_order(channel)


@stored("dense", "size rate threshold light camera framing")
@dataclass(frozen=True)
class Dense:
    """Histograms of gradient, flow and motion boundaries, wherever something moves.

    `size` is the working height in pixels: raise it for subjects under about a tenth of the picture's height. `rate`
    is the working frames a second. `camera` says what flow is taken for the camera's: the `median` always, or only
    where the picture's `border` moves with it. In a box that follows a subject, none is.
    """

    size: int | None = 120
    rate: float | None = USUAL_RATE
    threshold: float = setting(0.2, "the speed, in working pixels a frame, from which a place counts as moving")
    light: bool = setting(True, _LIGHT)
    camera: str = "border"
    framing: str = "region"

    kind: ClassVar[str] = "dense"
    channels: ClassVar[dict[str, int]] = {"hog": 96, "hof": 108, "mbhx": 96, "mbhy": 96}
    descriptor_type: ClassVar[type] = np.uint8
    interval: ClassVar[int] = 0
    pause: ClassVar[int] = 0
    reach: ClassVar[int] = 12

    def __post_init__(self) -> None:
        check_frames(self, 32)
        require_number("threshold", self.threshold, 1e-3, 100)
        require_choice("camera", self.camera, ("border", "median"))

    def start(self, first: "FrameBlock", overview: Overview | None) -> Extraction:
        from kinelex.features.dense import DenseStream

        return DenseStream(self, first)

    def rooted(self, descriptors: Array) -> Array:
        return np.multiply(descriptors, np.float32(1 / BYTE_UNIT), dtype=np.float32)

    def mirror_order(self, channel: str) -> Array:
        from kinelex.features.histograms import mirror_order

        return mirror_order(channel)


BY_NAME: dict[str, type[Dense | Stip]] = {"dense": Dense, "stip": Stip}  # those that a user can ask for


def as_extractor(features: str | Extractor) -> Extractor:
    """A name is short for that extractor's defaults."""
    if isinstance(features, Extractor) and not isinstance(features, type):
        return features
    require(
        isinstance(features, str) and features in BY_NAME,
        f"features must be 'stip', 'dense', Stip(...) or Dense(...), not {features!r}",
    )
    return BY_NAME[cast(str, features)]()
