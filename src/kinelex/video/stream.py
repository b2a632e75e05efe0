"""The pictures of one connection to a live source, at their times in the run."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import Any

import av

from kinelex.types import Clip
from kinelex.video.connecting import Connection
from kinelex.video.decoder import Decoder
from kinelex.video.pacing import Delivery, Pacer, Placed
from kinelex.video.receiver import Received, Receiver
from kinelex.video.source import Picture, View

_MOST_OWED = 5.0  # seconds that decoding may fall behind a stream
_LONGEST_SKIP = 30.0  # seconds to wait for a key frame, which some streams never send again
_MOST_SHORT = 1.0  # seconds by which a whole recording may end before its declared length
_LEAST_PATIENCE = 0.5  # seconds; after this process was paused, what has come meanwhile must first be received


class LiveDecoder(Decoder):
    """A stream that cannot be read twice, where a damaged frame is no reason to stop.

    `due` is the date at which the latest picture should have been shown, and `skips` counts how often pictures were
    passed over because decoding was too slow.
    """

    def __init__(self, connection: Connection, name: str, clip: Clip, views: Sequence[View], pacer: Pacer) -> None:
        super().__init__(connection.container, name, clip, views)
        self._pacer, self._timeout = pacer, connection.timeout
        self._is_piped = clip.name == "-"
        self.is_file = connection.delivery is Delivery.RECORDING
        # Such cameras send neither times nor rate.
        self._by_wall_clock = self._format == "mpjpeg" and connection.delivery is Delivery.STREAM and not clip.fps
        self._clock.origin, self._clock.longest_pause = 0.0, math.inf  # the pacer has settled the times
        self.due, self.skips = math.inf, 0
        self._packets = 0
        pacer.connect(self._clock.interval, connection.delivery)
        self._receiver = Receiver(connection.container, self._stream.index)

    @property
    def may_resume(self) -> bool:
        """Whether more pictures may follow a silence. Any source but a pipe is connected to afresh instead."""
        return self._is_piped and not self._receiver.has_ended

    def close(self) -> None:
        self._receiver.close()

    def pictures(self, start: float = 0.0) -> Iterator[Picture]:
        """Until the source ends or falls silent."""
        for placed in self._in_time(self._pacer.place(self._receiver, self._packet_stamp, self._patience)):
            self.due = placed.due
            self._packets += 1
            yield from self._decoded(self._restamped(placed))
        if self.may_resume:
            return
        yield from self._decoded(None)
        if self._format.startswith("mov") and self._clock.last is None:
            raise self._damage("its index comes after its frames, and the server cannot go back; download it first")
        if not self._receiver.has_ended:
            raise self._damage("it fell silent")
        if self._receiver.error:
            raise self._damage(self._receiver.error)
        if self._is_cut_off():
            raise self._damage("it is shorter than its header declares")

    def _is_cut_off(self) -> bool:
        """An MP4 declares its frames and its length. Either alone may be too high in a whole one."""
        if not (self.is_file and self._format.startswith("mov") and self.frames and self.duration):
            return False
        return self._packets < self.frames and (self._clock.last or 0.0) < self.duration - _MOST_SHORT

    def _patience(self) -> float:
        return max(self._timeout - self._receiver.silence, _LEAST_PATIENCE)

    def _in_time(self, packets: Iterator[Placed]) -> Iterator[Placed]:
        skipped_from = None
        for placed in packets:
            owed = time.time() - placed.due
            if skipped_from is None and owed > _MOST_OWED:
                skipped_from = placed.time
            if skipped_from is not None:
                can_start = placed.received.packet.is_keyframe or placed.time - skipped_from > _LONGEST_SKIP
                if owed > _MOST_OWED / 2 or not can_start:
                    continue
                skipped_from = None
                self.skips += 1
            yield placed

    def _packet_stamp(self, received: Received) -> float | None:
        if self._by_wall_clock:
            return received.arrival
        packet = received.packet
        ticks = packet.pts if packet.dts is None else packet.dts
        return ticks * self._tick if self._timed and ticks is not None else None

    def _restamped(self, placed: Placed) -> Any:
        """The packet with its time in the run, which the decoder hands on to its picture."""
        packet = placed.received.packet
        has_own = self._timed and packet.pts is not None
        shown = packet.pts * self._tick + placed.offset if has_own else placed.time
        packet.pts, packet.dts = round(shown * av.time_base), round(placed.time * av.time_base)
        return packet

    def _stamp(self, frame: av.VideoFrame) -> float | None:
        ticks = frame.pts if self._timed and not self._by_arrival else frame.dts
        return None if ticks is None else ticks / av.time_base

    def _decoded(self, packet: "av.Packet[av.VideoStream] | None") -> Iterator[Picture]:
        try:
            return map(self._picture, self._stream.codec_context.decode(packet))
        except av.FFmpegError:
            return iter(())
