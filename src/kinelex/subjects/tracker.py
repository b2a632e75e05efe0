"""Following subjects from frame to frame, using only the past."""

import math
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from kinelex.subjects.blobs import (
    ACROSS,
    ALONG,
    AREA,
    AXIS,
    BODY_VALUES,
    SKEW,
    X,
    Y,
    find_blobs,
    fit_bodies,
    measure_gaps,
)
from kinelex.subjects.pages import rows_of
from kinelex.subjects.scene import SMALLEST_PART, Scene, brightening
from kinelex.types import Array, Crop
from kinelex.video.resampling import FrameBlock

_FARTHEST_COST = 0.5  # in subjects' areas explained: a blob of more than this is worth a jump of any length
_UNPROVEN_COST = 0.1  # the same, for a subject that has never been seen alone
_HIDDEN_GAIN = 0.1  # what a subject gains by staying in a blob that another already explains
_SHARING_GAIN = 0.35  # the most that it gains there, since a large blob may be one large subject
_SHAPE_MEMORY = 1.0  # seconds
_VELOCITY_MEMORY = (0.05, 0.3)  # seconds, alone and in contact
_BACKGROUND_MEMORY = 30.0  # seconds
_CLOSE = 0.9  # of the distance between two bodies that lie side by side
_MERGED = 0.7  # subjects in one blob that show less than this share of their area lie on top of each other


