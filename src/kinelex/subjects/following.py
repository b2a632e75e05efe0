"""From a video to its tracks: survey the scene, follow the subjects, then decide their heads."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Integral

import numpy as np

from kinelex._utils.progress import bar, warn
from kinelex.errors import DamagedVideoError, SettingError
from kinelex.subjects.blobs import ALONG, ASIDE, AXIS, X, Y
from kinelex.subjects.caching import TrackCache
from kinelex.subjects.heading import Headings
from kinelex.subjects.identities import reidentified
from kinelex.subjects.pages import Pages
from kinelex.subjects.scene import Scene, survey
from kinelex.subjects.tracker import Tracker
from kinelex.subjects.tracks import Track, Tracks, poses_of, wrapped
from kinelex.types import Array, Clip, Crop, PathLike, as_clip
from kinelex.video import View, header, overview, read_views
from kinelex.video.resize import working_shape

MOST_SUBJECTS = 50
_SURVEY_PIXELS = 2**17  # of the first look, which finds the subjects' size
_MOST_PIXELS = 2**20
_WORKING_AREA = 80  # pixels that a subject is shrunk to: enough for its axis, and cheap
_FEWEST_SAMPLES = 5
_SAMPLES = 24
_OPENING = 1500  # frames that are sampled where a video has too few key frames


def track(video: Clip | PathLike, count: int = 1, *, cache: bool = True) -> Tracks:
    """Follow `count` subjects, named "1", "2"…, through a fixed camera's video, or through a clip's part of it."""
    clip = as_clip(video)
    return track_regions(clip, [clip.crop], count, cache=cache)[0]


def track_regions(clip: Clip, crops: Sequence[Crop | None], count: int, *, cache: bool = True) -> list[Tracks]:
    """Follow `count` subjects in each of several regions, from one decoding."""
    _check_count(count)
    store = TrackCache(clip, count, enabled=cache)
    found = {crop: tracks for crop in crops if (tracks := store.load(replace(clip, crop=crop)))}
    if missing := [crop for crop in crops if crop not in found]:
        for crop, tracks in zip(missing, _tracked(clip, missing, count), strict=True):
            store.store(tracks)
            found[crop] = tracks
    for tracks in found.values():
        _warn_of_guesses(tracks.clip, tracks.guessed)
    return [found[crop] for crop in crops]


def _tracked(clip: Clip, crops: Sequence[Crop | None], count: int) -> Iterator[Tracks]:
    views, scenes = _surveyed(clip, crops, count)
    runs = [Pages() for _ in crops]
    error = None
    try:
        for index, sightings in _sightings(clip, views, scenes, count):
            runs[index].append(sightings)
    except DamagedVideoError as damage:
        if not all(runs):
            raise
        error = str(damage)
    rate = _rate(clip)
    for crop, scene, run in zip(crops, scenes, runs, strict=True):
        sightings_in_order = Pages(reidentified(run, rate))
        angles = Headings(count, rate).with_hindsight(sightings_in_order)
        subjects = _as_tracks(zip(sightings_in_order, angles, strict=True), count)
        yield Tracks(replace(clip, crop=crop), tuple(map(_smoothed, subjects)), error, scene.guessed)


def follow(video: Clip | PathLike, count: int = 1) -> Iterator[Tracks]:
    """The tracks a few frames at a time, as they are found. Heads and names gain nothing from later frames."""
    clip = as_clip(video)
    _check_count(count)
    headings = Headings(count, _rate(clip))
    views, scenes = _surveyed(clip, [clip.crop], count)
    _warn_of_guesses(clip, scenes[0].guessed)
    for _, sightings in _sightings(clip, views, scenes, count):
        subjects = _as_tracks([(sightings, headings.angles(sightings["bodies"]))], count)
        yield Tracks(clip, subjects, guessed=scenes[0].guessed)


def _warn_of_guesses(clip: Clip, guessed: int) -> None:
    if guessed:
        warn(f"{clip.title}: {guessed} of the subjects never moved, and had to be picked by looks; check the result")


def _check_count(count: int) -> None:
    if not isinstance(count, Integral) or not 1 <= count <= MOST_SUBJECTS:
        raise SettingError(f"the number of subjects to follow must be from 1 to {MOST_SUBJECTS}, not {count!r}")


def _rate(clip: Clip) -> float:
    return header(clip).fps or 1.0  # reading refuses a video without one


def _sightings(clip: Clip, views: list[View], scenes: list[Scene], count: int) -> Iterator[tuple[int, Array]]:
    info = header(clip)
    whole = Crop(0, 0, info.width, info.height)
    regions = [view.crop if isinstance(view.crop, Crop) else whole for view in views]
    trackers = [Tracker(scene, count, region) for scene, region in zip(scenes, regions, strict=True)]
    done = math.floor(clip.start or 0)
    with bar("Seconds tracked", math.ceil(min(clip.end or math.inf, info.duration or done)) - done) as advance:
        for index, block in read_views(clip, views):
            yield index, trackers[index].update(block)
            while done < block.last_time:
                advance()
                done += 1


def _surveyed(clip: Clip, crops: Sequence[Crop | None], count: int) -> tuple[list[View], list[Scene]]:
    """Each region at the size that suits its subjects, and its scene at that size."""
    info = header(clip)
    regions = [crop or Crop(0, 0, info.width, info.height) for crop in crops]
    first_views = [_shrunk(region, _SURVEY_PIXELS) for region in regions]
    scenes = [survey(samples, count) for samples in _samples(clip, first_views)]
    views, too_coarse = [], []
    for index, (region, scene) in enumerate(zip(regions, scenes, strict=True)):
        view = _shrunk(region, min(scene.background.size * _WORKING_AREA / scene.area, _MOST_PIXELS))
        shape = working_shape(region, view.rows)
        views.append(view)
        if 2 * shape[0] <= len(scene.background):
            scenes[index] = scene.shrunk(shape)
        elif shape != scene.background.shape:  # resizing again would blur the background more than the frames
            too_coarse.append(index)
    if too_coarse:
        for index, samples in zip(too_coarse, _samples(clip, [views[index] for index in too_coarse]), strict=True):
            scenes[index] = survey(samples, count)
    return views, scenes


def _shrunk(region: Crop, pixels: float) -> View:
    rows = max(round(math.sqrt(pixels * region.height / region.width)), 16)
    return View(region, rows if rows < region.height else None)


def _samples(clip: Clip, views: Sequence[View]) -> list[Array]:
    """Frames of each view from all over the video, also outside the clip: a subject that rests may leave there."""
    key_frames = overview(clip, views, _SAMPLES)
    if len(key_frames[0]) >= _FEWEST_SAMPLES:
        return key_frames
    info = header(clip)
    stride = max(min(info.frames or _OPENING, _OPENING) // _SAMPLES, 1)
    opening = replace(clip, start=None, end=_OPENING / (info.fps or 1.0))
    samples = [list(frames[1:]) for frames in key_frames]
    with suppress(DamagedVideoError):  # reported when tracking gets there
        for index, block in read_views(opening, views):
            samples[index].extend(block.frames[-block.first % stride :: stride].copy())
    if not all(samples):
        raise DamagedVideoError(f"{clip.name}: damaged or cut off at its start")
    return [np.stack(own) for own in samples]


def _as_tracks(runs: Iterable[tuple[Array, Array]], count: int) -> tuple[Track, ...]:
    """From consecutive sightings, each with its angles."""
    paths = [Pages() for _ in range(count)]
    for sightings, angles in runs:
        times, bodies, doubtful = sightings["time"], sightings["bodies"], sightings["doubtful"]
        lengths = 4 * np.sqrt(bodies[..., ALONG])  # of an ellipse with this variance
        # On the core's midline, or a wing that opens would pull the box sideways.
        x = bodies[..., X] - bodies[..., ASIDE] * np.sin(bodies[..., AXIS])
        y = bodies[..., Y] + bodies[..., ASIDE] * np.cos(bodies[..., AXIS])
        for s, path in enumerate(paths):
            path.append(poses_of(times, x[:, s], y[:, s], angles[:, s], lengths[:, s], doubtful[:, s]))
    return tuple(Track.of(str(number), path) for number, path in enumerate(paths, 1))


def _smoothed(subject: Track) -> Track:
    """Each pose averaged with its two neighbours, 1:2:1, except across a gap, a jump or a swap of ends."""

    def smooth(values: Array, steps: Array, largest: float) -> Array:
        is_steady = (np.abs(steps[1:]) < largest) & (np.abs(steps[:-1]) < largest)
        smoothed = values.copy()
        smoothed[1:-1] += np.where(is_steady, np.diff(steps) / 4, 0)
        return smoothed

    def smooth_all(poses: Array) -> Array:
        smoothed = poses.copy()
        for name in ("x", "y", "length"):
            smoothed[name] = smooth(poses[name], np.diff(poses[name]), subject.body_length)
        smoothed["angle"] = wrapped(smooth(poses["angle"], wrapped(np.diff(poses["angle"])), 90))
        return smoothed

    return subject.filtered(smooth_all)
