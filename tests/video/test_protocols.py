"""RTSP, HLS and HTTPS, against servers on loopback that send as fast as they can."""

import base64
import http.server
import shutil
import ssl
import subprocess
import threading
from functools import partial

import numpy as np
import pytest
from video.making import drifting, frames_of, write

from benchmarks.cameras import RATE, HlsCamera, HttpCamera, RtspCamera, Scene, Server
from kinelex import Clip
from kinelex.errors import SettingError, VideoError
from kinelex.video import View
from kinelex.video.live import Gap, LiveFrames

pytestmark = pytest.mark.usefixtures("patient")


class Hurried(Scene):
    """Twenty seconds at once, of which those from 3 to 17 have only sound."""

    def live(self):
        for index in range(20 * RATE):
            yield index, None if 3 * RATE <= index < 17 * RATE else self.packets[index % len(self.packets)]


class SteppingPlaylist(HlsCamera):
    """It has a new segment whenever it is asked, but not on opening, which asks twice."""

    asked = 0

    def _playlist(self):
        self.asked += 1
        return super()._playlist()

    def finished_segments(self):
        return min(self.asked + 1, self.last)


def read(url, **options):
    """The frames, the gaps, and the error that ends them."""
    items, error = [], ""
    try:
        items.extend(LiveFrames(Clip(url), [View(None, 32, RATE)], 0, **options))
    except VideoError as caught:
        error = str(caught)
    blocks = [item[1].frames for item in items if item and not isinstance(item, Gap)]
    return np.concatenate(blocks) if blocks else [], [item for item in items if isinstance(item, Gap)], error


@pytest.fixture(scope="module")
def hurried():
    return Hurried(drifting(RATE))


@pytest.fixture(scope="module")
def certify(tmp_path_factory):
    """Gives a new self-signed certificate's file, and a server's context with it."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")

    def certify(name="IP:127.0.0.1", *signing):
        folder = tmp_path_factory.mktemp("certificate")
        line = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out camera.pem"
        more = ["-subj", f"/CN={folder.name}", "-addext", f"subjectAltName={name}", *signing]
        subprocess.run([*line.split(), *more], cwd=folder, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / "camera.pem", folder / "key")
        return folder / "camera.pem", context

    return certify


@pytest.mark.parametrize("camera", [HttpCamera, RtspCamera])
def test_video_that_stalls_while_the_sound_goes_on_leaves_a_gap(camera, hurried):
    with camera(hurried) as server:
        frames, gaps, error = read(server.url)
    assert gaps == [(pytest.approx(3, abs=0.05), pytest.approx(17, abs=0.05), "dropped")]
    assert len(frames) == pytest.approx(6 * RATE, abs=2) and "dropped at" in error


@pytest.mark.parametrize("secure", [False, True])
def test_a_live_playlist_runs_on_until_it_says_that_it_has_ended(secure, hurried, certify, tmp_path):
    certificate, context = certify() if secure else (None, None)
    with SteppingPlaylist(hurried, 1, context, last=5) as server:
        frames = LiveFrames(Clip(server.url), [View(None, 32, RATE)], 1e9, certificate)
        items = list(frames)
    (tmp_path / "a.h264").write_bytes(b"".join(hurried.packets * 5))
    assert items.pop() is None  # the end of a live playlist is a drop, until it is found to be finished
    np.testing.assert_array_equal(np.concatenate([b.frames for _, b in items]), frames_of(tmp_path / "a.h264", 32))


def test_https_is_verified_against_the_system_or_a_named_certificate(hurried, certify, monkeypatch):
    (own, context), (other, _) = certify(), certify()
    with HttpCamera(hurried, context) as server:
        for options in ({}, {"certificate": other}):
            frames, _, error = read(server.url, **options)
            assert not len(frames) and "certificate is not trusted" in error and "--certificate" in error
        assert len(read(server.url, certificate=own)[0]) == 6 * RATE
        monkeypatch.setenv("SSL_CERT_FILE", str(own))
        assert len(read(server.url)[0]) == 6 * RATE


def test_only_the_very_certificate_that_was_named_may_have_another_name(hurried, certify, monkeypatch, tmp_path):
    own, context = certify("DNS:camera.invalid")
    (tmp_path / "own.der").write_bytes(ssl.PEM_cert_to_DER_cert(own.read_text()))
    with HttpCamera(hurried, context) as server:
        assert len(read(server.url, certificate=tmp_path / "own.der")[0]) == 6 * RATE
        monkeypatch.setenv("SSL_CERT_FILE", str(own))
        assert "mismatch" in read(server.url)[2]
    _, issued = certify("DNS:camera.invalid", "-CA", own, "-CAkey", own.with_name("key"))
    with HttpCamera(hurried, issued) as server:
        assert "mismatch" in read(server.url, certificate=own)[2]


def test_rtsps_is_verified(hurried, certify):
    own, context = certify()
    with RtspCamera(hurried, context) as server:
        assert "--certificate" in read(server.url)[2]
        assert len(read(server.url, certificate=own)[0]) == pytest.approx(6 * RATE, abs=2)


def test_what_is_no_certificate_is_refused(tmp_path):
    (tmp_path / "text.pem").write_text("hello")
    for name, message in (("text.pem", "holds no certificate"), ("absent.pem", "cannot read")):
        with pytest.raises(SettingError, match=message):
            LiveFrames(Clip("-"), [], 0, tmp_path / name)


class Guarded(Server):
    """A file, in any parts, for whoever knows the password."""

    def answer(self, reader, writer):
        headers = self.read_request(reader)[2]
        if headers.get("Authorization") != f"Basic {base64.b64encode(b'me:hu/sh').decode()}":
            writer.write(b'HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm="a"\r\n\r\n')
            return
        part = self.scene[int(headers.get("Range", "bytes=0-")[6:-1]) :]
        status = 206 if "Range" in headers else 200
        writer.write(b"HTTP/1.0 %d OK\r\nAccept-Ranges: bytes\r\nContent-Length: %d\r\n\r\n" % (status, len(part)))
        writer.write(part)


def test_a_file_behind_https_and_a_password_is_read_once(certify, tmp_path, capfd):
    own, context = certify()
    file = write(tmp_path / "a.mp4", drifting(150, 120, 160))
    with Guarded(file.read_bytes(), context) as server:
        frames, gaps, error = read(server.url.replace("://", "://me:hu/sh@"), certificate=own)
        refusal = read(server.url.replace("://", "://me:hush@"), certificate=own)[2]
    np.testing.assert_array_equal(frames, frames_of(file, 32))
    assert (gaps, error) == ([], "")
    assert "401" in refusal and "hush" not in refusal + "".join(capfd.readouterr())


def test_a_playlist_over_https_opens_no_file(certify, tmp_path):
    own, context = certify()
    video = write(tmp_path / "a.ts", drifting(50))
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"
    (tmp_path / "good.m3u8").write_text(playlist.format("a.ts"))
    (tmp_path / "bad.m3u8").write_text(playlist.format(video.as_uri()))
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        good, bad = (read(f"https://127.0.0.1:{server.server_port}/{n}.m3u8", certificate=own) for n in ("good", "bad"))
        server.shutdown()
    assert (len(good[0]), good[2]) == (50, "")
    assert not len(bad[0]) and "not served over HTTPS" in bad[2]