class Tracker:
    """Finds `count` subjects in blocks of frames that show `region` at the size of the scene's background."""

    def __init__(self, scene: Scene, count: int, region: Crop) -> None:
        self._scene = replace(scene, background=scene.background.copy())
        self._region = region
        rows, columns = scene.background.shape
        self._scale = np.array([region.width / columns, region.height / rows])
        self._pixel_area = float(self._scale.prod())
        self._size = 2 * math.sqrt(scene.area * self._pixel_area)  # about a body's length
        self._points = np.empty((rows * columns, 3))
        self._queue = np.empty(rows * columns, np.int64)
        self._starts = np.zeros(rows * columns + 1, np.int64)
        self._bodies = np.zeros((count, BODY_VALUES))
        self._bodies[:, [ALONG, ACROSS]] = (self._size / 4) ** 2, (self._size / 10) ** 2
        self._bodies[:, AREA] = scene.area
        self._alone = self._bodies.copy()  # what each looks like when it touches no other
        self._velocities = np.zeros((count, 2))
        self._homes = np.full(count, -1)
        self._is_new = np.ones(count, bool)
        self._was_alone = np.zeros(count, bool)
        self._occupants = np.arange(count)

    def update(self, block: FrameBlock) -> Array:
        """A row for each of the next frames: its `time`, the subjects' `bodies` and whether each is `doubtful`.

        Bodies are as in `blobs`, and NaN where they are not seen.
        """
        scene, count = self._scene, len(self._bodies)
        levels = brightening(block.frames, scene.background)
        bodies = np.empty((len(levels), count, BODY_VALUES), np.float32)
        doubtful = np.empty((len(levels), count), bool)
        for index, (frame, level) in enumerate(zip(block.frames, levels, strict=True)):
            doubtful[index] = self._step(scene.contrast(frame - level), 1 / block.rate)
            bodies[index] = np.where(self._homes[:, None] >= 0, self._bodies, np.nan)
        self._adapt(block.frames[-1] - levels[-1], len(levels) / block.rate)
        bodies[..., X] += self._region.x
        bodies[..., Y] += self._region.y
        return rows_of(time=(block.first + np.arange(len(levels))) / block.rate, bodies=bodies, doubtful=doubtful)

    def _adapt(self, frame: Array, seconds: float) -> None:
        """Let the background follow slow changes, but never where a subject may be."""
        background = self._scene.background
        is_empty = self._scene.contrast(frame) < self._scene.threshold / 2
        background += np.float32(_gain(seconds, _BACKGROUND_MEMORY)) * is_empty * (frame - background)

    def _step(self, contrast: Array, interval: float) -> Array:
        """Move the bodies on by one frame, and say which are in doubt."""
        scene, bodies = self._scene, self._bodies
        smallest = SMALLEST_PART * scene.area
        blobs = find_blobs(contrast, scene.threshold, smallest, self._scale, self._points, self._starts, self._queue)
        starts = self._starts[: blobs + 1]
        before = bodies[:, :2].copy()
        bodies[:, :2] += self._velocities
        gaps = np.empty((len(bodies), blobs))
        measure_gaps(self._points, starts, bodies, gaps)
        gaps[self._is_new] = self._size
        homes = self._assign(gaps, starts[1:] - starts[:-1])
        has_jumped = np.array([home >= 0 and gaps[s, home] >= self._size for s, home in enumerate(homes.tolist())])
        for subject in np.flatnonzero(has_jumped).tolist():
            self._place(subject, homes, self._points[starts[homes[subject]] : starts[homes[subject] + 1], :2])
        shapes = self._alone[:, ALONG : ACROSS + 1].copy()
        fit_bodies(self._points, starts, homes, shapes, bodies, self._pixel_area / 12, scene.threshold)
        doubtful = self._doubts(homes, has_jumped)
        self._remember(homes, has_jumped, before, interval)
        return doubtful

    def _assign(self, gaps: Array, areas: Array) -> Array:
        """Each subject's blob, or −1: the choice that explains the most area with the least travel."""
        count, blobs = gaps.shape
        explained = np.minimum(areas[:, None] / self._scene.area - self._occupants, 1)
        gains = np.maximum(explained, _HIDDEN_GAIN)
        gains[:, 1:] = np.minimum(gains[:, 1:], _SHARING_GAIN)
        travel = _FARTHEST_COST * gaps / (gaps + self._size)
        # Subjects that were never seen apart may be one large subject, so any other blob is worth the journey.
        travel[~self._was_alone] = np.minimum(travel[~self._was_alone], _UNPROVEN_COST)
        costs = np.zeros((count, (blobs + 1) * count))  # the last places are for subjects that are not seen
        costs[:, : blobs * count] = (travel[:, :, None] - gains).reshape(count, -1)
        homes = linear_sum_assignment(costs)[1] // count
        return np.where(homes < blobs, homes, -1)

    def _place(self, subject: int, homes: Array, points: Array) -> None:
        """Start a subject afresh in a blob, on its own part of the blob's long axis."""
        centred = points - points.mean(axis=0)
        direction = np.linalg.eigh(centred.T @ centred)[1][:, -1]
        sharing = np.flatnonzero(homes == homes[subject]).tolist()
        parts = np.array_split(np.argsort(centred @ direction), min(len(sharing), len(points)))
        self._bodies[subject, :2] = points[parts[sharing.index(subject) % len(parts)]].mean(axis=0)
        self._bodies[subject, AXIS] = math.atan2(direction[1], direction[0])

    def _doubts(self, homes: Array, has_jumped: Array) -> Array:
        """In doubt are subjects that lie on one another, and those found again where another could have been."""
        is_plain = len(set(homes.tolist())) == len(homes) and self._homes.min() >= 0 and not has_jumped.any()
        if is_plain or len(homes) == 1:
            return np.zeros(len(homes), bool)
        together = (homes[:, None] == homes) & (homes >= 0)
        is_merged = together @ self._bodies[:, AREA] < _MERGED * (together @ self._alone[:, AREA])
        offsets = self._bodies[:, None, :2] - self._bodies[:, :2]
        half_widths = 2 * np.sqrt(self._alone[:, ACROSS])
        is_close = np.hypot(offsets[..., X], offsets[..., Y]) < _CLOSE * (half_widths[:, None] + half_widths)
        is_merged |= (together & is_close).sum(axis=1) > 1
        was_lost = self._homes < 0
        is_back = was_lost & (homes >= 0) & (was_lost.sum() > 1)
        return np.asarray((is_merged & (together.sum(axis=1) > 1)) | ((has_jumped | is_back) & ~self._is_new))

    def _remember(self, homes: Array, has_jumped: Array, before: Array, interval: float) -> None:
        listed = homes.tolist()
        for subject, home in enumerate(listed):
            body, velocity = self._bodies[subject], self._velocities[subject]
            in_contact = listed.count(home) > 1
            if home < 0 or has_jumped[subject]:
                velocity[:] = 0
            else:
                velocity += _gain(interval, _VELOCITY_MEMORY[in_contact]) * (body[:2] - before[subject] - velocity)
            if home >= 0 and not in_contact:
                self._was_alone[subject] = True
                gain = 1.0 if self._is_new[subject] else _gain(interval, _SHAPE_MEMORY)
                self._alone[subject] += gain * (body - self._alone[subject])
            elif home >= 0:
                body[SKEW] = 0  # the outline is partly another's
        self._is_new &= homes < 0
        self._homes = homes


def _gain(seconds: float, memory: float) -> float:
    """The weight of the news in a running mean."""
    return 1 - math.exp(-seconds / memory)
