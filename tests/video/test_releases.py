"""What PyAV 15 cannot do safely is refused."""

import pytest
from video.making import drifting

from benchmarks.cameras import RATE, RtspCamera, Scene
from kinelex import Clip
from kinelex.errors import VideoError
from kinelex.video import View, connecting
from kinelex.video.live import LiveFrames


def test_rtsps_is_refused_where_its_certificate_cannot_be_checked(monkeypatch):
    monkeypatch.setattr(connecting, "VERIFIES_RTSPS", False)
    with RtspCamera(Scene(drifting(RATE))) as server:
        url = server.url.replace("rtsp://", "RTSPS://me:hush@")
        with pytest.raises(VideoError, match="cannot check an RTSPS camera's certificate") as caught:
            list(LiveFrames(Clip(url), [View(None, 32, RATE)], 0))
    assert "hush" not in str(caught.value)
