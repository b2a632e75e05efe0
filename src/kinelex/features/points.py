"""The one feature type: points in space and time, with named descriptor channels."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from kinelex._utils.archive import stored
from kinelex._utils.validation import as_names, require, require_choice, require_number, require_shape
from kinelex.errors import DataError
from kinelex.features.base import Extractor
from kinelex.types import Array, Clip, PathLike, as_clip

_COLUMNS = ("time", "position", "scale", "strength", "offset")
BYTE_UNIT = 400.0  # a descriptor stored as bytes has this many times the square root of each share
BACKDROP_SIDE = 12
# Settings that only suit the footage or save time, so features compare across them.
_MENDING = ("light", "camera", "framing", "stride")


@stored(
    "features",
    "settings time position scale strength offset channels height width rate start end name "
    "source_rate backdrop stated",
)
@dataclass(frozen=True, eq=False, repr=False)
class Features:
    """The local features of a clip, or of one stretch of it, in time order. `len()` is the number of points.

    Attributes:
        settings: The extractor that found them.
        time: `(n,)` seconds from the video's first frame.
        position: `(n, 2)` y and x, in pixels of a frame of `height` × `width`.
        scale: `(n, 2)` σ² in pixels² and τ² in frames². A descriptor covers about 18σ × 18σ × 8τ.
        strength: `(n,)` the mean speed under a dense descriptor; 1 for interest points.
        offset: `(n, 2)` y and x from the centre of that moment's dense points, in frame heights; 0 for interest points.
        channels: One `(n, d)` array of descriptors a name.
        rate: Frames a second.
        start, end: The stretch of the video that was searched, in seconds.
        source_rate: The video's own frames a second, if known.
        backdrop: `(12, 12)` the mean brightness of the picture's parts so far, by which a scene is known again.
        stated: Whether `settings` are known. `stipdet`'s text does not give them.
    """

    settings: Extractor
    time: Array
    position: Array
    scale: Array
    strength: Array
    offset: Array
    channels: dict[str, Array]
    height: int
    width: int
    rate: float
    start: float
    end: float
    name: str = ""
    source_rate: float | None = None
    backdrop: Array | None = None
    stated: bool = True

    def __len__(self) -> int:
        return len(self.time)

    def __repr__(self) -> str:
        channels = ", ".join(f"{name}({values.shape[1]})" for name, values in self.channels.items())
        return f"<Features: {len(self)} {self.kind} points in {self.end - self.start:.2f} s; {channels}>"

    @property
    def kind(self) -> str:
        """The extractor's, such as `stip` or `dense`."""
        return self.settings.kind

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self._arrays().values())

    def _arrays(self) -> dict[str, Array]:
        """All that have a row for each point."""
        return {name: getattr(self, name) for name in _COLUMNS} | self.channels

    def check(self) -> None:
        """Refuse features, such as those from a file, whose parts do not fit together."""
        require(isinstance(self.settings, Extractor) and isinstance(self.name, str), "unknown extractor or name")
        blank = no_points(self.settings, self.height, self.width, self.rate)
        require(list(self.channels) == list(blank.channels), "the channels are not the extractor's")
        for (name, array), empty in zip(self._arrays().items(), blank._arrays().values(), strict=True):
            require_shape(name, array, (len(self), *empty.shape[1:]), empty.dtype.type)
            require(name == "offset" or array.min(initial=0) >= 0, f"{name} has negative values")
        for name in ("height", "width", "rate"):
            require_number(name, getattr(self, name), 1e-3, 1e15)
        require(0 <= self.start <= self.end < 1e15 and (np.diff(self.time) >= 0).all(), "the times are out of order")
        if self.backdrop is not None:
            require_shape("backdrop", self.backdrop, (BACKDROP_SIDE, BACKDROP_SIDE))
        if self.source_rate is not None:
            require_number("source_rate", self.source_rate, 1e-3, 1e15)

    def require_settings(self, wanted: Extractor) -> None:
        """Refuse features that the `wanted` extractor would not have found."""
        name = self.name or "a video"
        if self.kind != wanted.kind:
            raise DataError(f"{name} has {self.kind} features, where {wanted.kind} are needed")
        own = asdict(self.settings) if self.stated else {}  # type: ignore[call-overload]
        own |= {"size": own.get("size") or self.height, "rate": self.rate}
        asked = asdict(wanted)  # type: ignore[call-overload]
        compared = [key for key in asked if key in own and key not in _MENDING and asked[key] is not None]
        differing = [key for key in compared if not math.isclose(asked[key], own[key], rel_tol=1e-3)]
        if differing:
            has = ", ".join(f"{key}={own[key]}" for key in differing)
            needs = ", ".join(f"{key}={asked[key]}" for key in differing)
            raise DataError(
                f"{name} has features extracted with {has}, where {needs} are needed; "
                "extract them again with those settings, or give the video itself"
            )

    def take(self, rows: Array | slice) -> Features:
        """Some of the points."""
        channels = {name: values[rows] for name, values in self.channels.items()}
        columns: dict[str, Any] = {name: getattr(self, name)[rows] for name in _COLUMNS}
        return replace(self, channels=channels, **columns)

    def between(self, start: float, end: float) -> Features:
        """The points from `start` up to `end`."""
        low, high = np.searchsorted(self.time, [start - 1e-6, end - 1e-6])
        start = min(max(start, self.start), self.end)
        end = max(min(end, self.end), start)
        return replace(self.take(slice(low, high)), start=start, end=end)

    def descriptors(self, names: str | Sequence[str] | None = None) -> Array:
        """The chosen channels side by side, as `float32`. For interest points, HOG and HOF as `stipdet` has them."""
        joined = self._side_by_side(names)
        return self.settings.rooted(joined) if joined.dtype == np.uint8 else joined

    def rooted(self, names: str | Sequence[str] | None = None) -> Array:
        """The same after scaling each channel to sum 1 and taking square roots, so each has unit length."""
        return self.settings.rooted(self._side_by_side(names))

    def _side_by_side(self, names: str | Sequence[str] | None) -> Array:
        chosen = as_names("channels", names) or list(self.channels)
        for name in chosen:
            require_choice("a channel", name, list(self.channels))
        return np.concatenate([self.channels[name] for name in chosen], axis=1)


Video = Clip | Features


def as_video(video: Video | PathLike) -> Video:
    return video if isinstance(video, Features) else as_clip(video)


def no_points(settings: Extractor, height: int, width: int, rate: float) -> Features:
    kind = settings.descriptor_type
    channels: dict[str, Array] = {name: np.empty((0, length), kind) for name, length in settings.channels.items()}
    pairs, ones = np.empty((0, 2), np.float32), np.empty(0, np.float32)
    return Features(settings, np.empty(0), pairs, pairs, ones, pairs, channels, height, width, rate, 0.0, 0.0)


def join(stretches: Sequence[Features]) -> Features:
    """Consecutive stretches as one."""
    first, last = stretches[0], stretches[-1]
    if len(stretches) == 1:
        return first
    columns: dict[str, Any] = {name: np.concatenate([getattr(s, name) for s in stretches]) for name in _COLUMNS}
    channels = {name: np.concatenate([s.channels[name] for s in stretches]) for name in first.channels}
    return replace(first, channels=channels, end=last.end, backdrop=last.backdrop, **columns)
