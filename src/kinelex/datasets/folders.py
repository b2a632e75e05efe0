"""Folders: of classes, of clips whose names hold their labels, or of annotation files."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from kinelex.datasets.formats import DATA_SUFFIXES, read_file
from kinelex.datasets.formats.plain_table import SPLITS
from kinelex.datasets.listings import Listing, Mark, ReadContext
from kinelex.datasets.problems import Problems, UnknownLayoutError, listed
from kinelex.datasets.spelling import fold
from kinelex.datasets.videos.names import NamePattern
from kinelex.errors import DataError
from kinelex.video.kinds import find_videos, visible_entries

_SPLIT_FOLDERS = SPLITS | dict.fromkeys(("val", "valid", "validation", "dev"), "validation")


def read_folder(folder: Path, pattern: NamePattern | None, context: ReadContext) -> list[Listing]:
    videos = [video.relative_to(folder) for video in find_videos(folder)]
    if videos and pattern and pattern.gives_label:
        return _clips(folder, videos, pattern, context)
    trial = replace(context, notes=[])
    listings, errors = [], []
    for file in _annotation_files(folder, set()):
        try:
            listings += read_file(file, trial)
        except UnknownLayoutError as error:
            trial.notes.append(f"skipped: {error}")
        except DataError as error:
            errors.append(error)
    classes = {video.parts[0] for video in videos if len(video.parts) > 1}
    if len(classes) > 1:
        is_annotated = any(_annotates_in_place(listing, context) for listing in listings)
    else:
        is_annotated = bool(listings or errors)
    if is_annotated:
        if errors:
            raise DataError("\n".join(map(str, errors[:5])))
        context.notes += trial.notes
        return _one_kind(listings, context)
    if not classes:
        found = f"its {len(videos)} videos are in no subfolder" if videos else "it has no videos"
        advice = "Use a subfolder for each class, --names '{group}_{label}', a table, or annotation files."
        raise DataError("\n".join([f"{folder} holds no annotations, and {found}. {advice}", *trial.notes[:5]]))
    if files := _file_names(listings):
        context.notes.append(f"read the subfolders as classes; to use {files} instead, give it as the data")
    context.notes += [f"read the subfolders as classes, and skipped: {error}" for error in errors[:5]]
    return _clips(folder, videos, None, context)


def _file_names(listings: list[Listing]) -> str:
    return listed(dict.fromkeys(str(listing.file) for listing in listings), most=5)


def _annotation_files(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())
    for entry in visible_entries(folder):
        if entry.is_dir():
            if entry.resolve() not in seen:
                yield from _annotation_files(entry, seen)
        elif entry.name.lower().endswith(DATA_SUFFIXES) and not entry.name.startswith("~$") and entry.is_file():
            yield entry


def _annotates_in_place(listing: Listing, context: ReadContext) -> bool:
    """Whether a listing shows that the subfolders are sessions. A stray table among classes does not."""
    if listing.whole_clip or not listing.marks:
        return False
    located = context.finder.locate(listing.file, listing.names)
    beside = Path(located.source).parent == listing.file.parent
    return not located.problem and (listing.from_tool or not listing.names or beside)


def _one_kind(listings: list[Listing], context: ReadContext) -> list[Listing]:
    timed = [listing for listing in listings if not listing.whole_clip]
    if timed and (files := _file_names([listing for listing in listings if listing.whole_clip])):
        context.notes.append(f"skipped {files}, which gives no times")
    return timed or listings


def _has_split(folder: Path, videos: list[Path], pattern: NamePattern | None) -> bool:
    """Whether the top folders are `train` and `test`. The parts of any other split must not pass for classes."""
    parts = {_SPLIT_FOLDERS.get(fold(video.parts[0])) for video in videos}
    if pattern:
        return parts == {"train", "test"} and all(len(video.parts) > 1 for video in videos)
    in_class_folder = [len(video.parts) > 2 for video in videos]
    if parts == {"train", "test"} and all(in_class_folder):
        return True
    if "train" in parts and len(parts) > 1 and None not in parts and any(in_class_folder):
        tops = listed(dict.fromkeys(video.parts[0] for video in videos))
        raise DataError(
            f"{folder} is split into {tops}, but a split is just train and test, each with a folder for each class; "
            "arrange it so, or give one of them as the data"
        )
    return False


def _clips(folder: Path, videos: list[Path], pattern: NamePattern | None, context: ReadContext) -> list[Listing]:
    loose = [video.name for video in videos if not pattern and len(video.parts) == 1]
    labelled = [video for video in videos if pattern or len(video.parts) > 1]
    has_split = _has_split(folder, labelled, pattern)
    listings = []
    with Problems() as problems:
        for video in labelled:
            origin = str(folder / video)
            with problems.at(origin):
                if pattern:
                    label = pattern.read((folder / video).absolute())["label"]
                else:
                    label = video.parts[1 if has_split else 0]
                split = SPLITS[fold(video.parts[0])] if has_split else None
                marks = [Mark(0.0, math.inf, label, origin)]
                listings.append(Listing(folder, origin, marks=marks, whole_clip=True, split=split, source=origin))
    if loose:
        context.notes.append(f"{folder}: skipped {listed(loose, most=5)}, in no class's subfolder")
    used = {video.parts[0] for video in videos}
    if empty := [e.name for e in visible_entries(folder) if e.is_dir() and e.name not in used]:
        context.notes.append(f"{folder}: no videos in {listed(empty, most=5)}")
    return listings
