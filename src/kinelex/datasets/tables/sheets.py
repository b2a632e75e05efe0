"""Delimited text and Excel workbooks as rows of text cells."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from kinelex.datasets.text import MAX_BYTES, MAX_CELLS, MAX_ROWS, MAX_TAGS, check_limit, check_xml, decode, read_text
from kinelex.datasets.writing import unguard
from kinelex.errors import DataError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
DELIMITERS = "\t;,|"
HEADER_ROWS = 200  # how far down a header may lie
_EXCEL_ROWS = 1_048_576
_MAX_WORKBOOK_TAGS = 1_000_000  # outside the sheets, where openpyxl keeps an object for each


class Row(NamedTuple):
    number: int
    cells: list[str]

    def cell(self, index: int | None) -> str:
        return self.cells[index] if index is not None and index < len(self.cells) else ""


class Sheet(NamedTuple):
    """The rows that are not empty, with trimmed cells and none empty at the end."""

    name: str
    rows: list[Row]
    delimiter: str = ""

    def origin(self, row: Row) -> str:
        return f"{self.name}, row {row.number}"


def read_sheets(path: Path, rate_header: Callable[[list[str]], int]) -> list[Sheet]:
    """A file's sheets. Text is split at the delimiter that yields the best header by `rate_header`."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _read_workbook(path)
    text = read_text(path)
    check_limit(path, max(text.count("\n"), text.count("\r")), 4 * MAX_ROWS, "lines")
    delimiter = max(DELIMITERS, key=lambda candidate: _rate_delimiter(text[:200_000], candidate, rate_header))
    rows = filled_rows(path, _split(path, text, delimiter))
    if rows and re.fullmatch("sep=.?", "".join(rows[0].cells), re.IGNORECASE):
        del rows[0]
    return [Sheet(str(path), rows, delimiter)]


def _reader(text: str, delimiter: str, **options: Any) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, **options)


def _rate_delimiter(text: str, delimiter: str, rate_header: Callable[[list[str]], int]) -> tuple[int, int]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(islice(_reader(text, delimiter), HEADER_ROWS))
    return max(map(rate_header, rows), default=0), sum(len(row) > 1 for row in rows)


def _split(path: Path, text: str, delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        rows.extend(_reader(text, delimiter, strict=True))
    except csv.Error as error:
        if delimiter != "\t":
            raise DataError(f"{path}, row {len(rows) + 1}: {error}; look for a stray quotation mark") from error
        # Annotation tools write quotation marks in labels as they are.
        return [line.split("\t") for line in re.split("\r\n?|\n", text)]
    return rows


def filled_rows(path: Path, lines: Iterable[list[str]]) -> list[Row]:
    rows: list[Row] = []
    cell_count = 0
    for number, line in enumerate(lines, 1):
        cell_count += len(line)
        check_limit(path, cell_count, MAX_CELLS, "cells")
        cells = [unguard(cell.strip()) for cell in line]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(number, cells))
            check_limit(path, len(rows), MAX_ROWS, "rows")
    return rows


def _check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if "/media/" not in part.filename]
        check_limit(path, sum(part.file_size for part in parts), MAX_BYTES, "bytes once unpacked")
        sheet_tags = other_tags = 0
        for part in parts:
            if not part.filename.endswith(".bin"):
                with archive.open(part) as file:
                    markup = decode(file.read(part.file_size))
                check_xml(path, markup)
                if "worksheets/" in part.filename:
                    sheet_tags += markup.count("<")
                else:
                    other_tags += markup.count("<")
    check_limit(path, sheet_tags, MAX_TAGS, "XML tags")
    check_limit(path, other_tags, _MAX_WORKBOOK_TAGS, "XML tags of styles and texts")


def _read_workbook(path: Path) -> list[Sheet]:
    import openpyxl

    sheets = []
    try:
        _check_archive(path)
        with warnings.catch_warnings(), path.open("rb") as file:
            warnings.simplefilter("ignore")  # about styles and extensions that openpyxl drops
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as workbook:
                visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
                for sheet in visible:
                    sheet.reset_dimensions()  # some programs declare a wrong size
                    lines = (list(map(_cell_text, row)) for row in islice(sheet.iter_rows(), _EXCEL_ROWS))
                    name = f"{path}, sheet {sheet.title}" if len(visible) > 1 else str(path)
                    sheets.append(Sheet(name, filled_rows(path, lines)))
    except DataError:
        raise
    except Exception as error:  # openpyxl lets any exception out of a damaged file
        raise DataError(f"{path} is not a readable Excel workbook ({error}); save it again as .xlsx") from error
    return [sheet for sheet in sheets if sheet.rows]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
        # Excel takes a typed 1:15 for hours and minutes. Read it as it is shown, as in a CSV file.
        return f"{clock}:{seconds:09.6f}" if seconds or "s" in cell.number_format.lower() else clock
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value)
