"""The CSV exports of VIA 3, the VGG Image Annotator: of temporal segments alone, or of all annotations."""

import csv
import io
import re
from pathlib import Path
from typing import Any

from kinelex._utils.tables import counted
from kinelex.datasets.listings import Listing, Mark, ReadContext
from kinelex.datasets.problems import Problems, UnknownLayoutError
from kinelex.datasets.spelling import fold
from kinelex.datasets.tables.sheets import HEADER_ROWS, Row, Sheet, filled_rows
from kinelex.datasets.tables.times import parse_time
from kinelex.datasets.text import parse_json, read_text
from kinelex.errors import DataError

_HEADER = re.compile(r'CSV_HEADER *= *metadata_id[" ]*([,;\t|])', re.IGNORECASE)
_ATTRIBUTES = re.compile(r"^# ATTRIBUTES? = (\{.*\})", re.MULTILINE)


def read_text_file(file: Path, head: str, context: ReadContext) -> list[Listing] | None:
    """Its comments hold JSON whose quotation marks are not escaped, so it is not quite CSV."""
    if not (header := _HEADER.search(head)):
        return None
    text = read_text(file)
    lines = csv.reader(io.StringIO(text, newline=""), delimiter=header[1], skipinitialspace=True)
    try:
        sheet = Sheet(str(file), filled_rows(file, lines))
    except csv.Error as error:
        raise DataError(f"{file}, row {lines.line_num}: {error}") from error
    found = _ATTRIBUTES.search(text)
    try:
        attributes = parse_json(found[1]) if found else {}
    except DataError:  # a spreadsheet has split the line into cells
        attributes = {}
    return read(file, sheet, context, attributes)


def read(file: Path, sheet: Sheet, context: ReadContext, attributes: Any = None) -> list[Listing] | None:
    header = next((row for row in sheet.rows[:HEADER_ROWS] if _HEADER.search(row.cells[0] + ",")), None)
    if header is None:
        return None
    headings = [fold(cell) for cell in header.cells]
    listings: dict[str, Listing] = {}
    skipped = 0
    with Problems() as problems:
        for row in sheet.rows:
            if row.number <= header.number or row.cells[0].startswith("#"):
                continue
            origin = sheet.origin(row)
            with problems.at(origin):
                if (segment := _segment(row, headings, attributes or {}, origin)) is None:
                    skipped += 1
                    continue
                video, mark = segment
                listings.setdefault(video, Listing(file, origin, (video,), document=sheet.name)).marks.append(mark)
    if not listings:
        raise UnknownLayoutError(f"{sheet.name} is from VIA, but has no temporal segments")
    if skipped:
        context.notes.append(f"{sheet.name}: skipped {counted(skipped, 'annotation')} of regions or whole files")
    return list(listings.values())


def _segment(row: Row, headings: list[str], attributes: Any, origin: str) -> tuple[str, Mark] | None:
    """A row's video and bout. Its first attribute is the label, and any others are modifiers."""
    cells = dict(zip(headings, row.cells, strict=False))
    try:
        if "temporal_coordinates" in headings:
            times = [parse_time(str(time)) for time in parse_json(cells["temporal_coordinates"])]
            if not times or parse_json(cells.get("spatial_coordinates") or "[]"):
                return None
        else:
            times = [parse_time(cells[f"temporal_segment_{edge}"]) for edge in ("start", "end")]
        files = cells["file_list"]
        video = parse_json(files)[0].strip() if files.startswith("[") else files
        values = [_value(key, str(value), attributes) for key, value in parse_json(cells["metadata"]).items()]
    except (AttributeError, LookupError, TypeError) as error:
        raise DataError(f"not a row as VIA writes it ({error!r})") from error
    label, *modifiers = [value for value in values if value not in ("", "_DEFAULT")] or [""]
    if not label:
        raise DataError("the segment has no label; name its timeline in VIA, or delete the row")
    return video, Mark(times[0], times[-1], label, origin, modifier=", ".join(modifiers))


def _value(key: str, value: str, attributes: Any) -> str:
    """The full export numbers attributes, and their options too."""
    if key.isdigit() and key not in attributes and value.isdigit():
        raise DataError("the label is the number of an option, and no ATTRIBUTE line names it; use VIA's own file")
    attribute = attributes.get(key)
    options = attribute.get("options") if isinstance(attribute, dict) else None
    return ", ".join(str(options.get(part, part)) for part in value.split(",")) if options else value.strip()
