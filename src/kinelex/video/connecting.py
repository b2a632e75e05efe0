"""Opening a camera, a stream URL or standard input."""

import ssl
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer

from kinelex.video.addresses import escaped, is_url
from kinelex.video.decoder import open_container
from kinelex.video.https import ADVICE, FetchError, Site
from kinelex.video.pacing import Delivery
from kinelex.video.piped import standard_input
from kinelex.video.releases import VERIFIES_RTSPS

_TIMEOUT = 5.0  # seconds without video that count as a drop
_SEGMENT_TIMEOUT = 30.0  # the same for a playlist, which is silent between its segments
_QUICK_START = {"analyzeduration": "1000000"}  # in microseconds; the default holds the first frame back for seconds
_NETWORK = "http,https,tcp,tls,udp,rtp,rtsp,rtsps,rtmp,rtmps,srt,crypto,httpproxy"
_SECURE = ("rtsps:", "rtmps:", "tls:")
_CAMERAS = {"darwin": "avfoundation", "win32": "dshow"}
# AVFoundation opens a camera only at one of its top rates, to within 0.01, and does not tell which those are.
_USUAL_RATES = (30, 25, 29.97, 60, 50, 24, 20, 15, 10, 7.5, 5)


class Connection(NamedTuple):
    """An open source, which has dropped once it sends no video for `timeout` seconds."""

    container: InputContainer
    delivery: Delivery
    timeout: float


def connect(source: str, fps: float | None = None, certificate: Path | None = None) -> Connection:
    if source == "-":
        container = open_container(standard_input(), "none", _QUICK_START)
        return Connection(container, Delivery.RECORDING if container.duration else Delivery.PIPE, _TIMEOUT)
    if not is_url(source):
        return Connection(_open_camera(source.removeprefix("camera:"), fps), Delivery.STREAM, _TIMEOUT)
    url = escaped(source)
    container, is_file = _open_https(url, certificate) if url.startswith("https:") else _open_url(url, certificate)
    if container.format.name == "hls":  # whose size is only the playlist's
        return Connection(container, Delivery.RECORDING if container.duration else Delivery.SEGMENTS, _SEGMENT_TIMEOUT)
    return Connection(container, Delivery.RECORDING if is_file or container.duration else Delivery.STREAM, _TIMEOUT)


def _open_https(url: str, certificate: Path | None) -> tuple[InputContainer, bool]:
    """The container, and whether the server knows its length."""
    site = Site(url, certificate, 2 * _TIMEOUT)
    body = site.open(site.url)
    if not body.is_playlist():
        return open_container(body, "none", _QUICK_START, timeout=(2 * _TIMEOUT, _TIMEOUT)), bool(body.length)
    options = _QUICK_START | {"http_persistent": "0", "http_multiple": "0"}  # these need FFmpeg's own connections
    return open_container(body, "https", options, format="hls", io_open=site.open, timeout=_SEGMENT_TIMEOUT), False


def _open_url(url: str, certificate: Path | None) -> tuple[InputContainer, bool]:
    if url.startswith("rtsps:") and not VERIFIES_RTSPS:
        raise FetchError("PyAV 15 cannot check an RTSPS camera's certificate; use HTTPS, or macOS 14 and a newer PyAV")
    options = dict(_QUICK_START)
    if url.startswith(("http:", *_SECURE)):  # plain HTTP may redirect, though mostly it leaves these unused
        warnings.filterwarnings("ignore", "The demuxer did not use these options: {'tls_verify'")
        options["tls_verify"] = "1"
        if trusted := certificate or ssl.get_default_verify_paths().cafile:
            options["ca_file"] = str(trusted)
    if url.startswith("rtsp"):
        options["rtsp_transport"] = "tcp"  # over UDP, a busy reader loses packets
    try:
        container = open_container(url, _NETWORK, options, timeout=(2 * _TIMEOUT, _TIMEOUT))
    except av.error.OSError as error:
        if url.startswith(_SECURE):  # FFmpeg has one error for all that TLS refuses
            raise FetchError(f"{error.strerror}, as when a certificate is not trusted; {ADVICE}") from None
        raise
    if container.format.name == "hls":  # a container's timeout cannot be changed
        container.close()
        container = open_container(url, _NETWORK, options, timeout=_SEGMENT_TIMEOUT)
    return container, (container.size or 0) > 0


def _open_camera(device: str, fps: float | None) -> InputContainer:
    driver = _CAMERAS.get(sys.platform, "v4l2")
    if driver == "v4l2" and device.isdigit():
        device = f"/dev/video{device}"
    if driver == "dshow":
        device = f"video={device}"

    def open_at(rate: float | None) -> InputContainer:
        options = _QUICK_START | {"fflags": "+nonblock"}  # or else a silent camera could never be closed
        if rate:
            options["framerate"] = f"{rate:g}"
        return open_container(device, "file", options, format=driver, timeout=(2 * _TIMEOUT, _TIMEOUT))

    *tried_first, last = _USUAL_RATES if driver == "avfoundation" and not fps else (fps,)
    for rate in tried_first:
        with suppress(av.error.OSError):
            return open_at(rate)
    return open_at(last)
