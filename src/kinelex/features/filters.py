"""Separable filters over space and time. Borders repeat."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from kinelex._utils.jit import kernel, subkernel
from kinelex.types import Array

BINOMIAL = np.array([0.25, 0.5, 0.25], np.float32)
BINOMIAL_TWICE = np.convolve(BINOMIAL, BINOMIAL)
_RUN = 1024  # values filtered at a time, so that all taps find them in the fastest cache


@cache
def gaussian(variance: float, reach: float = 3.0) -> Array:
    """Taps that sum to 1 and end at `⌊reach · σ⌋`."""
    radius = math.floor(reach * math.sqrt(variance) + 1e-9)
    taps = np.exp(-0.5 * np.arange(-radius, radius + 1) ** 2 / variance)
    return np.asarray(taps / taps.sum(), np.float32)


def filter_space(
    images: Array, taps_y: Array, taps_x: Array | None = None, step: int = 1, out: Array | None = None
) -> Array:
    """Correlate each `(y, x)` image of a stack with the taps, and keep every `step`-th pixel (1 or 2)."""
    taps_x = taps_y if taps_x is None else taps_x
    height, width = images.shape[-2:]
    shape = (-(-height // step), -(-width // step))
    out = np.empty((*images.shape[:-2], *shape), np.float32) if out is None else out
    stack = np.ascontiguousarray(images, np.float32).reshape(-1, height, width)
    _filter_space(stack, taps_y, taps_x, step, out.reshape(len(stack), *shape))
    return out


def gradient(images: Array) -> tuple[Array, Array]:
    """Central differences of `(t, y, x)` along x and along y."""
    images = np.ascontiguousarray(images)
    along_x, along_y = np.empty_like(images), np.empty_like(images)
    flat = (len(images), -1)
    _gradient(images.reshape(flat), along_x.reshape(flat), along_y.reshape(flat), images.shape[2])
    return along_x, along_y


class Ring:
    """The latest frames of a stream, by their number. Frames before its first and past its last repeat those."""

    def __init__(self, first: int, capacity: int, shape: tuple[int, ...], dtype: type = np.float32) -> None:
        self.first = self.stop = first
        self.frames: Array = np.empty((capacity, *shape), dtype)

    def room(self, count: int) -> Iterator[tuple[slice, Array]]:
        """Make room for `count` more frames: which of them to write where, in two parts if the ring wraps."""
        at = self.stop % len(self.frames)
        fits = min(count, len(self.frames) - at)
        self.stop += count
        yield slice(0, fits), self.frames[at : at + fits]
        if fits < count:
            yield slice(fits, count), self.frames[: count - fits]

    def slots(self, start: int, stop: int) -> Array:
        """Where in `frames` the frames from `start` up to `stop` are."""
        slots = np.empty(stop - start, np.int64)
        _slots(start, self.first, self.stop - 1, len(self.frames), slots)
        return slots

    def filter_time(self, start: int, taps: Array, out: Array, step: int = 1) -> Array:
        """Fill `out` with every `step`-th frame from `start` on, correlated over time with the taps."""
        slots = self.slots(start - len(taps) // 2, start + step * len(out) + len(taps) // 2)
        _filter_time(self.frames.ravel(), slots, taps, step, out.reshape(len(out), -1), 0, 1)
        return out

    def filter_between(self, start: int, taps: Array, out: Array, stride: int) -> None:
        """The same where the ring holds every `stride`-th frame, and `out` takes them all."""
        for row in range(min(stride, len(out))):
            first = start + row - len(taps) // 2
            own = _phase(taps.tobytes(), -first % stride, stride)
            sample = -(-first // stride)
            slots = self.slots(sample, sample + len(own) + len(out) // stride)
            _filter_time(self.frames.ravel(), slots, own, 1, out.reshape(len(out), -1), row, stride)


@cache
def _phase(taps: bytes, skipped: int, stride: int) -> Array:
    """The taps that fall on frames which are held, with the sum of them all."""
    whole = np.frombuffer(taps, np.float32)
    return np.asarray(whole[skipped::stride] * (whole.sum() / whole[skipped::stride].sum()))


@kernel
def _slots(start: int, first: int, last: int, capacity: int, slots: Array) -> None:
    for i in range(len(slots)):
        slots[i] = min(max(start + i, first), last) % capacity


@subkernel
def _weighted_sum(out: Array, at: int, count: int, source: Array, base: int, offsets: Array, taps: Array) -> None:
    """out[at + i] = Σₖ taps[k] · source[base + offsets[k] + i]. Unsigned indices let the loops vectorise."""
    to, k, zero = np.uint64(at), 0, np.float32(0)
    while k < len(taps):  # five taps a pass, or three, which add up to any odd number but 7 with none to spare
        left = len(taps) - k
        a, wa = np.uint64(base + offsets[k]), taps[k]
        b, wb = (np.uint64(base + offsets[k + 1]), taps[k + 1]) if left > 1 else (a, zero)
        c, wc = (np.uint64(base + offsets[k + 2]), taps[k + 2]) if left > 2 else (a, zero)
        if left < 5 or left in (6, 9, 12):
            for i in range(np.uint64(count)):
                total = wa * source[a + i] + wb * source[b + i] + wc * source[c + i]
                out[to + i] = total + out[to + i] if k else total
            k += 3
            continue
        d, wd = np.uint64(base + offsets[k + 3]), taps[k + 3]
        e, we = np.uint64(base + offsets[k + 4]), taps[k + 4]
        for i in range(np.uint64(count)):
            total = wa * source[a + i] + wb * source[b + i] + wc * source[c + i]
            total += wd * source[d + i] + we * source[e + i]
            out[to + i] = total + out[to + i] if k else total
        k += 5


@kernel
def _gradient(images: Array, along_x: Array, along_y: Array, width: int) -> None:
    half, size = np.float32(0.5), images.shape[1]
    for t in range(len(images)):
        image = images[t]
        for out, gap in ((along_x[t], 1), (along_y[t], width)):
            ahead, inner = image[2 * gap :], out[gap:]
            for i in range(len(ahead)):
                inner[i] = half * (ahead[i] - image[i])
        for left in range(0, size, width):
            along_x[t, left] = half * (image[left + 1] - image[left])
            along_x[t, left + width - 1] = half * (image[left + width - 1] - image[left + width - 2])
        for x in range(width):
            along_y[t, x] = half * (image[width + x] - image[x])
            along_y[t, size - 1 - x] = half * (image[size - 1 - x] - image[size - 1 - x - width])


@kernel
def _filter_time(source: Array, slots: Array, taps: Array, step: int, out: Array, first_row: int, every: int) -> None:
    """Fill `out[first_row::every]`. Each row begins `step` of the `slots` after the one before."""
    size, flat = out.shape[1], out.reshape(-1)
    for k in range(len(slots)):
        slots[k] *= size
    for at in range(0, size, _RUN // 2):
        for t, row in enumerate(range(first_row, len(out), every)):
            _weighted_sum(flat, row * size + at, min(_RUN // 2, size - at), source, at, slots[step * t :], taps)


@kernel
def _filter_space(images: Array, taps_y: Array, taps_x: Array, step: int, out: Array) -> None:
    """Both passes are sums of shifts of one flat, padded array.

    For a step of 2 that array holds four planes: even and odd rows, of even and odd columns. Then no pass computes a
    value that is not kept.
    """
    count = len(images)
    rows, columns = out.shape[1:]
    pad_y, pad_x = len(taps_y) // 2, len(taps_x) // 2
    pitch, lines = columns + 2 * pad_x // step, rows + 2 * pad_y // step
    plane, size = lines * pitch, rows * pitch
    padded, down = np.empty(step * step * plane, np.float32), np.zeros(step * size + pitch, np.float32)
    shifts_y, shifts_x = np.empty(len(taps_y), np.int64), np.empty(len(taps_x), np.int64)
    for k in range(len(taps_y)):
        shifts_y[k] = k % step * step * plane + k // step * pitch
    for k in range(len(taps_x)):
        shifts_x[k] = k % step * size + k // step
    for image in range(count):
        for phase in range(step * step):
            _pad(images, image, phase // step - pad_y, phase % step - pad_x, step, lines, pitch, padded, phase * plane)
        for phase in range(step):
            for at in range(0, size, _RUN):
                _weighted_sum(
                    down, phase * size + at, min(_RUN, size - at), padded, phase * plane + at, shifts_y, taps_y
                )
        for at in range(0, size, _RUN):
            _weighted_sum(padded, at, min(_RUN, size - at), down, at, shifts_x, taps_x)
        for y in range(rows):
            line = np.uint64(y * pitch)
            for x in range(np.uint64(columns)):
                out[image, y, x] = padded[line + x]


@subkernel
def _pad(
    images: Array, image: int, top: int, left: int, step: int, lines: int, pitch: int, out: Array, at: int
) -> None:
    """Copy every `step`-th pixel from `(top, left)` on, which may lie outside the image, to `out[at:]`."""
    height, width = images.shape[1:]
    before = min(max(step - 1 - left, 0) // step, pitch)
    inside = min(max(width - left + step - 1, 0) // step, pitch) - before
    for y in range(lines):
        row, line = np.uint64(min(max(top + step * y, 0), height - 1)), np.uint64(at + y * pitch)
        for x in range(np.uint64(before)):
            out[line + x] = images[image, row, 0]
        line, first = line + np.uint64(before), np.uint64(left + step * before)
        if step == 1:
            for x in range(np.uint64(inside)):
                out[line + x] = images[image, row, first + x]
        else:
            for x in range(np.uint64(inside)):
                out[line + x] = images[image, row, first + x + x]
        for x in range(np.uint64(inside), np.uint64(pitch - before)):
            out[line + x] = images[image, row, width - 1]
