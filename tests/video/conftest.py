import numpy as np
import pytest
from video.making import write
from video.serving import Hold

from kinelex import Recognizer
from kinelex.demo import draw_recording
from kinelex.video import connecting, live


@pytest.fixture(scope="session")
def model(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.kinelex"
    trained().save(path)
    return Recognizer.load(path, n_jobs=1, cache=False)


@pytest.fixture(scope="session")
def scene():
    """Seven grey seconds at 25 frames a second: still, a wave, still, a squat."""
    frames = np.stack(list(draw_recording([(None, 1), ("wave", 2), (None, 2), ("squat", 2)], 7)))
    return (frames @ [0.299, 0.587, 0.114]).round().astype(np.uint8)


@pytest.fixture(scope="session")
def recording(scene, tmp_path_factory):
    """The scene, which ends in the middle of a squat, with a stillness long enough to close the wave."""
    frames = np.concatenate([scene[:100], scene[100:101].repeat(100, axis=0), scene[100:]])
    return write(tmp_path_factory.mktemp("live") / "a.ts", frames, options={"g": "25"})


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
