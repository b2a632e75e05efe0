"""What the writers share."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TextIO

from kinelex._utils.files import atomic_path
from kinelex.datasets.spelling import fold
from kinelex.datasets.stamps import ProposalStamp
from kinelex.types import Clip, Event, PathLike, Timeline
from kinelex.video.addresses import is_live

_LIVE_IN_FOLDER = re.compile(r"[/\\]([a-z][a-z0-9+.-]+://.*|camera:[^/]*|-)$", re.IGNORECASE)
_FORMULA = re.compile(r"'*\s*[-=+@]")


def guard(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


@contextmanager
def _text_file(path: PathLike) -> Iterator[TextIO]:
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace", newline="") as file:
        yield file


def write_text(path: PathLike, pieces: Iterable[str]) -> None:
    with _text_file(path) as file:
        file.writelines(pieces)


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a table whose text stays text in a spreadsheet. A `.tsv` file gets tabs."""
    with _text_file(path) as file:
        writer = csv.writer(file, delimiter="\t" if Path(path).suffix.lower() == ".tsv" else ",")
        writer.writerow(map(guard, header))
        writer.writerows(map(guard, row) for row in rows)


def escape_bytes(name: str) -> str:
    """A file name that is not UTF-8, with its odd bytes written as in a URL, which reading undoes."""
    if not re.search("[\udc80-\udcff]", name):
        return name
    return re.sub("[%\udc80-\udcff]", lambda found: f"%{ord(found[0]) & 0xFF:02X}", name)


def shown_name(clip: Clip) -> str:
    """A clip's name. A live source that a table names lies in the table's folder, so that nothing ever opens it."""
    found = _LIVE_IN_FOLDER.search(clip.name)
    return found[1] if found and not is_live(clip.name) else clip.name


def link(clip: Clip, output: PathLike) -> str:
    """The path from an output file to a clip's video, as text that any file can hold."""
    return escape_bytes(relative_path(clip, output))


def relative_path(clip: Clip, output: PathLike) -> str:
    """The path from an output file to a clip's video."""
    if clip.path is None or is_live(shown_name(clip)):
        return shown_name(clip)
    video = Path(clip.path).parent.resolve() / Path(clip.path).name
    try:
        return Path(os.path.relpath(video, Path(output).parent.resolve())).as_posix()
    except ValueError:  # on another drive
        return video.as_posix()


def view_facts(clip: Clip) -> dict[str, str]:
    """What results say of a view, where it has it: its name, its crop and its details."""
    facts = {"subject": clip.subject, "crop": clip.crop, **dict(clip.details)}
    return {heading: str(value) for heading, value in facts.items() if value}


def extra_columns(timelines: Sequence[Timeline]) -> dict[str, list[str]]:
    """The columns that a table has only if some recording needs them, with a cell for each recording."""
    rows = [view_facts(timeline.clip) | {"unlike": timeline.unlike or ""} for timeline in timelines]
    headings = dict.fromkeys(["subject", "crop", *(heading for row in rows for heading in row)])
    columns = {heading: [row.get(heading, "") for row in rows] for heading in headings}
    return {heading: cells for heading, cells in columns.items() if any(cells)}


def mark_columns(timelines: Sequence[Timeline]) -> list[str]:
    """The headings of `mark_cells`, if any subject is followed."""
    return ["doubtful", "unseen"] if any(timeline.clip.focus for timeline in timelines) else []


def mark_cells(clip: Clip, start: float, end: float, headings: Sequence[str]) -> list[float | None]:
    """The shares of a row's time in which a followed subject is in doubt, and unseen."""
    shares = clip.focus.marks(start, end) if clip.focus else {}
    return [shares.get(heading) for heading in headings]


def doubts(event: Event) -> str:
    """Words for what is uncertain of an event's subject, if anything is."""
    shares = {"identity in doubt": event.doubtful, "unseen": event.unseen}
    return ", ".join(f"{words} {share:.0%}" for words, share in shares.items() if share)


def recording_facts(timeline: Timeline) -> dict[str, str]:
    """What must travel with events: what it takes to read their view the same way again, and their stamp."""
    clip = timeline.clip
    facts = {"subject": clip.subject, "crop": clip.crop, "fps": clip.fps, "proposal": ProposalStamp.of(timeline)}
    return {name: str(value) for name, value in facts.items() if value}


def distinct_stems(clips: Sequence[Clip]) -> list[str]:
    """A name for each clip, distinct even on a file system that ignores case. Repeats get `-2`, `-3`..."""
    stems = list(map(_stem, clips))
    taken = set(map(fold, stems))
    numbers: dict[str, Iterator[int]] = {}
    for i, stem in enumerate(stems):
        if fold(stem) in numbers:
            numbered = (f"{stem}-{number}" for number in numbers[fold(stem)])
            stems[i] = next(name for name in numbered if fold(name) not in taken)
            taken.add(fold(stems[i]))
        numbers.setdefault(fold(stem), count(2))
    return stems


def _stem(clip: Clip) -> str:
    stem = Path(clip.path).stem.strip() if clip.path else "frames"
    subject = re.sub(r"[^\w-]+", "_", clip.subject or "")[:60]
    return f"{stem}.{subject}" if subject else stem


def lanes(timeline: Timeline) -> dict[str, list[list[Event]]]:
    """Each label's events in order, dealt into as few lists as keep them from overlapping."""
    by_label: dict[str, list[list[Event]]] = {label: [[]] for label in timeline.labels}
    for event in sorted(timeline.events, key=lambda event: (event.start, event.end)):
        its_lanes = by_label.setdefault(event.label, [])
        free = next((lane for lane in its_lanes if not lane or lane[-1].end <= event.start), None)
        if free is None:
            its_lanes.append([event])
        else:
            free.append(event)
    return by_label
