"""Cameras, stream URLs and standard input, read in the background, across drops and without a growing queue."""

import math
import queue
import statistics
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path
from typing import NamedTuple

import av

from kinelex.errors import DamagedVideoError, SettingError, VideoError
from kinelex.types import Clip, PathLike
from kinelex.video.addresses import is_live, redacted
from kinelex.video.connecting import connect
from kinelex.video.https import FetchError, read_certificates
from kinelex.video.pacing import Delivery, Pacer
from kinelex.video.resampling import Batch, FrameBlock, resample
from kinelex.video.source import Picture, View
from kinelex.video.stream import LiveDecoder

_BACKLOG = 6  # rounds of blocks that may wait; no more are ever held
_MOST_LATE = 2.5  # seconds past its due time for which a round may wait to join them
_SHORTEST_GAP = 1.0  # seconds; over a shorter pause the picture holds
_FEWEST_PICTURES = 5  # between two breaks; fewer are only what a decoder had held back
_RETRY_SECONDS = (0.25, 0.5, 1.0, 2.0)


class Gap(NamedTuple):
    """Seconds of a live source that were not seen, because it `dropped` or because detection fell `behind`."""

    start: float
    end: float
    reason: str


class LiveFrames:
    """Reads a source in the background. Iterating gives each block with its view's index, a `Gap` for each break in
    them, and None when the source has just dropped. Times count from the first frame, and go on by the clock across a
    drop. A break is a break in every view, and frames are counted here as the first view counts them.
    """

    def __init__(
        self, clip: Clip, views: Sequence[View], reconnect_for: float, certificate: PathLike | None = None
    ) -> None:
        self._source, self.name = clip.name, redacted(clip.name.replace(" ", "%20"))
        if not is_live(self._source):
            raise SettingError(f"{self.name}: a live source is a stream's URL, camera:0, or - for standard input")
        self._clip, self._views, self._reconnect_for = clip, views, reconnect_for
        self._certificate = None if certificate is None else Path(certificate)
        if self._certificate:
            read_certificates(self._certificate)
        self._rate = math.nan  # of the first view; known once connected
        self._queue: queue.Queue[Batch | Gap | BaseException | None] = queue.Queue(_BACKLOG)
        self._stopped = False  # an `Event` takes a lock, which a signal handler must not
        self._pacer = Pacer()
        self._decoder: LiveDecoder | None = None
        self._zero: float | None = None  # the pacer's time of the first picture
        self._latest = -math.inf  # and of the latest
        self._next = 0  # the frame after the last one handed on
        self._read = 0  # the frame after the last one read
        self._is_behind = False  # whether frames were left out since the last one handed on

    def __iter__(self) -> Iterator[tuple[int, FrameBlock] | Gap | None]:
        threading.Thread(target=self._run, daemon=True).start()
        while not self._stopped:
            try:
                item = self._queue.get(timeout=0.1)
            except queue.Empty:
                continue
            if isinstance(item, StopIteration):
                return
            if isinstance(item, BaseException):
                raise item
            if isinstance(item, list):
                yield from item
            else:
                yield item

    @property
    def began(self) -> float:
        """The date of the first frame, in seconds as `time.time` counts them. It follows a camera's drifting clock."""
        return self._pacer.epoch + (self._zero or 0.0)

    def stop(self) -> None:
        """End the iteration. Safe from a signal handler or another thread."""
        self._stopped = True

    def _put(self, item: Batch | Gap | BaseException | None) -> None:
        while not self._stopped:
            with suppress(queue.Full):
                self._queue.put(item, timeout=0.1)
                break

    def _run(self) -> None:
        try:
            self._keep_connected()
            self._put(StopIteration())
        except Exception as error:
            self._put(error)
        finally:
            self._disconnect()

    def _keep_connected(self) -> None:
        failures, silent_since = 0, time.monotonic()
        while not self._stopped:
            read_before = self._read
            problem = self._read_connection()
            may_resume = self._decoder is not None and self._decoder.may_resume and not problem
            gave_frames = self._read > read_before
            if gave_frames:
                failures, silent_since = 0, time.monotonic()
            if not may_resume:
                self._disconnect()
                if not self._read:
                    raise VideoError(problem or f"{self.name}: it sent no frames")
                if self._source == "-" or self._pacer.delivery is Delivery.RECORDING:  # it would only repeat itself
                    self._report_gap(self._read)
                    if problem:
                        raise VideoError(problem)
                    return
            if gave_frames:
                self._put(None)
            if time.monotonic() - silent_since >= self._reconnect_for:
                raise VideoError(f"{self.name}: dropped at {self._next / self._rate:.2f} s and did not come back")
            time.sleep(_RETRY_SECONDS[min(failures, len(_RETRY_SECONDS) - 1)])
            if not may_resume:
                failures += 1

    def _connect(self) -> LiveDecoder:
        connection = connect(self._source, self._clip.fps, self._certificate)
        if self._read and connection.delivery is Delivery.RECORDING and connection.container.format.name != "hls":
            # A playlist that has ended holds the rest of its stream. Another file only stands in for the stream.
            connection = connection._replace(delivery=Delivery.STREAM)
        try:
            decoder = LiveDecoder(connection, self.name, self._clip, self._views, self._pacer)
        except VideoError:
            connection.container.close()
            raise
        self._views = [view._replace(rate=view.rate or decoder.rate) for view in self._views]
        self._rate = self._views[0].rate or math.nan
        return decoder

    def _disconnect(self) -> None:
        if self._decoder:
            self._decoder.close()
        self._decoder = None

    def _read_connection(self) -> str | None:
        """Read until the source ends or falls silent. Returns what went wrong, if anything did."""
        try:
            decoder = self._decoder = self._decoder or self._connect()
            for _, numbered in groupby(self._by_stretch(decoder), key=lambda pair: pair[0]):
                self._read_stretch(decoder, (picture for _, picture in numbered))
        except av.FFmpegError as error:  # its own text holds the URL, password and all, so it is not chained
            return f"{self.name}: cannot be read ({error.strerror})"
        except FetchError as error:
            return f"{self.name}: cannot be read ({error})"
        except VideoError as error:  # a camera that is restarting may also send something other than video
            return str(error)
        return None

    def _by_stretch(self, decoder: LiveDecoder) -> Iterator[tuple[int, Picture]]:
        """The pictures that are new, each with the number of pauses before it. A file's pauses are its own."""
        pauses, skips = 0, decoder.skips
        steps = deque([1 / (decoder.rate or math.inf)], maxlen=_FEWEST_PICTURES)
        for picture in decoder.pictures():
            if self._stopped:
                return
            if (step := picture.time - self._latest) < 1e-5:
                continue
            if not decoder.is_file and step > max(_SHORTEST_GAP, 3 * statistics.median_low(steps)):
                pauses += 1
            if decoder.skips > skips:
                self._is_behind, skips = True, decoder.skips
            steps.append(step)
            self._latest = picture.time
            yield pauses, picture

    def _read_stretch(self, decoder: LiveDecoder, pictures: Iterator[Picture]) -> None:
        opening = list(islice(pictures, 1 if decoder.is_file else _FEWEST_PICTURES))
        if len(opening) < _FEWEST_PICTURES and not decoder.is_file:
            return
        began = opening[0].time
        if self._zero is None:
            self._zero = began
        shift = max(round((began - self._zero) * self._rate), self._read + 1) if self._read else 0
        rebased = (picture._replace(time=picture.time - began) for picture in chain(opening, pictures))
        batches = resample(_Stretch(self.name, decoder.rate, rebased), self._clip, dict(enumerate(self._views)))
        start, is_dropping = shift, False
        for batch in _rounds(batches, len(self._views)):
            stop = start + sum(len(block.frames) for index, block in batch if index == 0)
            # Once frames are being dropped, the whole backlog clears first: one long gap, not many short ones.
            is_dropping = not (self._queue.empty() if is_dropping else self._has_room(decoder.due + _MOST_LATE))
            if is_dropping:
                self._is_behind = True
            else:
                self._report_gap(start)
                self._put([(index, _delayed(block, shift / self._rate)) for index, block in batch])
                self._next = stop
            self._read = start = stop

    def _has_room(self, deadline: float) -> bool:
        while self._queue.full() and not self._stopped:
            if time.time() > deadline:
                return False
            time.sleep(0.01)
        return True

    def _report_gap(self, frame: int) -> None:
        if frame > self._next:
            reason = "behind" if self._is_behind else "dropped"
            self._put(Gap(round(self._next / self._rate, 3), round(frame / self._rate, 3), reason))
            self._is_behind = False


@dataclass
class _Stretch:
    """Pictures without a break, as a video of their own."""

    name: str
    rate: float | None
    _pictures: Iterator[Picture]

    def pictures(self, start: float = 0.0) -> Iterator[Picture]:
        return self._pictures


def _rounds(batches: Iterable[Batch], views: int) -> Iterator[Batch]:
    """Batches joined until they hold a block of every view, so that all views are kept or dropped together."""
    gathered: Batch = []
    damage = None
    try:
        for batch in batches:
            gathered += batch
            if len({index for index, _ in gathered}) == views:
                yield gathered
                gathered = []
    except DamagedVideoError as error:
        damage = error
    if gathered:
        yield gathered
    if damage:
        raise damage


def _delayed(block: FrameBlock, seconds: float) -> FrameBlock:
    return block._replace(first=block.first + math.ceil(seconds * block.rate - 1e-6))
