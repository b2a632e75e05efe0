"""The text files of Laptev's `stipdet`: version 2.0 out, and versions 1.0 and 2.0 in."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePath, PureWindowsPath

import numpy as np

from kinelex._utils.files import atomic_path
from kinelex._utils.validation import require_number
from kinelex.errors import DataError
from kinelex.features.points import Features, no_points
from kinelex.features.settings import Stip
from kinelex.types import Array, PathLike

_HEADER = "# point-type y-norm x-norm t-norm y x t sigma2 tau2 dscr-hog(72) dscr-hof(90)"
_HARRIS = 5
_VERSION_2, _VERSION_1 = 171, 169  # values in a row
_HOF = Stip.channels["hof"]
_DESCRIPTOR = Stip.channels["hog"] + _HOF  # values, which end a row
_SOURCE = re.compile(r'source: *"(.*)" +frame-width: *(\d{1,6}) +frame-height: *(\d{1,6})\b.*')  # version 1.0


def write_stipdet(path: PathLike, videos: Iterable[Features]) -> None:
    """Write interest points as version 2.0 does."""
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace") as file:
        print(_HEADER, file=file)
        for features in videos:
            if features.kind != "stip":
                raise DataError(f"{path}: stipdet text holds interest points only; write dense features as .npz")
            print("#", _short_name(features.name), file=file)
            places = np.column_stack([features.position, np.round(features.time * features.rate)])
            size = (features.height, features.width, max(round(features.end * features.rate), 1))
            rows = [
                np.full(len(features), _HARRIS),
                (places - 1) / size,
                places,
                features.scale,
                features.descriptors(),
            ]
            np.savetxt(file, np.column_stack(rows), fmt=["%.6g"] * 4 + ["%d"] * 3 + ["%.6g"] * (2 + _DESCRIPTOR))


def _short_name(name: str) -> str:
    """On one line, without the video's folder and extension, but with its subject."""
    subject = re.search(r" \[[^][]*\]\Z", name)
    cut = subject.start() if subject else len(name)
    return " ".join((PurePath(name[:cut]).stem + name[cut:]).splitlines())


def read_stipdet(path: PathLike, fps: float = 25.0) -> list[Features]:
    """One `Features` for each video in the file. The text counts frames, which `fps` turns into seconds."""
    require_number("fps", fps, 1e-3, 1e5)
    videos: list[tuple[str, list[Array]]] = []
    try:
        with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(file, 1):
                if line.startswith("#"):
                    if not line[1:].strip().startswith(("point-type", "STIP-format")):
                        videos.append((line[1:].strip(), []))
                elif line.strip():
                    videos = videos or [(Path(path).stem, [])]
                    videos[-1][1].append(_row(line, videos[-1][1], f"{path}, line {number}"))
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from error
    if not videos:
        raise DataError(f"{path}: no stipdet points in this file")
    return [_features(name, rows, fps) for name, rows in videos]


def _row(line: str, earlier: list[Array], where: str) -> Array:
    try:
        row = np.array(line.split(), np.float64)
    except ValueError as error:
        raise DataError(f"{where}: not a row of numbers") from error
    if len(row) not in ([len(earlier[0])] if earlier else (_VERSION_2, _VERSION_1)):
        raise DataError(f"{where}: {len(row)} values; a point with HOG and HOF has 171 (version 2.0) or 169 (1.0)")
    places = row[4:9] if len(row) == _VERSION_2 else row[1:6]
    if not (np.abs(row) < 1e9).all() or min(row[-_DESCRIPTOR:].min(), places.min()) < 0:
        raise DataError(f"{where}: a value is negative or out of range")
    return row


def _features(name: str, rows: list[Array], fps: float) -> Features:
    table = np.array(rows or np.empty((0, _VERSION_2)))
    is_newer = table.shape[1] == _VERSION_2
    table = table[np.argsort(table[:, 6 if is_newer else 3], kind="stable")]
    places, scale = (table[:, 4:7], table[:, 7:9]) if is_newer else (table[:, [2, 1, 3]], table[:, 4:6])
    hog, hof = table[:, -_DESCRIPTOR:-_HOF], table[:, -_HOF:]
    size = places.max(axis=0, initial=0) + 1  # at least
    if source := _SOURCE.fullmatch(name):
        name = PureWindowsPath(source[1]).stem
        size[:2] = np.maximum(size[:2], (int(source[3]), int(source[2])))
    if is_newer and len(table):  # each place is also given as a fraction of the size
        fractions = table[:, 1:4].sum(axis=0)
        size = np.maximum(size, np.round((places - 1).sum(axis=0) / np.where(fractions > 1e-6, fractions, np.inf)))
    return replace(
        no_points(Stip(), int(size[0]), int(size[1]), fps),
        time=places[:, 2] / fps,
        position=places[:, :2].astype(np.float32),
        scale=scale.astype(np.float32),
        strength=np.ones(len(table), np.float32),
        offset=np.zeros((len(table), 2), np.float32),
        channels={"hog": hog.astype(np.float32), "hof": hof.astype(np.float32)},
        end=float(size[2] / fps),
        name=name,
        stated=False,
    )
