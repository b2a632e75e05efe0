"""From timestamps to seconds."""

_LONGEST_PAUSE = 3600.0  # a longer jump in the timestamps is a clock being set, not time passing


class Clock:
    """Turns timestamps, which may be missing, late, repeated or reset, into the rising seconds that a player shows.

    They count from `file_start`, the first timestamp of any stream, or without one from the first frame.
    """

    def __init__(self, interval: float) -> None:
        self.interval, self.longest_pause = interval, _LONGEST_PAUSE
        self.file_start: float | None = None
        self.origin: float | None = None
        self.last: float | None = None

    def lead(self, stamp: float | None) -> float:
        """The time before a first frame. It is whole frames, so that resampling need not blend every one."""
        if stamp is None or self.file_start is None or not 0 < stamp - self.file_start < self.longest_pause:
            return 0.0
        return round((stamp - self.file_start) / self.interval) * self.interval

    def __call__(self, stamp: float | None) -> float:
        expected = self.lead(stamp) if self.last is None else self.last + self.interval
        if stamp is None:
            time = expected
        else:
            if self.origin is None or self._is_reset(stamp - self.origin):
                self.origin = stamp - expected
            time = stamp - self.origin
            if self.last is not None and time <= self.last:
                time = self.last + 1e-4
        self.last = time
        return time

    def _is_reset(self, time: float) -> bool:
        return self.last is not None and not -1.0 < time - self.last < self.longest_pause
