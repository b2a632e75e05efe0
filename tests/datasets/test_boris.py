import json
import math

import pytest

from kinelex.datasets import load_dataset
from kinelex.errors import DataError

# Two ten-second videos in a row, on a clock that starts at 100.
ACROSS = [("a.mp4", 8, 10, "groom"), ("b.mp4", 0, 2, "groom"), ("b.mp4", 5, 5, "peck")]
NEW = "Observation id,Observation type,Source,Time offset (s),Media duration (s),Subject,Behavior,Modifier #1"
ABOUT = "o,Media file(s),player #1:C:/v/a.mp4;C:/v/b.mp4|player #2:c.mp4,100,10.000;10.000|20.000"
EXPORTS = {
    "new aggregated": f"{NEW},Behavior type,Start (s),Stop (s),Duration (s),Media file name\n"
    f"{ABOUT},ann,groom,face,STATE,108,112,4,Not found\n"
    f"{ABOUT},No focal subject,peck,,POINT,115,115,NA,Not found\n"
    "l,Live observation,NA,0,NA,ann,peck,,POINT,1,1,NA,NA\n",
    "new tabular": f"{NEW},Behavior type,Time,Media file name\n{ABOUT},ann,groom,face,START,108,Not found\n"
    f"{ABOUT},ann,groom,face,STOP,112,Not found\n{ABOUT},,peck,,POINT,115,Not found\n",
    "old aggregated": "Observation id,Media file,Total length,Subject,Behavior,Modifiers,Behavior type,"
    "Start (s),Stop (s)\no,b.mp4,20,No focal subject,peck,None,POINT,15,15\n"
    "o,a.mp4,20,ann,groom,face,STATE,8,12\n",
    "old tabular": "Observation id,o\nPlayer #1,a.mp4\nPlayer #1,b.mp4\nTime offset (s),100\n\n"
    "Time,Media file path,Total length,FPS,Subject,Behavior,Modifier 1,Status\n"
    "108,a.mp4,20,25,ann,groom,face,START\n112,b.mp4,20,25,ann,groom,face,STOP\n115,b.mp4,20,25,,peck,,POINT\n",
}


def project(events, **more):
    kinds = {"0": {"code": "groom", "type": "State event"}, "1": {"code": "peck", "type": "Point event"}}
    media = {"type": "MEDIA", "file": {"1": ["/v/a.mp4", "/v/b.mp4"], "2": []}, "events": events} | more
    live = {"type": "LIVE", "file": [], "events": [[1, "", "peck", "", ""]]}
    return json.dumps({"behaviors_conf": kinds, "observations": {"o": media, "l": live}})


EVENTS = [[108, "ann", "groom", "face", ""], [112, "ann", "groom", "face", "", 50], [115, "", "peck", "", ""]]
FILES = {f"{name}.csv": text for name, text in EXPORTS.items()}
FILES["p.boris"] = project(EVENTS, **{"time offset": 100})


@pytest.mark.parametrize("name", FILES)
def test_an_observation_across_two_videos(put, bouts, name):
    put("a.mp4"), put("b.mp4")
    dataset = load_dataset(put(name, FILES[name]))
    assert bouts(dataset) == ACROSS
    assert [recording.scored for recording in dataset.recordings] == [((8, 10),), ((0, 5),)]
    assert (dataset.groups, dataset.summary()["subjects"]) == (None, ["ann"])
    assert load_dataset(name, subject="Ann", modifiers=True).summary()["labels"] == {"groom (face)": 2}


def test_an_open_state_runs_to_the_end_and_live_is_listed(put, bouts):
    put("a.mp4"), put("b.mp4")
    dataset = load_dataset(put("p.boris", project([[13, "", "groom", "", ""]])))
    assert bouts(dataset) == [("b.mp4", 3, math.inf, "groom")]
    assert any("'l'" in note and "live" in note for note in dataset.notes)


def test_media_creation_dates_as_offsets(put, bouts):
    put("a.mp4"), put("b.mp4")
    info = {"media_creation_time": {"/v/a.mp4": 1.7e9, "/v/b.mp4": 1.7e9 + 60}}
    text = project([[1.7e9 + 62, "", "peck", "", ""]], media_info=info, media_creation_date_as_offset=True)
    assert bouts(load_dataset(put("p.boris", text))) == [("b.mp4", 2, 2, "peck")]


def test_an_unnamed_video_in_an_old_export_is_refused(put):
    put("a.mp4"), put("b.mp4")
    with pytest.raises(DataError, match="cannot be placed"):
        load_dataset(put("t.csv", EXPORTS["old aggregated"].replace(",20,", ",30,")))


def tabular(edges):
    rows = "".join(f"{time},a.mp4,x,{status}\n" for time, status in edges)
    return "Time,Media file path,Behavior,Status\n" + rows


def test_abutting_edges(put, bouts):
    put("a.mp4")
    dataset = load_dataset(put("t.csv", tabular([(1, "START"), (2, "START"), (2, "STOP"), (3, "STOP")])))
    assert bouts(dataset) == [("a.mp4", 1, 2, "x"), ("a.mp4", 2, 3, "x")]


@pytest.mark.parametrize("edges", [[(1, "POINT"), (2, "STOP")], [(1, "START"), (2, "START"), (3, "STOP")]])
def test_unpaired_edges(put, edges):
    with pytest.raises(DataError, match=r"row 3: .*STOP"):
        load_dataset(put("t.csv", tabular(edges)))
