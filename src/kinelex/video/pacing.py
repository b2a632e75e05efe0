"""One run of seconds for a live source, true to the clock across stalls and new connections.

A packet's *lag* is how much later it came than its time. After a silence, packets come late. If they then come in a
burst that makes up the lag, the network only held them, and nothing was lost. A lag that stays is lost time.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from kinelex.video.clock import Clock
from kinelex.video.receiver import MOST_BYTES, Received

_TOLERANCE = 0.5  # seconds of lag that pass for jitter
_SEGMENT_TOLERANCE = 15.0  # the same where video comes in segments, whose first frame is a segment late
_SILENCE = 0.3  # seconds between two packets, beyond their usual interval, in which time may have been lost
_JUMP = 1.0  # seconds between two timestamps that may be a camera's clock being set
_SETTLING = 1.0  # seconds for which the lag must stop falling
_STEADY = 0.3  # the same, for packets that keep coming to count as coming at their own pace
_GAIN = 0.05  # seconds by which the lag must fall to be still falling
_MOST_HELD = 60.0  # seconds of video
# The shares by which the epoch follows a camera's clock that runs fast or slow. Lateness is mostly the network's.
_FOLLOWING_EARLY, _FOLLOWING_LATE = 0.01, 0.0005


class Delivery(Enum):
    STREAM = auto()
    PIPE = auto()  # which may turn out to carry a recording
    SEGMENTS = auto()
    RECORDING = auto()  # its timestamps are the only truth


class _Packets(Protocol):
    def take(self, patience: float) -> Received | None: ...


@dataclass
class Placed:
    """A packet at its `time`, which is `step` after the one before. Its timestamps plus `offset` are such times.

    It is `due` when a player would show it that started each packet as early as it could.
    """

    received: Received
    time: float
    step: float
    offset: float
    due: float = math.inf

    @property
    def epoch(self) -> float:
        """The date of time 0, if this packet came without delay."""
        return self.received.arrival - self.time


class Pacer:
    """Gives packets their times. `epoch` is the date of time 0, in seconds as `time.time` counts them."""

    def __init__(self) -> None:
        self.epoch = math.nan
        self.delivery = Delivery.STREAM
        self._latest: Placed | None = None
        self._clock, self._shift, self._due = Clock(1.0), 0.0, -math.inf
        self._is_new = True

    def connect(self, interval: float, delivery: Delivery) -> None:
        """The packets from now on are of a new connection, and usually `interval` seconds apart."""
        self._clock, self._shift, self._due = Clock(interval), 0.0, -math.inf
        self.delivery, self._is_new = delivery, True

    def place(
        self, packets: _Packets, stamp_of: Callable[[Received], float | None], patience: Callable[[], float]
    ) -> Iterator[Placed]:
        """The packets, until they end or none comes within the seconds that `patience` gives."""

        def following(seconds: float) -> Placed | None:
            received = packets.take(seconds)
            return self._timed(received, stamp_of(received)) if received else None

        while first := following(patience()):
            held = [first]
            if self._is_new or self._is_in_doubt(first):
                self._correct(held, is_steady=self._hold(held, following))
            for placed in held:
                self._release(placed, held[-1].received.arrival)
                yield placed

    @property
    def _tolerance(self) -> float:
        return _SEGMENT_TOLERANCE if self.delivery is Delivery.SEGMENTS else _TOLERANCE

    def _timed(self, received: Received, stamp: float | None) -> Placed:
        before = self._clock.last
        time = self._clock(stamp)
        step = self._clock.interval if before is None else time - before
        return Placed(received, time + self._shift, step, self._shift - (self._clock.origin or 0.0))

    def _silence_before(self, placed: Placed) -> float:
        return placed.received.arrival - self._latest.received.arrival if self._latest else 0.0

    def _is_fresh(self, placed: Placed) -> bool:
        """A server may begin a connection with video that it has sent before."""
        return self._latest is None or placed.time > self._latest.time + 1e-6

    def _is_in_doubt(self, placed: Placed) -> bool:
        if self.delivery is Delivery.RECORDING or not self._is_fresh(placed):
            return False
        lag = placed.epoch - self.epoch
        if lag > self._tolerance:
            return self._silence_before(placed) > _SILENCE + self._clock.interval
        return lag < -self._tolerance and placed.step > _JUMP

    def _hold(self, held: list[Placed], following: Callable[[float], Placed | None]) -> bool:
        """Gather packets until their lag is made up or has settled. Returns whether they came at their own pace."""
        first = least = last = held[0]
        size = 0
        while self.delivery is not Delivery.RECORDING and size < MOST_BYTES and last.time - first.time < _MOST_HELD:
            if last.received.arrival - least.received.arrival >= _SETTLING:
                break
            if (placed := following(_SETTLING + self._clock.interval)) is None:
                break
            held.append(last := placed)
            size += last.received.size
            if last.epoch < least.epoch - _GAIN:
                least = last
            if not self._is_new and abs(last.epoch - self.epoch) <= _GAIN:
                break
        return last.received.arrival - least.received.arrival >= _STEADY

    def _correct(self, held: list[Placed], is_steady: bool) -> None:
        epoch = min(placed.epoch for placed in held)
        if self._latest is None:
            self._begin(held, epoch, is_steady)
        elif self._is_new:
            self._rejoin(held, epoch, self._latest, is_steady)
        elif epoch > self.epoch + self._tolerance:
            self._skip_lost_time(held, epoch)
        elif is_steady:
            self._undo_jump(held, epoch, self._latest)
        self._is_new = False

    def _begin(self, held: list[Placed], epoch: float, is_steady: bool) -> None:
        if self.delivery is Delivery.PIPE and not is_steady:
            self.delivery = Delivery.RECORDING
        self.epoch = held[0].epoch if self.delivery is Delivery.RECORDING else epoch

    def _rejoin(self, held: list[Placed], epoch: float, latest: Placed, is_steady: bool) -> None:
        as_before = latest.offset - held[-1].offset  # the shift under which timestamps mean what they did
        reaches_on = held[-1].time + as_before > latest.time - _JUMP
        is_possible = reaches_on and epoch - as_before > self.epoch - self._tolerance
        if self.delivery is Delivery.RECORDING or (self.delivery is Delivery.SEGMENTS and is_possible):
            self._move(held, as_before)
            fresh = list(filter(self._is_fresh, held))
            if fresh and self.delivery is Delivery.SEGMENTS and epoch - as_before > self.epoch + self._tolerance:
                self._skip_lost_time(fresh, epoch - as_before)
            return
        self._move(held, epoch - self.epoch)
        is_replay = is_steady and self._is_fresh(held[-1])
        if not (is_replay or self._is_fresh(held[0])):  # it runs ahead of the clock
            shift = latest.time + self._silence_before(held[0]) - held[0].time
            self._move(held, shift)
            self.epoch -= shift

    def _skip_lost_time(self, held: list[Placed], epoch: float) -> None:
        # What the silence does not explain is a slow clock in the source.
        lost = min(epoch - self.epoch, self._silence_before(held[0]) + self._tolerance)
        self._move(held, lost)
        self.epoch = epoch - lost

    def _undo_jump(self, held: list[Placed], epoch: float, latest: Placed) -> None:
        gained = min(self.epoch, latest.epoch) - epoch
        jump = next((index for index, placed in enumerate(held) if placed.step > _JUMP), None)
        if jump is not None and gained > self._tolerance:
            self._move(held[jump:], -min(gained, held[jump].step - self._clock.interval))

    def _move(self, held: list[Placed], seconds: float) -> None:
        """Shift these packets, and all that follow."""
        self._shift += seconds
        for placed in held:
            placed.time += seconds
            placed.offset += seconds

    def _release(self, placed: Placed, now: float) -> None:
        step = min(placed.step, _JUMP)
        if self._is_fresh(placed):
            self._latest = placed
        if self.delivery is not Delivery.RECORDING:
            placed.due = self._due = max(now, self._due + step)
            self.epoch += min(max(placed.epoch - self.epoch, -_FOLLOWING_EARLY * step), _FOLLOWING_LATE * step)
