"""From timestamps to seconds."""

LONGEST_PAUSE = 3600.0  # a longer jump in the timestamps is a clock being set, not time passing


class Clock:
    """Turns timestamps, which may be missing, late, repeated or reset, into rising seconds from the first frame."""

    def __init__(self, interval: float) -> None:
        self.interval, self.longest_pause = interval, LONGEST_PAUSE
        self.origin: float | None = None
        self.last: float | None = None

    def __call__(self, stamp: float | None) -> float:
        expected = 0.0 if self.last is None else self.last + self.interval
        if stamp is None:
            time = expected
        else:
            if self.origin is None or (
                self.last is not None and not -1.0 < stamp - self.origin - self.last < self.longest_pause
            ):
                self.origin = stamp - expected
            time = stamp - self.origin
            if self.last is not None and time <= self.last:
                time = self.last + 1e-4
        self.last = time
        return time
