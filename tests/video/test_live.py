"""Live detection, against streams served on loopback and against standard input."""

import base64
import errno
import io
import json
import logging
import os
import socket
import subprocess
import sys
import threading
import time
import traceback
from contextlib import suppress

import av
import numpy as np
import pytest
from patience import BE_PATIENT, PATIENCE
from PIL import Image
from video.making import assert_same_events, drifting, frames_of, write

from kinelex import Clip, Views
from kinelex.applying.live import Gap, LiveDetector
from kinelex.errors import SettingError, VideoError
from kinelex.timeline.events import Rules
from kinelex.types import Crop, Event
from kinelex.video import View, connecting, live, pacing, stream

SMALL = [View(None, 32, 25)]
OK = b"HTTP/1.0 200 OK\r\n\r\n"

pytestmark = pytest.mark.usefixtures("patient")


class Camera:
    """Answers each connection in turn with its list of steps: bytes to send, or something to wait for."""

    def __init__(self, *connections):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(PATIENCE)
        self.place, self.requests = f"127.0.0.1:{self._listener.getsockname()[1]}", []
        self.url = f"http://{self.place}/live"
        threading.Thread(target=self._serve, args=(connections,), daemon=True).start()

    def _serve(self, connections):
        with self._listener, suppress(OSError):
            for steps in connections:
                with self._listener.accept()[0] as client, suppress(ConnectionError):
                    self.requests.append(client.recv(65536))
                    for step in steps:
                        client.sendall(step) if isinstance(step, bytes) else step()
            # Keeps the port, so that a reconnecting reader cannot reach whatever takes it next.
            self._listener.settimeout(5)
            while True:
                self._listener.accept()[0].close()


class Hold(threading.Event):
    """A step that keeps a connection open and silent."""

    reached = expired = False

    def __call__(self):
        self.reached = True
        self.expired = not self.wait(PATIENCE)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def hold():
    hold = Hold()
    yield hold
    hold.set()


@pytest.fixture
def impatient(monkeypatch):
    """A second of silence is a drop. Opening may still take long."""
    connect = connecting.connect
    monkeypatch.setattr(live, "connect", lambda *arguments: connect(*arguments)._replace(timeout=1.0))


@pytest.fixture
def piping():
    """Sends steps, as those of a `Camera`, to this process's standard input."""
    original, (reader, writer) = os.dup(0), os.pipe()
    os.dup2(reader, 0)
    os.close(reader)

    def send(steps):
        with suppress(BrokenPipeError), os.fdopen(writer, "wb") as pipe:
            for step in steps:
                pipe.write(step) if isinstance(step, bytes) else step()
                pipe.flush()

    yield lambda *steps: threading.Thread(target=send, args=(steps,), daemon=True).start()
    os.dup2(original, 0)
    os.close(original)


@pytest.fixture(scope="module")
def recording(scene, tmp_path_factory):
    """The scene, which ends in the middle of a squat, with a stillness long enough to close the wave."""
    frames = np.concatenate([scene[:100], scene[100:101].repeat(100, axis=0), scene[100:]])
    return write(tmp_path_factory.mktemp("live") / "a.ts", frames, options={"g": "25"})


class OneView(LiveDetector):
    def run(self):
        return (item if isinstance(item, Gap) else item[1] for item in super().run())


def detector(model, source, **options):
    return OneView(model.model_, Clip(source), Views(), Rules(), **options)


def until_error(items, match):
    found = []
    with pytest.raises(VideoError, match=match):
        for item in items:
            found.append(item)
    return found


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


PIPED = """
import dataclasses, json, signal, sys, time
from kinelex import Clip
from kinelex import Views
from kinelex.applying.live import LiveDetector
from kinelex.model.file import load_model
from kinelex.timeline.events import Rules
{patience}
watching = LiveDetector(load_model(sys.argv[1]), Clip("-"), Views(), Rules())
signal.signal(signal.SIGINT, lambda *_: watching.stop())
for _, event in watching.run():
    print(json.dumps(dataclasses.asdict(event)), flush=True)
"""


@pytest.mark.parametrize("interrupted", [False, True])
def test_standard_input(interrupted, model, recording, tmp_path):
    if interrupted and sys.platform == "win32":
        pytest.skip("sends a POSIX signal")
    model.save(tmp_path / "model")
    script = PIPED.format(patience=BE_PATIENT)
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "model"], **pipes) as child:
        try:
            child.stdin.write(recording.read_bytes())
            child.stdin.flush()
            lines = [child.stdout.readline()]
            child.send_signal(2) if interrupted else child.stdin.close()
            assert child.wait(PATIENCE) == 0
        finally:
            child.kill()
        found = [Event(**json.loads(line)) for line in [*lines, *child.stdout]]
    kept = slice(1 if interrupted else None)
    assert_same_events(found[kept], model.detect(recording)[kept], within=0.01)


@pytest.mark.parametrize("muxing", [{}, {"movflags": "faststart"}, {"movflags": "frag_keyframe+empty_moov"}])
def test_an_mp4_on_standard_input_gives_the_frames_of_its_file(muxing, piping, tmp_path):
    file = write(tmp_path / "a.mp4", drifting(60, 240, 320), muxing=muxing, options={"crf": "1"})
    assert file.stat().st_size > 2**21  # more than FFmpeg keeps to go back in
    piping(file.read_bytes())
    blocks = [block.frames for _, block in live.LiveFrames(Clip("-"), SMALL, 0)]
    np.testing.assert_array_equal(np.concatenate(blocks), frames_of(file, 32))


