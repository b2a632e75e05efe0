"""Telling which reader a file needs."""

from pathlib import Path

from kinelex.datasets import audacity, boris_export, boris_project, elan, elan_text, json_lines, tables
from kinelex.datasets.problems import UnknownLayoutError, listed
from kinelex.datasets.sheets import Sheet, read_sheets
from kinelex.datasets.tracks import Reading, Track
from kinelex.video.kinds import VIDEO_SUFFIXES

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm", ".eaf", ".boris", ".boris.gz", *_JSON_SUFFIXES)


def read_file(file: Path, reading: Reading) -> list[Track]:
    name, suffix = file.name.lower(), file.suffix.lower()
    if suffix in VIDEO_SUFFIXES:
        raise UnknownLayoutError(f"{file} is one video; give a folder of classes, a table or an annotation file")
    if suffix in (".xls", ".ods", ".numbers"):
        raise UnknownLayoutError(f"{file} is in a format that cannot be read; save it as .xlsx or CSV")
    if suffix == ".eaf":
        return elan.read_eaf(file, reading)
    if name.endswith((".boris", ".boris.gz")):
        return boris_project.read_project(file, reading)
    is_json = suffix in _JSON_SUFFIXES
    sheets = [json_lines.read_json_lines(file)] if is_json else read_sheets(file, reading.columns.rate)
    tracks, unknown = [], []
    for sheet in sheets:
        try:
            tracks += _read_sheet(file, sheet, reading)
        except UnknownLayoutError as error:
            unknown.append(error)
    if len(unknown) == len(sheets):
        raise unknown[0] if unknown else UnknownLayoutError(f"{file} is empty")
    if len(sheets) > 1:
        reading.notes.append(f"{file}: read {len(sheets) - len(unknown)} of its {len(sheets)} sheets")
        reading.notes += [f"skipped: {error}" for error in unknown]
    return tracks


def _read_sheet(file: Path, sheet: Sheet, reading: Reading) -> list[Track]:
    if not sheet.rows:
        raise UnknownLayoutError(f"{sheet.name} is empty")
    table = reading.columns.table(sheet)
    # In a file with no header, a row such as "Behaviour, Subject, 0, 1500, ..." can look like one.
    if table is None or sum(map(str.isdigit, (cell[:1] for cell in table.header.cells))) > len(table.index) - 1:
        if audacity.is_audacity(sheet):
            return audacity.read_audacity(file, sheet)
        if layout := elan_text.find_layout(sheet):
            return elan_text.read_rows(file, sheet, layout)
    if table is None:
        widest = max(sheet.rows[:20], key=lambda row: len(row.cells))
        raise UnknownLayoutError(
            f"{sheet.name} has no header with path and label, or with start, end and label; "
            f"row {widest.number} reads {listed(widest.cells, most=12)}. "
            "Add one, or name its columns as in --columns label=NAME"
        )
    if boris_export.is_boris_export(table):
        return boris_export.read_boris_export(file, table, reading)
    if elan_text.has_tier_columns(table):
        return elan_text.read_tier_columns(file, table)
    return tables.read_table(file, table, reading)
