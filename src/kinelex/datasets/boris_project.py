"""BORIS's .boris projects."""

import datetime
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kinelex.datasets.boris_observation import VARIABLES, Media, filled, join_modifiers, observation_tracks
from kinelex.datasets.lengths import video_info
from kinelex.datasets.problems import Problems, quoted
from kinelex.datasets.tables import check_open_ends, set_view
from kinelex.datasets.text import MAX_ROWS, check_limit, parse_json, read_text
from kinelex.datasets.tracks import Mark, Reading, Track
from kinelex.datasets.writing import distinct_stems, lanes, link, view_settings, write_text
from kinelex.errors import DataError
from kinelex.types import Timeline


def read_project(file: Path, reading: Reading) -> list[Track]:
    text = read_text(file)
    tracks = []
    try:
        with Problems() as problems, problems.at(str(file)):
            project = parse_json(text)
        kinds = {entry["code"]: entry["type"].lower() for entry in project["behaviors_conf"].values()}
        observations = project["observations"]
        check_limit(file, sum(len(entry["events"]) for entry in observations.values()), 2 * MAX_ROWS, "events")
        for name, observation in observations.items():
            tracks += _read_observation(file, f"{file}, observation {quoted(name)}", observation, kinds, reading)
    except DataError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:  # JSON of any other shape
        raise DataError(f"{file} is not a BORIS project, or a damaged one ({error!r})") from error
    return tracks


def _seconds(value: Any) -> float:
    if not math.isfinite(seconds := float(value)):
        raise ValueError(f"the time {value} is not a number")
    return seconds


def _read_observation(
    file: Path, origin: str, observation: dict[str, Any], kinds: dict[str, str], reading: Reading
) -> list[Track]:
    players = observation.get("file") or {}
    played = [names for _, names in sorted(players.items()) if names]
    if observation["type"] != "MEDIA" or not played:
        reading.notes.append(f"{origin}: skipped, as it has no video ({observation['type'].lower()})")
        return []
    if not observation["events"]:
        reading.notes.append(f"{origin}: skipped, as it has no events")
        return []
    if len(played) > 1:
        reading.notes.append(f"{origin}: it has several players; only the first is used")
    info = observation.get("media_info", {})
    created = info.get("media_creation_time", {}) if observation.get("media_creation_date_as_offset") else {}
    playlist = [
        Media(
            name.strip(),
            _seconds(info.get("length", {}).get(name) or 0) or None,
            _seconds(created[name]) if name in created else None,
        )
        for name in played[0]
    ]
    marks = _pair_events(origin, observation["events"], kinds)
    check_open_ends(Track(file, origin, marks=marks), reading)
    offset = _seconds(observation.get("time offset") or 0)
    tracks = observation_tracks(file, origin, playlist, marks, offset, reading)
    variables = observation.get("independent_variables", {})
    with Problems() as problems, problems.at(origin):
        for track in tracks:
            set_view(track, *(variables.get(name, "") for name in VARIABLES.values()))
    return tracks


def _pair_events(origin: str, events: list[list[Any]], kinds: dict[str, str]) -> list[Mark]:
    """A project does not mark starts and stops: the events of a state take turns."""
    marks = []
    running: dict[tuple[str, str, str], Mark] = {}
    with Problems() as problems:
        for number, (time, subject, code, modifier, *_) in sorted(
            enumerate(events, 1), key=lambda e: _seconds(e[1][0])
        ):
            time, where = _seconds(time), f"{origin}, event {number}"
            mark = Mark(time, time, code.strip(), where, filled(subject), join_modifiers([modifier]))
            if code not in kinds:
                problems.add(where, f"the behaviour {quoted(code)} is not in the project's ethogram")
            elif "state" not in kinds[code]:
                marks.append(mark)
            elif started := running.pop((subject, code, modifier), None):
                marks.append(started._replace(end=time))
            else:
                running[subject, code, modifier] = mark
    return marks + [mark._replace(end=math.inf) for mark in running.values()]


def write_project(path: Path, timelines: Sequence[Timeline]) -> None:
    """Write an observation for each recording, with every behaviour a state."""
    now = datetime.datetime.now().isoformat(timespec="seconds")
    names = distinct_stems([timeline.clip for timeline in timelines])
    observations = {name: _observation(path, line, now) for name, line in zip(names, timelines, strict=True)}
    labels = dict.fromkeys(label for timeline in timelines for label in lanes(timeline))
    subjects = sorted({event[1] for entry in observations.values() for event in entry["events"]} - {""})
    variables = sorted({name for entry in observations.values() for name in entry["independent_variables"]})
    behaviour = dict.fromkeys(("key", "description", "color", "category", "excluded", "coding map"), "")
    variable = {"description": "", "type": "text", "default value": "", "possible values": ""}
    project = {
        "time_format": "hh:mm:ss",
        "project_date": now,
        "project_name": path.stem,
        "project_description": "Events detected by kinelex",
        "project_format_version": "7.0",
        "subjects_conf": _numbered([{"key": "", "name": name, "description": ""} for name in subjects]),
        "behaviors_conf": _numbered(
            [{"type": "State event", "code": label, "modifiers": {}} | behaviour for label in labels]
        ),
        "observations": observations,
        "behavioral_categories": [],
        "behavioral_categories_config": {},
        "independent_variables": _numbered([{"label": name} | variable for name in variables]),
        "coding_map": {},
        "behaviors_coding_map": [],
        "converters": {},
    }
    write_text(path, [json.dumps(project), "\n"])  # ASCII, since BORIS reads in the locale's encoding


def _numbered(entries: list[Any]) -> dict[str, Any]:
    return {str(number): entry for number, entry in enumerate(entries)}


def _observation(path: Path, timeline: Timeline, now: str) -> dict[str, Any]:
    events = []
    for label, its_lanes in lanes(timeline).items():
        for lane, lane_events in enumerate(its_lanes):
            subject = f"overlap {lane}" if lane else ""  # one subject cannot be in a state twice at once
            for event in lane_events:
                events.append((round(float(event.start), 3), subject, label, "", f"confidence {event.confidence:.2f}"))
                events.append((round(float(event.end), 3), subject, label, "", ""))
    video = link(timeline.clip, path)
    info = video_info(timeline.clip)
    return {
        "file": {str(player): [video] if player == 1 else [] for player in range(1, 9)},
        "type": "MEDIA",
        "date": now,
        "description": timeline.error or "",
        "time offset": 0.0,
        "events": sorted(events, key=lambda event: event[:3]),
        "observation time interval": [0, 0],
        "independent_variables": {VARIABLES[name]: text for name, text in view_settings(timeline.clip).items()},
        "visualize_spectrogram": False,
        "visualize_waveform": False,
        "close_behaviors_between_videos": False,
        "media_info": {
            "length": {video: float(max((info and info.duration) or 0, timeline.end))},
            "fps": {video: float((info and info.fps) or timeline.clip.fps or 0)},
            "hasVideo": {video: True},
            "hasAudio": {video: False},
            "offset": {"1": 0.0},
        },
    }
