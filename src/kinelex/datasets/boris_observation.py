"""What BORIS's projects and exports share: an observation's clock, which runs across its media files."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from kinelex.datasets.lengths import header_length
from kinelex.datasets.spelling import fold
from kinelex.datasets.tracks import Mark, Reading, Track

VARIABLES = {"crop": "kinelex crop", "fps": "kinelex fps"}  # independent variables for a clip's settings


class Media(NamedTuple):
    """A file of the first player. `first_seen` is the time of its first event, where an export tells."""

    name: str
    length: float | None = None
    start: float | None = None
    first_seen: float | None = None


def filled(text: str) -> str:
    """A value, or nothing if it is one of BORIS's words for nothing."""
    return "" if fold(text) in ("", "na", "no focal subject") else text


def join_modifiers(values: Iterable[str]) -> str:
    parts = (part.strip() for value in values for part in value.split("|"))
    return ", ".join(part for part in parts if filled(part) and part != "None")


def length_of(media: Media, file: Path, reading: Reading) -> float | None:
    if media.length:
        return media.length
    located = reading.finder.locate(file, (media.name,))
    return None if located.problem else header_length(reading.clip(located.source))


def observation_tracks(
    file: Path, origin: str, playlist: Sequence[Media], marks: Sequence[Mark], offset: float, reading: Reading
) -> list[Track]:
    """Put marks on their videos' own clocks, cutting those that run from one file into the next."""
    starts, placed = _starts(file, playlist, reading)
    if not placed:
        reading.notes.append(f"{origin}: times are estimates, since a video before the last cannot be read")
    pairs = sorted(zip(starts, playlist, strict=True), key=lambda pair: pair[0])
    starts = [start + offset for start, _ in pairs]
    lengths = [
        min(after - start, media.length or math.inf)
        for start, after, (_, media) in zip(starts, starts[1:], pairs, strict=False)
    ] + [math.inf]

    def pieces(start: float, end: float) -> Iterable[tuple[int, float, float]]:
        first = max(bisect_right(starts, start + 1e-6) - 1, 0)
        last = max(bisect_left(starts, end - 1e-6) - 1, first)
        for i in range(first, last + 1):
            own_start = start - starts[i] if i == first else 0.0
            yield i, round(own_start, 6), round(end - starts[i] if i == last else lengths[i], 6)

    tracks = {
        i: Track(file, origin, (pairs[i][1].name,), span=(start, end), placed=placed)
        for i, start, end in pieces(min(m.start for m in marks), max(m.end for m in marks))
    }
    for mark in marks:
        for i, start, end in pieces(mark.start, mark.end):
            track = tracks.setdefault(i, Track(file, origin, (pairs[i][1].name,), placed=placed))
            track.marks.append(mark._replace(start=start, end=end))
    return list(tracks.values())


def _starts(file: Path, playlist: Sequence[Media], reading: Reading) -> tuple[list[float], bool]:
    """When each file starts, and whether that is known rather than estimated."""
    if all(media.start is not None for media in playlist):
        return [media.start or 0.0 for media in playlist], True
    lengths = [length_of(media, file, reading) for media in playlist[:-1]]
    if all(lengths):
        return [0.0, *accumulate(length or 0.0 for length in lengths)], True
    return [0.0, *(math.inf if m.first_seen is None else m.first_seen for m in playlist[1:])], False
