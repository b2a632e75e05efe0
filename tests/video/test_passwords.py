"""A password in a URL reaches the camera, and no message."""

import base64
import logging
import traceback

import pytest
from video.making import drifting, write
from video.serving import OK, Camera, detector

from kinelex.errors import VideoError
from kinelex.video.addresses import redacted

pytestmark = pytest.mark.usefixtures("patient")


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
    assert redacted(text) == shown
