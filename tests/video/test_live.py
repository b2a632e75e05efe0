"""Live detection, against streams served on loopback."""

import io
import threading
import time

import numpy as np
import pytest
from patience import PATIENCE
from PIL import Image
from video.making import assert_same_events, drifting, frames_of, write
from video.serving import OK, SMALL, Camera, detector, until_error

from kinelex import Clip
from kinelex.applying.live import Gap
from kinelex.errors import SettingError
from kinelex.types import Crop
from kinelex.video import View, connecting, live, pacing, stream

pytestmark = pytest.mark.usefixtures("patient")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_events_come_as_they_close_and_are_those_of_the_file(model, recording, hold):
    run = detector(model, Camera([OK, recording.read_bytes(), hold]).url, reconnect_for=0).run()
    first = next(run)
    assert not hold.expired
    hold.set()
    assert_same_events([first, *until_error(run, "dropped at 11.00 s")], model.detect(recording), within=0.01)


def test_a_file_behind_a_url_is_read_once(model, recording):
    data = recording.read_bytes()
    head = b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n" % len(data)
    assert_same_events(list(model.watch(Camera([head, data]).url)), model.detect(recording), within=0.01)
    assert until_error(model.watch(Camera([head, data[: len(data) // 2]]).url), "cut off after")


@pytest.mark.parametrize("meanwhile", [b"", b"HTTP/1.0 503 Busy\r\n\r\n", "one frame"], ids=["mute", "busy", "blip"])
def test_it_reconnects_and_reports_the_gap(meanwhile, model, recording, hold, tmp_path, caplog):
    if meanwhile == "one frame":
        meanwhile = OK + write(tmp_path / "a.mkv", drifting(1), muxing={"live": "1"}).read_bytes()
    data, expected = recording.read_bytes(), model.detect(recording)
    run = detector(model, Camera([OK, data], [meanwhile], [OK, data, hold]).url).run()
    *before, gap, after = (next(run) for _ in range(len(expected) + 2))
    run.close()
    assert_same_events(before, expected, within=0.01)
    assert (gap.start, gap.reason) == (11, "dropped") and gap.end > gap.start
    assert after.label == expected[0].label and after.end - gap.end == pytest.approx(expected[0].end, abs=0.5)
    assert "reconnecting" in caplog.text


def test_a_source_that_falls_silent_has_dropped(recording, hold, impatient):
    frames = live.LiveFrames(Clip(Camera([OK, recording.read_bytes(), hold]).url), SMALL, reconnect_for=0)
    assert until_error(frames, "did not come back")[-1] is None and not hold.expired


def test_the_wait_for_a_silent_source_stays_on_the_clock(hold, impatient, tmp_path):
    data = write(tmp_path / "a.ts", drifting(50)).read_bytes()
    frames = live.LiveFrames(Clip(Camera([OK, data, hold], [OK, data]).url), SMALL, PATIENCE)
    items = iter(frames)
    assert None in items  # which reads up to the drop, after a second of silence
    time.sleep(2.5)
    hold.set()
    gap = next(item for item in items if isinstance(item, Gap))
    frames.stop()
    assert gap.start == pytest.approx(2, abs=0.05) and gap.end > 3.4


@pytest.mark.parametrize("views", [SMALL, [*SMALL, View(Crop(0, 0, 40, 40), 520, 25)]])
def test_it_drops_frames_when_behind_and_holds_no_more_than_its_backlog(views, recording, hold, monkeypatch):
    monkeypatch.setattr(live, "_BACKLOG", 3)
    monkeypatch.setattr(live, "_MOST_LATE", -float("inf"))  # the whole stream counts as overdue
    data = recording.read_bytes()
    frames = live.LiveFrames(Clip(Camera([OK, data, hold, data]).url), views, reconnect_for=0)
    items = iter(frames)
    seen = [next(items)]
    wait_until(lambda: frames._read >= 256)
    assert frames._queue.qsize() <= 3
    while not frames._queue.empty():
        seen.append(next(items))
    hold.set()
    while not (any(isinstance(item, Gap) for item in seen) and {item[0] for item in seen[-5:]} == {*range(len(views))}):
        seen.append(next(items))
    frames.stop()
    assert {item.reason for item in seen if isinstance(item, Gap)} == {"behind"}
    for index in range(len(views)):
        own = [item if isinstance(item, Gap) else item[1] for item in seen if isinstance(item, Gap) or item[0] == index]
        edges = [item[:2] if isinstance(item, Gap) else np.add(item.first, [0, len(item.frames)]) / 25 for item in own]
        np.testing.assert_allclose(np.ravel(edges)[1:-1:2], np.ravel(edges)[2::2])  # all time is seen or reported


def test_one_connection_gives_each_view_the_frames_that_the_file_gives(recording):
    views = [View(None, 32, 10), View(Crop(8, 4, 60, 50), 40, 25), View(None, 48, None)]
    frames = live.LiveFrames(Clip(Camera([OK, recording.read_bytes()]).url), views, reconnect_for=0)
    items = [item for item in until_error(frames, "did not come back") if item]
    for index, (crop, rows, rate, *_) in enumerate(views):
        own = np.concatenate([block.frames for number, block in items if number == index])
        np.testing.assert_array_equal(own, frames_of(recording, rows, rate, crop=crop))


def test_it_skips_to_a_key_frame_when_decoding_alone_is_too_slow(recording, monkeypatch):
    def release(self, placed, now):
        placed.due = -float("inf") if 2.2 < placed.time < 6.5 else float("inf")

    monkeypatch.setattr(pacing.Pacer, "_release", release)
    frames = live.LiveFrames(Clip(Camera([OK, recording.read_bytes()]).url), SMALL, reconnect_for=0)
    (gap,) = [item for item in until_error(frames, "did not come back") if isinstance(item, Gap)]
    assert gap.reason == "behind" and gap.start == pytest.approx(2.2, abs=0.2) and 6.4 < gap.end < 7.5


def test_a_camera_without_timestamps_is_timed_by_the_clock(hold):
    parts = []
    for frame in drifting(60):
        Image.fromarray(frame).save(jpeg := io.BytesIO(), "jpeg")
        head = b"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % jpeg.tell()
        parts.append(head + jpeg.getvalue() + b"\r\n")
    head = b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=cut\r\n\r\n"
    url = Camera([head, *parts[:50], hold, *parts[50:]]).url
    decoder = stream.LiveDecoder(connecting.connect(url), "camera", Clip(url), [View()], pacing.Pacer())
    pictures = decoder.pictures()
    before = next(pictures)
    time.sleep(3)  # longer than all the frames last at the rate that FFmpeg assumes
    hold.set()
    assert any(picture.time - before.time > 2.9 for picture in pictures)
    decoder.close()


def test_stop_flushes_the_open_event_while_the_source_is_silent(model, recording, hold):
    watching = detector(model, Camera([OK, recording.read_bytes(), hold]).url)
    found = []
    thread = threading.Thread(target=lambda: found.extend(watching.run()), daemon=True)
    thread.start()
    wait_until(lambda: watching._frames._next >= 256 and watching._frames._queue.empty())
    watching.stop()
    thread.join(PATIENCE / 2)
    assert not thread.is_alive()
    assert found[-1].label == "squat" and found[-1].end > 10


def test_stop_ends_the_wait_for_a_connection(model, hold):
    watching = detector(model, Camera([hold]).url)
    threading.Thread(target=lambda: (wait_until(lambda: hold.reached), watching.stop())).start()
    assert list(watching.run()) == [] and not hold.expired


def test_an_mp4_from_a_server_that_cannot_seek_names_the_cause(tmp_path):
    data = write(tmp_path / "a.mp4", drifting(60, 240, 320), options={"crf": "1"}).read_bytes()
    until_error(live.LiveFrames(Clip(Camera([OK, data]).url), SMALL, 0), "index comes after its frames")


def test_what_is_no_live_source_is_refused(model):
    with pytest.raises(SettingError, match="camera:0"):
        model.watch("day.mp4")
