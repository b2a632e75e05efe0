"""A pretrained network's view of the picture, as a stream: now and then a point, whose descriptor is its vector."""

import math
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from kinelex._utils.archive import stored
from kinelex._utils.parallel import may_fork
from kinelex._utils.validation import require, require_number
from kinelex.errors import NetworkError
from kinelex.features.base import Extraction, Extractor, Overview
from kinelex.features.settings import check_frames
from kinelex.networks import DEFAULT_NETWORK
from kinelex.networks.fetching import folder_of, weights_digest
from kinelex.types import Array, PathLike

if TYPE_CHECKING:
    from kinelex.networks.encoder import Encoder
    from kinelex.video import FrameBlock

_RUN = 16  # moments, of which the first is always looked at afresh, so that reading can begin there
_SHORTEST_VIDEO = 32  # frames that a video encoder's pictures are spread over


@stored("pretrained", "network digest length frames spacing size rate framing")
@dataclass(frozen=True)
class Pretrained:
    """A moment is `frames` snapshots, `spacing` frames apart, of which the `network` makes `length` numbers.

    `network` is a name on Hugging Face or a folder, and `digest` is that of its weights.
    """

    network: str
    digest: str
    length: int
    frames: int
    spacing: int
    size: int | None
    rate: float | None
    framing: str

    kind: ClassVar[str] = "pretrained"
    descriptor_type: ClassVar[type] = np.float32
    light: ClassVar[bool] = False
    pause: ClassVar[int] = 0

    def __post_init__(self) -> None:
        check_frames(self, 16)
        require(isinstance(self.network, str) and isinstance(self.digest, str), "the network is not named")
        require_number("the network's length", self.length, 1, 2**16, whole=True)
        require_number("the network's frames", self.frames, 1, 256, whole=True)
        require_number("the spacing of snapshots", self.spacing, 1, 1024, whole=True)

    @classmethod
    def beside(cls, motion: Extractor, network: "Choice", interval: int) -> "Pretrained":
        """Of the same frames as `motion`, with a moment about every `interval` of them."""
        if isinstance(network, Pretrained):  # from a model file, so the user has not named it
            name, digest = network.network, network.digest
            encoder = network.open()
        else:
            name = name_of(network)
            folder = folder_of(name, may_download=True)
            digest = weights_digest(folder)
            encoder = _open(folder, digest)
        if encoder.frames > 1:
            interval = max(interval, _SHORTEST_VIDEO)
        spacing = math.ceil(interval / encoder.frames)
        return cls(name, digest, encoder.length, encoder.frames, spacing, motion.size, motion.rate, motion.framing)

    @property
    def channels(self) -> dict[str, int]:
        return {self.kind: self.length}

    @property
    def interval(self) -> int:
        return self.frames * self.spacing

    @property
    def reach(self) -> int:
        return self.interval

    @property
    def run(self) -> int:
        """Reading that begins on a multiple of this many frames gives the vectors of one pass."""
        return _RUN * self.interval

    def found_at(self, network: bool | PathLike) -> "Pretrained":
        """The same weights under a name or in a folder that the user gave, and so may be downloaded."""
        moved = replace(self, network=name_of(network))
        moved._encoder(may_download=True)
        return moved

    def open(self) -> "Encoder":
        """Anyone may have written a model file, so its word alone starts no download but that of the default."""
        if self.network.replace("\\", "/").startswith("//") and self.network not in _named_by_user:
            raise NetworkError(
                f"the model needs the network in {self.network}, on another computer; "
                "if you trust it, give that folder with --pretrained"
            )
        return self._encoder(may_download=self.network == DEFAULT_NETWORK)

    def _encoder(self, *, may_download: bool) -> "Encoder":
        folder = folder_of(self.network, may_download=may_download)
        if weights_digest(folder) != self.digest:
            raise NetworkError(
                f"{self.network} has other weights than those that the model was trained with "
                f"(SHA-256 {self.digest[:12]}…); give a folder with those as --pretrained FOLDER, or train again"
            )
        encoder = _open(folder, self.digest)
        if (encoder.length, encoder.frames) != (self.length, self.frames):
            raise NetworkError(f"{self.network} is set up otherwise than when the model was trained; train it again")
        return encoder

    def start(self, first: "FrameBlock", overview: Overview | None) -> Extraction:
        from kinelex.features.embedding import EmbeddingStream

        return EmbeddingStream(self, first, self.open(), prompt=overview is None)

    def rooted(self, descriptors: Array) -> Array:
        """A network's numbers are no shares, and stay as they are."""
        return descriptors

    def mirror_order(self, channel: str) -> Array:
        """What a mirror does to them is not known."""
        return np.arange(self.length)


Choice = bool | PathLike | Pretrained  # True is the default network
_named_by_user: set[str] = set()


def name_of(network: bool | PathLike) -> str:
    """What a model file calls a network that the user gave."""
    require(
        network is True or (isinstance(network, str | os.PathLike) and os.fspath(network)),
        f"pretrained must be True, a network's name or a folder, not {network!r}",
    )
    name = DEFAULT_NETWORK if isinstance(network, bool) else os.fspath(network)
    if Path(name).is_dir():
        name = str(Path(name).resolve())
    _named_by_user.add(name)
    return name


def _open(folder: Path, digest: str) -> "Encoder":
    from kinelex.networks.encoder import open_encoder  # which imports PyTorch

    may_fork.set(False)  # a forked copy could not use the GPU
    return open_encoder(folder, digest)
