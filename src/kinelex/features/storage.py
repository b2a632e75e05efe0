"""Feature files, by their extension."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from kinelex._utils.archive import ArchiveError, FileKind, Record
from kinelex.errors import DataError, SettingError
from kinelex.features.followed import Movement, Posture
from kinelex.features.points import Features
from kinelex.features.pretrained import Pretrained
from kinelex.features.settings import Dense, Stip
from kinelex.features.shape import Shape
from kinelex.features.stipdet import read_stipdet, write_stipdet
from kinelex.types import PathLike

EXTRACTORS = (Dense, Stip, Shape, Posture, Movement, Pretrained)  # every extractor that a file may name


def extractor_from_format_1(old: Record) -> Record:
    """Format 1 evened out no light, took the median flow for the camera's, scaled every region alike, and took
    the derivatives of every frame.
    """
    if old.name == "Dense":
        return Record("dense", {**old.fields, "light": False, "camera": "median", "framing": "height"})
    return Record({"Stip": "stip"}[old.name], {**old.fields, "light": False, "framing": "height", "stride": 1})


def _from_format_1(videos: Any) -> tuple[Record, ...]:
    return tuple(
        Record("features", {**video.fields, "settings": extractor_from_format_1(video.fields["settings"])})
        for video in videos
    )


FEATURE_FILE = FileKind("features", 2, (Features, *EXTRACTORS), {1: _from_format_1})


def is_text(path: PathLike) -> bool:
    suffix = Path(path).suffix.lower()
    if suffix not in (".txt", ".npz"):
        raise SettingError(f"{path}: a feature file ends in .txt (stipdet's text) or .npz")
    return suffix == ".txt"


def holds_features(path: Path) -> bool:
    """Whether this is a feature file, rather than a video or a text file of annotations."""
    if path.suffix.lower() not in (".txt", ".npz") or not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return not is_text(path) or file.read(16).startswith(("# point-type", "# STIP-format"))


def save_features(path: PathLike, videos: Features | Iterable[Features]) -> None:
    """Write the features of one video or several, as `.npz` or as `stipdet` 2.0 text (`.txt`)."""
    checked = map(_as_features, videos if isinstance(videos, Iterable) else [videos])
    if is_text(path):
        write_stipdet(path, checked)
    else:
        FEATURE_FILE.write(path, list(checked))


def _as_features(video: object) -> Features:
    if not isinstance(video, Features):
        raise SettingError(f"a feature file holds Features, as `extract` gives them; got {type(video).__name__}")
    return video


def load_features(path: PathLike, *, fps: float = 25.0) -> list[Features]:
    """The features of each video in a file. `stipdet` text counts frames, which `fps` turns into seconds."""
    if Path(path).suffix.lower() != ".npz":
        return read_stipdet(path, fps)
    try:
        videos, _ = FEATURE_FILE.read(path)
        if not isinstance(videos, tuple) or not all(isinstance(video, Features) for video in videos):
            raise ArchiveError("it holds something else")
        for video in videos:
            video.check()
    except (ArchiveError, ValueError, TypeError, AttributeError) as error:
        raise DataError(f"cannot load features from {path}: {error}") from error
    return list(videos)
