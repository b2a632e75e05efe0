"""Which recordings of several sources show the same video and subject, also where the video itself is not at hand."""

import math
import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from kinelex._utils.tables import counted
from kinelex.datasets import Bout, Recording
from kinelex.datasets.intervals import intersect
from kinelex.datasets.listings import actor_of
from kinelex.datasets.spelling import commonest_spellings, fold
from kinelex.datasets.videos.lengths import header_length
from kinelex.datasets.writing import shown_name, view_facts
from kinelex.evaluation.sources import Source
from kinelex.types import Clip
from kinelex.video.addresses import is_live, redacted
from kinelex.video.kinds import VIDEO_SUFFIXES

# The headings of results. A user's further column of such a name gets an underscore.
_TAKEN = frozenset(
    {"path", "label", "count", "seconds", "fraction", "mean_bout", "latency", "known_seconds", "model_seconds"}
    | {"bin_start", "bin_end", "from", "to", "share", "first", "second", "shared_seconds"}
    | {"first_seconds", "second_seconds", "first_count", "second_count"}
)

Recordings = dict[int, list[Recording]]  # by the number of their source


class View(NamedTuple):
    """One subject or region of one video, with a recording from each source that has it, by the source's number.

    `video` is shared by the views of one video, and `length` is its seconds.
    """

    video: int
    length: float
    recordings: dict[int, Recording]


def align(sources: Sequence[Source], notes: list[str], *, merge_unshared: bool = False) -> list[View]:
    """With `merge_unshared`, subjects are also merged where all sources name some, but none in common."""
    subjects = [{fold(name) for each in source.recordings for name in _subjects(each)} for source in sources]
    views, guessed, merged = [], 0, 0
    for number, same in enumerate(_by_video(sources, notes)):
        recordings = [recording for own in same.values() for recording in own]
        length = _length(recordings)
        guessed += length is None
        length = max([length or 0.0, *(time for time in _times(recordings) if time < math.inf)])
        by_view = _by_subject(same, subjects)
        if len(same) > 1 and all(len(own) < len(same) for own in by_view.values()):
            is_unnamed = any(not any(map(_subjects, own)) for own in same.values())
            by_crop = _by_crop(same)
            if (is_unnamed or merge_unshared) and any(len(own) > 1 for own in by_crop.values()):
                by_view = by_crop
                merged += 1
        for own in by_view.values():
            if any(len(twins) > 1 for twins in own.values()):
                notes.append("where one source has several sets of events for a recording, only the first was used")
            views.append(View(number, length, {source: twins[0] for source, twins in own.items()}))
    if guessed:
        notes.append(f"the length of {counted(guessed, 'video')} is not known, so each ends with its last annotation")
    if merged:
        notes.append(f"merged the subjects of {counted(merged, 'video')}, since the sources name none in common")
    return views


def _length(recordings: Sequence[Recording]) -> float | None:
    """0 where it is not needed, since every recording says where it ends. None where it is needed and unknown."""
    if math.inf not in _times(recordings):
        clips: Iterable[Clip] = (each.clip for each in recordings if any(b.start == b.end for b in each.bouts))
        return next(filter(None, map(header_length, clips)), 0.0)
    lengths = [header_length(recording.clip) for recording in recordings]
    lengths += [each.scored[-1][1] for each in recordings if each.proposal and each.scored]  # a model read this far
    return next((length for length in lengths if length and length < math.inf), None)


def _times(recordings: Sequence[Recording]) -> Iterator[float]:
    """Every time at which anything starts or ends."""
    for recording in recordings:
        of_subjects = (span for subject in recording.subjects for span in subject.scored or ())
        for span in chain(recording.scored, of_subjects, ((bout.start, bout.end) for bout in recording.bouts)):
            yield from span


def _by_video(sources: Sequence[Source], notes: list[str]) -> list[Recordings]:
    """A file is itself by any path. Otherwise videos go by the shortest ending that is unique in every source."""
    by_name: dict[str, list[tuple[int, Recording, tuple[str, ...]]]] = defaultdict(list)
    for number, source in enumerate(sources):
        for recording in source.recordings:
            parts = _parts(recording.clip)
            by_name[_stem(parts[-1])].append((number, recording, parts))
    videos: dict[Hashable, Recordings] = defaultdict(lambda: defaultdict(list))
    places = defaultdict(set)
    for namesakes in by_name.values():
        keys = _distinct_endings({(number, parts) for number, _, parts in namesakes})
        sizes = {parts: Path(*parts).stat().st_size for parts in keys if os.path.isfile(Path(*parts))}  # noqa: PTH113
        for number, recording, parts in namesakes:
            key = keys[parts]
            if len({size for other, size in sizes.items() if keys[other] == key}) > 1:  # different videos of one name
                key = parts
            videos[key][number].append(recording)
            places[key].add(parts)
    if moved := sum(len({parts[:-1] for parts in own}) > 1 for own in places.values()):
        notes.append(f"matched {counted(moved, 'video')} by name, since the sources place them in different folders")
    return list(videos.values())


def _distinct_endings(paths: set[tuple[int, tuple[str, ...]]]) -> dict[tuple[str, ...], tuple[str, ...]]:
    """Each path's ending, just long enough that no two of one source share it. `paths` come with their source."""
    deepest = max(len(parts) for _, parts in paths)
    for depth in range(1, deepest + 1):
        if len({(source, _ending(parts, depth)) for source, parts in paths}) == len(paths):
            return {parts: _ending(parts, depth) for _, parts in paths}
    return {parts: parts for _, parts in paths}


