"""What there is to learn from: labelled clips or annotated recordings, checked."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from kinelex._utils.parallel import map_threads
from kinelex.datasets.dataset import Dataset, Recording
from kinelex.datasets.unseen import where_seen
from kinelex.errors import DataError
from kinelex.features.points import Features, Video, as_video
from kinelex.types import Array, Clip
from kinelex.video.identity import Identity, identify

_LABEL_TYPES = {"i": "int", "u": "int", "f": "float", "b": "bool"}


@dataclass(frozen=True, eq=False)
class Row:
    """One video, with its `label` or its `recording`. One that cannot be read has no `identity`.

    The recording is what was `annotated`, without the time in which its subject is not seen.
    """

    video: Video
    identity: Identity | None
    label: str = ""
    annotated: Recording | None = None
    group: str | None = None
    split: str | None = None

    @cached_property
    def recording(self) -> Recording | None:
        return self.annotated and where_seen(self.annotated)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """`files` numbers the rows so that identical videos share a number, and `units` so that groups do too.

    Regions of a video that do not overlap count as videos of their own if the data puts them in different groups.
    A unit is never split between training and testing.
    """

    rows: tuple[Row, ...]
    label_type: str = "str"

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, numbers: Iterable[int]) -> "TrainingSet":
        return replace(self, rows=tuple(self.rows[number] for number in numbers))

    @property
    def recordings(self) -> list[Recording]:
        return [row.recording for row in self.rows if row.recording]

    @property
    def group_count(self) -> int:
        return len({row.group for row in self.rows} - {None})

    @cached_property
    def files(self) -> Array:
        by_video = defaultdict(list)
        for row in self.rows:
            by_video[row.identity and row.identity.digest].append(row)
        keys = {
            row: digest and (digest, arena)
            for digest, rows in by_video.items()
            for row, arena in zip(rows, _arenas(rows), strict=True)
        }
        return linked([keys[row] for row in self.rows])

    @cached_property
    def units(self) -> Array:
        return linked(self.files.tolist(), [row.group for row in self.rows])

    @property
    def names(self) -> set[str]:
        """The labels that occur."""
        if self.recordings:
            return {bout.label for recording in self.recordings for bout in recording.bouts}
        return {row.label for row in self.rows}

    def classes(self) -> tuple[str, ...]:
        """The labels, sorted as their type sorts. There must be enough to learn from."""
        names = self.names
        if not names:
            raise DataError("the training recordings have no annotated bouts")
        if len(names) < 2 and not self.recordings:
            raise DataError(
                f"the training clips have one class only ({', '.join(names)}); "
                "add clips of at least one more, such as footage in which it does not happen"
            )
        return tuple(sorted(names, key=float if self.label_type in ("int", "float") else str))

    def fixed_split(self) -> tuple[Array, Array, list[str]]:
        """The rows to train on and to test, as the data marks them, and notes on those that are in neither."""
        sides = np.array([row.split or "" for row in self.rows])
        train, test = np.flatnonzero(sides == "train"), np.flatnonzero(sides == "test")
        copies = np.isin(self.files[train], self.files[test])
        notes = []
        if copies.any():
            notes.append(f"{copies.sum()} training videos are also test videos, and were left out of training.")
        if unmarked := len(self) - len(train) - len(test):
            notes.append(f"{unmarked} videos have no split and were left out.")
        return train[~copies], test, notes

    def refuse_contradictions(self) -> None:
        first_with: dict[object, Row] = {}
        clashes = []
        for row, file in zip(self.rows, self.files.tolist(), strict=True):
            video = row.video
            part = None
            if isinstance(video, Clip):
                part = (video.start, video.end, video.crop, video.fps, video.focus and video.focus.digest)
            first = first_with.setdefault((file, part), row)
            if first.label != row.label and (isinstance(video, Clip) or len(video)):
                clashes.append(f"{first.video.name} ({first.label}) and {video.name} ({row.label})")
        if clashes:
            raise DataError(listing("the same video has two labels; remove one of each pair:", clashes))


def _arenas(rows: Sequence[Row]) -> list[int]:
    """A number for each of one video's rows, shared by those whose subjects may meet or are not told apart."""
    crops = [row.video.crop for row in rows if isinstance(row.video, Clip) and row.video.crop]
    if len(crops) < len(rows) or len({row.group for row in rows} - {None}) < 2:
        return [0] * len(rows)
    distinct = list(dict.fromkeys(crops))
    _, arenas = connected_components(np.array([[one.overlaps(other) for other in distinct] for one in distinct]))
    return [int(arenas[distinct.index(crop)]) for crop in crops]


