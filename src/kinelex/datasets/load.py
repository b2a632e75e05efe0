"""Whatever DATA is, as a `Dataset`."""

import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from kinelex._utils.validation import as_names, require
from kinelex.datasets.clips import examples_of
from kinelex.datasets.dataset import Dataset
from kinelex.datasets.folders import read_folder
from kinelex.datasets.formats import data_frame, read_file
from kinelex.datasets.listings import Listing, ReadContext
from kinelex.datasets.recordings.linking import link_video
from kinelex.datasets.recordings.merging import recordings_of
from kinelex.datasets.recordings.watched import Completeness
from kinelex.datasets.selection import Selection
from kinelex.datasets.subjects import by_subject
from kinelex.datasets.tables.columns import Columns
from kinelex.datasets.videos.locate import VideoFinder
from kinelex.datasets.videos.names import NamePattern
from kinelex.errors import DataError, SettingError
from kinelex.types import Clip, Crop, PathLike

if TYPE_CHECKING:
    from pandas import DataFrame

    from kinelex.subjects.views import Views

_MAX_NOTES = 50


def load_dataset(
    path: "PathLike | DataFrame",
    *,
    names: str | None = None,
    columns: Mapping[str, str] | None = None,
    labels: Iterable[str] | None = None,
    videos: PathLike | None = None,
    subject: str | None = None,
    scorer: str | None = None,
    modifiers: bool = False,
    fully_annotated: bool = False,
    partly_annotated: bool = False,
    examples_only: bool = False,
    accept_proposals: bool = False,
    fps: float | None = None,
    crop: Crop | None = None,
    views: "Views | None" = None,
) -> Dataset:
    """Read a folder of classes, a table, an annotation tool's file, or a folder of such files.

    A pandas DataFrame is read as a table that lies in the current folder.

    Videos that cannot be found do not raise; they are listed in `Dataset.missing`. Nor does data that can be
    read but not learned from; `Dataset.check_watched` raises for that.

    Parameters
    ----------
    names
        A pattern such as `{group}_{label}` that reads either or both from the videos' names.
    columns
        The table's own headings, by role, such as `{"label": "Verhalten"}`.
    labels
        The classes or behaviours to keep. The time of other behaviours becomes background.
    videos
        A folder to search for the videos.
    subject
        The one BORIS subject or ELAN tier to keep.
    scorer
        The one scorer to keep, where the data names several.
    modifiers
        Whether modifiers split a behaviour, into labels such as `groom (face)`.
    fully_annotated, partly_annotated, examples_only
        Which unannotated time is background, where a file does not say: all of it, that between a recording's
        first and last annotation, or none.
    accept_proposals
        Whether events that `detect` wrote count although nobody has changed or marked them.
    fps, crop
        The rate of videos that have none, and the region to use, where the data gives no other.
    views
        Named regions, a grid or subjects to follow. An annotation's subject picks its view.
    """
    if views and views.crops and crop:
        raise SettingError("give either crop, or views with crops")
    if views and views.crops and not views.divides:
        crop = views.crops[0].crop
    completeness = _completeness(fully_annotated, partly_annotated, examples_only)
    pandas = sys.modules.get("pandas")  # whoever has a DataFrame has imported it
    in_memory = pandas is not None and isinstance(path, pandas.DataFrame)
    if not (in_memory or isinstance(path, str | os.PathLike)):
        raise SettingError(f"the data is a path or a pandas DataFrame; got {type(path).__name__}")
    data = data_frame.NAME if in_memory else Path(path)
    if not in_memory and not os.path.exists(data):  # noqa: PTH110 - does not raise on an impossible name
        raise DataError(f"{path}: no such file or folder")
    if videos is not None and not Path(videos).is_dir():
        raise SettingError(f"--videos must be a folder, and {videos} is not one")
    pattern = None if names is None else NamePattern(names)
    finder = VideoFinder(None if videos is None else Path(videos), data if data.is_dir() else None)
    require(isinstance(columns, Mapping | None), 'columns gives headings by role, as in {"label": "Verhalten"}')
    context = ReadContext(finder, Columns(columns), fps, Clip(data, fps=fps, crop=crop).crop)

    if in_memory:
        listings = data_frame.read(path, context)
    else:
        listings = read_folder(data, pattern, context) if data.is_dir() else read_file(data, context)
    files = dict.fromkeys(str(listing.file) for listing in listings if not (listing.source or in_memory))
    listings = _usable(listings, data, context.notes)
    labels = as_names("labels", labels)
    selection = Selection(listings, labels=labels, subject=subject, scorer=scorer, modifiers=modifiers)
    if listings[0].whole_clip:
        dataset = examples_of(listings, selection, pattern, context, views)
    else:
        items = [link_video(listing, context) for listing in listings]
        items = by_subject(items, views, subject, all_watched=fully_annotated)
        dataset = recordings_of(
            items, selection, pattern=pattern, completeness=completeness, accept_proposals=accept_proposals
        )
    notes = list(dict.fromkeys([*dataset.notes, *context.notes]))
    if len(notes) > _MAX_NOTES:
        notes[_MAX_NOTES:] = [f"... and {len(notes) - _MAX_NOTES} more notes"]
    return replace(dataset, files=tuple(files), notes=tuple(notes))


def _completeness(fully_annotated: bool, partly_annotated: bool, examples_only: bool) -> Completeness | None:
    flags = {
        Completeness.FULLY_ANNOTATED: fully_annotated,
        Completeness.PARTLY_ANNOTATED: partly_annotated,
        Completeness.EXAMPLES_ONLY: examples_only,
    }
    given = [completeness for completeness, flag in flags.items() if flag]
    if len(given) > 1:
        raise SettingError("give only one of --fully-annotated, --partly-annotated and --examples-only")
    return given[0] if given else None


def _usable(listings: list[Listing], data: Path, notes: list[str]) -> list[Listing]:
    notes += [f"{listing.origin}: skipped, as it has no annotations" for listing in listings if listing.says_nothing]
    listings = [listing for listing in listings if not listing.says_nothing]
    if not listings:
        raise DataError("\n".join([f"{data} has no labelled rows or annotations", *notes[:5]]))
    if len({listing.whole_clip for listing in listings}) > 1:
        raise DataError(f"{data} has sheets with times and sheets without; keep one kind")
    return listings
