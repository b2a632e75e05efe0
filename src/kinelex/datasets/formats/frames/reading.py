"""The bouts and the watched time in a table of frames."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from kinelex._utils.tables import counted
from kinelex.datasets.dataset import SCORED
from kinelex.datasets.formats.event_table import STAMP_COLUMN
from kinelex.datasets.formats.frames.layout import MISSING, UNLABELLED, FrameLayout, count_in, find_layout
from kinelex.datasets.formats.frames.scanning import Scan, clean, scan
from kinelex.datasets.formats.plain_table import read_listing
from kinelex.datasets.listings import Listing, Mark, ReadContext, is_scored
from kinelex.datasets.problems import Problems, UnknownLayoutError, listed, quoted
from kinelex.datasets.spelling import commonest_spellings, fold
from kinelex.datasets.stamps import ProposalStamp
from kinelex.datasets.tables.columns import HeadedSheet
from kinelex.datasets.tables.sheets import HEADER_ROWS, Row, Sheet, filled_rows
from kinelex.errors import DataError
from kinelex.types import Array

_BACKGROUND = ("background", "none")
_UNKNOWN = MISSING | {"unlabeled", "unlabelled", "unknown"}
_LONGEST_STEP = 1.5  # times the usual one; after a longer one, rows are missing


@dataclass
class _Meanings:
    """What each distinct state of a row says: whether it is labelled, and in which states each behaviour is."""

    known: Array
    behaviours: dict[str, list[int]]
    doubt: str | None = None


def layout_of(file: Path, lines: Iterable[list[str]], context: ReadContext) -> FrameLayout | None:
    rows = filled_rows(file, (list(map(clean, cells)) for cells in islice(lines, HEADER_ROWS)))
    return find_layout(rows, context.columns)


def read(file: Path, name: str, lines: Iterable[tuple[int, list[str]]], context: ReadContext) -> list[Listing] | None:
    """The listings in numbered lines, or None if they are no table of frames."""
    lines = iter(lines)
    head = list(islice(lines, HEADER_ROWS))
    if not (layout := layout_of(file, (cells for _, cells in head), context)):
        return None
    table = scan(name, layout, chain(head[layout.header.number :], lines))
    if layout.label is None:
        meanings = _of_flags(file, name, layout, table, context.notes)
    else:
        meanings = _of_labels([state[layout.label] for state in table.states])
    if unknown := int((~meanings.known[table.codes]).sum()):
        context.notes.append(f"{name}: not fully labelled, and so no background: {counted(unknown, 'row')}")

    recordings: dict[tuple[str, ...], int] = {}
    abouts = [tuple(state[column] for column in layout.about.values()) for state in table.states]
    recording_of = np.array([recordings.setdefault(about, len(recordings)) for about in abouts], np.int32)[table.codes]
    order = np.lexsort((table.codes, table.times, recording_of))
    listings = []
    for rows in np.split(order, np.flatnonzero(np.diff(recording_of[order])) + 1):
        own = Scan(table.numbers[rows], table.times[rows], table.codes[rows], table.states)
        if len(rows) == 1 and {"total", "sum"} & set(map(fold, abouts[own.codes[0]])):
            context.notes.append(f"{name}, row {own.numbers[0]}: skipped, as it holds a spreadsheet's sums")
        else:
            listings.append(_listing(file, name, layout, own, meanings))
    return listings


def read_sheet(file: Path, sheet: Sheet, context: ReadContext) -> list[Listing] | None:
    return read(file, sheet.name, sheet.rows, context)


def _of_labels(labels: list[str]) -> _Meanings:
    spellings = commonest_spellings(labels)  # or a slip of case would cut a bout in two
    behaviours = defaultdict(list)
    for code, label in enumerate(labels):
        if fold(label) not in _UNKNOWN and fold(label) not in _BACKGROUND:
            behaviours[spellings[label]].append(code)
    return _Meanings(np.array([fold(label) not in _UNKNOWN for label in labels]), behaviours)


def _of_flags(file: Path, name: str, layout: FrameLayout, table: Scan, notes: list[str]) -> _Meanings:
    counts = _counts(name, layout, table)
    is_own = STAMP_COLUMN in layout.about
    background = [heading for heading in counts if fold(heading) == "background" and not is_own]
    has_unlabelled = any((values == UNLABELLED).any() for values in counts.values())
    flags = {heading: values for heading, values in counts.items() if heading not in background}
    if unused := [heading for heading, values in flags.items() if (values == UNLABELLED).all()]:
        notes.append(f"{name}: skipped {listed(unused)}, which no row labels")
    flags = {heading: values for heading, values in flags.items() if heading not in unused}
    labelled = [values != UNLABELLED for heading, values in flags.items() if not is_scored(heading)]
    if not labelled:
        raise UnknownLayoutError(f"{name} has a row for each frame, but no column that marks a behaviour with 0 and 1")
    if not is_own:
        notes.append(f"{name}: read a row a frame or moment, with the behaviours {listed(flags)}")
    behaviours = {heading: np.flatnonzero(values > 0).tolist() for heading, values in flags.items()}
    meanings = _Meanings(np.all(labelled, axis=0), behaviours)
    # daart has neither -1 nor two behaviours at once, and DeepEthogram keeps a record beside each video.
    overlap = (np.sum([values > 0 for values in flags.values()], axis=0) > 1).any()
    is_deepethogram = has_unlabelled or overlap or _is_predicted(file) or file.with_name("record.yaml").exists()
    if background and (counts[background[0]] > 0).any() and not is_deepethogram:
        meanings.doubt = (
            f"it is not clear what 'background' means in {name}. If those frames were watched, as in DeepEthogram, "
            "pass --fully-annotated (fully_annotated=True). If they are unlabelled, as in daart, pass --examples-only "
            "(examples_only=True)."
        )
    return meanings


def _is_predicted(file: Path) -> bool:
    return file.stem.lower().endswith("_predictions")  # DeepEthogram's name for what its model found


def _counts(name: str, layout: FrameLayout, table: Scan) -> dict[str, Array]:
    """Each behaviour's value in each state."""
    most = 1 if layout.unit == "frames" else 99  # BORIS counts the point events in each step
    counts: dict[str, Array] = {}
    with Problems() as problems:
        for column in layout.flags:
            heading = layout.header.cells[column]
            values = [count_in(state[column]) for state in table.states]
            odd = [code for code, value in enumerate(values) if value is None or value > most]
            if odd and layout.after_features:
                counts.clear()  # a feature after all, like those before it
            elif odd and (0 in values or 1 in values):  # or else it holds remarks
                row = table.numbers[np.argmax(table.codes == odd[0])]
                cell = quoted(table.states[odd[0]][column])
                problems.add(f"{name}, row {row}", f"{quoted(heading)} must be 1, 0, or -1 if unlabelled, not {cell}")
            elif not odd:
                # BORIS repeats a heading for each of its modifiers.
                counts[heading] = np.maximum(np.array(values), counts.get(heading, UNLABELLED))
    return counts