def listing(title: str, lines: Iterable[object]) -> str:
    return "\n  ".join([title, *map(str, lines)])


def training_set(X: Any, y: Any, groups: Any, *, skip_missing: bool) -> TrainingSet:
    """From a `Dataset`, whose own labels and groups `y` and `groups` replace, or from videos and their labels."""
    if isinstance(X, Dataset):
        rows = _dataset_rows(X, skip_missing)
        if y is not None and X.recordings:
            raise DataError("annotated recordings have their labels in their bouts, so no others can be given")
    elif y is None or X is None or isinstance(X, str | os.PathLike | Clip | Features):
        raise DataError("give a list of videos and their labels, or a data set from load_dataset")
    else:
        rows = [Row(as_video(video), None) for video in X]
    label_type = "str"
    if y is not None:
        labels, label_type = _labels(y, rows)
        rows = [replace(row, label=label) for row, label in zip(rows, labels, strict=True)]
    if groups is not None:
        given = _one_a_row(groups, rows, "groups")
        rows = [replace(r, group=None if _is_blank(g) else str(g)) for r, g in zip(rows, given, strict=True)]
    rows = [row for row in rows if not (row.recording and row.recording.proposal)]
    if not rows:
        raise DataError("there are no videos to learn from")
    TrainingSet(tuple(rows), label_type).classes()
    identities = map_threads(_identify, [row.video for row in rows])
    return TrainingSet(tuple(replace(r, identity=i) for r, i in zip(rows, identities, strict=True)), label_type)


def _dataset_rows(data: Dataset, skip_missing: bool) -> list[Row]:
    if (missing := data.reviewed().missing) and not skip_missing:
        raise DataError(listing("videos not found (--videos says where they are):", (why for _, why in missing)))
    data.check_watched()
    if data.recordings:
        return [Row(each.clip, None, "", each, each.group, each.split) for each in data.recordings]
    return [Row(each.clip, None, each.label, None, each.group, each.split) for each in data.examples]


def _one_a_row(values: Any, rows: Sequence[Row], name: str) -> list[Any]:
    given = np.asarray(values, object)
    if given.ndim != 1:
        raise DataError(f"{name} must be one a video; got an array of shape {given.shape}")
    if len(given) != len(rows):
        raise DataError(f"there are {len(rows)} videos but {len(given)} {name}")
    return list(given)


def _is_blank(value: object) -> bool:
    """None, an empty text, or what NumPy and pandas put for a missing value."""
    if isinstance(value, str):
        return not value.strip()
    return value is None or str(value) in ("nan", "<NA>", "NaT", "--")


def _labels(y: Any, rows: Sequence[Row]) -> tuple[list[str], str]:
    given = _one_a_row(y, rows, "labels")
    if blanks := [f"{row.video.name} ({label!r})" for row, label in zip(rows, given, strict=True) if _is_blank(label)]:
        raise DataError(listing("these videos have no label; give them one, or leave them out:", blanks[:20]))
    typed = np.array(given)
    return [str(label) for label in typed.tolist()], _LABEL_TYPES.get(typed.dtype.kind, "str")


def _identify(video: Video) -> Identity | None:
    if isinstance(video, Features):
        return identify(Clip(np.append(video.descriptors(), video.time).astype(np.float32)))
    return identify(video)


def linked(*keys: Sequence[object]) -> Array:
    """A number for each row, shared by rows that are joined through any of the keys. None joins nothing."""
    firsts: dict[object, int] = {}
    edges = [
        (row, firsts.setdefault((which, key), row))
        for which, column in enumerate(keys)
        for row, key in enumerate(column)
        if key is not None
    ]
    rows, columns = np.array(edges, int).reshape(-1, 2).T
    links = coo_matrix((np.ones(len(rows)), (rows, columns)), (len(keys[0]),) * 2)
    return np.asarray(connected_components(links)[1])
