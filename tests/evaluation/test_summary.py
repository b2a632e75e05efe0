import json
import sys
from dataclasses import replace

import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from report.samples import timeline
from sklearn.exceptions import NotFittedError

from kinelex import Clip, Event, KinelexError, Recognizer, compare, load_dataset, summarize
from kinelex.cli import main
from kinelex.datasets import write_budget, write_events
from kinelex.errors import DataError, SettingError
from kinelex.types import Events

pytestmark = pytest.mark.filterwarnings("error")
FOUND = [(5.0, 15.0, "x", 0.9), (25.0, 40.0, "x", 0.9), (50.0, 60.0, "y", 0.9)]


def cells(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_shares_are_of_known_time_and_unknown_bins_have_no_figures(table):
    rows = "a,10,30,[scored]", "a,70,80,[scored]", "a,12,14,x", "a,18,24,x", "a,26,26,y", "a,72,73,y"
    summary = summarize(table("1.csv", *rows), bin="20s")
    figures = "label", "count", "seconds", "fraction", "mean_bout", "latency"
    assert cells(summary.totals, *figures) == [("x", 2, 8, 0.266667, 4, 2), ("y", 2, 1, 0.033333, 0.5, 16)]
    assert cells(summary.bins[::2], "bin_start", "count", "seconds", "fraction") == [
        (10, 2, 4, 0.4),
        (20, 0, 4, 0.4),
        (40, None, None, None),
        (60, 0, 0, 0),
    ]
    assert cells(summary.transitions, "from", "to", "count", "share") == [("x", "x", 1, 0.5), ("x", "y", 1, 0.5)]


def test_latency_counts_from_the_videos_start_where_no_start_was_marked(table):
    assert summarize(table("1.csv", "a,12,14,x", "a,18,24,x")).totals[0]["latency"] == 12


@pytest.mark.parametrize("how", ["files", "folder", "memory"])
def test_the_person_wins_where_both_cover_a_moment(table, tmp_path, how):
    person = table("anna.csv", "a.mp4,0,30,[scored]", "a.mp4,2,4,y", "a.mp4,28,30,x")
    line = timeline(tmp_path / "a.mp4", FOUND, end=100.0, labels=("x", "y"))
    write_events(tmp_path / "events.csv", [line])
    data = {"files": [tmp_path / "events.csv", person], "folder": [tmp_path], "memory": [person, Events(line)]}[how]
    summary = summarize(*data)
    assert cells(summary.totals, "label", "count", "seconds", "fraction") == [("x", 1, 12, 0.12), ("y", 2, 12, 0.12)]
    assert summary.model_seconds == 70 and "70.0%" in summary.headline()


def test_events_beyond_the_part_that_was_reviewed_still_count_as_the_models(tmp_path):
    write_events(path := tmp_path / "events.csv", [timeline(tmp_path / "a.mp4", FOUND, end=100.0)])
    path.write_text(path.read_text() + "a.mp4,0,30,[scored]\n")
    summary = summarize(path)
    assert cells(summary.totals, "count", "seconds", "model_seconds") == [(2, 25, 70), (1, 10, 70)]


def test_people_merge_unless_they_differ(table):
    first, other = table("1.csv", "a,0,9,[scored]", "a,1,2,x"), table("2.csv", "a,0,9,[scored]", "a,3,5,y")
    assert cells(summarize(first, other, first).totals, "count", "seconds") == [(1, 1), (1, 2)]
    with pytest.raises(DataError, match="score 'x' differently"):
        summarize(first, table("3.csv", "a,0,9,[scored]", "a,1,3,x"))


def test_each_subject_has_its_rows_transitions_and_columns(table, tmp_path):
    rows = "a,0,10,[scored],", "a,1,2,x,male", "a,2,3,y,female", "a,4,6,x,male"
    summary = summarize(table("1.csv", *rows, header="path,start,end,label,subject"))
    assert cells(summary.totals, "subject", "seconds") == [("male", 3), ("male", 0), ("female", 0), ("female", 1)]
    assert cells(summary.transitions, "subject", "from", "to") == [("male", "x", "x")]
    cages = [
        Clip(tmp_path / "a.mp4", crop=(x, 0, 9, 9), subject=name, details=(("treatment", dose),))
        for x, name, dose in ((0, "A1", "saline"), (9, "A2", "drug"))
    ]
    lines = [timeline(cages[0], FOUND, end=100.0, labels=("x", "y")), timeline(cages[1], labels=("x", "y"))]
    files = [write_events(tmp_path / f"events.{suffix}", lines) for suffix in ("csv", "jsonl", "boris", "eaf")]
    for data in ([lines], *files):
        found = cells(summarize(*data).totals[::2], "subject", "treatment", "seconds")
        assert found == [("A1", "saline", 25), ("A2", "drug", 0)]


def test_recordings_unlike_the_training_data_stay_flagged(tmp_path):
    lines = [replace(timeline(tmp_path / "a.mp4"), unlike="scene"), timeline(tmp_path / "b.mp4", FOUND, end=99.0)]
    for data in ([lines], *(write_events(tmp_path / name, lines) for name in ("events.csv", "events.eaf"))):
        summary = summarize(*data)
        assert {row["path"][-5:]: row["unlike"] for row in summary.totals} == {"a.mp4": "scene", "b.mp4": None}
        assert "1 recording unlike" in " ".join(summary.notes)


def test_subjects_keep_their_own_scored_time_and_the_columns_that_never_vary(table):
    rows = (
        "a,0,10,[scored],m,,",
        "a,10,30,[scored],f,,",
        "a,0,5,[scored],idle,,",
        "a,1,2,x,m,low,good",
        "a,3,4,x,m,low,",
    )
    summary = summarize(table("1.csv", *rows, "a,11,12,x,f,high,", header="path,start,end,label,subject,share,remark"))
    assert cells(summary.totals, "subject", "fraction", "share_") == [
        ("m", 0.2, "low"),
        ("f", 0.05, "high"),
        ("idle", 0, None),
    ]
    assert "remark" not in summary.totals[0]


@given(st.lists(st.floats(0, 100).map(lambda time: round(time, 2)), unique=True, min_size=2), st.floats(3, 200))
def test_bins_are_those_of_detect_and_add_up(tmp_path_factory, times, size):
    edges = sorted(times)
    events = [
        (start, end, "xy"[i % 2], 0.5) for i, (start, end) in enumerate(zip(edges[::2], edges[1::2], strict=False))
    ]
    line, path = timeline("a.mp4", events, end=100.0, labels=("x", "y")), tmp_path_factory.getbasetemp() / "budget.csv"
    write_budget(path, [line], size)
    summary, columns = summarize(line, bin=size), ["bin_start", "bin_end", "count", "seconds"]
    np.testing.assert_allclose(summary.to_frame()[columns], pandas.read_csv(path)[columns], atol=1e-9)
    assert summary.to_frame().seconds.sum() == pytest.approx(sum(end - start for start, end, *_ in events), abs=0.05)


def test_the_command_writes_tables_and_spares_annotations(table, tmp_path, capsys):
    data, other = table("1.csv", "a,0,9,[scored]", "a,1,2,=x", "a,3,4,=x"), table("2.csv", "a,1,2,y")
    command = ["summarize", str(data), "--json", "--bin", "5s", "--transitions", str(tmp_path / "next.csv"), "-o"]
    for _ in range(2):
        assert main([*command, str(tmp_path / "out.csv")]) == 0
        assert json.loads(capsys.readouterr().out)["behaviours"]["=x"]["count"] == 2
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == "a,0.0,5.0,'=x,2,2.0,0.4,1.0,1.0,5.0,0.0"
    assert (tmp_path / "next.csv").read_text().splitlines()[1] == "a,'=x,'=x,1,1.0"
    for precious in (data, other):
        before = precious.read_text()
        assert main([*command, str(precious)]) == 1 and precious.read_text() == before


def test_events_and_probabilities_give_tables(monkeypatch):
    line = replace(timeline("a.mp4", FOUND, labels=("x", "y")), start=1.0, probabilities=np.eye(2))
    assert Events(line) == list(line.events) and Events(line).to_frame().end.tolist() == [15, 40, 60]
    assert line.probabilities_frame().y.to_dict() == {1.0: 0, 1.5: 1}
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(KinelexError, match="pip install pandas"):
        line.to_frame()


def test_wrong_calls_elsewhere_get_our_own_error_too():
    with pytest.raises(NotFittedError) as caught:
        Recognizer().detect("a.mp4")
    assert isinstance(caught.value, KinelexError)
    rows = pandas.DataFrame({"path": ["a.mp4"], "label": ["x"]})
    for call in (
        lambda: Recognizer().predict(None),
        lambda: Recognizer().timelines(rows),
        lambda: compare(Recognizer(), rows),
        lambda: load_dataset(rows, labels=3),
        lambda: load_dataset(rows, columns="label"),
        lambda: Clip("a.mp4", start="1:00"),
    ):
        with pytest.raises(SettingError):
            call()


def test_wrong_input_gets_our_own_error(table):
    good = table("1.csv", "a,1,5,x")
    for size in (0, -1, "soon", float("nan"), [1]):
        with pytest.raises(KinelexError):
            summarize(good, bin=size)
    with pytest.raises(KinelexError, match="no bins"):
        summarize(good).to_frame("bins")
    with pytest.raises(DataError, match="--fps"):
        summarize(table("a.csv", "0,1", "1,0", "2,1", header="frame,groom"))


def test_a_plain_list_of_events_keeps_its_subjects_apart():
    summary = summarize([Event(0, 4, "x", 0.9, "A1"), Event(2, 5, "x", 0.9, "A2")])
    assert cells(summary.totals, "subject", "seconds") == [("A1", 4), ("A2", 3)]
    assert not summary.transitions


def test_a_recording_that_could_not_be_read_is_named():
    lines = [timeline("a.mp4", FOUND, end=100.0), timeline("b.mp4", end=0.0, error="no video stream")]
    assert "'b.mp4' could not be read to the end" in " ".join(summarize(lines).notes)
