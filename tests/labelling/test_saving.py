"""Labels reach the disk, and nothing that happens to the table loses one."""

import csv
import errno
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinelex import Clip, Labeller, load_dataset
from kinelex.errors import DataError, OutputError, SettingError
from kinelex.types import Crop


@pytest.fixture(scope="module")
def video(days):
    return days[0].clip.path


def bouts(table):
    return [(b.start, b.end, b.label) for recording in load_dataset(table).recordings for b in recording.bouts]


def rows(table):
    with table.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def full_disk(_):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_the_table_is_ordinary_data(labeller_of, table, video):
    labeller = labeller_of()
    labeller.mark(Clip(video, 2, 6), [(1, 3, "=1+1"), (4, 4, "tap"), (5, 6, "Walk")])
    labeller.mark(Clip(video, 6, 8), [(6, 7, "walk ")])
    labeller.skip(Clip(video, 10, 12))
    (recording,) = load_dataset(table).recordings
    assert recording.scored == ((2, 8),)
    assert bouts(table) == [(2, 3, "=1+1"), (4, 4, "tap"), (5, 7, "Walk")]
    assert "'=1+1" in table.read_text()
    assert labeller_of().all_marks()[0][1].seen == ((2, 8), (10, 12))


_TIMES = st.tuples(st.integers(0, 11), st.integers(1, 6)).map(lambda pair: (pair[0], pair[0] + pair[1]))
_EDITS = st.tuples(st.sampled_from(["mark", "fill", "add", "forget", "undo"]), _TIMES, _TIMES, st.sampled_from("ab"))


@given(st.lists(_EDITS, max_size=7))
def test_edits_do_what_they_would_to_an_array_of_seconds(tmp_path_factory, video, edits):
    table = tmp_path_factory.mktemp("edits") / "labels.csv"
    labeller, states = Labeller(video, table, n_jobs=1), [np.zeros((3, 20), bool)]
    for kind, (start, end), (first, last), label in edits:
        state, lane, clip = states[-1].copy(), 1 + "ab".index(label), Clip(video, start, end)
        first, last = max(first, start), min(last, end)
        inside = [(first, last, label)] if first < last else []
        if kind == "undo":
            if len(states) > 1:
                labeller.undo()
                states.pop()
            continue
        if kind == "add":
            edit = labeller.add_bout(video, (start, end, label))
            state[[0, lane], start:end] = True
        elif kind == "forget":
            edit = labeller.forget(clip)
            state[:, start:end] = False
        else:
            edit = labeller.mark(clip, inside, replace=kind == "mark")
            if kind == "mark":
                state[:, start:end] = False
            state[lane, first:last] |= ~state[0, first:last]
            state[0, start:end] = True
        if edit:
            states.append(state)
    marks = Labeller(video, table, n_jobs=1).all_marks()[0][1]
    stored = [[any(a <= t < b for a, b in marks.of(label)) for t in range(20)] for label in ("[scored]", "a", "b")]
    assert stored == states[-1].tolist()


def test_a_spreadsheet_that_saves_an_older_copy_keeps_its_edits_and_loses_no_label(labeller_of, table, video):
    labeller = labeller_of()
    labeller.mark(Clip(video, 0, 4), [(1, 2, "wave"), (3, 3.5, "slip")])
    opened = [row | {"Notes": "sure"} for row in rows(table) if row["label"] != "slip"]
    labeller.mark(Clip(video, 8, 12), [(9, 10, "kick")])
    lines = [opened[0], *(row.values() for row in opened)]
    text = "\r\n".join(";".join(line) for line in lines).replace(".0000", ",0")
    table.write_text(text, encoding="utf-8-sig")
    labeller_of().mark(Clip(video, 20, 22), [(20, 21, "jump")])
    assert bouts(table) == [(1, 2, "wave"), (9, 10, "kick"), (20, 21, "jump")]
    assert [row["label"] for row in rows(table) if row["Notes"]] == ["[scored]", "wave"]


def test_a_copy_from_before_the_first_label_loses_none(labeller_of, table, video):
    labeller = labeller_of(labels=["wave"])
    empty = table.read_text()
    labeller.mark(Clip(video, 0, 4), [(1, 2, "wave")])
    table.write_text(empty)
    labeller.store.refresh()
    assert bouts(table) == [(1, 2, "wave")]


