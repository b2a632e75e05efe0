"""Labelled data, whatever file it came from."""

from dataclasses import dataclass
from typing import Literal

from kinelex.types import Clip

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

    `files` are the tables and annotation files that were read. `missing` has a message, with the file and row,
    for each video that was not found; its examples and bouts are still listed. `notes` say what was skipped.
    """

    examples: tuple[Example, ...] = ()
    recordings: tuple[Recording, ...] = ()
    files: tuple[str, ...] = ()
    missing: tuple[tuple[str, str], ...] = ()  # (the video's name, the message)
    notes: tuple[str, ...] = ()
