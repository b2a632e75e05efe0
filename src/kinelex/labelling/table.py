"""The rows of the table of labels. Columns, videos and spellings that a person added stay as they are."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from kinelex._utils.in_use import without_spares
from kinelex.datasets.dataset import SCORED
from kinelex.datasets.formats.event_table import STAMP_COLUMN
from kinelex.datasets.formats.plain_table import read_interval, read_listing
from kinelex.datasets.intervals import Interval
from kinelex.datasets.listings import is_scored
from kinelex.datasets.problems import Problems
from kinelex.datasets.spelling import commonest_spellings, fold
from kinelex.datasets.tables.columns import Columns, HeadedSheet
from kinelex.datasets.tables.sheets import read_sheets
from kinelex.datasets.videos.locate import VideoFinder
from kinelex.datasets.writing import link, write_csv
from kinelex.errors import DataError
from kinelex.labelling.marks import Change, ViewKey, cut
from kinelex.labelling.views import DECIMALS
from kinelex.types import Clip

REVISION_COLUMN = "revision"
_OWN_ROLES = ("path", "start", "end", "duration", "label", "crop", "subject")
_OF_THE_VIDEO = ("group", "split", "fps", "scorer")  # roles whose value a new row takes from its view's other rows

Cells = tuple[tuple[str, str], ...]  # headings and texts


class Entry(NamedTuple):
    """A row's times, and its cells in columns that the labeller does not fill."""

    start: float
    end: float
    cells: Cells = ()


@dataclass
class LabelTable:
    """`revision` is the number of the last edit that it holds, if it says."""

    entries: dict[ViewKey, dict[str, list[Entry]]] = field(default_factory=lambda: defaultdict(dict))
    headings: list[str] = field(default_factory=list)  # of the other columns
    usual: dict[ViewKey, Cells] = field(default_factory=dict)
    revision: int | None = None

    def intervals(self, view: ViewKey) -> dict[str, list[Interval]]:
        by_label = self.entries.get(view, {})
        return {label: [(row.start, row.end) for row in rows] for label, rows in by_label.items() if rows}

    def apply(self, changes: Iterable[Change]) -> None:
        """A row that is removed and added again, under another label or name of its region, keeps its cells."""
        removed: dict[object, list[tuple[ViewKey, Cells]]] = defaultdict(list)
        for change in changes:
            view, times = change.view, (change.start, change.end)
            by_label = self.entries[view]
            label = next((own for own in by_label if fold(own) == fold(change.label)), change.label)
            before = by_label.pop(label, [])
            rows = [Entry(*part, row.cells) for row in before for part in cut((row.start, row.end), change)]
            in_same_place = removed[view.path, view.crop, times, label == SCORED]
            if not change.adds:
                in_same_place += [(view, row.cells) for row in before if (row.start, row.end) == times]
            elif in_same_place:
                old_view, cells = in_same_place.pop(0)
                self.usual.setdefault(view, self.usual.get(old_view, ()))
                rows = _with(rows, Entry(*times, cells))
            else:
                rows = _with(rows, Entry(*times, self.usual.get(view, ())))
            if rows:
                by_label[label] = sorted(rows)

    def write(self, path: Path, rates: Mapping[str, float]) -> None:
        """`rates` are those of the videos, by path, that were given one."""
        records = []
        for view, by_label in self.entries.items():
            rows = sorted((row.start, label != SCORED, label, row) for label, own in by_label.items() for row in own)
            for _, _, label, row in rows:
                record = {"path": view.path, "start": _text(row.start), "end": _text(row.end), "label": label}
                record |= {"crop": view.crop, "subject": view.subject, "fps": str(rates.get(view.path, ""))}
                records.append(record | dict(row.cells) | {REVISION_COLUMN: str(self.revision)})
        used = [name for name in ("crop", "subject", "fps") if any(record[name] for record in records)]
        header = list(dict.fromkeys(["path", "start", "end", "label", *used, *self.headings, REVISION_COLUMN]))
        with without_spares():  # the page keeps an edit until it is saved
            write_csv(path, header, ([record.get(name, "") for name in header] for record in records))