def test_other_videos_and_columns_stay(labeller_of, table, video):
    table.write_text(f"Video,Onset (ms),Duration (ms),Behaviour,Person\ngone.mp4,0,500,a,x\n{video},1000,500,a,y\n")
    labeller_of().mark(Clip(video, 4, 5))
    found = [(row["path"][-8:], float(row["start"]), float(row["end"]), row["Person"]) for row in rows(table)]
    assert found == [("gone.mp4", 0, 0.5, "x"), ("day1.mp4", 1, 1.5, "y"), ("day1.mp4", 4, 5, "y")]


@pytest.mark.parametrize(
    "text",
    [
        "name,age\nx,1\n",
        "path,start,end,label,confidence\nx.mp4,0,1,a,0.5\n",
        "path,start frame,end frame,label\nx.mp4,0,10,a\n",
        "path,start,end,label\nx.mp4,soon,1,a\n",
    ],
)
def test_a_table_that_cannot_be_written_back_is_left_alone(labeller_of, table, video, text):
    running = labeller_of()
    table.write_text(text)
    for act in (labeller_of, lambda: running.mark(Clip(video, 0, 1))):
        with pytest.raises(DataError):
            act()
    assert table.read_text() == text


def test_a_full_disk_is_an_error_and_harms_nothing(labeller_of, table, video, monkeypatch):
    labeller = labeller_of()
    labeller.mark(Clip(video, 0, 4), [(1, 2, "wave")])
    with monkeypatch.context() as patch, pytest.raises(OutputError, match="No space"):
        patch.setattr(os, "fsync", full_disk)
        labeller.mark(Clip(video, 0, 8), [(5, 6, "kick")])
    assert bouts(table) == labeller.all_marks()[0][1].bouts == [(1, 2, "wave")]
    labeller.mark(Clip(video, 8, 9), [(8, 9, "jump")])
    assert bouts(table) == [(1, 2, "wave"), (8, 9, "jump")]


def test_a_deleted_table_comes_back_while_in_use_and_else_is_a_fresh_start(labeller_of, table, video):
    labeller = labeller_of()
    labeller.mark(Clip(video, 0, 4), [(1, 2, "wave")])
    table.unlink()
    labeller.store.refresh()
    assert bouts(table) == [(1, 2, "wave")]
    table.unlink()
    assert not labeller_of().behaviours


_WRITER = """
import sys, time
from kinelex import Labeller
video, table, label = sys.argv[1:]
labeller = Labeller(video, table, n_jobs=1)
for number in range(1000):
    labeller.add_bout(video, (number / 50, number / 50 + 0.01, label))
    print(number, flush=True)
    time.sleep(0.01)
"""


def test_two_processes_that_are_killed_lose_nothing_that_they_had_saved(table, video):
    writers = {
        label: subprocess.Popen([sys.executable, "-c", _WRITER, video, table, label], stdout=subprocess.PIPE)
        for label in "ab"
    }
    for writer in writers.values():
        assert all(writer.stdout.readline() for _ in range(15))
    for writer in writers.values():
        writer.kill()
    saved = {label: 15 + len(writer.communicate()[0].split()) for label, writer in writers.items()}
    marks = Labeller(video, table).all_marks()[0][1]
    assert all(count <= len(marks.of(label)) <= count + 1 for label, count in saved.items())


@pytest.mark.parametrize(
    "bout", [(0, 1, "wave"), (12, 11, "wave"), (10, 11, "[Scored]"), (10, 11, " "), (np.nan, 11, "a")]
)
def test_a_wrong_mark_is_refused(labeller_of, table, video, bout):
    with pytest.raises(SettingError):
        labeller_of().mark(Clip(video, 10, 14), [bout])
    assert not table.exists()


def test_annotations_are_a_start_that_overwrites_nothing(labeller_of, footage, table, video):
    labeller = labeller_of()
    labeller.mark(Clip(video, 0, 6), [(0, 1, "mine")])
    data = load_dataset(footage.bouts, fully_annotated=True)
    assert labeller.start_from(data) and not labeller.start_from(data)
    assert sum(tally.bouts for tally in labeller.tallies().values()) == 15
    labeller.rename("mine", "Kick")
    assert (0, 1, "kick") in bouts(table) and "mine" not in labeller.behaviours


