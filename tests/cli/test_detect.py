import csv
import json
import shutil
import signal
import subprocess
from pathlib import Path

import av
import numpy as np
import pytest
from patience import BE_PATIENT
from report.samples import timeline

from kinelex import Clip, Event, Recognizer, load_dataset
from kinelex.cli.summaries import totals_table
from kinelex.demo import draw_clip
from kinelex.features import streaming
from kinelex.video import write_video

DRAWN = ["walk", "wave", "squat", "jump", "kick"]


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def test_events_totals_budgets_and_scores(kinelex, model, footage):
    printed = kinelex("detect", model, footage.recording, "--json")
    expected = Recognizer.load(model, cache=False).detect(footage.recording)
    assert [Event(*list(line.values())[1:5]) for line in printed.lines] == expected
    assert "Mean bout" in kinelex("detect", model, footage.recording, "-o", "e.csv", "--bin", "10s", "--scores").out
    assert [row["label"] for row in rows("e.csv")] == DRAWN
    assert len(rows("e.budget.csv")) == 3 * 5
    assert sum(float(row["seconds"]) for row in rows("e.budget.csv")) == pytest.approx(
        sum(e.end - e.start for e in expected)
    )
    assert float(rows("e.scores.csv")[-1]["end"]) == 28
    kept = kinelex("detect", model, footage.recording, "--json", "--threshold", "Wave=1", "--min-duration", "walk=1min")
    assert [line["label"] for line in kept.lines] == DRAWN[2:]


@pytest.mark.parametrize("name", ["e.csv", "e.eaf", "e.boris", "e.jsonl"])
def test_events_read_back_the_same(kinelex, model, footage, name):
    lines = kinelex("detect", model, footage.recording, "--json", "-o", name).lines
    (recording,) = load_dataset(name).recordings
    assert [(b.start, b.end, b.label) for b in recording.bouts] == [(e["start"], e["end"], e["label"]) for e in lines]


@pytest.mark.parametrize("name", ["e.eaf", "e.boris"])
def test_corrections_are_never_replaced_without_force(kinelex, model, footage, name):
    Path(name).write_text("corrected")
    assert "--force" in kinelex("detect", model, footage.new_clip, "-o", name, status=1).err
    assert Path(name).read_text() == "corrected"
    kinelex("detect", model, footage.new_clip, "-o", name, "--force")
    assert "kick" in Path(name).read_text()


@pytest.mark.parametrize("cache", [[], ["--no-cache"]])
def test_a_second_run_goes_on_from_the_first(kinelex, model, footage, monkeypatch, cache):
    Path("days").mkdir()
    for name, action in (("a", "wave"), ("b", "jump"), ("c", "walk")):
        write_video(f"days/{name}.mp4", draw_clip(action, 20), 25)
    calls, read = [], streaming.read_views

    def interrupted_at_c(clip, *rest):
        calls.append(Path(clip.name).stem)
        if calls == ["a", "b", "c"]:
            raise KeyboardInterrupt
        return read(clip, *rest)

    monkeypatch.setattr(streaming, "read_views", interrupted_at_c)
    command = ("detect", model, "days", "-o", "e.csv", "--jobs", 1, *cache)
    with pytest.raises(KeyboardInterrupt):
        kinelex(*command)
    shutil.copy(footage.new_clip, "days/a.mp4")
    assert "1 of 3 recordings were already done" in kinelex(*command).err
    assert calls[3:] == ["a", "c"]
    assert [row["label"] for row in rows("e.csv")] == ["kick", "jump", "walk"]


def test_a_damaged_file_keeps_its_events_up_to_the_break(kinelex, model, footage):
    content = footage.recording.read_bytes()
    Path("cut.mp4").write_bytes(content[: len(content) * 6 // 10])
    for _ in range(2):
        result = kinelex("detect", model, "cut.mp4", "gone.mp4", footage.new_clip, "-o", "e.vtt", status=1)
        assert "cut.mp4: damaged or cut off after" in result.err
        assert "gone.mp4: no such file" in result.err
    assert sorted(path.name for path in Path().glob("*.vtt")) == ["e.cut.vtt", "e.new-clip.vtt"]
    assert "wave" in Path("e.cut.vtt").read_text()
    assert "kick" not in Path("e.cut.vtt").read_text()


def test_one_model_serves_every_cage(kinelex, model):
    write_video("cages.mp4", np.concatenate([draw_clip("wave", 20), draw_clip("jump", 21)], axis=2), 25)
    Path("cages.csv").write_text("Video;Crop\ncages.mp4;0,0,160,120\ncages.mp4;160,0,160,120\n")
    for command in ("detect", "predict"):
        for source in (["cages.csv"], ["cages.mp4", "--crop", "0,0,160,120", "--crop", "160x120+160+0"]):
            found = [(line["crop"], line["label"]) for line in kinelex(command, model, *source, "--json").lines]
            assert found == [("0,0,160,120", "wave"), ("160,0,160,120", "jump")]


def test_ctrl_c_flushes_the_open_event_of_a_live_source(start, model, footage, tmp_path):
    process = start("detect", model, "-", "-o", "live.csv", stdin=subprocess.PIPE, before=BE_PATIENT)
    with av.open(str(footage.recording)) as source, av.open(process.stdin.buffer, "w", "nut") as pipe:
        stream = pipe.add_stream("rawvideo", 25, width=160, height=120, pix_fmt="yuv420p")
        for index, frame in enumerate(source.decode(video=0)):
            if index < 11 * 25:  # to the end of the wave, which follows the walk
                pipe.mux(stream.encode(frame))
    process.stdin.flush()
    assert json.loads(process.stdout.readline())["label"] == "walk"
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=30) == 0
    assert [json.loads(line)["label"] for line in process.stdout] == ["wave"]
    assert "a delay of up to" in process.stderr.read()
    assert [row["label"] for row in rows(tmp_path / "live.csv") if row["confidence"]] == ["walk", "wave"]


def test_the_page_lists_recordings_that_could_not_be_opened(kinelex, model, footage):
    kinelex("detect", model, "gone.mp4", footage.new_clip, "--report", "p.html", status=1)
    page = Path("p.html").read_text("utf-8")
    assert "gone.mp4: no such file" in page
    assert "of 1 recording. Left out, since nothing could be read: 1 recording." in page


def test_views_of_one_video_do_not_lengthen_it():
    cages = [timeline(Clip("a.mp4", crop=(x, 0, 160, 120))) for x in (0, 160)]
    assert totals_table(cages).title == "Totals over 0:28.0 of video, or 0:56.0 added up over 2 views of 1 video"
    assert totals_table([timeline("a.mp4"), timeline("b.mp4")]).title == "Totals over 0:56.0 of video in 2 recordings"
