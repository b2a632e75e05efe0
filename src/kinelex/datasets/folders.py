"""Folders: of classes, of clips whose names hold their labels, or of annotation files."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from kinelex.datasets.formats import SUFFIXES, read_file
from kinelex.datasets.names import NamePattern
from kinelex.datasets.problems import Problems, UnknownLayoutError, listed
from kinelex.datasets.spelling import fold
from kinelex.datasets.tables import SPLITS
from kinelex.datasets.tracks import Mark, Reading, Track
from kinelex.errors import DataError
from kinelex.video.kinds import find_videos, visible_entries


def read_folder(folder: Path, pattern: NamePattern | None, reading: Reading) -> list[Track]:
    videos = [video.relative_to(folder) for video in find_videos(folder)]
    if videos and pattern and pattern.gives_label:
        return _clips(folder, videos, pattern, reading)
    trial = replace(reading, notes=[])
    tracks, errors = [], []
    for file in _annotation_files(folder, set()):
        try:
            tracks += read_file(file, trial)
        except UnknownLayoutError as error:
            trial.notes.append(f"skipped: {error}")
        except DataError as error:
            errors.append(error)
    classes = {video.parts[0] for video in videos if len(video.parts) > 1}
    if len(classes) > 1:
        is_annotated = any(_annotates_in_place(track, reading) for track in tracks)
    else:
        is_annotated = bool(tracks or errors)
    if is_annotated:
        if errors:
            raise DataError("\n".join(map(str, errors[:5])))
        reading.notes += trial.notes
        return _one_kind(tracks, reading)
    if not classes:
        found = f"its {len(videos)} videos are in no subfolder" if videos else "it has no videos"
        advice = "Use a subfolder for each class, --names '{group}_{label}', a table, or annotation files."
        raise DataError("\n".join([f"{folder} holds no annotations, and {found}. {advice}", *trial.notes[:5]]))
    if files := _file_names(tracks):
        reading.notes.append(f"read the subfolders as classes; to use {files} instead, give it as the data")
    reading.notes += [f"read the subfolders as classes, and skipped: {error}" for error in errors[:5]]
    return _clips(folder, videos, None, reading)


def _file_names(tracks: list[Track]) -> str:
    return listed(dict.fromkeys(str(track.file) for track in tracks), most=5)


def _annotation_files(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())
    for entry in visible_entries(folder):
        if entry.is_dir():
            if entry.resolve() not in seen:
                yield from _annotation_files(entry, seen)
        elif entry.name.lower().endswith(SUFFIXES) and not entry.name.startswith("~$") and entry.is_file():
            yield entry


def _annotates_in_place(track: Track, reading: Reading) -> bool:
    """Whether a track shows that the subfolders are sessions. A stray table among classes does not."""
    if track.whole_clip or not track.marks:
        return False
    located = reading.finder.locate(track.file, track.names)
    beside = Path(located.source).parent == track.file.parent
    return not located.problem and (track.from_tool or not track.names or beside)


def _one_kind(tracks: list[Track], reading: Reading) -> list[Track]:
    timed = [track for track in tracks if not track.whole_clip]
    if timed and (files := _file_names([track for track in tracks if track.whole_clip])):
        reading.notes.append(f"skipped {files}, which gives no times")
    return timed or tracks


def _clips(folder: Path, videos: list[Path], pattern: NamePattern | None, reading: Reading) -> list[Track]:
    tops = {SPLITS.get(fold(video.parts[0])) for video in videos}
    has_split = tops == {"train", "test"} and all(len(video.parts) > (1 if pattern else 2) for video in videos)
    tracks, loose = [], []
    with Problems() as problems:
        for video in videos:
            origin = str(folder / video)
            if not pattern and len(video.parts) == 1:
                loose.append(video.name)
                continue
            with problems.at(origin):
                label = pattern.read((folder / video).absolute())["label"] if pattern else video.parts[has_split]
                split = SPLITS[fold(video.parts[0])] if has_split else None
                marks = [Mark(0.0, math.inf, label, origin)]
                tracks.append(Track(folder, origin, marks=marks, whole_clip=True, split=split, source=origin))
    if loose:
        reading.notes.append(f"{folder}: skipped {listed(loose, most=5)}, in no class's subfolder")
    used = {video.parts[0] for video in videos}
    if empty := [e.name for e in visible_entries(folder) if e.is_dir() and e.name not in used]:
        reading.notes.append(f"{folder}: no videos in {listed(empty, most=5)}")
    return tracks
