import csv
import json
from itertools import combinations
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from kinelex import Clip, KinelexError, Views, load_dataset
from kinelex.training.examples import training_set
from kinelex.video import read_frames, write_video


@pytest.fixture(scope="module")
def rack(footage, tmp_path_factory):
    """Two different actions side by side, and each one's label."""
    examples = load_dataset(footage.table).examples
    pair = [examples[0], next(each for each in examples if each.label != examples[0].label)]
    halves = [np.concatenate([block.frames for block in read_frames(each.clip)]) for each in pair]
    frames = np.concatenate([half[: min(map(len, halves))] for half in halves], axis=2)
    path = tmp_path_factory.mktemp("rack") / "rack.mp4"
    write_video(path, (255 * frames.clip(0, 1)).astype(np.uint8), 25)
    return path, [each.label for each in pair]


def rows(path):
    with Path(path).open() as file:
        return list(csv.DictReader(file))


@given(st.integers(1, 30), st.integers(1, 5), st.integers(240, 300), st.integers(0, 9))
def test_cells_tile_their_area(count, columns, side, left):
    cells = Views([(left, 3, side, side)], grid=(count, columns)).of("unread.mp4")
    assert sum(cell.crop.width * cell.crop.height for cell in cells) == side * side
    assert not any(one.crop.overlaps(other.crop) for one, other in combinations(cells, 2))
    assert len({cell.subject for cell in cells}) == count * columns
    assert cells[columns - 1].subject == f"A{columns}"


def test_a_cell_gives_the_events_of_its_crop(kinelex, model, rack):
    video, labels = rack
    events = kinelex("detect", model, video, "--grid", "1x2", "--json").lines
    assert {(event["subject"], event["label"]) for event in events} == {("A1", labels[0]), ("A2", labels[1])}
    alone = kinelex("detect", model, video, "--crop", f"A2={events[-1]['crop']}", "--json", "--no-cache").lines
    assert alone == [event for event in events if event["subject"] == "A2"]


@pytest.mark.parametrize("output", ["e.csv", "e.jsonl", "e.boris", "e.eaf", "frames.csv"])
@pytest.mark.parametrize("views", [None, Views(grid="1x2")])
def test_names_come_back_from_every_format(kinelex, model, rack, tmp_path, output, views):
    video, labels = rack
    kinelex("detect", model, video, "--grid", "1x2", "--frames" if "frames" in output else "-o", output)
    data = load_dataset(tmp_path, views=views)
    assert all(recording.proposal for recording in data.recordings)
    found = {(each.clip.subject, bout.subject, bout.label) for each in data.recordings for bout in each.bouts}
    assert found == {("A1", "A1", labels[0]), ("A2", "A2", labels[1])}


def test_further_columns_pass_through(kinelex, model, rack):
    Path("plate.csv").write_text(f"path,subject,treatment\n{rack[0]},a2,=drug\n")
    result = kinelex("detect", model, "plate.csv", "--grid", "1x2", "-o", "e.csv", "--bin", "1min", "--scores")
    assert "Subject" in result.out
    for table in ("e.csv", "e.budget.csv", "e.scores.csv"):
        assert {(row["subject"], row["treatment"]) for row in rows(table)} == {("A2", "'=drug")}
    (line,) = kinelex("predict", model, "plate.csv", "--grid", "1x2", "--json").lines
    assert (line["subject"], line["treatment"], line["label"]) == ("A2", "=drug", rack[1][1])


def test_a_subject_picks_its_view(rack, tmp_path):
    table = tmp_path / "bouts.csv"
    table.write_text(f"path,start,end,label,subject\n{rack[0]},0.2,0.8,wave,b1\n")
    data = load_dataset(table, views=Views(grid="2x1"), fully_annotated=True)
    assert [(each.clip.subject, len(each.bouts)) for each in data.recordings] == [("A1", 0), ("B1", 1)]
    assert [clip.subject for clip in load_dataset(table, views=Views(grid="2x1")).clips] == ["B1"]
    assert [clip.subject for clip in load_dataset(table).clips] == [None]
    with pytest.raises(KinelexError, match=r"row 2: the subject 'b1' has no view.*'A1', 'A2'"):
        load_dataset(table, views=Views(grid="1x2"))


@pytest.mark.parametrize(("groups", "second", "units"), [("ab", 40, 2), ("aa", 40, 1), ("  ", 40, 1), ("ab", 39, 1)])
def test_separate_cages_can_be_groups(rack, groups, second, units):
    clips = [Clip(rack[0], crop=(left, 0, 40, 40)) for left in (0, second)]
    assert len(set(training_set(clips, ["x", "y"], list(groups), skip_missing=False).units)) == units


def test_info_draws_the_regions(kinelex, rack):
    facts = json.loads(kinelex("info", rack[0], "--crop", "cage=10,20,50,40", "-o", "cage.png", "--json").out)
    assert facts["views"] == [{"subject": "cage", "crop": "10,20,50,40"}]
    picture = np.asarray(Image.open("cage.png")).astype(int)
    y, x = np.nonzero(np.ptp(picture, axis=2) > 100)
    box = np.array([x.min(), y.min(), x.max(), y.max()]) * facts["width"] / picture.shape[1]
    assert box == pytest.approx([10, 20, 60, 60], abs=1)
    assert "reaches outside" in kinelex("info", rack[0], "--crop", "cage=0,0,5000,40", status=1).err


def test_a_live_source_takes_a_grid(start, model, rack, tmp_path):
    stream = tmp_path / "rack.ts"
    with av.open(str(rack[0])) as source, av.open(str(stream), "w") as target:
        copy = target.add_stream_from_template(source.streams.video[0])
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = copy
                target.mux(packet)
    with stream.open("rb") as file:
        out, err = start("detect", model, "-", "--grid", "1x2", stdin=file).communicate()
    events = {(event["subject"], event["label"]) for event in map(json.loads, out.splitlines())}
    assert events == {("A1", rack[1][0]), ("A2", rack[1][1])}, err


def test_a_row_without_a_crop_is_about_the_named_ones(kinelex, model, rack):
    kinelex("detect", model, rack[0], "--grid", "1x2", "-o", "e.csv")
    with Path("e.csv").open("a") as table:
        table.write(f"{rows('e.csv')[0]['path']},,,[scored]\n{rows('e.csv')[0]['path']},0.1,0.2,sniff,,a2\n")
    recordings = load_dataset("e.csv").recordings
    assert [(each.clip.subject, each.proposal) for each in recordings] == [("A1", False), ("A2", False)]
    assert ["sniff" in {bout.label for bout in each.bouts} for each in recordings] == [False, True]
