"""Subjects' paths, in pixels of the displayed picture."""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kinelex.errors import DataError
from kinelex.subjects.pages import Pages
from kinelex.types import Array, Clip

LONGEST_GAP = 0.5  # seconds over which a lost subject's pose is interpolated
MOST_SAMPLES = 4096  # frames from which a subject's usual size and shape are taken
POSE_FIELDS = ("x", "y", "angle", "length")
_POSE = np.dtype([("time", np.float64), *((name, np.float32) for name in POSE_FIELDS), ("doubtful", bool)])


def poses_of(times: Array, x: Array, y: Array, angle: Array, length: Array, doubtful: Array) -> Array:
    """The rows of a track's `pages`."""
    poses = np.empty(len(times), _POSE)
    for name, column in zip(("time", *POSE_FIELDS, "doubtful"), (times, x, y, angle, length, doubtful), strict=True):
        poses[name] = column
    return poses


def is_seen(poses: Array) -> Array:
    return np.asarray(np.isfinite(poses["x"]))


class Track:
    """One subject's path: arrays with a value for each of the rising `times`.

    `x` and `y` are the centre, and `length` the body's length. `angle` is where the head points, in degrees clockwise
    from the right: 90 is down. All four are NaN where the subject is not seen. `doubtful` marks where it may have been
    taken for another.

    The arrays are read-only, and come into memory when first asked for. `pages` gives them a stretch at a time.
    """

    def __init__(
        self, name: str, times: Array, x: Array, y: Array, angle: Array, length: Array, doubtful: Array
    ) -> None:
        self.name = name
        self.pages = Pages([poses_of(times, x, y, angle, length, doubtful)])

    @classmethod
    def of(cls, name: str, pages: Pages) -> "Track":
        track = cls.__new__(cls)
        track.name, track.pages = name, pages
        return track

    def __repr__(self) -> str:
        return f"<Track {self.name!r} of {self.pages.rows} frames>"

    times = cached_property(lambda self: _whole(poses["time"] for poses in self.pages))
    x = cached_property(lambda self: _whole(poses["x"] for poses in self.pages))
    y = cached_property(lambda self: _whole(poses["y"] for poses in self.pages))
    angle = cached_property(lambda self: _whole(poses["angle"] for poses in self.pages))
    length = cached_property(lambda self: _whole(poses["length"] for poses in self.pages))
    doubtful = cached_property(lambda self: _whole(poses["doubtful"] for poses in self.pages))
    seen = cached_property(lambda self: _whole(map(is_seen, self.pages)))

    @cached_property
    def span(self) -> tuple[float, float]:
        """The times of the first frame and the last."""
        return float(self.pages[0]["time"][0]), float(self.pages[-1]["time"][-1])

    @property
    def interval(self) -> float:
        """The mean time between frames."""
        first, last = self.span
        return (last - first) / max(self.pages.rows - 1, 1)

    def count(self, test: Callable[[Array], Array]) -> int:
        """The number of frames whose poses pass a test."""
        return sum(int(test(poses).sum()) for poses in self.pages)

    @cached_property
    def seen_share(self) -> float:
        return self.count(is_seen) / self.pages.rows

    @cached_property
    def body_length(self) -> float:
        """The median length in frames from all over the track, or NaN if it is never known."""
        stride = math.ceil(self.count(lambda poses: np.isfinite(poses["length"])) / MOST_SAMPLES)
        if not stride:
            return np.nan
        lengths = (poses["length"] for poses in self.pages)
        return float(np.median(np.concatenate([own[np.isfinite(own)][::stride].copy() for own in lengths])))

    @cached_property
    def digest(self) -> str:
        """The same for two exactly when their poses are."""
        digest = hashlib.sha256()
        for poses in self.pages:
            for name in ("time", *POSE_FIELDS):
                digest.update(np.nan_to_num(poses[name], nan=-1).tobytes())
        return digest.hexdigest()

    def at(self, times: Array | float) -> "Track":
        """The poses at other times, interpolated. The subject is not seen where it is not in the nearest frame."""
        times = np.atleast_1d(np.asarray(times, np.float64))
        first, last = self.span
        poses = self.pages.around(times.min(initial=last), times.max(initial=first))
        known = poses["time"]
        before = (np.searchsorted(known, times, side="right") - 1).clip(0, len(known) - 1)
        after = np.minimum(before + 1, len(known) - 1)
        span = known[after] - known[before]
        share = np.divide(times - known[before], span, out=np.zeros(len(times)), where=span > 0).clip(0, 1)
        nearest = np.where(share < 0.5, before, after)
        outside = (times < first - self.interval) | (times > last + self.interval)

        def between(name: str) -> Array:
            values = poses[name]
            change = values[after] - values[before]
            blended = values[before] + share * (wrapped(change) if name == "angle" else change)
            blended = np.where(np.isnan(blended), values[nearest], blended)
            return np.where(outside, np.nan, blended)

        x, y, angle, length = map(between, POSE_FIELDS)
        return Track(self.name, times, x, y, wrapped(angle), length, poses["doubtful"][nearest] & ~outside)

    def filtered(self, change: Callable[[Array], Array], reach: float = 0.0) -> "Track":
        """With each pose changed by a function that needs no others than its neighbours and those within `reach`."""

        def changed(poses: Array) -> Array:
            start, end = poses["time"][[0, -1]]
            wider = self.pages.around(start - reach, end + reach)
            first = wider["time"].searchsorted(start)
            return change(wider)[first : first + len(poses)]

        return Track.of(self.name, Pages(map(changed, self.pages)))

    def bridged(self) -> "Track":
        """The same path, with gaps of up to `LONGEST_GAP` filled in."""
        return self.filtered(_bridged, LONGEST_GAP)


