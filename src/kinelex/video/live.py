"""Cameras, stream URLs and standard input."""

import queue
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import av
from av.container import InputContainer

from kinelex.errors import VideoError
from kinelex.types import Clip
from kinelex.video.container import LiveDecoder
from kinelex.video.reader import FrameBlock, resample

_TIMEOUT = 5.0  # seconds without data that count as a drop
_BACKLOG = 6  # blocks that may wait; no more are ever held
_AHEAD = 1.0  # seconds; a source this far ahead of the clock is a recording being piped, which can wait
_RETRY_SECONDS = (0.25, 0.5, 1.0, 2.0)
_URL = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_CAMERAS = {"darwin": "avfoundation", "win32": "dshow"}
_NETWORK = "http,https,tcp,tls,udp,rtp,rtsp,rtsps,rtmp,rtmps,srt,crypto,httpproxy"


class Gap(NamedTuple):
    """Seconds of a live source that were not seen, because it `dropped` or because detection fell `behind`."""

    start: float
    end: float
    reason: str


def is_live(source: str) -> bool:
    return source == "-" or source.startswith(("camera:", "/dev/video")) or bool(_URL.match(source))


def redacted(text: str) -> str:
    """The text with the user, password and query values of any URL in it hidden."""
    text = re.sub(r"(://).*@", r"\1***@", text, flags=re.DOTALL)
    text = re.sub(r"([?&;][^=&;\s]*=)[^&;\s]*", r"\1***", text) if "://" in text else text
    return re.sub(r"((?:pass(?:word|wd)?|pwd)=)[^&;_/\s]*", r"\1***", text, flags=re.IGNORECASE)


def _open(source: str) -> InputContainer:
    if source == "-":
        return av.open("pipe:0", container_options={"protocol_whitelist": "pipe"})
    if _URL.match(source):
        options = {"protocol_whitelist": _NETWORK, "rtsp_transport": "tcp", "analyzeduration": "1000000"}
        return av.open(source, container_options=options, timeout=(2 * _TIMEOUT, _TIMEOUT))
    driver, device = _CAMERAS.get(sys.platform, "v4l2"), source.removeprefix("camera:")
    if driver == "v4l2" and device.isdigit():
        device = f"/dev/video{device}"
    return av.open(f"video={device}" if driver == "dshow" else device, format=driver)


class LiveFrames:
    """Reads a source in the background. Iterating gives its blocks, a `Gap` for each break in them, and None when the
    source has just dropped. Times count from the first frame, and go on by the clock across a drop.
    """

    def __init__(self, clip: Clip, rows: int | None, rate: float, reconnect_for: float) -> None:
        self._source, self.name = clip.name, redacted(clip.name)
        self._clip, self._rows, self._rate, self._reconnect_for = clip, rows, rate, reconnect_for
        self._queue: queue.Queue[FrameBlock | Gap | BaseException | None] = queue.Queue(_BACKLOG)
        self._stopped = threading.Event()
        self._next = 0  # the frame after the last one handed on
        self._last_seen: tuple[int, float] | None = None  # the frame after the last one read, and when that was
        self._finite = self._source == "-"

    def __iter__(self) -> Iterator[FrameBlock | Gap | None]:
        threading.Thread(target=self._run, daemon=True).start()
        while not self._stopped.is_set():
            try:
                item = self._queue.get(timeout=0.1)
            except queue.Empty:
                continue
            if isinstance(item, StopIteration):
                return
            if isinstance(item, BaseException):
                raise item
            yield item

    def stop(self) -> None:
        """End the iteration. Safe from a signal handler or another thread."""
        self._stopped.set()

    def _put(self, item: FrameBlock | Gap | BaseException | None) -> None:
        while not self._stopped.is_set():
            try:
                return self._queue.put(item, timeout=0.1)
            except queue.Full:
                continue
        return None

    def _run(self) -> None:
        try:
            self._keep_connected()
            self._put(StopIteration())
        except Exception as error:
            self._put(error)

    def _keep_connected(self) -> None:
        failures = 0
        while not self._stopped.is_set():
            seen, cause = self._last_seen, "it sent no frames"
            try:
                self._read_once()
                if self._finite and self._last_seen:
                    return
            except av.FFmpegError as error:
                cause = str(error.strerror)  # the error's own text holds the URL, password and all
            if self._last_seen is None or self._source == "-":
                raise VideoError(f"{self.name}: cannot be read ({cause})")
            if self._finite:  # starting again would repeat its events
                raise VideoError(f"{self.name}: broke off after {self._next / self._rate:.2f} s ({cause})")
            if self._last_seen != seen:
                failures = 0
                self._put(None)
            if time.monotonic() - self._last_seen[1] >= self._reconnect_for:
                raise VideoError(f"{self.name}: dropped at {self._next / self._rate:.2f} s and did not come back")
            self._stopped.wait(_RETRY_SECONDS[min(failures, len(_RETRY_SECONDS) - 1)])
            failures += 1

    def _read_once(self) -> None:
        with closing(_open(self._source)) as container:
            decoder = LiveDecoder(container, self.name, self._clip.fps)
            self._finite |= decoder.duration is not None
            began, shift, reason = time.monotonic(), None, "dropped"
            for block in resample(decoder, self._clip, self._rows, self._rate):
                now, length = time.monotonic(), len(block.frames)
                if shift is None:
                    frame, when = self._last_seen or (0, now)
                    shift = frame + (max(round((now - when) * self._rate) - length, 1) if self._last_seen else 0)
                block = block._replace(first=block.first + shift)
                self._last_seen = (block.first + length, now)
                is_ahead = (block.first - shift) / self._rate > now - began + _AHEAD
                if self._stopped.is_set():
                    return
                # Once frames are being dropped, the whole backlog clears first: one long gap, not many short ones.
                late = self._queue.full() or (
                    reason == "behind" and block.first > self._next and not self._queue.empty()
                )
                if late and not is_ahead and not (self._finite and self._source != "-"):
                    reason = "behind"
                    continue
                self._hand_on(block.first, reason)
                self._put(block)
                self._next, reason = block.first + length, "behind"
            if self._last_seen and self._finite:
                self._hand_on(self._last_seen[0], reason)

    def _hand_on(self, frame: int, reason: str) -> None:
        if frame > self._next:
            self._put(Gap(round(self._next / self._rate, 3), round(frame / self._rate, 3), reason))
