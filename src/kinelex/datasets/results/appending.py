"""Files of rows that only grow: CSV, TSV and JSON Lines, also after a spreadsheet has saved them in its own way."""

import codecs
import csv
import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from kinelex.datasets.spelling import fold
from kinelex.datasets.tables.sheets import DELIMITERS
from kinelex.datasets.writing import guard, unguard

Row = Mapping[str, Any]
TABLE_SUFFIXES, JSON_SUFFIXES = (".csv", ".tsv"), (".jsonl", ".json")
_HEAD = 2**16  # bytes that tell the layout
_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class _Layout(NamedTuple):
    """The `header` is empty in JSON Lines, and in a table that has none yet."""

    encoding: str
    delimiter: str
    header: list[str]


def _is_json(path: Path) -> bool:
    return path.suffix.lower() in JSON_SUFFIXES


def _layout(path: Path, head: bytes) -> _Layout:
    encoding = _ENCODINGS.get(head[:2], "utf-8")
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(head)
    except UnicodeDecodeError:
        encoding, text = "windows-1252", head.decode("windows-1252", errors="replace")
    lines = text.removeprefix("\ufeff").strip().splitlines()
    if _is_json(path) or not lines:
        return _Layout(encoding, "\t" if path.suffix.lower() == ".tsv" else ",", [])
    delimiter = max(DELIMITERS, key=lines[0].count)
    return _Layout(encoding, delimiter, list(map(fold, next(csv.reader(lines[:1], delimiter=delimiter)))))


def read_rows(path: Path) -> Iterator[Row]:
    """The rows of a file, if it is there. One that is cut off or spoiled is passed on as far as it can be read."""
    if not path.is_file():
        return
    with path.open("rb") as file:
        layout = _layout(path, file.read(_HEAD))
        file.seek(0)
        text = io.TextIOWrapper(file, layout.encoding, "replace", newline="")
        lines = (line for line in (line.removeprefix("\ufeff") for line in text) if line.strip())
        if _is_json(path):
            yield from map(_object, lines)
            return
        next(lines, None)
        with suppress(csv.Error):
            for cells in csv.reader(lines, delimiter=layout.delimiter):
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
