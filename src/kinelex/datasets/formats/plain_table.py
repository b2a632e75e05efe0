"""Tables with a row a clip, or a row an interval."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kinelex.datasets.dataset import Subset
from kinelex.datasets.formats import event_table
from kinelex.datasets.intervals import Interval
from kinelex.datasets.listings import Listing, Mark, ReadContext, check_open_ends, is_scored, tier_mark
from kinelex.datasets.problems import Problems, UnknownLayoutError, listed, quoted
from kinelex.datasets.spelling import fold
from kinelex.datasets.stamps import ProposalStamp
from kinelex.datasets.tables.columns import HeadedSheet, words
from kinelex.datasets.tables.details import further_columns
from kinelex.datasets.tables.sheets import Row
from kinelex.datasets.tables.times import is_plain_number, is_time
from kinelex.datasets.writing import extra_columns, mark_columns, write_csv
from kinelex.errors import DataError
from kinelex.types import Timeline

SPLITS: dict[str, Subset] = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_MISSING_IN_R = "NA"
_SPREADSHEET_ERRORS = {"#n/a", "#name?", "#ref!", "#value!", "#div/0!", "#num!", "#null!"}


def write(path: Path, timelines: Sequence[Timeline]) -> None:
    extras = [*extra_columns(timelines), *mark_columns(timelines)]
    header = [*event_table.COLUMNS, *extras, event_table.STAMP_COLUMN]
    with event_table.with_companion(path, timelines):
        write_csv(path, header, (map(record.get, header) for record in event_table.stamped_records(path, timelines)))


def read(file: Path, table: HeadedSheet, context: ReadContext) -> list[Listing]:
    table.check_headings()
    table = _without_missing_rows(table, context.notes)
    timed = _has_times(table)
    _check_columns(table, timed)
    context.columns.check_present(table)
    if "group" not in context.columns.names and _participants_own_tiers(table):
        table = replace(table, index={role: column for role, column in table.index.items() if role != "group"})
    return _read_intervals(file, table, context) if timed else _read_clips(file, table)


def _closing_role(table: HeadedSheet) -> str:
    return "end" if "end" in table.index else "duration"


def _without_missing_rows(table: HeadedSheet, notes: list[str]) -> HeadedSheet:
    """R writes NA for the end and the label of a bout that was begun and never finished."""
    last = _closing_role(table)
    missing = {
        row.number: row for row in table.rows if table.get(row, last) == table.get(row, "label") == _MISSING_IN_R
    }
    notes += [f"{table.sheet.origin(row)}: skipped, as its {last} and label are NA" for row in missing.values()]
    return replace(table, rows=[row for row in table.rows if row.number not in missing])


def _has_times(table: HeadedSheet) -> bool:
    """Whether the rows are about stretches of recordings rather than clips."""
    if any(table.get(row, "start") or table.get(row, "end") for row in table.rows):
        return True
    return "start" in table.index and all(is_scored(table.get(row, "label")) for row in table.rows)


def _participants_own_tiers(table: HeadedSheet) -> bool:
    """Whether the group column is ELAN's Participant, who is one of several in a recording and so no group."""
    if "tier" not in table.index or "participant" not in words(table.header.cell(table.index.get("group"))):
        return False
    videos = _videos(table)
    participants = (fold(table.get(row, "group")) for row in table.rows)
    return len(set(zip(videos, participants, strict=True))) > len(set(videos))


def _read_clips(file: Path, table: HeadedSheet) -> list[Listing]:
    listings = []
    with Problems() as problems:
        for row in table.rows:
            with problems.at(table.sheet.origin(row)):
                listing = read_listing(file, table, row, timed=False)
                listing.marks.append(_read_mark(table, row, (0.0, math.inf)))
                if listing.marks[0].label == _MISSING_IN_R:
                    raise DataError("the label is NA, which R writes for none; name the class or delete the row")
                listings.append(listing)
    _check_for_unnamed_times(table)
    _clear_missing_groups(listings)
    return listings


