import datetime
import math
import zipfile

import openpyxl
import pytest

from kinelex.datasets import load_dataset, parse_duration, text
from kinelex.datasets.tables import sheets
from kinelex.errors import DataError, SettingError

HEADER = "path,start,end,label\n"
CLEAN = HEADER + "a.mp4,1.5,3,café\na.mp4,4,6.25,walk\n"
EXPECTED = [("a.mp4", 1.5, 3, "café"), ("a.mp4", 4, 6.25, "walk")]
FORMS = {
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")},
    "decimal commas": "sep=;\nVideo;From;To;Behaviour\na.mp4;1,5;3;café\n;;;\na.mp4;4;6,25;walk\n",
    "title": "Study 3, cage 2\r\rFile\tOnset\tOffset\tClass\ra.mp4\t1.5\t3\tcafé\ra.mp4\t4\t6.25\twalk",
    "clocks": HEADER + 'a.mp4,"00:00:01,500",0:03,cafe\u0301\nA.MP4,4 s,0:06.25, walk \n',
    "duration": "path,start_ms,Duration (ms),label\na.mp4,1500,1500,café\na.mp4,4000,2250,walk\n",
    "unit row": HEADER + ",ms,ms,\na.mp4,1500,3000,café\na.mp4,4000,6250,walk\n",
    "evident ms": HEADER + "a.mp4,1500,3000,café\na.mp4,4000,6250,walk\n",
    "other computer": CLEAN.replace("a.mp4", "C:\\Users\\ann\\a.mp4"),
    "no path": "start,end,label\n1.5,3,café\n4,6.25,walk\n",
    "audacity": "Cage 2\n1.5\t3\tcafé\n\\\t100.0\t900.0\n4\t6,25\twalk\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_bouts(put, bouts, form):
    put("a.mp4")
    dataset = load_dataset(put("a.txt", FORMS[form]))
    assert bouts(dataset) == EXPECTED
    assert dataset.recordings[0].scored == ((1.5, 6.25),)
    assert not dataset.missing


def test_workbook_with_time_cells(put, bouts):
    put("a.mp4")
    book = openpyxl.Workbook()
    book.active.append(["My study"])
    book.active.append(["Video", "Start", "End", "Type", "Person"])
    book.active.append(["a.mp4", datetime.time(0, 0, 1, 500_000), datetime.time(0, 3), "café", 7.0])
    book.active["C3"].number_format = "h:mm"
    book.active.append(["a.mp4", 4, datetime.timedelta(seconds=6.25), "walk", 7])
    book.create_sheet("Notes").append(["filmed in May"])
    book.save("t.xlsx")
    dataset = load_dataset("t.xlsx")
    assert bouts(dataset) == EXPECTED
    assert dataset.groups == ["7"]


@pytest.mark.parametrize("header", [HEADER, "path,Start frame,End frame,label\n"])
def test_frames(put, bouts, header):
    put("a.mp4")
    dataset = load_dataset(put("t.csv", header + "a.mp4,25,75,x\na.mp4,100,200,y\n"))
    assert bouts(dataset) == [("a.mp4", 1, 3, "x"), ("a.mp4", 4, 8, "y")]
    assert any("as frames" in note for note in dataset.notes) == (header == HEADER)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a.mp4,100,200,x", "outside a.mp4, which lasts 10 s"),
        ("a.mp4,8,7,x", "end .* before the start"),
        ("a.mp4,-1,7,x", "before the video"),
        ("a.mp4,soon,7,x", "'soon' is not a time"),
        ("a.mp4,nan,7,x", "'nan' is not a time"),
        ('a.mp4,"1,234",7,x', "may mean 1234 or 1.234"),
        ("a.mp4,7,5,8,5,x", "more cells than the header"),
        ("a.mp4,7,8,", "label is empty"),
        ("a.mp4,7,8,#N/A", "spreadsheet error"),
        (",7,8,x", "path is empty"),
        ("a.mp4,,,x", "start is empty"),
        ("a.mp4,0,,walk", "no end"),
        ('a.mp4,7,8,"x\na.mp4,8,9,y', "quotation mark"),
    ],
)
def test_a_bad_row_is_named(put, row, message):
    put("a.mp4")
    with pytest.raises(DataError, match=f"t.csv, row 4: .*{message}"):
        load_dataset(put("t.csv", CLEAN + row))


def test_many_faults_are_capped(put):
    with pytest.raises(DataError, match=r"(?s)row 2:.*row 11:.*and 20 more"):
        load_dataset(put("t.csv", HEADER + "a.mp4,x,1,walk\n" * 30))


def test_points_open_ends_and_small_overruns(put, bouts):
    put("a.mp4")
    dataset = load_dataset(put("t.csv", HEADER + "a.mp4,1,1,x\na.mp4,2,,y\na.mp4,9,10.3,z\n"))
    assert [bout[1:3] for bout in bouts(dataset)] == [(1, 1), (2, math.inf), (9, pytest.approx(10))]


