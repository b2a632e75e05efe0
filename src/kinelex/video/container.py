"""Video files: opening, seeking, and stopping at damage."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.frame import PictureType

from kinelex.errors import VideoError
from kinelex.types import Clip
from kinelex.video.decoder import Decoder, open_container
from kinelex.video.integrity import Integrity
from kinelex.video.shortcuts import choose_shortcuts, is_unused, shrinkage
from kinelex.video.source import LARGE_SHRINK, TOO_LARGE, Picture, View

_NOT_VIDEO = frozenset({"tty", "bin", "xbin", "adf", "idf", "hls", "dash", "concat", "imf", "sdp"})
_INDEXED = ("mov", "matroska", "avi")
_FEW_FRAMES = 8  # by which a header may overcount, or a decoder reorder


class VideoFile(Decoder):
    """A local file, decoded for `view`. It can make FFmpeg open no network address, whatever it holds."""

    def __init__(self, clip: Clip, path: Path, view: View) -> None:
        self._arguments = (clip, path, view)
        with ExitStack() as opened:
            try:
                file = opened.enter_context(path.open("rb"))
                container = opened.enter_context(open_container(f"file:{path.absolute()}", "file"))
            except (av.FFmpegError, OSError) as error:
                cut = isinstance(error, av.InvalidDataError) and Integrity(file, "mov").is_cut_off()
                cause = "it is cut off before its index" if cut else error.strerror
                raise VideoError(f"{clip.name}: not a readable video ({cause})") from error
            if container.format.name in _NOT_VIDEO:
                raise VideoError(f"{clip.name}: not a video, but text or a playlist")
            super().__init__(container, clip.name, clip, [view])
            self._integrity = Integrity(file, self._format)
            self._opened = opened.pop_all()
        self.seekable = self._format.startswith(_INDEXED)
        self._thinned_to = self._thinning(view)
        self._count_from_file_start()

    def _count_from_file_start(self) -> None:
        """A player's clock starts with the earliest stream, which may be the sound."""
        start, stream = self._container.start_time, self._stream
        if start is None or self._format == "avi" or self._by_arrival:  # whose stamps lag by the decoder's delay
            return
        self._clock.file_start = start / av.time_base
        if self.duration and stream.duration and stream.start_time is not None:
            self.duration += self._clock.lead(stream.start_time * self._tick)

    def _thinning(self, view: View) -> float | None:
        """The view's rate, if the pictures that it passes over need no decoding."""
        is_fast = view.rate is not None and view.rate * self._clock.interval < 0.51 and self._format != "avi"
        is_large = shrinkage(self._stream.codec_context, view) >= LARGE_SHRINK
        return view.rate if is_fast and is_large and self.seekable else None

    def suits(self, view: View) -> bool:
        shortcuts = choose_shortcuts(self._stream.codec_context, [view])
        return shortcuts == self._shortcuts and self._thinning(view) == self._thinned_to

    def close(self) -> None:
        self._opened.close()

    def pictures(self, start: float = 0.0) -> Iterator[Picture]:
        frames = self._frames()
        if (first := next(frames, None)) is None:
            unsized = "" if self._stream.codec_context.width else f", or they are {TOO_LARGE}"
            raise VideoError(f"{self.name}: none of its frames can be decoded{unsized}")
        picture = self._picture(first)
        if start > 2.0 and self.seekable and self._clock.origin is not None:
            if (found := self._seek(self._clock.origin, start)) is None:
                yield from self._opened.enter_context(closing(VideoFile(*self._arguments))).pictures()
                return
            frames, picture = found
        yield picture
        yield from map(self._picture, frames)
        if self._integrity.is_cut_off():
            raise self._damage("the file is shorter than its header declares")
        if not self._reached_claimed_end() and self._integrity.ends_badly(self.duration is not None):
            raise self._damage("the rest of the file is missing or holds no frames")

    def key_pictures(self, count: int) -> Iterator[Picture]:
        opening = next(self.pictures())
        yield opening
        origin, duration = self._clock.origin, self.duration
        if origin is None or duration is None or not count:
            return
        first = self._key_packet(origin + opening.time)
        latest = first.pos if first else -1
        for step in range(1, count + 1):
            packet = self._key_packet(origin + opening.time + (duration - opening.time) * step / count)
            if packet is None or packet.pos <= latest:
                continue
            latest = packet.pos
            codec, frames = self._stream.codec_context, []
            with suppress(av.FFmpegError):
                frames = [*codec.decode(packet), *codec.decode(None)]  # flushed, it waits for no later frame
            if frames and not frames[0].is_corrupt:
                yield self._picture(frames[0])

    def stored_times(self) -> list[float] | None:
        """Every frame's time without decoding it, where the container has one packet for each."""
        if not self.seekable:
            return None
        with closing(VideoFile(*self._arguments)) as other:
            first = next(other.pictures()).time
        shown = (packet for packet in self._packets() if not packet.is_discard)
        try:
            ticks = [packet.dts if self._format == "avi" else packet.pts for packet in shown]
        except av.FFmpegError:
            return None
        if not ticks or None in ticks:
            return None
        stamps = np.sort(ticks) * self._tick
        steps = np.diff(stamps)
        is_orderly = np.all((steps > 0) & (steps < self._clock.longest_pause))
        if not is_orderly or self._clock.lead(float(stamps[0])) != first:  # as when the first cannot be decoded
            return None
        return list((stamps - stamps[0] + first).tolist())

    def _key_packet(self, stamp: float) -> Any:
        """The key frame at or before a timestamp, still encoded, or None if it cannot be read."""
        try:
            self._container.seek(round(stamp / self._tick), stream=self._stream)
            packet = next((packet for packet in self._demux() if packet.is_keyframe), None)
        except av.FFmpegError, OverflowError:
            return None
        return None if packet is None or packet.is_corrupt or packet.pos is None else packet

    def _reached_claimed_end(self) -> bool:
        return (self._clock.last or 0.0) + _FEW_FRAMES * self._clock.interval >= (self.duration or float("inf"))

    def _seek(self, origin: float, start: float) -> tuple[Iterator[av.VideoFrame], Picture] | None:
        """Go to a frame at or before `start` that needs no earlier one, backing off where the index lands too late."""
        for target in (start, start - 2.0, start - 30.0):
            self._clock.last = None
            try:
                self._container.seek(round((origin + max(target, 0.0)) / self._tick), stream=self._stream)
                frames = self._frames()
                # In an open group of pictures, those shown before the key frame lean on the group before.
                frame = next((frame for frame in frames if frame.pict_type != PictureType.B), None)
            except av.FFmpegError, VideoError, OverflowError:
                continue
            if frame is not None and frame.pict_type in (PictureType.I, PictureType.NONE):
                stamp = self._stamp(frame)
                if stamp is not None and 0 <= stamp - origin <= start:
                    return frames, self._picture(frame)
        return None

    def _packets(self) -> Iterator[Any]:
        """The stream's packets, up to where some are incomplete or missing."""
        self._integrity.restart()
        doubted, latest = 0, None
        try:
            for packet in self._demux():
                if self._clock.last is not None:
                    if packet.is_corrupt and self._format != "mpegts":
                        raise self._damage("a frame's data is incomplete")
                    # MPEG-TS flags the seam of two joined files too. Only where data is lost does time jump ahead.
                    doubted = 3 if packet.is_corrupt else max(doubted - 1, 0)
                    jump = 0 if packet.dts is None or latest is None else packet.dts - latest
                    if doubted and jump * self._tick > _FEW_FRAMES * self._clock.interval:
                        raise self._damage("frames are missing")
                if not self._integrity.leads_to(packet.pos):
                    raise self._damage("frames are missing")
                latest = packet.dts
                yield packet
            if doubted and self._integrity.ends_in_zeros():
                raise self._damage("the rest of the file is zeros")
        except av.FFmpegError:
            if not self._reached_claimed_end():  # or else it stumbled over trailing bytes
                raise

    def _frames(self) -> Iterator[av.VideoFrame]:
        """Decoded frames up to the first damage. What lies before the first whole frame is not damage."""
        codec, started = self._stream.codec_context, False
        patched: list[av.VideoFrame] = []  # a frame whose gaps the decoder filled in, and those after it
        try:
            for packet in chain(self._packets(), [None]):
                if patched and packet is not None:
                    raise self._damage("a frame's data is corrupt")
                if self._thinned_to and packet is not None and None not in (packet.pts, self._clock.origin):
                    time = packet.pts * self._tick - self._clock.origin
                    unused = is_unused(time, self._clock.interval, self._thinned_to)
                    codec.skip_frame = "NONREF" if unused else "DEFAULT"
                try:
                    frames = codec.decode(packet)
                except av.FFmpegError:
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
            raise self._damage(error.strerror) from error
        # An MPEG stream declares no end, and recorders stop it after any packet, also inside the last frame.
        if patched and (self._format not in ("mpeg", "mpegts") or self._integrity.ends_in_zeros()):
            raise self._damage("its last frame is incomplete")
        yield from patched