def _clear_missing_groups(listings: Sequence[Listing]) -> None:
    """Among names, NA may be someone's initials, and to clear it would put that person on both sides of a split."""
    has_names = any(listing.group not in (None, _MISSING_IN_R) for listing in listings)
    for listing in listings:
        if listing.group != _MISSING_IN_R:
            continue
        if has_names:
            raise DataError(
                f"{listing.origin}: the group is NA, which may be a name or none; give such rows another name, "
                'or leave their cells empty, as R does with na = ""'
            )
        listing.group = None
        if listing.subject == _MISSING_IN_R:
            listing.subject = ""
            listing.marks = [mark._replace(subject="") for mark in listing.marks]


def _read_intervals(file: Path, table: HeadedSheet, context: ReadContext) -> list[Listing]:
    stamp_column = table.column(event_table.STAMP_COLUMN)
    confidence_column = _detected_confidence(table)
    further = [(column, heading) for column, heading in further_columns(table) if column not in table.index.values()]
    if (unlike_column := table.column("unlike")) is not None:
        further.append((unlike_column, "unlike"))
    alike: dict[object, Listing] = {}
    values: dict[object, dict[tuple[str, str], None]] = defaultdict(dict)
    with Problems() as problems:
        for row in table.rows:
            with problems.at(table.sheet.origin(row)):
                new = read_listing(file, table, row, timed=True)
                new.stamp = ProposalStamp.parse(row.cell(stamp_column))
                mark = _read_mark(table, row, read_interval(table, row))
                key = (new.names, new.crop, new.subject, new.fps, new.group, new.split, new.scorer, new.stamp)
                detected = _is_probability(row.cell(confidence_column))
                listing = alike.setdefault(key, new)
                if fold(mark.label) == event_table.GAP:
                    listing.gaps.append((mark.start, mark.end))
                elif fold(mark.label) == event_table.UNSEEN:
                    listing.unseen.append((mark.start, mark.end))
                elif fold(mark.label) != event_table.WATCHED:  # whose stamp says it all
                    listing.marks.append(mark._replace(detected=detected))
                if not is_scored(mark.label):  # such rows are often added with nothing but their times
                    values[key] |= dict.fromkeys((heading, row.cell(column)) for column, heading in further)
    _check_untimed_rows(table)
    for details in values.values():
        details.pop(("unlike", ""), None)  # a live run judges that only after its first rows
    listings = [replace(listing, details=list(values[key])) for key, listing in alike.items()]
    unit = _unit(table)
    for listing in listings:
        listing.unit = unit
        check_open_ends(listing.marks, context.notes)
    if stamp_column is not None:
        absent = event_table.recordings_without_rows(file, listings)
        listings += [replace(listing, document=table.sheet.name) for listing in absent]
    return listings


def _unit(table: HeadedSheet) -> str | None:
    """That of the marks' times, or None if they are plain numbers under a heading with no unit."""
    if stated := table.units["start"]:
        return "frames" if stated == "frames" else "s"
    cells = (table.get(row, role) for row in table.rows for role in table.units)
    return None if all(is_plain_number(cell) for cell in cells if is_time(cell)) else "s"


def _detected_confidence(table: HeadedSheet) -> int | None:
    """The column of confidences, if the table looks like one of `detect`'s, which may have no stamps."""
    if any(table.column(heading) is None for heading in event_table.COLUMNS):
        return None
    column = table.column("confidence")
    numbers = [row.cell(column) for row in table.rows if row.cell(column).isdigit()]
    is_rating = not all(map(_is_probability, numbers))  # a person's own, as from 1 to 5
    return None if is_rating else column


def _is_probability(cell: str) -> bool:
    try:
        number = float(cell.removesuffix("%").replace(",", "."))
    except ValueError:
        return False
    return 0 <= number <= (100 if cell.endswith("%") else 1)


def _holds_probabilities(table: HeadedSheet) -> bool:
    is_ours = table.header.cells[:3] == ["path", "start", "end"]
    return is_ours and all("." in row.cell(3) and _is_probability(row.cell(3)) for row in table.rows)


