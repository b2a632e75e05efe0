"""BORIS's aggregated exports, a row a bout, and tabular exports, a row an edge."""

import math
import re
from collections import defaultdict
from pathlib import Path

from kinelex.datasets.formats.boris.observation import (
    MediaFile,
    filled,
    is_confidence,
    join_modifiers,
    length_of,
    split_by_video,
    take_variables,
)
from kinelex.datasets.formats.edges import pair_edges
from kinelex.datasets.listings import Listing, Mark, ReadContext, check_open_ends
from kinelex.datasets.problems import Problems, quoted
from kinelex.datasets.spelling import fold
from kinelex.datasets.tables.columns import Columns, HeadedSheet
from kinelex.datasets.tables.sheets import Row
from kinelex.datasets.tables.times import is_time, parse_time
from kinelex.errors import DataError

_EARLIEST_DATE = 1e8  # seconds; no video is this long, so such a time counts from 1970


def _own_column(table: HeadedSheet, *headings: str) -> int | None:
    """One of BORIS's columns about an event. The user's variables may have any name, but come before these."""
    for spell in (str, fold):
        columns = {spell(cell): column for column, cell in enumerate(table.header.cells)}
        for heading in map(spell, headings):
            if heading in columns:
                return columns[heading]
    return None


class _Export:
    """The columns are found by name, since they change between versions."""

    def __init__(self, table: HeadedSheet) -> None:
        self.table = table
        self.behaviour = _own_column(table, "Behavior")
        self.subject = _own_column(table, "Subject")
        self.kind = _own_column(table, "Behavior type", "Status")
        self.start = _own_column(table, "Start (s)", "Start")
        self.stop = _own_column(table, "Stop (s)", "Stop")
        self.time = _own_column(table, "Time")
        self.has_bouts = self.start is not None and self.stop is not None
        if self.time is not None and (self.start or 0) < (self.behaviour or 0):  # then those two are variables
            self.has_bouts = False
        self.media = _own_column(table, "Media file name", "Media file path", "Media file")
        self.comment = _own_column(table, "Comment start", "Comment")
        headings = enumerate(map(fold, table.header.cells))
        self.modifiers = [column for column, name in headings if re.fullmatch(r"modifiers?( #?\d+)?", name)]
        self.preamble = [row for row in table.sheet.rows if row.number < table.header.number]

    @property
    def is_from_boris(self) -> bool:
        if self.behaviour is None:
            return False
        if self.has_bouts:
            return self.table.column("observation id", "behavior type") is not None
        return self.time is not None and self.kind is not None

    def about(self, row: Row, *headings: str) -> str:
        """A fact about the row's observation, which older exports give above the header."""
        above = (line.cell(1) for line in self.preamble if fold(line.cells[0]) in headings)
        return filled(row.cell(self.table.column(*headings)) or next(above, ""))

    def mark(self, row: Row) -> Mark:
        self.table.check_width(row)
        if not fold(row.cell(self.behaviour)):
            raise DataError("the behaviour is empty")
        if not self.has_bouts:
            start = end = parse_time(row.cell(self.time))
        else:
            start = parse_time(row.cell(self.start))
            open_end = start if fold(row.cell(self.kind)) == "point" else math.inf
            end = parse_time(stop) if (stop := filled(row.cell(self.stop))) else open_end
        modifier = join_modifiers(map(row.cell, self.modifiers))
        origin = self.table.sheet.origin(row)
        subject = filled(row.cell(self.subject))
        detected = is_confidence(row.cell(self.comment))
        return Mark(start, end, row.cell(self.behaviour), origin, subject, modifier, detected)

    def scorer(self, row: Row, columns: Columns) -> str:
        """The independent variable that names who scored the row's observation."""
        above = columns.find("scorer", [line.cells[0] for line in self.preamble])
        return filled(self.table.get(row, "scorer") if above is None else self.preamble[above].cell(1))

    def playlist(self, rows: list[Row], marks: list[Mark]) -> tuple[list[MediaFile], bool]:
        """The first player's files, and whether the export names all of them."""
        first_seen: dict[str, float] = {}
        for mark, row in sorted(zip(marks, rows, strict=True)):
            if filled(name := row.cell(self.media)) and name != "Not found":
                first_seen.setdefault(name, mark.start)
        names = [line.cell(1) for line in self.preamble if fold(line.cells[0]) == "player #1" and line.cell(1)]
        if source := re.match(r"player #1: ?(.+?)(\|player #|$)", self.about(rows[0], "source")):
            names = [source[1]] if source[1] in first_seen else source[1].split(";")
        lengths = self.about(rows[0], "media duration (s)").split("|")[0].split(";")
        known = dict(zip(names, lengths, strict=True)) if len(names) == len(lengths) else {}
        playlist = []
        for name in names or first_seen:
            length = parse_time(known[name]) if is_time(known.get(name, "")) else None
            playlist.append(MediaFile(name, length, first_seen=first_seen.get(name)))
        return playlist, bool(names)


