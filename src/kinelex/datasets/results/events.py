"""Writing detected events in the format that an extension names."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from kinelex._utils.files import check_outputs
from kinelex.datasets.formats import FILE_FORMATS, FileFormat, format_of, read_file
from kinelex.datasets.formats.event_table import view_of
from kinelex.datasets.listings import ReadContext
from kinelex.datasets.problems import UnknownLayoutError
from kinelex.datasets.recordings.scorings import Review, review_of
from kinelex.datasets.results.record import is_record
from kinelex.datasets.writing import distinct_stems
from kinelex.errors import DataError, OutputError, SettingError
from kinelex.types import Clip, PathLike, Timeline


def _format(path: PathLike) -> FileFormat:
    kind = format_of(path)
    if kind is None or kind.write is None:
        suffixes = ", ".join(suffix for kind in FILE_FORMATS if kind.write for suffix in kind.suffixes)
        raise SettingError(f"cannot tell a format from the name {path}; end it in one of {suffixes}")
    return kind


def event_paths(path: PathLike, clips: Sequence[Clip]) -> list[Path]:
    """The files that `write_events` writes: `path`, or one for each clip where a format holds only one."""
    path = Path(path)
    if not _format(path).one_recording or len(clips) == 1:
        return [path]
    return [path.with_name(f"{path.stem}.{stem}{path.suffix}") for stem in distinct_stems(clips)]


def check_event_output(path: PathLike, clips: Sequence[Clip], *, force: bool = False) -> None:
    """Refuse, before any work, an output that `write_events` would refuse."""
    paths = event_paths(path, clips)
    check_outputs(paths, [clip.path for clip in clips])
    if force:
        return
    kind = _format(path)
    for existing in filter(Path.is_file, paths):
        if _is_live_record(existing):
            raise OutputError(f"{existing} is the record of a live source; choose another name, or pass --force")
        if kind.edited_by_hand or (kind.read and _holds_work_by_hand(existing)):
            raise OutputError(f"{existing} exists and may hold corrections; choose another name, or pass --force")


def _is_live_record(table: Path) -> bool:
    try:
        return is_record(table)
    except OSError:  # what cannot be read is refused for that
        return False


def _holds_work_by_hand(table: Path) -> bool:
    try:
        listings = read_file(table, ReadContext())
    except UnknownLayoutError:
        return False
    except DataError:  # annotations with a slip in them, which `detect` does not make
        return True
    by_view = defaultdict(list)
    for listing in listings:
        by_view[view_of(listing)].append(listing)
    return any(review_of(same) is not Review.UNTOUCHED for same in by_view.values())


def write_events(
    path: PathLike, timelines: Sequence[Timeline], *, force: bool = False, among: Sequence[Clip] = ()
) -> list[Path]:
    """Write events as CSV, TSV, JSON Lines, WebVTT, ELAN or BORIS, and return the files written.

    `among` are all the clips of a job, so that a file's name does not depend on which others could be read.
    """
    clips = among or [timeline.clip for timeline in timelines]
    check_event_output(path, clips, force=force)
    kind = _format(path)
    assert kind.write
    paths = event_paths(path, clips)
    if not kind.one_recording:
        kind.write(paths[0], timelines)
        return paths
    if among:
        path_of = dict(zip(clips, paths, strict=True))
        paths = [path_of[timeline.clip] for timeline in timelines]
    for target, timeline in zip(paths, timelines, strict=True):
        kind.write(target, [timeline])
    return paths