def _check_columns(table: HeadedSheet, timed: bool) -> None:
    needs = [("start",), ("end", "duration")] if timed else [("path",)]
    for roles in [("label", "tier"), *needs]:
        if not any(role in table.index for role in roles):
            if timed and "label" in roles and _holds_probabilities(table):
                raise UnknownLayoutError(
                    f"{table.sheet.name} holds probabilities, as `kinelex detect --scores` writes them, and no labels; "
                    "give the events that -o writes"
                )
            raise UnknownLayoutError(
                f"{table.sheet.name} has no {roles[0]} column among {listed(table.header.cells)}; "
                f"name it with --columns {roles[0]}=NAME"
            )
    last = _closing_role(table)
    if timed and (table.units["start"] == "frames") != (table.units[last] == "frames"):
        raise DataError(f"{table.sheet.name}: the start and the {last} must both be frames, or both be times")


def _videos(table: HeadedSheet) -> list[tuple[str, str]]:
    return [(table.get(row, "path"), table.get(row, "crop")) for row in table.rows]


def _check_untimed_rows(table: HeadedSheet) -> None:
    """A row without times can stand for a whole video only if it is that video's only bout."""
    rows = zip(table.rows, _videos(table), strict=True)
    bouts = [(row, video) for row, video in rows if not is_scored(table.get(row, "label"))]
    counts = Counter(video for _, video in bouts)
    with Problems() as problems:
        for row, video in bouts:
            if not table.get(row, "start") and counts[video] > 1:
                problems.add(table.sheet.origin(row), "the start is empty")


def _check_for_unnamed_times(table: HeadedSheet) -> None:
    """Refuse an interval table that would pass for a clip table because its time columns have other names."""
    unused = [
        heading
        for column, heading in enumerate(table.header.cells)
        if column not in table.index.values() and all(is_time(row.cell(column)) for row in table.rows)
    ]
    has_moments = any({"time", "timestamp", "frame"} & set(words(heading)) for heading in unused)
    if (len(unused) > 1 or has_moments) and len(table.rows) > 1.2 * len(set(_videos(table))):
        raise UnknownLayoutError(
            f"{table.sheet.name} lists videos several times, but has no start and end columns; "
            f"if they are among {listed(unused)}, name them with --columns start=NAME end=NAME"
        )


def _text(table: HeadedSheet, row: Row, role: str) -> str:
    text = table.get(row, role)
    if fold(text) in _SPREADSHEET_ERRORS:
        raise DataError(f"the {role} is the spreadsheet error {text}")
    return text if fold(text) else ""


def read_listing(file: Path, table: HeadedSheet, row: Row, timed: bool) -> Listing:
    """What a row says about its video, without its mark."""
    table.check_width(row)
    name = _text(table, row, "path")
    if not name and "path" in table.index:
        raise DataError("the path is empty; every row needs its own")
    split = table.get(row, "split")
    if split and fold(split) not in SPLITS:
        raise DataError(f"the split must be train or test, not {quoted(split)}")
    # A clip shows one subject, so there the subject is what must not be on both sides of a split.
    group = _text(table, row, "group" if timed or "group" in table.index else "subject")
    listing = Listing(
        file,
        table.sheet.origin(row),
        names=(name,) if name else (),
        document=table.sheet.name,
        subject=_text(table, row, "subject"),
        scorer=_text(table, row, "scorer"),
        whole_clip=not timed,
        from_tool=False,
        group=group or None,
        split=SPLITS.get(fold(split)),
    )
    listing.set_view(table.get(row, "crop"), table.get(row, "fps"))
    return listing


def _read_mark(table: HeadedSheet, row: Row, interval: Interval) -> Mark:
    mark = tier_mark(*interval, _text(table, row, "label"), _text(table, row, "tier"), table.sheet.origin(row))
    if not mark.label:
        raise DataError("the label is empty; fill it in or delete the row")
    return mark._replace(subject=_text(table, row, "subject") or mark.subject, modifier=table.get(row, "modifier"))


def read_interval(table: HeadedSheet, row: Row) -> Interval:
    """A row's start and end. With no end it runs to the video's end; with neither it is the whole video."""
    end, duration = table.get(row, "end"), table.get(row, "duration")
    if not (table.get(row, "start") or end or duration):
        return 0.0, math.inf
    start = table.time(row, "start")
    if fold(end) in ("end", "inf") or not (end or duration):
        return start, math.inf
    if end:
        return start, table.time(row, "end")
    return start, round(start + table.time(row, "duration"), 9)
