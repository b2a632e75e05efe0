"""Tracks as delimited text: ours, SLEAP's analysis CSV and DeepLabCut's."""

import csv
import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from kinelex.datasets.text import decode, open_text
from kinelex.datasets.writing import link, unguard, write_csv
from kinelex.errors import DataError
from kinelex.subjects.pages import Pages, rows_of
from kinelex.subjects.points import BodyPoints
from kinelex.subjects.tracks import POSE_FIELDS, Track, Tracks, poses_of
from kinelex.types import Array, PathLike

COLUMNS = ("path", "time", "subject", "x", "y", "angle", "length", "doubtful")
_LEAST_LIKELIHOOD = 0.6  # DeepLabCut's own default `pcutoff`
_COORDINATES = ("x", "y", "likelihood")
_HEADER_ROWS = 20  # how far down a header may lie
_BATCH_CELLS = 2048  # that are gathered for a subject before they become an array
_MISSING = frozenset({"", "na", "n/a", "#n/a", "none", "null"})
_TRUTHS = {"true": 1.0, "false": 0.0}

_Rows = Iterator[tuple[int, list[str]]]


def write_tracks(path: PathLike, tracks: Tracks | Iterable[Tracks]) -> None:
    """Write a row for each subject and frame. The pose is empty where the subject is not seen."""
    clips = [tracks] if isinstance(tracks, Tracks) else tracks
    write_csv(path, COLUMNS, (row for own in clips for row in _written_rows(own, link(own.clip, path))))


def _written_rows(tracks: Tracks, video: str) -> Iterator[list[object]]:
    for subject in tracks:
        for page in subject.pages:
            poses = np.column_stack([page[name] for name in POSE_FIELDS]).astype(float).round(2)
            for time, pose, doubtful in zip(page["time"].round(6), poses, page["doubtful"], strict=True):
                cells = [None if math.isnan(value) else value for value in pose.tolist()]
                yield [video, float(time), subject.name, *cells, int(doubtful)]


def read_table(path: Path, most_frames: int) -> dict[str, list[Track]] | BodyPoints:
    """Our tracks by the path of their video, or another tool's points."""
    try:
        for delimiter in ",;\t|":
            with open_text(path) as file:
                rows = _rows(file, delimiter)
                for _, cells in islice(rows, _HEADER_ROWS):
                    header = [cell.casefold() for cell in cells]
                    if header[0] == "scorer" and len(header) > 1:
                        return _read_deeplabcut(path, rows, most_frames)
                    if "frame_idx" in header:
                        return _read_sleap(path, cells, rows, most_frames)
                    if set(COLUMNS[:-1]) <= set(header):
                        return _read_ours(path, header, rows)
    except csv.Error as error:
        raise DataError(f"cannot read {path}: {error}") from error
    raise DataError(f"{path} is not a table of tracks from kinelex ({', '.join(COLUMNS[:-1])}), SLEAP or DeepLabCut")


def _rows(file: TextIO, delimiter: str) -> _Rows:
    lines = (line if line.isascii() else decode(line.encode(errors="surrogateescape")) for line in file)
    for number, line in enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1):
        cells = [cell.replace("\xa0", " ").strip() for cell in line]
        if any(cells):
            yield number, cells


def _number(path: Path, row: int, cell: str) -> float:
    try:
        value = float(cell.replace(",", "."))  # no tool groups thousands, so a comma is a decimal one
    except ValueError:
        if cell.casefold() in _MISSING:
            return math.nan
        value = _TRUTHS.get(cell.casefold(), math.inf)
    if abs(value) > 1e12:
        raise DataError(f"{path}, row {row}: {cell!r} is not a usable number")
    return value


class _Numbers:
    """Gathers rows of numbers as pages, with the first as their `time` and the others as their `values`."""

    def __init__(self, width: int) -> None:
        self._width, self._pages, self._waiting = width, Pages(), array("d")
        self._latest, self._is_rising = -math.inf, True

    def add(self, values: list[float]) -> None:
        self._is_rising &= values[0] > self._latest
        self._latest = values[0]
        self._waiting.extend(values)
        if len(self._waiting) >= _BATCH_CELLS:
            self._flush()

    def _flush(self) -> None:
        table = np.array(self._waiting).reshape(-1, self._width)
        self._pages.append(rows_of(time=table[:, 0], values=table[:, 1:]))
        del self._waiting[:]

    def in_order(self, path: Path) -> Pages:
        """Only rows that came out of order have to be in memory all at once."""
        self._flush()
        if self._is_rising:
            return self._pages
        rows = np.concatenate(list(self._pages))
        rows = rows[np.argsort(rows["time"], kind="stable")]
        if len(repeated := rows["time"][1:][np.diff(rows["time"]) == 0]):
            raise DataError(f"{path} has two rows for one subject at {repeated[0]:g}; each needs a track of its own")
        return Pages([rows])


