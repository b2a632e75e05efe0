import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from kinelex.datasets import event_paths, event_record, load_dataset, totals, write_budget, write_events, write_scores
from kinelex.errors import OutputError, SettingError
from kinelex.types import Clip, Event, Timeline

ODD = ["<script>", "a&b", "$x$", "=1+1", "'=2", "-->", "走る", 'say "a, b"']


def timeline(video, *events, crop=None):
    scores = np.array([[0.25, 0.75], [1, 0]], np.float32)
    found = tuple(Event(*event, 0.5) for event in events)
    return Timeline(Clip(video, crop=crop), found, ("run", "sit"), 0.0, 10.0, 6.0, scores)


def lines(path):
    return Path(path).read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("crop", [None, (0, 0, 16, 16)])
@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".json", ".eaf", ".boris"])
def test_events_read_back(put, bouts, suffix, crop):
    video = str(put("=v/a&b 走%20.mp4"))
    events = [(0.0, 1.234, "run"), (1.234, 3.0, "run"), (2.0, 4.0, "run"), (9.0, 10.0, "sit")]
    events += [(5 + i / 2, 8.875, label) for i, label in enumerate(ODD)]
    for output in (f"out/e{suffix}", f"e{suffix}"):
        write_events(output, [timeline(video, *events, crop=crop)])
        dataset = load_dataset(output)
        assert bouts(dataset) == [(video, *event) for event in sorted(events)]
        assert dataset.clips[0].crop == crop
        assert not dataset.missing


def test_csv_holds_no_formula(put):
    write_events("e.csv", [timeline("@a.mp4", (1, 2, "=1+1"))])
    header, row = lines("e.csv")
    assert header == "path,start,end,label,confidence,proposal"
    assert row.startswith("'@a.mp4,1.0,2.0,'=1+1,0.5,read_0-10000ms_")


def test_event_record():
    record = event_record(Clip("a.mp4"), Event(np.float64(1.00004), 2, "run", np.float32(0.9)))
    assert json.dumps(record) == '{"path": "a.mp4", "start": 1.0, "end": 2.0, "label": "run", "confidence": 0.9}'


def test_webvtt(put):
    write_events("e.vtt", [timeline("a.mp4", (59.9996, 3661.5, "<b>&-->\n\nx"))])
    assert lines("e.vtt") == ["WEBVTT", "", "00:01:00.000 --> 01:01:01.500", "&lt;b&gt;&amp;--&gt; x"]


def test_overlaps_get_their_own_elan_tier(put):
    write_events("e.eaf", [timeline("a.mp4", (0, 2, "run"), (1, 3, "run"), (2, 4, "run"))])
    tiers = ElementTree.parse("e.eaf").iterfind("TIER")
    assert {tier.get("TIER_ID"): len(tier) for tier in tiers} == {"run": 2, "run 2": 1, "sit": 0, "[scored]": 0}


def test_a_project_has_an_observation_for_each_recording(put):
    write_events("e.boris", [timeline(put("x/a.mp4"), (1, 2, "run")), timeline(put("y/a.mp4"))])
    observations = json.loads(lines("e.boris")[0])["observations"]
    assert {name: entry["file"]["1"] for name, entry in observations.items()} == {"a": ["x/a.mp4"], "a-2": ["y/a.mp4"]}
    assert observations["a"]["media_info"]["fps"] == {"x/a.mp4": 25}


def test_a_file_for_each_recording(put):
    timelines = [timeline(name) for name in ("x/a.mp4", "y/A.avi", "a-2.mp4")]
    paths = event_paths("e.vtt", [line.clip for line in timelines])
    assert [path.name for path in paths] == ["e.a.vtt", "e.A-3.vtt", "e.a-2.vtt"]
    write_events("e.vtt", timelines)
    assert sorted(Path().iterdir()) == sorted(paths)


@pytest.mark.parametrize("name", ["e.eaf", "e.boris"])
def test_corrections_are_kept_without_force(put, name):
    put(name, "corrected")
    with pytest.raises(OutputError, match="--force"):
        write_events(name, [timeline("a.mp4")])
    assert lines(name) == ["corrected"]
    write_events(name, [timeline("a.mp4")], force=True)
    assert lines(name) != ["corrected"]


def test_a_table_of_labelled_clips_is_kept_without_force(put):
    put("clips.csv", "path,label\na.mp4,run\n")
    with pytest.raises(OutputError, match="--force"):
        write_events("clips.csv", [timeline("a.mp4")])
    assert lines("clips.csv")[1] == "a.mp4,run"


def test_unknown_extension():
    with pytest.raises(SettingError, match=r"\.boris"):
        event_paths("e.doc", [])


def test_budget_scores_and_totals(put):
    timelines = [timeline("a.mp4", (1, 2, "run"), (5, 8, "run"))]
    write_budget("b.csv", timelines, 6)
    assert lines("b.csv") == [
        "path,bin_start,bin_end,label,count,seconds,fraction",
        "a.mp4,0.0,6.0,run,2,2.0,0.3333",
        "a.mp4,0.0,6.0,sit,0,0.0,0.0",
        "a.mp4,6.0,10.0,run,0,2.0,0.5",
        "a.mp4,6.0,10.0,sit,0,0.0,0.0",
    ]
    write_scores("s.csv", timelines)
    assert lines("s.csv") == ["path,start,end,run,sit", "a.mp4,0.0,6.0,0.25,0.75", "a.mp4,6.0,10.0,1.0,0.0"]
    assert totals(timelines) == [
        {"label": "run", "count": 2, "total": 4, "mean": 2, "first": 1},
        {"label": "sit", "count": 0, "total": 0, "mean": None, "first": None},
    ]


def test_writers_import_nothing_heavy():
    code = (
        "import sys; from kinelex.datasets import write_events, write_budget;"
        "print(sorted({'openpyxl', 'sklearn', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
