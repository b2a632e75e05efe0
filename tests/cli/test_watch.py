"""`kinelex detect` on a live source, as a process that is stopped in every way."""

import json
import signal
import sys
import threading

import pytest
from patience import BE_PATIENT, PATIENCE

from benchmarks.cameras import RATE, HttpCamera, Scene
from kinelex import load_dataset, summarize
from kinelex.demo import draw_recording

posix = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


class Hurried(Scene):
    """All at once, without the frames from `missing[0]` to `missing[1]` s. Then silence, until it is `over`."""

    missing = (0, 0)

    def live(self):
        for index, data in enumerate(self.packets):
            if not self.missing[0] <= index / RATE < self.missing[1]:
                yield index, data
        self.over.wait(PATIENCE)


@pytest.fixture(scope="module")
def drawn():
    """The wave closes, and the squat is still open at the end."""
    return Hurried(list(draw_recording([(None, 1), ("wave", 2), (None, 5), ("squat", 8)], 7)))


@pytest.fixture
def camera(drawn):
    drawn.over, drawn.missing = threading.Event(), (0, 0)
    with HttpCamera(drawn) as camera:
        yield camera
        drawn.over.set()


def events(path):
    (recording,) = load_dataset(path).detected
    return [(bout.start, bout.end, bout.label) for bout in recording.bouts]


@posix
def test_every_printed_event_is_in_the_record_once_however_runs_end(start, model, camera, tmp_path):
    printed = []
    for number in (signal.SIGKILL, signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        before = f"import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)\n{BE_PATIENT}"
        process = start("detect", model, camera.url, "-o", "e.csv", before=before)
        lines = [process.stdout.readline()]
        process.send_signal(number)
        assert process.wait(PATIENCE) == (-9 if number == signal.SIGKILL else 0)
        printed += [(line["start"], line["end"], line["label"]) for line in map(json.loads, [*lines, *process.stdout])]
        assert events(tmp_path / "e.csv") == printed
    assert [label for _, _, label in printed].count("wave") == 4


@posix
def test_a_killed_run_leaves_its_open_event_as_unknown_time(start, model, camera, tmp_path):
    often = "import kinelex.applying.live as live; live._QUIET = (1, 1)"
    done = """
from kinelex.video.live import LiveFrames
import itertools, os
def until_15_s(self, blocks=LiveFrames.__iter__):
    yield from itertools.takewhile(lambda item: item[1].last_time < 15, blocks(self))
    os.kill(os.getpid(), 9)
LiveFrames.__iter__ = until_15_s
"""
    process = start("detect", model, camera.url, "-o", "e.csv", before="\n".join([BE_PATIENT, often, done]))
    assert process.wait(PATIENCE) == -9
    assert summarize(tmp_path / "e.csv").known_seconds == pytest.approx(8, abs=0.7)


def test_a_second_run_on_a_record_is_refused(kinelex, start, model, camera):
    first = start("detect", model, camera.url, "-o", "e.csv", before=BE_PATIENT)
    assert first.stdout.readline()
    assert "another run" in kinelex("detect", model, camera.url, "-o", "e.csv", "--force", status=1).err


def test_gaps_are_in_the_record_and_each_region_has_its_own_time(kinelex, model, camera, patient):
    camera.scene.missing = (5, 7)
    camera.scene.over.set()
    result = kinelex("detect", model, camera.url, "-o", "e.jsonl", "--grid", "1x2", "--reconnect", 0, status=1)
    assert "a gap from 5.00 s to 7.00 s" in result.err and all("started_at" in line for line in result.lines)
    summary = summarize("e.jsonl")
    assert {each.recording.clip.subject for each in summary.recordings} == {"A1", "A2"}
    for each in summary.recordings:
        assert each.recording.known == (pytest.approx((0, 5), abs=0.2), pytest.approx((7.4, 16), abs=0.45))


def test_a_reader_that_has_gone_ends_the_run_with_its_events_in_the_record(start, model, camera, tmp_path):
    process = start("detect", model, camera.url, "-o", "e.csv", before=BE_PATIENT)
    process.stdout.close()
    assert process.wait(PATIENCE) == 1
    assert events(tmp_path / "e.csv")[0][2] == "wave"
