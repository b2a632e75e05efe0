"""One subject among its companions, as a followed view needs it."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinelex.subjects.pages import Pages, rows_of
from kinelex.subjects.tracks import Track, is_seen
from kinelex.types import Array

_BOX_LENGTHS = 1.8  # a box's side in body lengths, which leaves room for limbs, wings and what the subject touches
_ALIGNED = 0.8  # the mean cosine of twice the angle to the level; 18° off gives this
_LONG_AFTER = 1e8  # seconds; stands in for infinity, up to which nothing can be interpolated


class Course:
    """Where a subject is at any time. It glides across the time in which the subject is lost."""

    def __init__(self, track: Track) -> None:
        self.track = track
        seen = (poses[is_seen(poses)] for poses in track.pages)
        self._places = Pages(rows_of(time=own["time"], x=own["x"], y=own["y"]) for own in seen)
        self._headings = Pages(_unwrapped_headings(track))
        self.doubtful = _Runs(track, lambda poses: poses["doubtful"], outside=False)
        self.unseen = _Runs(track, lambda poses: ~is_seen(poses), outside=True)

    def pose(self, times: Array | float) -> tuple[Array, Array, Array]:
        """x, y, and the heading in radians."""
        start, end = (times, times) if isinstance(times, float) else (np.min(times), np.max(times))
        places, headings = self._places.around(start, end), self._headings.around(start, end)
        x, y = (np.interp(times, places["time"], places[name]) for name in "xy")
        return np.asarray(x), np.asarray(y), np.asarray(np.interp(times, headings["time"], headings["heading"]))


def _unwrapped_headings(track: Track) -> Iterator[Array]:
    previous = np.empty(0)
    for poses in track.pages:
        known = poses[np.isfinite(poses["angle"])]
        if len(known):
            headings = np.unwrap(np.append(previous, np.radians(known["angle"], dtype=np.float64)))
            yield rows_of(time=known["time"], heading=headings[len(previous) :])
            previous = headings[-1:]
    if not len(previous):
        yield rows_of(time=np.zeros(1), heading=np.zeros(1))


class _Runs:
    """The time of the frames that pass a test. `outside` is its answer before and after the track."""

    def __init__(self, track: Track, test: Callable[[Array], Array], *, outside: bool) -> None:
        edges, state = [-1.0] * outside, outside
        for poses in track.pages:
            passes = test(poses)
            edges += poses["time"][np.diff(passes, prepend=state)].tolist()
            state = bool(passes[-1])
        edges += [track.span[1] + track.interval] * (state != outside) + [_LONG_AFTER] * outside
        self._edges = np.array(edges or [0.0, 0.0])
        self.spans = np.where(self._edges < _LONG_AFTER, self._edges, np.inf).reshape(-1, 2)
        lengths = np.diff(self._edges)[::2]
        self._passed = np.column_stack([np.cumsum(lengths) - lengths, np.cumsum(lengths)]).ravel()

    def hold(self, times: Array) -> Array:
        return np.asarray(np.searchsorted(self._edges, times + 1e-6) % 2 == 1)

    def share(self, start: float, end: float) -> float:
        end = max(end, start + 1e-6)
        before, after = np.interp([start, end], self._edges, self._passed)
        return max(0.0, float(after - before)) / (end - start)


@dataclass(frozen=True, eq=False, repr=False)
class Focus:
    """The `course` of a subject that is seen at some time, and those of its `companions` in the region."""

    course: Course
    companions: tuple[Course, ...] = ()

    def __repr__(self) -> str:
        return f"<Focus on {self.track.name!r} among {len(self.companions) + 1}>"

    @property
    def track(self) -> Track:
        return self.course.track

    @cached_property
    def digest(self) -> str:
        """The same for two exactly when their poses are."""
        digests = "".join(course.track.digest for course in (self.course, *self.companions))
        return hashlib.sha256(digests.encode()).hexdigest()

    @property
    def side(self) -> float:
        """Of the box, in pixels of the displayed picture."""
        return _BOX_LENGTHS * self.track.body_length

    def pose(self, times: Array | float) -> tuple[Array, Array, Array]:
        """The box's x and y, and the heading in radians."""
        return self.course.pose(times)

    def marks(self, start: float, end: float) -> dict[str, float]:
        """The shares of a stretch of time in which the subject is `doubtful` and `unseen`."""
        return {name: round(runs.share(start, end), 3) for name, runs in self._marked.items()}

    def marked(self, mark: str) -> list[tuple[float, float]]:
        """The stretches of time in which the subject is `doubtful`, or `unseen`."""
        return [(start, end) for start, end in self._marked[mark].spans.tolist() if end > start]

    @property
    def _marked(self) -> dict[str, _Runs]:
        return {"doubtful": self.course.doubtful, "unseen": self.course.unseen}


def keep_their_axis(focuses: Sequence[Focus]) -> bool:
    """Whether bodies nearly always stand straight or lie level, as they do from the side, where up is not the head."""
    alignments = []
    for track in (focus.track for focus in focuses):
        if known := track.count(lambda poses: np.isfinite(poses["angle"])):
            alignments.append(sum(np.nansum(np.cos(2 * np.radians(poses["angle"]))) for poses in track.pages) / known)
    return not alignments or bool(abs(np.mean(alignments)) > _ALIGNED)
