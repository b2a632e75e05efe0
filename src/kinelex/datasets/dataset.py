"""Labelled data, whatever file it came from."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

from kinelex.types import Clip, natural_key

Split = Literal["train", "test"]


@dataclass(frozen=True)
class Example:
    """A clip that shows one action. `origin` says where it was listed, as in `clips.csv, row 7`."""

    clip: Clip
    label: str
    group: str | None = None
    split: Split | None = None
    origin: str = ""


@dataclass(frozen=True)
class Bout:
    """An annotated interval. A point event ends where it starts; an end of infinity is the video's end."""

    start: float
    end: float
    label: str
    subject: str | None = None
    origin: str = ""


@dataclass(frozen=True)
class Recording:
    """A video, or one crop of it, with its bouts in order of their start.

    Unannotated time inside the `scored` intervals is background. Time outside them is not used.
    """

    clip: Clip
    bouts: tuple[Bout, ...]
    scored: tuple[tuple[float, float], ...]
    group: str | None = None
    split: Split | None = None


@dataclass(frozen=True)
class Dataset:
    """Either labelled clips or annotated recordings.

    `files` are the tables and annotation files that were read. `missing` has a message, with the file and
    row, for each video that was not found; its examples and bouts are still listed. `notes` say what was
    skipped or assumed.
    """

    examples: tuple[Example, ...] = ()
    recordings: tuple[Recording, ...] = ()
    files: tuple[str, ...] = ()
    missing: tuple[tuple[str, str], ...] = ()  # (the video's name, the message)
    notes: tuple[str, ...] = ()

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

    def summary(self) -> dict[str, Any]:
        """What the data holds, in values that JSON can store."""
        bouts = [bout for recording in self.recordings for bout in recording.bouts]
        counts = Counter(self.labels or [bout.label for bout in bouts])
        return {
            "kind": "recordings" if self.recordings else "clips",
            "labels": {label: counts[label] for label in sorted(counts, key=natural_key)},
            "groups": sorted({group for group in self.groups or () if group}, key=natural_key),
            "subjects": sorted({bout.subject for bout in bouts if bout.subject}, key=natural_key),
            "bouts": len(bouts),
            "videos": len({clip.path or id(clip) for clip in self.clips}),
            "missing_videos": [name for name, _ in self.missing],
            "notes": list(self.notes),
        }