def test_choosing_labels_keeps_the_scored_time(put, bouts):
    put("a.mp4")
    dataset = load_dataset(put("t.csv", CLEAN), labels=["WALK"])
    assert bouts(dataset) == EXPECTED[1:]
    assert dataset.recordings[0].scored == ((1.5, 6.25),)
    assert load_dataset("t.csv", fully_annotated=True).recordings[0].scored == ((0, math.inf),)
    with pytest.raises(DataError, match="no label 'run'; the data has 'café', 'walk'"):
        load_dataset("t.csv", labels=["run"])


def test_each_crop_is_a_recording(put):
    put("a.mp4")
    put("t.csv", "path;start;end;label;crop\na.mp4;1;2;x;0,0,16,16\na.mp4;1;2;x;\n")
    dataset = load_dataset("t.csv", crop=(16, 0, 16, 16))
    assert [clip.crop for clip in dataset.clips] == [(0, 0, 16, 16), (16, 0, 16, 16)]
    assert dataset.summary()["videos"] == 1


def test_clip_table(put):
    put("data/v/cafe\u0301.mp4"), put("data/v/b.mp4")
    rows = "v\\café.mp4,Walk,Ann,train\nv/b.mp4,walk ,ann,Test\nv/c.mp4,walk,ann,test\n"
    dataset = load_dataset(put("data/t.csv", "File,Verhalten,Subject,split\n" + rows), columns={"label": "verhalten"})
    assert [clip.source for clip in dataset.clips[:2]] == ["data/v/cafe\u0301.mp4", "data/v/b.mp4"]
    assert [example.split for example in dataset.examples] == ["train", "test", "test"]
    assert "data/t.csv, row 4" in dataset.missing[0][1]
    assert dataset.summary() == {
        "kind": "clips",
        "labels": {"walk": 3},
        "groups": ["ann"],
        "subjects": [],
        "bouts": 0,
        "videos": 3,
        "missing_videos": ["v/c.mp4"],
        "notes": [],
    }


def test_unknown_time_columns_do_not_make_a_clip_table(put):
    put("t.csv", CLEAN.replace("start,end", "Beginn,Ende"))
    with pytest.raises(DataError, match="--columns start="):
        load_dataset("t.csv")
    assert load_dataset("t.csv", columns={"start": "Beginn", "end": "Ende"}).summary()["bouts"] == 2


def test_a_recording_is_in_one_group(put):
    with pytest.raises(DataError, match="never split"):
        load_dataset(put("t.csv", "path,start,end,label,group\na.mp4,1,2,x,g\na.mp4,3,4,x,h\n"))


def test_an_unreadable_video_does_not_raise(put, bouts):
    put("a.mp4", b"not a video")
    assert bouts(load_dataset(put("t.csv", CLEAN))) == EXPECTED


def test_a_url_is_never_a_source(put):
    dataset = load_dataset(put("t.csv", "path,label\nrtsp://ann:secret@camera.invalid/a.mp4,x\n"))
    assert "network address" in dataset.missing[0][1]
    assert dataset.clips[0].source.startswith("./")
    assert "secret" not in repr(dataset)


def test_a_namesake_does_not_stand_in_for_a_missing_video(put):
    put("v/run/1.mp4"), put("v/walk/2.mp4"), put("v/day.mp4")
    rows = "walk/1.mp4,x\nD:/old/2.mp4,x\ncam1/day.mp4,x\ncam2/day.mp4,x\n"
    dataset = load_dataset(put("t.csv", "path,label\n" + rows), videos="v")
    assert dataset.summary()["missing_videos"] == ["walk/1.mp4", "cam2/day.mp4"]
    assert dataset.clips[1].source == "v/walk/2.mp4"


@pytest.mark.parametrize(("module", "limit"), [(text, "MAX_BYTES"), (text, "MAX_CELLS"), (sheets, "MAX_ROWS")])
def test_limits(put, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(DataError, match=r"more than 2 .* the limit"):
        load_dataset(put("t.csv", CLEAN))


def test_a_workbook_that_swells_is_refused(put):
    with zipfile.ZipFile("t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/styles.xml", "<xf/>" * 1_000_001)
    with pytest.raises(DataError, match="XML tags"):
        load_dataset("t.xlsx")


def test_durations():
    assert [parse_duration(text) for text in ("10min", "90s", "1h", "1:30", "0.5")] == [600, 90, 3600, 90, 0.5]
    for bad in ("", "-1", "inf", "3 frames", "1:75"):
        with pytest.raises(SettingError):
            parse_duration(bad)


@pytest.mark.parametrize("heading", ["group", "subject"])
def test_groups_of_clips_that_are_all_na_are_empty(put, heading):
    dataset = load_dataset(put("a.csv", f"path,label,{heading}\na.mp4,x,NA\nb.mp4,y,NA\n"))
    assert [example.group for example in dataset.examples] == [None, None]


@pytest.mark.parametrize(("row", "role"), [("b.mp4,NA,ann", "label"), ("b.mp4,y,NA", "group")])
def test_na_among_the_names_of_clips_is_refused(put, row, role):
    with pytest.raises(DataError, match=f"row 3: the {role} is NA"):
        load_dataset(put("a.csv", f"path,label,group\na.mp4,x,ann\n{row}\n"))
