"""The record of a live source: it only grows, and reads back with its gaps as unknown time."""

import csv
import errno
import io
import os
import tempfile
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinelex import Clip, Event, Timeline, agreement, load_dataset, summarize
from kinelex.datasets import write_events
from kinelex.datasets.intervals import union
from kinelex.datasets.results.appending import read_rows
from kinelex.datasets.results.record import LiveRecord
from kinelex.errors import OutputError, SettingError

DATE = 1.8e9
CAMERA = Clip("rtsp://camera.invalid/live")
NAMES = ["e.csv", "e.tsv", "e.jsonl"]


def run(path, date, clip=CAMERA, label="groom", **options):
    """Thirty seconds with a gap from 10 to 20, and an event on either side of it."""
    record = LiveRecord(path, [clip], **options)
    at = record.begin(date)
    record.add(clip, [Event(at + 2, at + 4, label, 0.9)], (at, at + 6), None, date - at)
    record.add(clip, [], (at, at + 10), None, date - at)
    record.add_gap((at + 10, at + 20), date - at)
    record.add(clip, [Event(at + 22, at + 25, "rear", 0.8)], (at + 20, at + 30), None, date - at)
    record.close()


def recorded(path):
    (recording,) = load_dataset(path).detected
    return [(bout.start, bout.end) for bout in recording.bouts], recording.scored


TWO_RUNS = ([(2, 4), (22, 25), (102, 104), (122, 125)], ((0, 10), (20, 30), (100, 110), (120, 130)))


@pytest.fixture
def locked(monkeypatch):
    """Maps files to the modes that Windows would refuse while another program has them open."""
    locked, opener = {}, Path.open

    def open_unless_locked(path, mode="r", *arguments, **options):
        if set(mode) & set(locked.get(path, "")):
            raise PermissionError(errno.EACCES, "Permission denied")
        return opener(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_unless_locked)
    return locked


@pytest.mark.parametrize("clip", [CAMERA, Clip("-"), Clip("camera:0", crop=(0, 0, 20, 20), subject="=left")])
@pytest.mark.parametrize("name", NAMES)
def test_runs_follow_each_other_by_the_clock(name, clip, tmp_path):
    run(path := tmp_path / name, DATE, clip)
    first = path.read_bytes()
    run(path, DATE + 100, clip, force=True)
    assert path.read_bytes().startswith(first)
    assert recorded(path) == TWO_RUNS
    rows = list(read_rows(path))
    assert [float(row["start"]) for row in rows if row["label"] == "[gap]"] == [10, 30, 110]
    assert {datetime.fromisoformat(row["started_at"]).timestamp() - float(row["start"]) for row in rows} == {DATE}
    summary = summarize(path, bin=10)
    assert (summary.known_seconds, summary.model_seconds, summary.labels) == (40, 40, ("groom", "rear"))
    assert [row["count"] for row in summary.bins if row["label"] == "groom"] == [1, None, 0, *[None] * 7, 1, None, 0]
    assert {row["path"] for row in summary.totals} == {clip.name} and not summary.transitions


def test_agreement_leaves_out_what_happened_in_a_gap(tmp_path):
    run(tmp_path / "e.csv", DATE)
    bouts = ["0,30,[scored]", "2,4,groom", "12,18,groom", "22,25,rear"]
    (tmp_path / "anna.csv").write_text("\n".join(["path,start,end,label", *(f"{CAMERA.name},{b}" for b in bouts)]))
    assert agreement(tmp_path / "anna.csv", tmp_path / "e.csv").to_dict()["behaviours"]["groom"]["f1"] == 1


@given(st.lists(st.tuples(st.integers(-50, 5000), st.integers(0, 4)), min_size=1, max_size=4), st.sampled_from(NAMES))
def test_wherever_runs_are_killed_only_what_was_written_is_known(runs, name):
    with tempfile.TemporaryDirectory() as folder:
        path, date, bouts, known = Path(folder, name), DATE, [], []
        for pause, written in runs:  # a negative pause is a recording that was piped in, or a clock that was set back
            date += pause + 0.123
            record = LiveRecord(path, [CAMERA])
            at = record.begin(date)
            record.add(CAMERA, [], (at, at), None, date - at)
            for start in (round(at + 5 * number, 3) for number in range(written)):
                bouts.append((start, round(start + 2, 3)))
                known.append((at, round(start + 3, 3)))
                record.add(CAMERA, [Event(*bouts[-1], "groom", 0.5)], known[-1], None, date - at)
        assert recorded(path) == (bouts, union(known))
        assert bouts == sorted(set(bouts)) and load_dataset(path).recordings[0].proposal


def test_each_region_of_a_killed_run_is_known_only_as_far_as_its_own_rows_say(tmp_path):
    left, right = (Clip(CAMERA.name, subject=name) for name in ("A1", "A2"))
    record = LiveRecord(path := tmp_path / "e.csv", [left, right])
    record.begin(DATE)
    record.add(left, [Event(1, 2, "groom", 0.5, "A1")], (0, 60), None, DATE)
    record.add(right, [], (0, 5), None, DATE)  # it has been grooming since
    assert {row["subject"]: row["known_seconds"] for row in summarize(path).totals} == {"A1": 60, "A2": 5}
    assert recorded(path)[1] == ((0, 5),)


