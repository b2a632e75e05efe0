"""Events as JSON Lines: an object a line, whose keys are a table's columns."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kinelex.datasets.problems import Problems, UnknownLayoutError
from kinelex.datasets.sheets import Row, Sheet
from kinelex.datasets.text import MAX_CELLS, MAX_ROWS, check_limit, parse_json, read_text
from kinelex.datasets.writing import link, write_text
from kinelex.errors import DataError
from kinelex.types import Clip, Event, Timeline


def event_record(clip: Clip, event: Event) -> dict[str, Any]:
    """An event as its JSON line, with times to the millisecond."""
    record = {
        "path": clip.name,
        "start": round(float(event.start), 3),
        "end": round(float(event.end), 3),
        "label": event.label,
        "confidence": round(float(event.confidence), 4),
    }
    return record | ({"crop": str(clip.crop)} if clip.crop else {})


def linked_records(path: Path, timelines: Sequence[Timeline]) -> list[dict[str, Any]]:
    """The records of all events, with paths that lead from the file at `path` to the videos."""
    records = []
    for timeline in timelines:
        video = {"path": link(timeline.clip, path)}
        records += [event_record(timeline.clip, event) | video for event in timeline.events]
    return records


def write_json_lines(path: Path, timelines: Sequence[Timeline]) -> None:
    write_text(path, (json.dumps(record) + "\n" for record in linked_records(path, timelines)))


def read_json_lines(path: Path) -> Sheet:
    text = read_text(path)
    check_limit(path, text.count("\n"), MAX_ROWS, "rows")
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines or not (lines[0][1].lstrip().startswith("{") and lines[0][1].rstrip().endswith("}")):
        raise UnknownLayoutError(f"{path} does not hold JSON Lines, with one event object on each line")
    records = {}
    with Problems() as problems:
        for number, line in lines:
            with problems.at(f"{path}, row {number}"):
                if not isinstance(record := parse_json(line), dict):
                    raise DataError("the line is not a JSON object")
                if "label" in record or not record.keys() & {"error", "gap"}:
                    records[number] = record
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    check_limit(path, len(keys) * len(records), MAX_CELLS, "cells")
    rows = [Row(number, [_cell(record.get(key)) for key in keys]) for number, record in records.items()]
    return Sheet(str(path), [Row(0, keys), *rows])


def _cell(value: object) -> str:
    if isinstance(value, list):  # a crop
        return ",".join(f"{item:g}" for item in value if isinstance(item, float))
    return f"{value:.15g}" if isinstance(value, float) else value.strip() if isinstance(value, str) else ""
