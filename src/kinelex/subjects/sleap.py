"""SLEAP's project files and analysis HDF5, through sleap-io."""

from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from kinelex.errors import DataError
from kinelex.subjects.points import BodyPoints
from kinelex.types import Array


def read_sleap(path: Path, video_stem: str) -> BodyPoints:
    """The points of a file's only video, or of the one with this name."""
    try:
        import h5py
        import sleap_io
    except ImportError as error:
        raise DataError(f"reading {path} needs an extra: pip install 'kinelex[tracks]'") from error
    try:
        if path.suffix.lower() == ".slp":
            return _points(path, sleap_io.load_slp(str(path.absolute()), open_videos=False), video_stem)
        with h5py.File(path) as file:
            if "tracks" not in file:
                raise DataError(
                    f"{path} is not SLEAP's analysis file; for DeepLabCut give its .csv, which save_as_csv=True writes"
                )
        return _points(path, sleap_io.load_analysis_h5(str(path.absolute())), video_stem)
    except DataError:
        raise
    except Exception as error:  # h5py and sleap-io let any exception out of a damaged file
        raise DataError(f"{path} is not a readable SLEAP file ({error})") from error


def _points(path: Path, labels: Any, video_stem: str) -> BodyPoints:
    videos = labels.videos
    if len(videos) > 1:
        stems = [PureWindowsPath(str(video.filename)).stem for video in videos]
        if stems.count(video_stem) != 1:
            raise DataError(f"{path} must hold one video named {video_stem}; it holds {', '.join(stems)}")
        videos = [videos[stems.index(video_stem)]]
    points = labels.numpy(video=videos[0])
    names = [track.name for track in labels.tracks]
    if len(names) != points.shape[1]:
        if points.shape[1] > 1:
            raise DataError(f"{path} has several animals but no tracks; run SLEAP's tracking on it first")
        names = ["1"]
    shape = videos[0].backend_metadata.get("shape")
    size = (shape[2], shape[1]) if shape is not None and len(shape) > 2 and min(shape[1:3]) > 1 else None
    by_subject = [partial(_stretch, points[:, index]) for index in range(len(names))]
    return BodyPoints(names, labels.skeletons[0].node_names, by_subject, len(points), size)


def _stretch(points: Array, start: int, stop: int) -> Array:
    known = points[start:stop]
    return np.pad(known, [(0, stop - start - len(known)), (0, 0), (0, 0)], constant_values=np.nan)
