import numpy as np
import pytest

from kinelex import Recognizer
from kinelex.demo import draw_recording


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