def test_an_mp4_that_is_cut_off_on_standard_input_says_so(piping, tmp_path):
    data = write(tmp_path / "a.mp4", drifting(150), muxing={"movflags": "faststart"}).read_bytes()
    piping(data[: len(data) // 2])
    assert until_error(live.LiveFrames(Clip("-"), SMALL, 0), "shorter than its header declares")


def test_an_mp4_from_a_server_that_cannot_seek_names_the_cause(tmp_path):
    data = write(tmp_path / "a.mp4", drifting(60, 240, 320), options={"crf": "1"}).read_bytes()
    until_error(live.LiveFrames(Clip(Camera([OK, data]).url), SMALL, 0), "index comes after its frames")


def test_silent_standard_input_has_dropped_and_may_come_back(piping, hold, impatient, tmp_path):
    times = [*np.arange(100) / 25, *np.arange(250, 300) / 25]
    data = write(tmp_path / "a.ts", drifting(150), times=times, options={"bf": "0"}).read_bytes()
    with av.open(io.BytesIO(data)) as container:
        cut = [packet.pos for packet in container.demux()][100]
    piping(data[:cut], hold, data[cut:])
    items = iter(live.LiveFrames(Clip("-"), SMALL, PATIENCE))
    assert None in items  # which reads up to the drop
    hold.set()
    (gap,) = [item for item in items if isinstance(item, Gap)]
    assert gap[:2] == pytest.approx((4, 10), abs=0.15)


@pytest.mark.parametrize(("fps", "supported", "tried"), [(None, "30", 1), (None, "15", 8), (12, "12", 1)])
def test_a_mac_camera_is_opened_at_a_rate_that_it_has_and_may_say_try_again(
    fps, supported, tried, recording, monkeypatch
):
    class Device:
        """As AVFoundation: it has a packet only now and then, and otherwise ends the reading with EAGAIN."""

        def __init__(self):
            self._container = av.open(recording)
            self._packets = self._container.demux()

        def __getattr__(self, name):
            return None if name == "duration" else getattr(self._container, name)

        def demux(self):
            yield next(self._packets)
            raise av.BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")

    def open_device(address, protocols, options, format, timeout):
        rates.append(options["framerate"])
        assert (address, format) == ("0", "avfoundation")
        if options["framerate"] != supported:
            raise av.error.OSError(errno.EIO, "Input/output error")
        return Device()

    rates = []
    monkeypatch.setattr(connecting, "_CAMERAS", {sys.platform: "avfoundation"})
    monkeypatch.setattr(connecting, "open_container", open_device)
    *blocks, drop = until_error(live.LiveFrames(Clip("camera:0", fps=fps), SMALL, 0), "dropped at 11.00 s")
    assert sum(len(block.frames) for _, block in blocks) == 275 and drop is None and len(rates) == tried


@pytest.mark.parametrize("odd", ["", "@", "/", "?a=", "#", " ", ":", "%", "&;é", "://"])
def test_a_password_reaches_the_camera_and_nothing_else(odd, model, tmp_path, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    password, data = f"hush{odd}hush", write(tmp_path / "a.ts", drifting(30)).read_bytes()
    challenge = b'HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm="a"\r\n\r\n'
    camera, said = Camera([challenge], [OK, data], [challenge], [challenge], [OK, b"no video" * 99]), []
    for _ in range(3):
        watching = detector(model, f"http://me:{password}@{camera.place}/live?token=hush", reconnect_for=0)
        with pytest.raises(VideoError, match=r"^http://\*\*\*") as caught:
            list(watching.run())
        assert caught.value.__context__ is None and caught.value.__cause__ is None
        said += [watching.name, *traceback.format_exception_only(caught.value)]
    assert base64.b64encode(f"me:{password}".encode()) in camera.requests[1]
    assert "reconnecting" in caplog.text
    assert "hush" not in "".join([*said, caplog.text, *capfd.readouterr()])


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("rtsp://cam.invalid:554/a", "rtsp://cam.invalid:554/a"),
        ("rtsp://me:p@ss@cam.invalid/a", "rtsp://***@cam.invalid/a"),
        ("http://cam.invalid/a?user=me&pwd=a;b", "http://cam.invalid/a?user=***&pwd=***"),
        ("http://cam.invalid/a?pwd=hush@hush", "http://***"),
        ("rtsp://cam.invalid/user=me_password=a_b/c", "rtsp://cam.invalid/user=me_password=***"),
        ("me:hush@cam.invalid/a", "***@cam.invalid/a"),
        ("videos/cage@2?a=b.mp4", "videos/cage@2?a=b.mp4"),
        ("C:\\videos\\cage@2.mp4", "C:\\videos\\cage@2.mp4"),
    ],
)
def test_redacted(text, shown):
    assert live.redacted(text) == shown


def test_what_is_no_live_source_is_refused(model):
    with pytest.raises(SettingError, match="camera:0"):
        model.watch("day.mp4")