def _listing(file: Path, name: str, layout: FrameLayout, rows: Scan, meanings: _Meanings) -> Listing:
    """One recording, from its rows in order of time."""
    state = rows.states[rows.codes[0]]
    first = Row(int(rows.numbers[0]), [state.get(column, "") for column in range(len(layout.header.cells))])
    table = HeadedSheet(Sheet(name, []), layout.header, [], layout.about, {}, set())
    with Problems() as problems, problems.at(table.sheet.origin(first)):
        listing = read_listing(file, table, first, timed=True)
    repeated = np.diff(rows.times) == 0
    if layout.label is not None:  # a row for each of a frame's behaviours
        repeated &= np.diff(rows.codes) == 0
    if repeated.any():
        one, other = rows.numbers[np.argmax(repeated) :][:2]
        raise DataError(
            f"{name}, rows {one} and {other} are about the same moment; if a column tells videos or animals apart, "
            "name it with --columns path=NAME or subject=NAME"
        )
    ends = _ends(rows.times, layout.unit)
    subject = table.get(first, "subject")
    detected = layout.predicted or (_is_predicted(file) and STAMP_COLUMN not in layout.about)
    for label, codes in meanings.behaviours.items():
        for start, end, number in _runs(rows, ends, np.isin(rows.codes, codes)):
            listing.marks.append(Mark(start, end, label, f"{name}, row {number}", subject, detected=detected))
    watched = tuple((start, end) for start, end, _ in _runs(rows, ends, meanings.known[rows.codes]))
    is_proposal = detected or STAMP_COLUMN in layout.about
    if subject and not (is_proposal or meanings.doubt):  # each subject was watched for a time of its own
        listing.marks += [Mark(start, end, SCORED, listing.origin, subject) for start, end in watched]
    return replace(
        listing,
        unit=layout.unit if layout.unit in (None, "frames") else "s",
        watched=() if detected and not listing.marks else watched,  # a model that found nothing proves nothing
        rows=(float(rows.times[0]), float(rows.times[-1])),
        doubt=meanings.doubt,
        stamp=ProposalStamp.parse(table.get(first, STAMP_COLUMN)),
    )


def _ends(times: Array, unit: str | None) -> Array:
    """A frame lasts until the next. So does a moment, unless rows are missing after it."""
    if unit == "frames":
        return times + 1
    distinct = np.unique(times)
    step = float(np.median(np.diff(distinct))) if len(distinct) > 1 else 0.0
    following = np.append(distinct[1:], np.inf)[np.searchsorted(distinct, times)]
    return np.where(following - times <= _LONGEST_STEP * step, following, times + step)


def _runs(rows: Scan, ends: Array, chosen: Array) -> list[tuple[float, float, int]]:
    """The start, end and first row of each unbroken stretch of chosen rows."""
    starts = rows.times[chosen]
    ends = ends[chosen]
    if not len(starts):
        return []
    breaks = starts[1:] > ends[:-1]
    opens = np.append(True, breaks)
    closes = np.append(breaks, True)
    columns = (starts[opens].round(6), ends[closes].round(6), rows.numbers[chosen][opens])
    return list(zip(*(column.tolist() for column in columns), strict=True))
