"""The pictures of a container's best video stream, through PyAV."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from kinelex.errors import DamagedVideoError, VideoError
from kinelex.types import Clip
from kinelex.video.clock import Clock
from kinelex.video.luma import Luma
from kinelex.video.releases import ANY_METADATA, PROBES_WITH_OPTIONS, SAFE_FORMATS
from kinelex.video.shortcuts import choose_shortcuts
from kinelex.video.source import MAX_PIXELS, Picture, View, check_size

_WITHOUT_TIMES = frozenset({"h264", "hevc", "mjpeg", "mpjpeg", "jpeg_pipe", "m4v"})
_LIMITS = {"max_pixels": str(MAX_PIXELS)}


def open_container(address: Any, protocols: str, options: dict[str, str] | None = None, **more: Any) -> InputContainer:
    """Open an address or a file object. FFmpeg uses only `protocols`, also for whatever the input refers to."""
    container: InputContainer = av.open(
        address,
        "r",
        container_options={"protocol_whitelist": protocols, **SAFE_FORMATS, **(options or {})},
        options={**_LIMITS, "threads": "1"} if PROBES_WITH_OPTIONS else {},
        **(more | ANY_METADATA),
    )
    return container


def is_end(packet: Any) -> bool:
    """Whether this is the empty packet that PyAV gives after a stream's last."""
    return not packet.size and packet.pts is None and packet.dts is None and packet.pos is None


class Decoder:
    """The best video stream of an open container, decoded well enough for every one of `views`."""

    def __init__(self, container: InputContainer, name: str, clip: Clip, views: Sequence[View]) -> None:
        self.name, self._container, self._format = name, container, container.format.name
        moving = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
        if not moving:
            raise VideoError(f"{name}: no video in this file")
        best = container.streams.best("video")
        self._stream = stream = next((s for s in moving if best and s.index == best.index), moving[0])
        if (codec := stream.codec_context) is None:
            raise VideoError(f"{name}: no decoder for its video codec")
        check_size(name, codec.width, codec.height)
        self._shortcuts = choose_shortcuts(codec, views)
        codec.thread_count = 1
        codec.options = {**_LIMITS, **self._shortcuts.options}
        self._timed = self._format not in _WITHOUT_TIMES
        # AVI and ASF store no times of display, and FFmpeg's guesses for these codecs follow the order of decoding.
        self._by_arrival = self._format in ("avi", "asf") and codec.name in ("h264", "hevc")
        claimed = stream.guessed_rate if not self._timed else stream.average_rate or stream.guessed_rate
        self.rate: float | None = float(claimed) if claimed and 1e-3 < float(claimed) < 1e5 else 25.0
        if clip.fps and not self._timed:
            self.rate = clip.fps
        self.frames = stream.frames or None
        self.duration: float | None = None
        self._tick = float(stream.time_base or 0)
        if stream.duration and self._tick:
            self.duration = stream.duration * self._tick
        elif container.duration:
            self.duration = container.duration / av.time_base
        self.seekable = False
        aspect = float(stream.sample_aspect_ratio or 1)
        self._luma = Luma(aspect if 0.1 <= aspect <= 10 else 1.0, self._shortcuts.reduction)
        self._clock = Clock(1 / self.rate)

    def close(self) -> None:
        self._container.close()

    def _demux(self) -> Iterator[Any]:
        """The stream's packets that hold data. An empty one, which repeats a frame, would make the decoder stop."""
        for packet in self._container.demux(self._stream):
            if packet.size:
                yield packet
            elif is_end(packet):
                return  # asked for more, PyAV 18 trips over any stream that appeared partway

    def _stamp(self, frame: av.VideoFrame) -> float | None:
        ticks = frame.dts if self._by_arrival else frame.pts
        return ticks * self._tick if self._timed and ticks is not None else None

    def _picture(self, frame: av.VideoFrame) -> Picture:
        time = self._clock(self._stamp(frame))
        return Picture(time, partial(self._luma, frame), partial(self._luma.colours, frame), frame)

    def _damage(self, cause: object) -> DamagedVideoError:
        seconds = self._clock.last or 0.0
        return DamagedVideoError(f"{self.name}: damaged or cut off after {seconds:.2f} s ({cause})", seconds)