def _parts(clip: Clip) -> tuple[str, ...]:
    return (f"<frames {id(clip.source)}>",) if clip.path is None else Path(os.path.realpath(clip.path)).parts


def _stem(name: str) -> str:
    return fold(Path(name).stem if Path(name).suffix.lower() in VIDEO_SUFFIXES else name)


def _ending(parts: tuple[str, ...], depth: int) -> tuple[str, ...]:
    return (*map(fold, parts[-depth:-1]), _stem(parts[-1]))


def _subjects(recording: Recording) -> list[str]:
    if recording.clip.subject:
        return [recording.clip.subject]
    of_behaviours = {bout.subject for bout in recording.bouts if not actor_of(bout)}
    listed = (subject.name for subject in recording.subjects if subject.name not in of_behaviours)
    return list(dict.fromkeys(filter(None, [*map(actor_of, recording.bouts), *listed])))


def _of_subject(recording: Recording, name: str, bouts: tuple[Bout, ...]) -> Recording:
    """The recording with one subject's bouts, details and scored time. Without a `name`, it is the whole view's."""
    details, scored = dict(recording.clip.details), recording.scored
    for subject in recording.subjects:
        if fold(subject.name) in ("", fold(name)):
            details |= subject.details
            scored = scored if subject.scored is None else subject.scored
    clip = replace(recording.clip, subject=name or None, details=tuple(details.items()))
    return replace(recording, clip=clip, bouts=bouts, scored=scored)


def _by_subject(same: Recordings, subjects: Sequence[set[str]]) -> dict[Hashable, Recordings]:
    """A scorer who names a subject elsewhere, and has no bout of it here, says that it did nothing."""
    present = [name for own in same.values() for each in own if not each.clip.subject for name in _subjects(each)]
    spellings = commonest_spellings(present)
    views: dict[Hashable, Recordings] = defaultdict(lambda: defaultdict(list))
    for source, own in same.items():
        others = {name for number in same if number != source for name in subjects[number]}
        for recording in own:
            if recording.clip.subject:
                views[fold(recording.clip.subject)][source].append(
                    _of_subject(recording, recording.clip.subject, recording.bouts)
                )
                continue
            names = {fold(name): spellings[name] for name in present}
            if not (recording.proposal and subjects[source] & others):  # a model watched all whom it followed
                names = {key: name for key, name in names.items() if key in subjects[source]}
            if len(own) > 1:  # each region has its own
                names = {fold(name): name for name in _subjects(recording)}
            if not names or not all(map(actor_of, recording.bouts)):
                names[""] = ""
            bouts = defaultdict(list)
            for bout in recording.bouts:
                bouts[fold(actor_of(bout))].append(bout)
            for key, name in names.items():
                part = _of_subject(recording, name, tuple(bouts[key]))
                is_enough = key and not _is_shared(key, own)
                views[key if is_enough else (key, recording.clip.crop)][source].append(part)
    return views


def _is_shared(subject: str, recordings: Sequence[Recording]) -> bool:
    """Whether several regions of a video have a subject of this name, as each cage has its `male`."""
    return (
        len(recordings) > 1
        and len({each.clip.crop for each in recordings if subject in map(fold, _subjects(each))}) > 1
    )


def _by_crop(same: Recordings) -> dict[Hashable, Recordings]:
    views: dict[Hashable, Recordings] = defaultdict(dict)
    for source, own in same.items():
        for crop in dict.fromkeys(recording.clip.crop for recording in own):
            views[crop][source] = [_merged([recording for recording in own if recording.clip.crop == crop])]
    return views


def _merged(recordings: Sequence[Recording]) -> Recording:
    if len(recordings) == 1:
        return _of_subject(recordings[0], recordings[0].clip.subject or "", recordings[0].bouts)
    bouts = sorted((bout for each in recordings for bout in each.bouts), key=lambda bout: bout.start)
    scored = reduce(intersect, (each.scored for each in recordings))
    return replace(
        recordings[0], clip=replace(recordings[0].clip, subject=None, details=()), bouts=tuple(bouts), scored=scored
    )


def short_titles(clips: Sequence[Clip]) -> list[str]:
    """Titles without the folders that all the clips share, and without passwords."""
    folders = [Path(clip.name).absolute().parent.parts for clip in clips]
    shared = len(os.path.commonprefix(folders))  # noqa: RUF071 - of whole parts
    titles = []
    for clip, folder in zip(clips, folders, strict=True):
        view = clip.title.removeprefix(clip.name)
        if is_live(shown_name(clip)):
            titles.append(redacted(shown_name(clip) + view))
        else:
            titles.append("/".join([*folder[shared:], Path(clip.name).name]) + view)
    return titles


def view_columns(recordings: Sequence[Recording]) -> list[dict[str, Any]]:
    """What tells each recording apart in a table: its path, and those further columns that any of them needs."""
    rows = [view_facts(each.clip) | ({"group": each.group} if each.group else {}) for each in recordings]
    rows = [{f"{name}_" if name in _TAKEN else name: cell for name, cell in row.items()} for row in rows]
    needed = dict.fromkeys(name for row in rows for name in row)
    return [
        {"path": shown_name(recording.clip), **{name: row.get(name) for name in needed}}
        for recording, row in zip(recordings, rows, strict=True)
    ]
