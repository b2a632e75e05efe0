"""A camera on macOS, against a stand-in for AVFoundation."""

import errno
import sys

import av
import pytest
from video.serving import SMALL, until_error

from kinelex import Clip
from kinelex.video import connecting, live

pytestmark = pytest.mark.usefixtures("patient")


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