def test_a_bout_with_times_between_frames_is_removed_whole(labeller_of, table, video):
    table.write_text(f"path,start,end,label\n{video},{10 / 3},{14 / 3},walk\n")
    labeller = labeller_of()
    labeller.remove_bout(video, labeller.all_marks()[0][1].bouts[0])
    labeller.add_bout(video, (1 / 30, 5 / 3, "walk"))
    labeller.add_bout(video, (1, 2, "walk"), instead_of=(1 / 30, 5 / 3, "Walk"))
    labeller.add_bout(video, (22 / 3, 22 / 3, "tap"))
    labeller.remove_bout(video, (22 / 3, 22 / 3, "tap"))
    assert bouts(table) == [(1, 2, "walk")]


def test_a_hunt_for_a_point_event_leaves_a_table_that_can_be_read(labeller_of, table, video):
    labeller_of(labels=["tap", "walk"]).sort("tap", [(Clip(video, 2, 4), [(3, 3)])])
    assert bouts(table) == [(3, 3, "tap")]
    assert load_dataset(table).recordings[0].scored == ((2.5, 3.5),)


def test_a_hunt_adds_nothing_to_time_that_was_scored_meanwhile(labeller_of, table, video):
    labeller = labeller_of(labels=["wave", "walk"])
    labeller_of().mark(Clip(video, 0, 3))
    labeller.sort("wave", [(Clip(video, 1, 5), [(2, 4)])])
    assert bouts(table) == [(3, 4, "wave")]


def test_a_first_label_is_saved_when_it_is_tried_again(labeller_of, table, video, monkeypatch):
    labeller = labeller_of()
    with monkeypatch.context() as patch, pytest.raises(OutputError, match="No space"):
        patch.setattr(os, "fsync", full_disk)
        labeller.mark(Clip(video, 0, 4), [(1, 2, "wave")], replace=False)
    assert labeller.mark(Clip(video, 0, 4), [(1, 2, "wave")], replace=False)
    assert bouts(table) == [(1, 2, "wave")]


def test_renaming_keeps_notes_and_may_change_only_the_case(labeller_of, table, video):
    table.write_text(f"path,start,end,label,note\n{video},1,2,walk,sure\n{video},2,3,walk,limps\n")
    labeller = labeller_of()
    labeller.rename("walk", "run")
    labeller.rename("run", "Run")
    assert [(row["label"], row["note"]) for row in rows(table)] == [("Run", "sure"), ("Run", "limps")]
    assert labeller.behaviours == ["Run"]


def test_renaming_a_region_keeps_its_further_columns(labeller_of, table, video):
    labeller, crop = labeller_of([video]), Crop(0, 0, 80, 80)
    labeller.set_regions({"left": crop})
    table.write_text(f'path,start,end,label,crop,subject,group,note\n{video},1,2,walk,"{crop}",left,litter 1,sure\n')
    labeller.set_regions({"cage": crop})
    labeller.add_bout(labeller.views[0].clip, (5, 6, "walk"))
    assert {(row["subject"], row["group"]) for row in rows(table)} == {("cage", "litter 1")}
    assert [row["note"] for row in rows(table)] == ["sure", "", ""]


def test_undo_follows_renames(labeller_of):
    labeller = labeller_of()
    clip = labeller.views[0].clip
    added = labeller.add_bout(clip, (1, 2, "walk"))
    removed = labeller.remove_bout(clip, (1, 2, "walk"))
    labeller.rename("walk", "trot")
    labeller.undo(removed)
    labeller.rename("trot", "run")
    assert labeller.all_marks()[0][1].bouts == [(1, 2, "run")]
    labeller.rename("run", "dash")
    labeller.undo()
    labeller.undo(added)
    assert not labeller.all_marks()[0][1].known


def test_undo_takes_nothing_from_a_merged_behaviour(labeller_of):
    labeller = labeller_of()
    clip = labeller.views[0].clip
    edits = [labeller.add_bout(clip, bout) for bout in [(1, 3, "walk"), (2, 4, "run"), (5, 6, "jump")]]
    labeller.rename("walk", "run")
    for edit in edits[:2]:
        with pytest.raises(SettingError, match="merged"):
            labeller.undo(edit)
    labeller.undo(edits[2])
    assert labeller.all_marks()[0][1].bouts == [(1, 4, "run")]


def test_a_hunts_answers_follow_a_rename_but_not_a_merge(labeller_of):
    labeller = labeller_of(labels=["walk", "jump"])
    labeller.sort("walk", [(Clip(labeller.views[0].clip.source, 1, 3), [])])
    labeller.rename("walk", "run")
    assert labeller.all_marks()[0][1].intervals == {"[not] run": [(1, 3)]}
    labeller.rename("run", "jump")
    assert not labeller.all_marks()[0][1].intervals
