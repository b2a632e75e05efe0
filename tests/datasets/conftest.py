from pathlib import Path

import numpy as np
import pytest

from kinelex.video import write_video


@pytest.fixture(scope="session")
def ten_seconds(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "ten.mp4"
    write_video(path, (np.full((32, 32), i, np.uint8) for i in range(250)), 25)
    return path.read_bytes()


@pytest.fixture
def put(tmp_path, monkeypatch, ten_seconds):
    """Makes a file in a fresh current folder: by default, ten seconds of video at 25 frames a second."""
    monkeypatch.chdir(tmp_path)

    def put(name, content=ten_seconds):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return put


@pytest.fixture
def bouts():
    def bouts(dataset):
        return [(r.clip.name, b.start, b.end, b.label) for r in dataset.recordings for b in r.bouts]

    return bouts
