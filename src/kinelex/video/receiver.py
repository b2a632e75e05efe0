"""Taking a live source's packets as they come, in a thread that does nothing else.

So the times of their arrival are true however long decoding takes, and silence is noticed however the source blocks.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import av
from av.container import InputContainer

from kinelex.errors import VideoError
from kinelex.video.decoder import is_end

MOST_BYTES = 64 * 2**20  # that may wait
_PACKET_BYTES = 500  # that a packet takes besides its data
_POLL = 0.005  # seconds until a camera that said "try again" is asked again


@dataclass
class Received:
    """A packet, the memory that it takes, and its `arrival` by the computer's clock."""

    packet: Any
    size: int
    arrival: float


class Receiver:
    """The packets of one stream. It closes the container. After the last packet, `error` says what went wrong."""

    def __init__(self, container: InputContainer, stream_index: int) -> None:
        self._container, self._stream_index = container, stream_index
        self._waiting: deque[Received] = deque()
        self._bytes = 0
        self._changed = threading.Condition()
        self._is_closed = self._is_complete = False
        self._last_heard = time.monotonic()
        self.error: str | None = None
        threading.Thread(target=self._run, daemon=True).start()

    @property
    def has_ended(self) -> bool:
        return self._is_complete and not self._waiting

    @property
    def silence(self) -> float:
        """The seconds since the last packet came."""
        return time.monotonic() - self._last_heard

    def take(self, patience: float) -> Received | None:
        """The next packet. None if the stream has ended, or sends none in so many seconds."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_complete, patience)
            if not self._waiting:
                return None
            received = self._waiting.popleft()
            self._bytes -= received.size
            self._changed.notify_all()
            return received

    def close(self) -> None:
        """A read that is under way cannot be cut short, so the container closes once that returns."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def _run(self) -> None:
        try:
            for packet in self._packets():
                self._add(Received(packet, packet.size + _PACKET_BYTES, time.time()))
        except av.FFmpegError as error:
            self.error = error.strerror  # the error's own text holds the URL, password and all
        except (VideoError, OSError) as error:  # of a file object
            self.error = str(error)
        finally:
            with self._changed:
                self._is_complete = True
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._is_closed)
            self._container.close()

    def _add(self, received: Received) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._bytes < MOST_BYTES or self._is_closed)
            self._waiting.append(received)
            self._bytes += received.size
            self._last_heard = time.monotonic()
            self._changed.notify_all()

    def _packets(self) -> Iterator[Any]:
        while not self._is_closed:
            try:
                for packet in self._container.demux():  # of all streams, or sound alone would keep this from returning
                    if is_end(packet) or self._is_closed:
                        return
                    if packet.size and packet.stream_index == self._stream_index:
                        yield packet
                return
            except av.BlockingIOError:
                time.sleep(_POLL)