def read(file: Path, table: HeadedSheet, context: ReadContext) -> list[Listing] | None:
    export = _Export(table)
    if not export.is_from_boris:
        return None
    identifier = table.column("observation id")
    if identifier is None and not export.preamble:  # a preamble is that of a single observation
        identifier = export.media
    observations = defaultdict(list)
    for row in table.rows:
        observations[row.cell(identifier)].append(row)
    return [listing for rows in observations.values() for listing in _read_observation(file, export, rows, context)]


def _read_observation(file: Path, export: _Export, rows: list[Row], context: ReadContext) -> list[Listing]:
    origin = export.table.sheet.origin(rows[0])
    name = quoted(export.about(rows[0], "observation id"))
    kind = fold(export.about(rows[0], "observation type"))
    if kind.startswith(("live", "from ")):
        context.notes.append(f"{file}: skipped the observation {name}, which has no video ({kind})")
        return []
    marks = []
    offset = 0.0
    with Problems() as problems:
        with problems.at(origin):
            offset = parse_time(export.about(rows[0], "time offset (s)") or "0")
        for row in rows:
            with problems.at(export.table.sheet.origin(row)):
                marks.append(export.mark(row))
    playlist, complete = export.playlist(rows, marks)
    live = any(fold(line.cells[0]) == "live observation" for line in export.preamble)
    if live or (not playlist and export.media is not None) or [fold(m.name) for m in playlist] == ["live"]:
        context.notes.append(f"{file}: skipped the observation {name}, which has no video (live)")
        return []
    if "|player #" in export.about(rows[0], "source") or export.about(rows[0], "player #2"):
        context.notes.append(f"{file}: the observation {name} has several players; only the first is used")
    if not complete and is_time(total := export.about(rows[0], "total length")):
        _check_total(file, origin, playlist, parse_time(total), context)
    if any(mark.start - offset > _EARLIEST_DATE for mark in marks):
        raise DataError(
            f"{origin}: the times of the observation {name} are dates, and the export does not say when its videos "
            "began; use the .boris project instead"
        )
    if not export.has_bouts:
        marks = pair_edges(marks, [fold(row.cell(export.kind)) for row in rows])
    check_open_ends(marks, context.notes)
    observation = Listing(file, origin, marks=marks, document=f"{export.table.sheet.name}, observation {name}")
    observation.scorer = export.scorer(rows[0], context.columns)
    with Problems() as problems, problems.at(origin):
        take_variables(observation, lambda variable: export.about(rows[0], variable))
    return split_by_video(observation, playlist or [MediaFile("")], offset, context)


def _check_total(file: Path, origin: str, playlist: list[MediaFile], total: float, context: ReadContext) -> None:
    """An older export names only files that have events, and an unnamed one shifts every later time."""
    lengths = [length_of(media, file, context) for media in playlist]
    named = sum(length or math.inf for length in lengths)
    if playlist and total > named + 1 + 0.01 * total:
        doubt = f"{origin}: the observation lasts {total:g} s, but the videos that it names only {named:g} s"
        if len(playlist) > 1:
            raise DataError(f"{doubt}, so its times cannot be placed; use the .boris project instead")
        context.notes.append(f"{doubt}; if another video played first, use the .boris project instead")
