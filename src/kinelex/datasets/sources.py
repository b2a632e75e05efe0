"""The videos to apply a model to: files, folders of them, and tables that give each its crop, name and details."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from kinelex.datasets.listings import agreed_details
from kinelex.datasets.problems import Problems
from kinelex.datasets.spelling import fold
from kinelex.datasets.subjects import named, pick, views_of
from kinelex.datasets.tables.columns import Columns
from kinelex.datasets.tables.details import further_columns
from kinelex.datasets.tables.sheets import read_sheets
from kinelex.datasets.videos.locate import VideoFinder
from kinelex.errors import DataError
from kinelex.types import Clip, Crop, PathLike
from kinelex.video.kinds import find_videos, is_video

if TYPE_CHECKING:
    from kinelex.subjects.views import Views

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


class _Entry(NamedTuple):
    """A video as it was listed. A row of annotations names a subject, but does not ask for that one alone."""

    video: PathLike
    fps: float | None = None
    crop: Crop | None = None
    subject: str = ""
    details: tuple[tuple[str, str], ...] = ()
    is_annotation: bool = False
    origin: str = ""


def list_videos(
    sources: Iterable[PathLike], *, crops: Sequence[Crop] = (), views: "Views | None" = None, fps: float | None = None
) -> list[Clip]:
    """A clip for each of each video's `crops`, or of its `views`.

    A table's own `crop` and `fps` columns win, its `subject` names a crop or picks a view, and its further columns
    become the clips' `details`.
    """
    groups = defaultdict(list)
    for source in sources:
        for entry in _expand(source):
            for crop in [entry.crop] if entry.crop or not crops else crops:
                groups[entry.video, entry.fps or fps, crop].append(entry)
    clips = [_named(Clip(video, fps=rate, crop=crop), own, views) for (video, rate, crop), own in groups.items()]
    found = views_of(clips, views) if views else [[clip] for clip in clips]
    listed = [view for parts in zip(clips, groups.values(), found, strict=True) for view in _listed(*parts)]
    if clips and not listed:
        raise DataError("no subject is seen in any video; `kinelex track --overlay` shows what the tracker finds")
    return listed


def _named(clip: Clip, entries: Sequence[_Entry], views: "Views | None") -> Clip:
    """Annotations that name one subject do not say that it is alone in the picture, as a list of videos does."""
    subjects = {entry.subject for entry in entries} - {""}
    if any(entry.is_annotation for entry in entries):
        return named(clip, subjects, views) if clip.crop or (views and views.follows) else clip
    if clip.crop and len(subjects) == 1:
        return replace(clip, subject=subjects.pop())
    return named(clip, subjects, views)


def _listed(clip: Clip, entries: Sequence[_Entry], views: Sequence[Clip]) -> Iterator[Clip]:
    """Those of a clip's views that its entries ask for, each with the details that its own entries agree on."""
    details: dict[Clip, list[tuple[str, str]]] = defaultdict(list)
    with Problems() as problems:
        for entry in entries:
            names_region = clip.crop and fold(entry.subject) == fold(clip.subject or "")
            if names_region or not (entry.subject and any(view.subject for view in views)):
                for view in views:
                    details[view] += entry.details
            elif entry.is_annotation:
                for view in views:
                    details[view] += entry.details if fold(view.subject or "") == fold(entry.subject) else ()
            else:
                with problems.at(entry.origin):
                    details[pick(entry.subject, views)] += entry.details
    for view in views:
        if view in details:
            yield replace(view, details=agreed_details(details[view]))


def _expand(source: PathLike) -> Iterator[_Entry]:
    path = Path(source)
    if path.suffix.lower() in _TABLE_SUFFIXES:
        yield from _listed_in(path)
    elif path.is_dir() and not is_video(path):
        if not (videos := list(find_videos(path))):
            raise DataError(f"{source}: no videos in this folder")
        yield from (_Entry(str(video)) for video in videos)
    else:
        yield _Entry(source)


def _listed_in(file: Path) -> Iterator[_Entry]:
    # The formats take a while to import, and most calls name no table.
    from kinelex.datasets.formats.plain_table import read_listing

    columns = Columns(needs_only_path=True)
    finder = VideoFinder()
    tables = [table for table in map(columns.table, read_sheets(file, columns.rate)) if table and "path" in table.index]
    if not any(table.rows for table in tables):
        raise DataError(f"{file}: a table of videos needs a path column, and rows")
    for table in tables:
        table.check_headings()
    with Problems() as problems:
        for table in tables:
            further = further_columns(table)
            for row in table.rows:
                with problems.at(origin := table.sheet.origin(row)):
                    listing = read_listing(file, table, row, timed=False)
                    name, video, problem = finder.locate(file, listing.names)
                    if problem:
                        raise DataError(f"the video {name} {problem}")
                    details = tuple((heading, row.cell(column)) for column, heading in further if row.cell(column))
                    is_annotation = "start" in table.index
                    yield _Entry(video, listing.fps, listing.crop, listing.subject, details, is_annotation, origin)