def _grouped(path: Path, rows: _Rows, keys: Sequence[int], columns: Sequence[int]) -> dict[tuple[str, ...], Pages]:
    """The numbers in `columns`, by the text in `keys`, in the order of the first column: a frame or a time."""
    groups: dict[tuple[str, ...], _Numbers] = defaultdict(partial(_Numbers, len(columns)))
    width = max([*keys, *columns]) + 1
    for number, cells in rows:
        cells += [""] * (width - len(cells))
        values = [_number(path, number, cells[column]) for column in columns]
        if not values[0] >= 0:
            raise DataError(f"{path}, row {number}: its frame or time must be 0 or more, not {cells[columns[0]]!r}")
        groups[tuple(unguard(cells[key]) for key in keys)].add(values)
    if not groups:
        raise DataError(f"{path} has a header but no tracks")
    return {key: numbers.in_order(path) for key, numbers in groups.items()}


def _read_ours(path: Path, header: list[str], rows: _Rows) -> dict[str, list[Track]]:
    keys = [header.index("path"), header.index("subject")]
    numeric = [header.index(name) for name in ("time", *COLUMNS[3:]) if name in header]
    videos: dict[str, list[Track]] = {}
    for (video, name), table in _grouped(path, rows, keys, numeric).items():
        videos.setdefault(video, []).append(Track.of(name, Pages(map(_as_poses, table))))
    return videos


def _as_poses(rows: Array) -> Array:
    values = rows["values"]
    is_lost = np.isnan(values[:, :2]).any(axis=1)
    x, y, angle, length = np.where(is_lost, np.nan, values[:, :4].T)
    return poses_of(rows["time"], x, y, angle, length, np.asarray((values[:, 4:] > 0).any(axis=1)))


def _count_frames(path: Path, tables: Iterable[Pages], most_frames: int) -> int:
    """Of tables whose `time` is a frame's number."""
    last = 0.0
    for frames in (page["time"] for table in tables for page in table):
        if (frames % 1).any():
            raise DataError(f"{path}: frame numbers must be whole, not {frames[frames % 1 > 0][0]:g}")
        last = max(last, frames[-1])
    if last >= most_frames:
        raise DataError(f"{path} reaches frame {last:.0f}, past the end of its video; is it another video's?")
    return int(last) + 1


def _by_frame(table: Pages, start: int, stop: int) -> Array:
    """The values of each frame from `start` up to `stop`, NaN where it has no row."""
    rows = table.around(start, stop)
    rows = rows[(rows["time"] >= start) & (rows["time"] < stop)]
    values = np.full((stop - start, rows["values"].shape[1]), np.nan)
    values[rows["time"].astype(int) - start] = rows["values"]
    return values


def _read_sleap(path: Path, cells: list[str], rows: _Rows, most_frames: int) -> BodyPoints:
    header = [cell.casefold() for cell in cells]
    parts = [name[:-2] for name in header if name.endswith(".x") and f"{name[:-2]}.y" in header]
    if not parts or "track" not in header:
        raise DataError(f"{path} needs the columns of SLEAP's analysis CSV: track, frame_idx, PART.x and PART.y")
    columns = [header.index("frame_idx"), *(header.index(f"{part}.{axis}") for part in parts for axis in "xy")]
    tables = _grouped(path, rows, [header.index("track")], columns)
    if len(tables) > 1:
        tables.pop(("",), None)  # instances that belong to no track
    frames = _count_frames(path, tables.values(), most_frames)
    points = [partial(_sleap_points, table) for table in tables.values()]
    return BodyPoints([name or "1" for (name,) in tables], parts, points, frames)


def _sleap_points(table: Pages, start: int, stop: int) -> Array:
    return _by_frame(table, start, stop).reshape(stop - start, -1, 2)


def _read_deeplabcut(path: Path, rows: _Rows, most_frames: int) -> BodyPoints:
    headers: dict[str, list[str]] = {}
    for _, cells in islice(rows, 3):
        headers[cells[0].casefold()] = cells[1:]
        if "coords" in headers:
            break
    if not {"bodyparts", "coords"} <= set(headers):
        raise DataError(f"{path} lacks DeepLabCut's header rows, bodyparts and coords")
    individuals = headers.get("individuals", ["1"] * len(headers["coords"]))
    names = zip(individuals, headers["bodyparts"], map(str.casefold, headers["coords"]), strict=False)
    columns = {name: column for column, name in enumerate(names) if name[2] in _COORDINATES}
    if not columns or any((name, part, axis) not in columns for name, part, _ in columns for axis in "xy"):
        raise DataError(f"{path} needs an x and a y among the coords of each body part")
    table = _grouped(path, rows, [], range(max(columns.values()) + 2))[()]
    frames = _count_frames(path, [table], most_frames)
    # DeepLabCut keeps landmarks, such as an arena's corners, under the individual "single".
    subjects = list(dict.fromkeys(name for name, _, _ in columns if name != "single")) or ["single"]
    parts = list(dict.fromkeys(part for name, part, _ in columns if name in subjects))

    def points_of(subject: str, start: int, stop: int) -> Array:
        values, points = _by_frame(table, start, stop), np.full((stop - start, len(parts), 3), np.nan)
        for (name, part, coordinate), column in columns.items():
            if name == subject:
                points[:, parts.index(part), _COORDINATES.index(coordinate)] = values[:, column]
        points[(points[..., 2] < _LEAST_LIKELIHOOD) | (points[..., :2] == 0).all(axis=-1)] = np.nan
        return points[..., :2]

    return BodyPoints(subjects, parts, [partial(points_of, name) for name in subjects], frames, has_every_frame=True)
