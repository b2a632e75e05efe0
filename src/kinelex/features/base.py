"""What a kind of features must offer."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, Protocol, runtime_checkable

from kinelex.types import Array

if TYPE_CHECKING:
    from kinelex.features.points import Features
    from kinelex.video import FrameBlock

Overview = Callable[[], Array]  # gives `(n, y, x)` frames from all over the video, or none if it cannot seek


class Extraction(Protocol):
    """Takes the blocks of one view in order, and gives the points that later frames can no longer change."""

    def push(self, block: "FrameBlock") -> "Features": ...

    def finish(self) -> "Features": ...


@runtime_checkable
class Extractor(Protocol):
    """The settings of one kind of features, as a frozen, stored dataclass."""

    kind: ClassVar[str]
    descriptor_type: ClassVar[type]
    pause: ClassVar[int]  # steps without points that still count as activity

    @property
    def channels(self) -> dict[str, int]:
        """The length of each descriptor."""

    @property
    def interval(self) -> int:
        """Frames between the moments that it describes, where that is more than a step."""

    @property
    def size(self) -> int | None:
        """The height of the frames that it takes."""

    @property
    def rate(self) -> float | None:
        """Their number a second."""

    @property
    def light(self) -> bool:
        """Whether flicker is evened out of them first."""

    @property
    def framing(self) -> str:
        """How a view becomes its frames: one of `FRAMINGS`."""

    @property
    def reach(self) -> int:
        """Frames to either side that a point depends on."""

    def start(self, first: "FrameBlock", overview: Overview | None) -> Extraction:
        """Begin a view, whose first block will then be pushed. A live source has no overview."""

    def rooted(self, descriptors: Array) -> Array:
        """Stored descriptors as `float32`, each channel scaled to sum 1 and square-rooted, so of unit length."""

    def mirror_order(self, channel: str) -> Array:
        """The permutation that turns a descriptor into that of the left-right mirror image."""