def _with(rows: list[Entry], new: Entry) -> list[Entry]:
    """A new bout is joined with those that it touches, unless they carry other notes."""
    joined = [new, *(row for row in rows if _joins(row, new))]
    whole = Entry(min(row.start for row in joined), max(row.end for row in joined), new.cells)
    return [*(row for row in rows if not _joins(row, new)), whole]


def _joins(row: Entry, new: Entry) -> bool:
    have_length = row.start < row.end and new.start < new.end
    return have_length and row.cells == new.cells and row.start <= new.end and new.start <= row.end


def _text(time: float) -> str:
    # Three decimals could be taken for thousands by a spreadsheet that writes decimal commas.
    return "" if time == math.inf else f"{time:.{DECIMALS}f}"


def read_table(path: Path) -> LabelTable:
    sheet = _headed(path)
    if sheet is None:
        return LabelTable(revision=0)
    table = LabelTable(revision=None if sheet.rows else 0)  # one without rows may be older than any edit
    revision_column = sheet.column(REVISION_COLUMN)
    others = _other_columns(sheet, {revision_column, *(sheet.index.get(role) for role in _OWN_ROLES)})
    table.headings = list(others.values())
    of_the_video = {others[sheet.index[role]] for role in _OF_THE_VIDEO if role in sheet.index}
    spellings = commonest_spellings(sheet.get(row, "label") for row in sheet.rows)
    finder = VideoFinder()
    links: dict[tuple[str, ...], str] = {}
    with Problems() as problems:
        for row in sheet.rows:
            with problems.at(sheet.sheet.origin(row)):
                listing = read_listing(path, sheet, row, timed=True)
                start, end = read_interval(sheet, row)
                if not (label := spellings.get(sheet.get(row, "label"))) or not 0 <= start <= end:
                    raise DataError("a row needs a label, and an end that is not before its start")
                if listing.names not in links:
                    name, video, problem = finder.locate(path, listing.names)
                    links[listing.names] = name if problem else link(Clip(video), path)
                view = ViewKey(links[listing.names], str(listing.crop or ""), sheet.get(row, "subject"))
                cells = tuple((heading, row.cell(column)) for column, heading in others.items() if row.cell(column))
                table.usual.setdefault(view, tuple(cell for cell in cells if cell[0] in of_the_video))
                rows = table.entries[view].setdefault(SCORED if is_scored(label) else label, [])
                rows.append(Entry(round(start, DECIMALS), round(end, DECIMALS), cells))
    revisions = Counter(text for row in sheet.rows if (text := row.cell(revision_column)).isdecimal())
    if revisions:
        table.revision = int(revisions.most_common(1)[0][0])
    return table


def _headed(path: Path) -> HeadedSheet | None:
    """None for an empty file. Any table that could not be written back whole is refused."""
    columns = Columns()
    sheets = [sheet for sheet in read_sheets(path, columns.rate) if sheet.rows]
    if not sheets:
        return None
    sheet = columns.table(sheets[0])
    if (
        sheet is None
        or sheet.header is not sheets[0].rows[0]
        or not {"path", "start", "label"} <= set(sheet.index)
        or not {"end", "duration"} & set(sheet.index)
        or {"tier", "modifier"} & set(sheet.index)
        or "frames" in sheet.units.values()
        or sheet.column(STAMP_COLUMN, "confidence") is not None
    ):
        raise DataError(
            f"{path} is not a plain table of a person's labels, with path, start, end and label in its first row; "
            "to start from it, give it beside the videos and write the labels to another file"
        )
    return sheet


def _other_columns(sheet: HeadedSheet, own: set[int | None]) -> dict[int, str]:
    """A distinct heading for each."""
    headings: dict[int, str] = {}
    for column in range(max(len(row.cells) for row in (sheet.header, *sheet.rows))):
        if column not in own:
            heading = "fps" if column == sheet.index.get("fps") else sheet.header.cell(column)
            is_free = heading and heading not in (*headings.values(), *_OWN_ROLES, REVISION_COLUMN)
            headings[column] = heading if is_free else f"column {column + 1}"
    return headings
