"""Labelled data, whatever file it came from."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from kinelex.datasets.intervals import Interval, Intervals, intersect, subtract, total, union
from kinelex.datasets.videos.lengths import header_length
from kinelex.errors import DataError
from kinelex.types import Clip, natural_key

SCORED = "[scored]"  # the label that marks watched time in any annotation file; never a behaviour

Subset = Literal["train", "test"]


@dataclass(frozen=True)
class Example:
    """A clip that shows one action. `origin` says where it was listed, as in `clips.csv, row 7`."""

    clip: Clip
    label: str
    group: str | None = None
    split: Subset | None = None
    origin: str = ""


@dataclass(frozen=True)
class Bout:
    """An annotated interval. A point event ends where it starts; an end of infinity is the video's end."""

    start: float
    end: float
    label: str
    subject: str | None = None
    origin: str = ""


class Subject(NamedTuple):
    """What files say of one subject in a recording; with no `name`, of the recording as a whole.

    `details` are further columns, such as a treatment. `scored` is None unless subjects have own `[scored]` time.
    """

    name: str
    details: tuple[tuple[str, str], ...] = ()
    scored: Intervals | None = None


@dataclass(frozen=True)
class Recording:
    """A video, or one view of it, with its bouts in order of their start.

    Unannotated time inside the `scored` intervals is background, and outside them it is unknown. A bout is a
    bout wherever it lies. `inferred` says that `scored` only runs from the first annotation to the last, since
    nobody stated it. A `proposal` holds a model's events that no person has reviewed.
    """

    clip: Clip
    bouts: tuple[Bout, ...]
    scored: Intervals
    group: str | None = None
    split: Subset | None = None
    inferred: bool = False
    proposal: bool = False
    subjects: tuple[Subject, ...] = ()

    @property
    def known(self) -> Intervals:
        """The time that is a bout or background."""
        return union(self.scored, ((bout.start, bout.end) for bout in self.bouts))


class TimeSpent(NamedTuple):
    """Seconds of footage. `scored` is all that is known, bouts and background; `unknown` is the rest of `video`."""

    behaviours: dict[str, float]
    background: float
    unknown: float
    scored: float
    video: float


def time_spent(recordings: Iterable[Recording], durations: Iterable[float | None]) -> TimeSpent:
    """How much time is each behaviour, background and unknown. All the time of a proposal is unknown.

    `durations` are the videos' lengths. A video whose length is None is counted up to its last annotation.
    """
    behaviours: dict[str, float] = defaultdict(float)
    background = unknown = scored = 0.0
    for recording, duration in zip(recordings, durations, strict=True):
        footage = [_footage(recording, duration)]
        if recording.proposal:
            unknown += total(footage)
            continue
        by_label = defaultdict(list)
        for bout in recording.bouts:
            by_label[bout.label].append((bout.start, bout.end))
        for label, bouts in by_label.items():
            behaviours[label] += total(intersect(bouts, footage))
        known = intersect(recording.known, footage)
        background += total(subtract(known, union(*by_label.values())))
        unknown += total(subtract(footage, known))
        scored += total(known)
    in_order = {label: behaviours[label] for label in sorted(behaviours, key=natural_key)}
    return TimeSpent(in_order, background, unknown, scored, scored + unknown)


def _footage(recording: Recording, duration: float | None) -> Interval:
    if duration is None:
        intervals = [*recording.scored, *((bout.start, bout.end) for bout in recording.bouts)]
        duration = max((time for interval in intervals for time in interval if time < math.inf), default=0.0)
    return recording.clip.start or 0.0, min(recording.clip.end or math.inf, float(duration))


@dataclass(frozen=True)
class Dataset:
    """Either labelled clips or annotated recordings.

    `files` are the tables and annotation files that were read. `missing` has a message, with the file and
    row, for each video that was not found; its examples and bouts are still listed. `notes` say what was
    skipped or assumed. `objections` are the reasons why nothing may be learned from the data as it was read.
    """

    examples: tuple[Example, ...] = ()
    recordings: tuple[Recording, ...] = ()
    files: tuple[str, ...] = ()
    missing: tuple[tuple[str, str], ...] = ()  # (the video's name, the message)
    notes: tuple[str, ...] = ()
    objections: tuple[str, ...] = ()
    missing_in_proposals: tuple[str, ...] = ()  # the names in `missing` that only proposals need
    in_frame_numbers: tuple[str, ...] = ()  # the files whose times are not seconds, for want of a frame rate
    scorers: tuple[str, ...] = ()  # of the bouts that people made; "" stands for those that name nobody
    # A model's events, also where a person's labels prevail. `scored` is all that it read, and `proposal` is false
    # once a person has begun to review them.
    detected: tuple[Recording, ...] = ()

    def __len__(self) -> int:
        return len(self._items)

    @property
    def _items(self) -> tuple[Example | Recording, ...]:
        return self.examples or self.recordings

    @property
    def clips(self) -> list[Clip]:
        """The clip of each example or recording."""
        return [item.clip for item in self._items]

    @property
    def labels(self) -> list[str]:
        """The label of each example. Recordings have theirs in their bouts."""
        return [example.label for example in self.examples]

    @property
    def groups(self) -> list[str | None] | None:
        """The group of each example or recording, or None if none is known."""
        groups = [item.group for item in self._items]
        return groups if any(groups) else None

    def reviewed(self) -> "Dataset":
        """The data without the proposals that no person has changed or marked."""
        unneeded = set(self.missing_in_proposals)
        return replace(
            self,
            recordings=tuple(recording for recording in self.recordings if not recording.proposal),
            missing=tuple((name, message) for name, message in self.missing if name not in unneeded),
            missing_in_proposals=(),
        )

    def check_watched(self) -> None:
        """Raise unless it is clear which time was watched, and what a person said about it."""
        if self.objections:
            raise DataError("\n".join(self.objections))

    def summary(self) -> dict[str, Any]:
        """What the data holds, in values that JSON can store."""
        bouts = [bout for recording in self.recordings for bout in recording.bouts]
        counts = Counter(self.labels or [bout.label for bout in bouts])
        facts = {
            "kind": "recordings" if self.recordings else "clips",
            "labels": {label: counts[label] for label in sorted(counts, key=natural_key)},
            "groups": sorted({group for group in self.groups or () if group}, key=natural_key),
            "subjects": sorted({bout.subject for bout in bouts if bout.subject}, key=natural_key),
            "views": sorted({clip.subject for clip in self.clips if clip.subject}, key=natural_key),
            "bouts": len(bouts),
            "videos": len({clip.path or id(clip) for clip in self.clips}),
            "missing_videos": [name for name, _ in self.missing],
        }
        if not facts["views"]:
            del facts["views"]
        notes = [*self.notes, *(f"train and evaluate will stop: {objection}" for objection in self.objections)]
        if not self.recordings:
            return facts | {"notes": notes}
        durations = [header_length(clip) for clip in self.clips]
        if None in durations:
            notes.append("a video whose length cannot be read is counted only up to its last annotation")
        spent = time_spent(self.recordings, durations)
        return facts | {
            "proposals": sum(recording.proposal for recording in self.recordings),
            "seconds": {label: round(seconds, 3) for label, seconds in spent.behaviours.items()},
            "background_seconds": round(spent.background, 3),
            "unknown_seconds": round(spent.unknown, 3),
            "scored_seconds": round(spent.scored, 3),
            "video_seconds": round(spent.video, 3),
            "notes": notes,
        }