def test_a_record_that_is_moved_away_takes_its_time_with_it(tmp_path):
    record = LiveRecord(path := tmp_path / "e.csv", [CAMERA])
    record.add(CAMERA, [Event(1, 2, "groom", 0.5)], (0, 10), None, DATE)
    path.rename(tmp_path / "monday.csv")
    record.add(CAMERA, [Event(11, 12, "groom", 0.5)], (0, 20), None, DATE)
    record.add(CAMERA, [], (0, 30), None, DATE)
    assert recorded(path) == ([(11, 12)], ((10, 30),))
    assert summarize(tmp_path / "monday.csv", path).known_seconds == 30


@pytest.mark.parametrize("columns", [["proposal"], ["proposal", "confidence", "started_at"]])
def test_gaps_stay_unknown_without_the_stamps(columns, tmp_path):
    run(path := tmp_path / "e.csv", DATE)
    rows = [{name: cell for name, cell in row.items() if name not in columns} for row in read_rows(path)]
    path.write_text("\n".join(map(",".join, [rows[0], *(row.values() for row in rows)])))
    (summarized,) = summarize(path, fully_annotated=True).recordings
    assert summarized.recording.known == ((0, 10), (20, 25))


def test_a_record_is_a_persons_only_up_to_its_last_correction(tmp_path):
    run(path := tmp_path / "e.csv", DATE)
    path.write_text(path.read_text().replace("rear", "groom"))
    run(path, DATE + 100)
    (recording,) = load_dataset(path).reviewed().recordings
    assert recording.scored == ((0, 10), (20, 25))
    summary = summarize(path)
    assert (summary.known_seconds, summary.model_seconds) == (40, 25)
    assert [row["count"] for row in summary.totals] == [3, 1]


def test_a_gap_stays_unknown_under_a_scored_bout(tmp_path):
    run(path := tmp_path / "e.csv", DATE)
    path.write_text(f"{path.read_text()}{CAMERA.name},0,26,[scored]\n")
    summary = summarize(path)
    assert (summary.known_seconds, summary.model_seconds) == (20, 4)


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8-sig", ";"), ("windows-1252", ","), ("utf-16", "\t")])
def test_rows_are_added_as_a_spreadsheet_has_saved_the_others(encoding, delimiter, tmp_path):
    run(path := tmp_path / "e.csv", DATE, label="lécher")
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(
        ["note", *row[::-1]] for row in csv.reader(path.read_text("utf-8").splitlines())
    )
    path.write_bytes(text.getvalue().rstrip().encode(encoding))
    run(path, DATE + 100, label="lécher")
    assert recorded(path) == TWO_RUNS and summarize(path).labels == ("lécher", "rear")


@pytest.mark.parametrize(("titles", "comma"), [("Cage 3; night\n\nsince,May\n", ","), ("sep=,\n", ","), ("", ", ")])
def test_a_record_with_titles_or_spaces_still_grows_by_the_clock(titles, comma, tmp_path):
    run(path := tmp_path / "e.csv", DATE)
    path.write_text(titles + path.read_text().replace(",", comma))
    run(path, DATE + 100, force=True)
    assert recorded(path) == TWO_RUNS


@pytest.mark.parametrize("refused", ["aw", "raw"], ids=["as Excel", "even to read"])
@pytest.mark.parametrize("name", NAMES)
def test_a_record_that_is_open_elsewhere_loses_nothing(name, refused, locked, tmp_path, caplog):
    run(path := tmp_path / name, DATE)
    locked[path] = refused
    run(path, DATE + 100)
    assert "open in another program" in caplog.text
    waiting = tmp_path / f"{name}.waiting.jsonl"
    assert recorded(waiting)[0] == TWO_RUNS[0][2:]
    left = waiting.read_bytes()
    locked.clear()
    for _ in range(2):  # the second time, as if killed between moving the rows and removing their file
        waiting.write_bytes(left)
        LiveRecord(path, [CAMERA]).close()
        assert recorded(path) == TWO_RUNS and not waiting.exists()
    assert sum(row["label"] == "rear" for row in read_rows(path)) == 2


def test_a_full_disk_leaves_no_half_row_and_loses_nothing_once_there_is_room(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    run(path := tmp_path / "e.csv", DATE)
    before, record = path.read_bytes(), LiveRecord(path, [CAMERA])
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        record.add(CAMERA, [Event(40, 41, "rear", 0.8)], (40, 42), None, DATE)
        with pytest.raises(OutputError, match="No space left"):
            record.close()
    assert path.read_bytes() == before
    record.close()
    assert recorded(path)[0] == [(2, 4), (22, 25), (40, 41)]


@pytest.mark.parametrize("name", NAMES)
def test_a_record_and_other_files_do_not_replace_each_other_unasked(name, tmp_path):
    timeline = Timeline(Clip("a.mp4"), (Event(1, 2, "rear", 0.5),), ("rear",), 0, 3, 1, np.empty((0, 0)))
    write_events(path := tmp_path / name, [timeline])
    with pytest.raises(OutputError, match="no live record"):
        run(path, DATE)
    run(path, DATE, force=True)
    with pytest.raises(OutputError, match="record of a live source"):
        write_events(path, [timeline])
    assert recorded(path)[0] == [(2, 4), (22, 25)]


@pytest.mark.parametrize("name", ["e.vtt", "e.eaf", "e.boris", "e"])
def test_a_format_that_cannot_grow_is_refused(name, tmp_path):
    with pytest.raises(SettingError, match=r"\.csv, \.tsv or \.jsonl"):
        LiveRecord(tmp_path / name, [CAMERA])
