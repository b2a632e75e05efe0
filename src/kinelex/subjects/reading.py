"""Finding a video's track file, and checking that it fits the video."""

import re
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from kinelex._utils.progress import warn
from kinelex.datasets.spelling import fold
from kinelex.errors import DataError
from kinelex.subjects.points import BodyPoints, as_track, body_parts
from kinelex.subjects.sleap import read_sleap
from kinelex.subjects.tables import read_table
from kinelex.subjects.tracks import Track, Tracks, is_seen
from kinelex.types import Array, Clip, PathLike, as_clip
from kinelex.video import VideoInfo, frame_edges, header, probe
from kinelex.video.source import known_rate

_SUFFIXES = (".slp", ".csv", ".tsv", ".h5", ".hdf5")  # of one video's files, the earliest kind is read
_SPARE_FRAMES = 2  # by which two programs may count a video differently
_MOST_OUTSIDE = 0.02  # of a file's poses; estimators place a few beyond the edge


def read_tracks(source: PathLike, video: Clip | PathLike) -> Tracks:
    """A video's tracks from a file of kinelex, SLEAP or DeepLabCut, or from the file named after it in a folder.

    They cover the whole video. With a crop, only the subjects that are mostly inside it are kept.
    """
    return read_regions(source, [as_clip(video)])[0]


def read_regions(source: PathLike, regions: Sequence[Clip]) -> list[Tracks]:
    """The same for several regions of one video, of which some may be empty. A subject is in the first that fits."""
    clip = regions[0]
    info = header(clip)
    if info.frames is None or info.duration is None:
        info = probe(clip)
    known_rate(clip.name, info.fps)
    path = Path(source)
    if not path.exists():
        raise DataError(f"{source}: no such file or folder")
    if path.is_dir():
        path = _file_for(path, Path(clip.name))
    if path.suffix.lower() in (".slp", ".h5", ".hdf5"):
        subjects = _from_points(path, read_sleap(path, Path(clip.name).stem), clip, info)
    elif isinstance(table := read_table(path, (info.frames or 0) + _SPARE_FRAMES), BodyPoints):
        subjects = _from_points(path, table, clip, info)
    else:
        subjects = _listed_for(path, table, clip)
    _check_fit(path, subjects, clip, info)
    found = []
    for region in regions:
        inside = tuple(subject for subject in subjects if _is_inside(subject, region))
        subjects = [subject for subject in subjects if subject not in inside]
        found.append(Tracks(region, inside))
    if not any(found):
        raise DataError(f"{path} has no subject in {clip.name}" + (f" within {clip.crop}" if clip.crop else ""))
    return found


def _file_for(folder: Path, video: Path) -> Path:
    """The file with the video's name, as it is or with what SLEAP and DeepLabCut add to it."""
    stem, suffix = re.escape(fold(video.stem)), re.escape(fold(video.suffix))
    own_name = re.compile(rf"(.*\.\d{{3}}_)?{stem}({suffix})?([._-](predictions|analysis|tracks|slp))*(dlc.*)?")
    files = [file for file in sorted(folder.iterdir()) if own_name.fullmatch(fold(file.stem))]
    for kind in _SUFFIXES:
        found = [file for file in files if file.suffix.lower() == kind]
        if len(found) > 1:
            raise DataError(f"{folder} has several track files for {video.name}: {', '.join(f.name for f in found)}")
        if found:
            return found[0]
    raise DataError(f"{folder} has no track file for {video.name}, such as {video.stem}.slp or {video.stem}.csv")


def _listed_for(path: Path, videos: dict[str, list[Track]], clip: Clip) -> list[Track]:
    """The tracks listed under this video's path or, if they have been moved apart, under its name."""
    video = Path(clip.name)
    found = [name for name in videos if (path.parent / name).resolve() == video.resolve()]
    if not found:
        moved = [name for name in videos if not (path.parent / name).exists() or len(videos) == 1]
        found = [name for name in moved if fold(PureWindowsPath(name).name) == fold(video.name)]
    if len(found) != 1:
        raise DataError(f"{path} must list {clip.name} once; it lists {', '.join(list(videos)[:10])}")
    return videos[found[0]]


def _from_points(path: Path, found: BodyPoints, clip: Clip, info: VideoInfo) -> list[Track]:
    frames, expected = found.frames, info.frames or 0
    if found.size and found.size != (info.width, info.height):
        width, height = found.size
        raise DataError(f"{path} is of a {width}×{height} video, but {clip.name} is {info.width}×{info.height}")
    if frames > expected + _SPARE_FRAMES or (found.has_every_frame and frames < expected - _SPARE_FRAMES):
        raise DataError(f"{path} has {frames} frames, but {clip.name} has {expected}; is it another video's?")
    if frames < 0.9 * expected:
        warn(f"{path} ends at frame {frames} of {expected}; after that no subject is seen")
    parts = body_parts(found.parts)
    if parts is None:
        raise DataError(
            f"{path}: cannot tell head from tail among {', '.join(found.parts)}; "
            "name one point head or nose, and another thorax, centre, abdomen or tail"
        )
    frames = max(frames, expected)
    edges = frame_edges(clip)
    spare = edges[-1] + np.arange(1, frames - len(edges) + 1) / (info.fps or 1.0)
    times = np.append(edges, spare)[:frames]
    tracks = [as_track(name.strip(), times, own, parts) for name, own in zip(found.subjects, found.points, strict=True)]
    return [subject for subject in tracks if subject.seen_share]


def _check_fit(path: Path, subjects: list[Track], clip: Clip, info: VideoInfo) -> None:
    def is_outside(poses: Array) -> Array:
        x, y = poses["x"], poses["y"]
        return np.asarray((x < 0) | (x > info.width) | (y < 0) | (y > info.height))

    for subject in subjects:
        _, last = subject.span
        if info.duration and last > info.duration + _SPARE_FRAMES / (info.fps or 1.0):
            raise DataError(f"{path} runs to {last:.2f} s, but {clip.name} ends at {info.duration:.2f} s")
        if subject.count(is_outside) > _MOST_OUTSIDE * subject.count(is_seen):
            raise DataError(
                f"{path} puts {subject.name} outside the {info.width}×{info.height} picture of {clip.name}; "
                "was it made from a video of another size?"
            )


def _is_inside(subject: Track, clip: Clip) -> bool:
    if clip.crop is None:
        return True
    left, top, width, height = clip.crop

    def is_within(poses: Array) -> Array:
        x, y = poses["x"], poses["y"]
        return np.asarray((x >= left) & (x < left + width) & (y >= top) & (y < top + height))

    return subject.count(is_within) > subject.count(is_seen) / 2
