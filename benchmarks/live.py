"""Live runs of the command against cameras on loopback, in real time. The runs of a part go side by side."""

import csv
import json
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from datetime import datetime
from functools import cache
from itertools import product

import numpy as np

import kinelex
from benchmarks.cameras import RATE, HlsCamera, HttpCamera, RtspCamera, Scene, Stall
from benchmarks.measuring import SCRATCH
from kinelex.datasets.intervals import intersect, total
from kinelex.demo import draw_recording, write_footage

_ACTIONS = ("wave", "squat", "jump", "kick")
_STALLS = (2, 8, 3, 14, 6, 2, 4, 12, 7, 3)  # seconds; over 5 is a drop
_KINDS = {"video alone": {"sound": True}, "everything": {}, "everything, timestamps too": {"frozen": True}}
_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGKILL")


@cache
def _model():
    """The demo's model, with its kernels compiled."""
    footage = write_footage(SCRATCH / "live")
    recognizer = kinelex.Recognizer().fit(kinelex.load_dataset(footage.table))
    recognizer.detect(footage.recording)
    recognizer.save(path := SCRATCH / "live.kinelex")
    return path


def _scene(script):
    """A scene, and the events that `detect` finds in a file of it."""
    scene = Scene(list(draw_recording(script, 7)))
    (file := SCRATCH / "scene.h264").write_bytes(b"".join(scene.packets))
    return scene, kinelex.Recognizer.load(_model(), cache=False).detect(kinelex.Clip(file, fps=RATE))


def _start(url, record):
    line = [sys.executable, "-m", "kinelex", "detect", _model(), url, "-o", record, "--jobs", "1"]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def _watch(server, record, seconds):
    """The record's events and gaps, after a run to this time of the scene. Also whether it was still running then."""
    with server, _start(server.url, record) as process:
        while process.poll() is None and not (server.scene.began and server.scene.now > seconds):
            time.sleep(0.2)
        ran_on = process.poll() is None
        process.terminate()
        process.communicate()
    rows = _rows(record)
    return [row for row in rows if row["confidence"]], [row for row in rows if row["label"] == "[gap]"], ran_on


def _rows(record):
    with record.open(newline="") as file:
        return list(csv.DictReader(file))


def _side_by_side(work, cases):
    with ThreadPoolExecutor(len(cases)) as threads:
        return list(threads.map(lambda case: work(*case), cases))


def _edge_error(rows, spans):
    """The largest difference of any start or end, if the rows are as many as the spans."""
    found = [(float(row["start"]), float(row["end"])) for row in rows]
    return f"{np.abs(np.subtract(found, spans)).max():.2f} s" if len(found) == len(spans) else "–"


def _date_error(rows, dates):
    found = [datetime.fromisoformat(row["started_at"]).timestamp() for row in rows]
    return f"{np.abs(np.subtract(found, dates)).max():.2f} s" if len(found) == len(dates) else "–"


def _found(rows, expected):
    is_same = [row["label"] for row in rows] == [event.label for event in expected]
    return f"{len(rows)} of {len(expected)}" + ("" if is_same else ", but others")


def stalls():
    """Ten silent stalls of 2 to 14 s, each followed by an event. Errors are the largest, against the camera's clock."""
    script, silent, now = [(None, 4)], [], 4
    for number, seconds in enumerate(_STALLS):
        script += [(None, seconds + 4), (_ACTIONS[number % len(_ACTIONS)], 3), (None, 3)]
        silent.append((now, now + seconds))
        now += seconds + 10
    scene, expected = _scene(script)

    def run(camera, kind):
        own = copy(scene)
        own.stalls = [Stall(*span, **_KINDS[kind]) for span in silent]
        record = SCRATCH / f"{camera.scheme} {kind}.csv"
        events, gaps, _ = _watch(camera(own), record, now)
        (recording,) = kinelex.load_dataset(record).detected
        return (
            camera.scheme.upper(),
            kind,
            _found(events, expected),
            _edge_error(events, [(event.start, event.end) for event in expected]),
            _date_error(events, [own.began + event.start for event in expected]),
            f"{len(gaps)} of {len(silent)}",
            _edge_error(gaps, silent),
            f"{total(intersect(recording.known, silent)):.2f} s of {total(silent):.0f} s",
        )

    yield "Over", "What stalls", "Events", "Their times", "Their dates", "Gaps", "Their times", "Stalled, yet known"
    yield from _side_by_side(run, list(product((HttpCamera, RtspCamera), _KINDS)))


def signals():
    """Each signal at 20 random moments in the first 16 s of a run, with a restart on the same record each time."""
    scene, _ = _scene([step for action in _ACTIONS for step in ((action, 2), (None, 1))])
    for number in (signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:  # as under `nohup` or `&`; the runs would inherit that
            signal.signal(number, lambda *_: None)

    def run(name):
        record, moments = SCRATCH / f"{name}.csv", random.Random(name)
        printed, earlier, whole = Counter(), b"", 0
        with HttpCamera(scene) as camera:
            for _ in range(20):
                with _start(camera.url, record) as process:
                    time.sleep(moments.uniform(0, 16))
                    process.send_signal(getattr(signal, name))
                    lines = process.communicate()[0].splitlines()
                printed.update(_key(json.loads(line)) for line in lines)
                content = record.read_bytes() if record.exists() else b""
                whole += content.startswith(earlier) and (not content or bool(kinelex.load_dataset(record).detected))
                earlier = content
        written = Counter(_key(row) for row in _rows(record) if row["confidence"])
        once = sum(written[key] == 1 == times for key, times in printed.items())
        summed = sum(row["count"] for row in kinelex.summarize(record).totals)
        return name, printed.total(), once, written.total(), summed, f"{whole} of 20"

    yield "Signal", "Events printed", "In the file once", "In the file", "In its summary", "It only grew, and parsed"
    yield from _side_by_side(run, [(name,) for name in _SIGNALS])


def _key(row):
    return float(row["start"]), float(row["end"]), row["label"], row["started_at"]


def playlists():
    """Two minutes of live HLS, against the events of the same video as a file."""
    scene, expected = _scene([*(step for action in _ACTIONS * 5 for step in ((None, 3), (action, 3))), (None, 30)])

    def run(seconds):
        events, gaps, ran_on = _watch(HlsCamera(copy(scene), seconds), SCRATCH / f"hls{seconds}.csv", 135)
        spans = [(event.start, event.end) for event in expected]
        return (
            f"{seconds} s",
            "yes" if ran_on else "no",
            _found(events, expected),
            _edge_error(events, spans),
            len(gaps),
        )

    yield "Segments", "Ran on", "Events", "Their times", "Gaps"
    yield from _side_by_side(run, [(2,), (6,), (10,)])


PARTS = (stalls, signals, playlists)
