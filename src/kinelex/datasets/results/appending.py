"""Files of rows that only grow: CSV, TSV and JSON Lines, also after a spreadsheet has saved them in its own way."""

import codecs
import csv
import io
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from kinelex.datasets.spelling import fold
from kinelex.datasets.tables.sheets import DELIMITERS
from kinelex.datasets.writing import guard, unguard

Row = Mapping[str, Any]
TABLE_SUFFIXES, JSON_SUFFIXES = (".csv", ".tsv"), (".jsonl", ".json")
_HEAD = 2**16  # bytes that tell the layout
_MOST_TITLES = 50  # lines above a header
_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class _Layout(NamedTuple):
    """The `header` is empty in JSON Lines, and in a table that has none yet. Lines of `titles` may stand above it."""

    encoding: str
    delimiter: str
    header: list[str]
    titles: int = 0


def _is_json(path: Path) -> bool:
    return path.suffix.lower() in JSON_SUFFIXES


def _layout(path: Path, head: bytes) -> _Layout:
    encoding = _ENCODINGS.get(head[:2], "utf-8")
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(head)
    except UnicodeDecodeError:
        encoding, text = "windows-1252", head.decode("windows-1252", errors="replace")
    lines = list(islice(_filled(io.StringIO(text, newline="")), _MOST_TITLES + 1))
    if _is_json(path) or not lines:
        return _Layout(encoding, "\t" if path.suffix.lower() == ".tsv" else ",", [])
    layouts = [_headed_by(line, encoding, titles) for titles, line in enumerate(lines)]
    return next((layout for layout in layouts if {"start", "label"} <= set(layout.header)), layouts[0])


def _headed_by(line: str, encoding: str, titles: int) -> _Layout:
    delimiter = max(DELIMITERS, key=line.count)
    return _Layout(encoding, delimiter, list(map(fold, next(_cells([line], delimiter)))), titles)


def _filled(lines: Iterable[str]) -> Iterator[str]:
    return filter(str.strip, (line.removeprefix("\ufeff") for line in lines))


def _cells(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def read_rows(path: Path) -> Iterator[Row]:
    """The rows of a file, if it is there. One that is cut off or spoiled is passed on as far as it can be read."""
    if not path.is_file():
        return
    with path.open("rb") as file:
        layout = _layout(path, file.read(_HEAD))
        file.seek(0)
        lines = _filled(io.TextIOWrapper(file, layout.encoding, "replace", newline=""))
        if _is_json(path):
            yield from map(_object, lines)
            return
        with suppress(csv.Error):
            for cells in _cells(islice(lines, layout.titles + 1, None), layout.delimiter):
                yield dict(zip(layout.header, map(unguard, cells), strict=False))


def header_of(path: Path) -> list[str]:
    """A table's folded headings."""
    with path.open("rb") as file:
        return _layout(path, file.read(_HEAD)).header


def _object(line: str) -> Row:
    with suppress(ValueError, RecursionError):
        if isinstance(row := json.loads(line), dict):
            return row
    return {}


def append_rows(path: Path, columns: Sequence[str], rows: Sequence[Row]) -> None:
    """Add all the rows, on the disk, or raise `OSError` and add none. A new table gets these `columns`.

    The file is open only meanwhile, so that it can be moved away, and opened by a spreadsheet.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        layout = _layout(path, file.read(_HEAD))
        file.seek(max(size - 2, 0))
        is_line_open = bool(size) and not file.read(2).rstrip(b"\0").endswith((b"\n", b"\r"))
        text = "\n" * is_line_open + _text(path, layout, columns, rows)
        unwritten = text.encode(layout.encoding, errors="replace")
        try:
            while unwritten:  # one call, which no signal cuts short, unless the disk is full
                unwritten = unwritten[file.write(unwritten) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise


def _text(path: Path, layout: _Layout, columns: Sequence[str], rows: Sequence[Row]) -> str:
    if _is_json(path):
        return "".join(json.dumps(row) + "\n" for row in rows)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=layout.delimiter)
    if not layout.header:
        writer.writerow(columns)
    writer.writerows([guard(row.get(heading)) for heading in layout.header or columns] for row in rows)
    return text.getvalue()
