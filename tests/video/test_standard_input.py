"""Live detection on standard input."""

import io
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress

import av
import numpy as np
import pytest
from patience import BE_PATIENT, PATIENCE
from video.making import assert_same_events, drifting, frames_of, write
from video.serving import SMALL, until_error

from kinelex import Clip
from kinelex.applying.live import Gap
from kinelex.types import Event
from kinelex.video import live

pytestmark = pytest.mark.usefixtures("patient")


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
