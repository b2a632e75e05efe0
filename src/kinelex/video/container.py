"""Video files and streams, through PyAV."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from kinelex.errors import DamagedVideoError, VideoError
from kinelex.types import Clip
from kinelex.video.luma import Luma
from kinelex.video.source import MAX_PIXELS, Picture, check_size
from kinelex.video.truncation import is_cut_off

_NOT_VIDEO = frozenset({"tty", "bin", "xbin", "adf", "idf", "hls", "dash", "concat", "imf", "sdp"})
_INDEXED = ("mov", "matroska", "avi")
_WITHOUT_TIMES = frozenset({"h264", "hevc", "mjpeg", "jpeg_pipe", "m4v"})
_LONGEST_PAUSE = 3600.0  # a longer jump in the timestamps is a clock being set, not time passing


class Clock:
    """Turns timestamps, which may be missing, late, repeated or reset, into rising seconds from the first frame."""

    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._origin: float | None = None
        self.last: float | None = None

    def __call__(self, stamp: float | None) -> float:
        expected = 0.0 if self.last is None else self.last + self._interval
        if stamp is None:
            time = expected
        else:
            if self._origin is None or (
                self.last is not None and not -1.0 < stamp - self._origin - self.last < _LONGEST_PAUSE
            ):
                self._origin = stamp - expected
            time = stamp - self._origin
            if self.last is not None and time <= self.last:
                time = self.last + 1e-4
        self.last = time
        return time


class Decoder:
    """The best video stream of an open container."""

    def __init__(self, container: InputContainer, name: str, fps: float | None = None) -> None:
        self.name = name
        self._container = container
        if container.format.name in _NOT_VIDEO and not isinstance(self, LiveDecoder):
            raise VideoError(f"{name}: not a video, but text or a playlist")
        moving = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
        if not moving:
            raise VideoError(f"{name}: no video in this file")
        best = container.streams.best("video")
        self._stream = stream = next((s for s in moving if best and s.index == best.index), moving[0])
        if stream.codec_context is None:
            raise VideoError(f"{name}: no decoder for its video codec")
        check_size(name, stream.width, stream.height)
        stream.codec_context.thread_count = 1
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        self._timed = container.format.name not in _WITHOUT_TIMES
        claimed = stream.guessed_rate if not self._timed else stream.average_rate or stream.guessed_rate
        self.rate: float | None = float(claimed) if claimed and 1e-3 < float(claimed) < 1e5 else 25.0
        if fps and not self._timed:
            self.rate = fps
        self.frames = stream.frames or None
        self.duration: float | None = None
        if stream.duration and stream.time_base:
            self.duration = stream.duration * float(stream.time_base)
        elif container.duration:
            self.duration = container.duration / av.time_base
        self.seekable = container.format.name.startswith(_INDEXED)
        aspect = float(stream.sample_aspect_ratio or 1)
        self._luma = Luma(aspect if 0.1 <= aspect <= 10 else 1.0)
        self._clock = Clock(1 / self.rate)

    def close(self) -> None:
        self._container.close()

    def _picture(self, frame: av.VideoFrame) -> Picture:
        stamp = frame.time if self._timed and frame.pts is not None else None
        return Picture(self._clock(stamp), partial(self._luma, frame), partial(self._luma.colours, frame))


class LiveDecoder(Decoder):
    """A stream that cannot be read twice, where a damaged frame is no reason to stop."""

    def pictures(self, start: float = 0.0) -> Iterator[Picture]:
        for packet in self._container.demux(self._stream):
            try:
                frames = self._stream.decode(packet)
            except av.InvalidDataError:
                continue
            yield from map(self._picture, frames)


class VideoFile(Decoder):
    """A local file. It can make FFmpeg open no network address, whatever it holds."""

    def __init__(self, clip: Clip, path: Path, rows: int | None) -> None:
        self._path = path
        try:
            container = av.open(
                f"file:{path.absolute()}",
                container_options={"protocol_whitelist": "file"},
                options={"max_pixels": str(MAX_PIXELS), "threads": "1"},
            )
        except av.FFmpegError as error:
            cut = is_cut_off(path, "mov") if isinstance(error, av.InvalidDataError) else False
            cause = "it is cut off before its index" if cut else error.strerror
            raise VideoError(f"{clip.name}: not a readable video ({cause})") from error
        try:
            super().__init__(container, clip.name, clip.fps)
        except VideoError:
            container.close()
            raise

    def pictures(self, start: float = 0.0) -> Iterator[Picture]:
        frames = self._frames()
        if (first := next(frames, None)) is None:
            raise VideoError(f"{self.name}: none of its frames can be decoded")
        picture = self._picture(first)
        if start > 2.0 and self.seekable and first.pts is not None:
            frames, picture = self._seek(first, start)
        yield picture
        yield from map(self._picture, frames)
        if is_cut_off(self._path, self._container.format.name):
            raise self._damage("the file is shorter than its header declares")

    def _seek(self, first: av.VideoFrame, start: float) -> tuple[Iterator[av.VideoFrame], Picture]:
        """Go to a key frame at or before `start`, backing off where the index lands too late."""
        assert first.pts is not None and self._stream.time_base is not None
        for target in (start, start - 2.0, start - 30.0, -1.0):
            self._clock.last = None
            try:
                ticks = round(max(target, -1.0) / float(self._stream.time_base))
                self._container.seek(max(first.pts + ticks, 0), stream=self._stream)
            except av.FFmpegError:
                continue
            frames = self._frames()
            frame = next(frames, None)
            if frame is not None and frame.pts is not None and frame.time - first.time <= start:
                return frames, self._picture(frame)
        raise VideoError(f"{self.name}: its index is damaged, so {start:.2f} s cannot be reached")

    def _frames(self) -> Iterator[av.VideoFrame]:
        """Decoded frames up to the first damage. What lies before the first whole frame is not damage."""
        started = False
        patched: list[av.VideoFrame] = []  # a frame whose gaps the decoder filled in, and those after it
        try:
            for packet in self._container.demux(self._stream):
                if patched and packet.size:
                    raise self._damage("a frame's data is corrupt")
                if packet.is_corrupt and started:
                    yield from self._stream.decode(None)
                    raise self._damage("a frame's data is incomplete")
                try:
                    frames = self._stream.decode(packet)
                except av.InvalidDataError:
                    if started:
                        raise
                    continue
                for frame in frames:
                    if patched or (started and frame.is_corrupt):
                        patched.append(frame)
                    elif not frame.is_corrupt:
                        started = True
                        yield frame
        except av.FFmpegError as error:
            raise self._damage(str(error.strerror)) from error
        # An MPEG stream declares no end, and recorders stop it after any packet, also inside the last frame.
        if patched and self._container.format.name not in ("mpeg", "mpegts"):
            raise self._damage("its last frame is incomplete")
        yield from patched

    def _damage(self, cause: str) -> DamagedVideoError:
        seconds = self._clock.last or 0.0
        return DamagedVideoError(f"{self.name}: damaged or cut off after {seconds:.2f} s ({cause})", seconds)