def _whole(pieces: Iterable[Array]) -> Array:
    whole = np.concatenate([piece.copy() for piece in pieces])
    whole.setflags(write=False)
    return whole


def _bridged(poses: Array) -> Array:
    times, filled = poses["time"], poses.copy()
    for name in ("x", "y", "length"):
        filled[name] = _bridge(times, poses[name])
    angle = poses["angle"].astype(np.float64)
    known = np.isfinite(angle)
    angle[known] = np.unwrap(angle[known], period=360)
    filled["angle"] = wrapped(_bridge(times, angle))
    return filled


@dataclass(frozen=True, eq=False)
class Tracks:
    """The tracks of one clip. `error` says why they end before the clip does, if they do.

    `guessed` counts the subjects that never moved, and were picked by their looks alone.
    """

    clip: Clip
    subjects: tuple[Track, ...]
    error: str | None = None
    guessed: int = 0

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(subject.name for subject in self.subjects)

    def within(self, region: str) -> "Tracks":
        """The same tracks named after their region: `cage` for a lone subject, or else `cage-1`, `cage-2`…"""
        if len(self) == 1:
            return replace(self, subjects=(Track.of(region, self.subjects[0].pages),))
        return replace(self, subjects=tuple(Track.of(f"{region}-{own.name}", own.pages) for own in self))

    def __iter__(self) -> Iterator[Track]:
        return iter(self.subjects)

    def __len__(self) -> int:
        return len(self.subjects)

    def __getitem__(self, name: str) -> Track:
        if name not in self.names:
            raise DataError(f"{self.clip.name} has no subject {name!r}; it has {', '.join(self.names)}")
        return self.subjects[self.names.index(name)]


def wrapped(degrees: Array) -> Array:
    """The same directions, from −180 up to 180."""
    return np.asarray((degrees + 180) % 360 - 180)


def _bridge(times: Array, values: Array) -> Array:
    """Values with their short runs of NaN interpolated. Those at either end stay."""
    known = np.flatnonzero(np.isfinite(values))
    if len(known) < 2:
        return values
    missing = known[0] + np.flatnonzero(np.isnan(values[known[0] : known[-1]]))
    following = np.searchsorted(known, missing)
    short = missing[times[known[following]] - times[known[following - 1] + 1] <= LONGEST_GAP]
    filled = values.copy()
    filled[short] = np.interp(times[short], times[known], values[known])
    return filled
