"""The parts of a pooled vector, and what a classifier needs to know of each."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

KERNELS = ("poly", "linear", "chi2")  # that an SVM can put on a channel


class Channel(NamedTuple):
    """Consecutive columns of a pooled vector.

    Attributes:
        odd: How many of its last columns a left-right mirror negates; it leaves the others alone. With 0 nothing is
            known of mirror images, and every class sees the whole channel.
        weights: What its kernel may count for, beside 1 for all the channels of motion together. Held-out scores
            choose; the first stands unless another is clearly better. None is an equal share of that 1.
        is_costly: Whether it is tried only after the others have their weights, and must clearly add to them.
    """

    name: str
    length: int
    odd: int = 0
    weights: tuple[float, ...] | None = None
    is_costly: bool = False


def channel_slices(lengths: Sequence[int]) -> list[slice]:
    """The columns of consecutive channels."""
    return [slice(stop - length, stop) for length, stop in zip(lengths, accumulate(lengths), strict=True)]


def parity_slices(channels: Sequence[Channel]) -> list[tuple[slice, slice]]:
    """Each channel's even and odd columns."""
    parts = channel_slices([length for channel in channels for length in (channel.length - channel.odd, channel.odd)])
    return list(zip(parts[0::2], parts[1::2], strict=True))


def weightings(channels: Sequence[Channel]) -> list[list[float]]:
    """The channels' weights to try: first each at its own first, then each other choice of one channel."""
    sharing = sum(channel.weights is None for channel in channels)
    usual = [1 / sharing if channel.weights is None else channel.weights[0] for channel in channels]
    return [usual, *other_weightings(channels, usual, costly=False)]


def other_weightings(channels: Sequence[Channel], usual: Sequence[float], *, costly: bool) -> list[list[float]]:
    """The `usual` weights with one changed: that of a `costly` channel, or that of any other."""
    return [
        [*usual[:index], weight, *usual[index + 1 :]]
        for index, channel in enumerate(channels)
        if channel.is_costly == costly
        for weight in (channel.weights or ())[1:]
    ]
