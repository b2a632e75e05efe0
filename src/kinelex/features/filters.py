"""Separable filters over space and time. Borders repeat."""

import math
from functools import cache

import numpy as np

from kinelex.jit import kernel
from kinelex.types import Array

BINOMIAL = np.array([0.25, 0.5, 0.25], np.float32)
_RUN = 1024  # values filtered at a time, so that all taps find them in the fastest cache


@cache
def gaussian(variance: float, reach: float = 3.0) -> Array:
    """Taps that sum to 1 and end at `⌊reach · σ⌋`."""
    radius = math.floor(reach * math.sqrt(variance) + 1e-9)
    taps = np.exp(-0.5 * np.arange(-radius, radius + 1) ** 2 / variance)
    return np.asarray(taps / taps.sum(), np.float32)


def filter_space(images: Array, taps_y: Array, taps_x: Array | None = None, step: int = 1) -> Array:
    """Correlate each `(y, x)` image of a stack with the taps, and keep every `step`-th pixel (1 or 2)."""
    taps_x = taps_y if taps_x is None else taps_x
    height, width = images.shape[-2:]
    stack = np.ascontiguousarray(images, np.float32).reshape(-1, height, width)
    out = np.empty((len(stack), -(-height // step), -(-width // step)), np.float32)
    scratch = np.zeros((2, (height + len(taps_y)) * (width + len(taps_x) - 1)), np.float32)
    _filter_space(stack, taps_y, taps_x, step, scratch[0], scratch[1], out)
    return out.reshape(*images.shape[:-2], *out.shape[1:])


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

    def append(self, frames: Array) -> None:
        at = self.stop % len(self.frames)
        fits = min(len(frames), len(self.frames) - at)
        self.frames[at : at + fits] = frames[:fits]
        self.frames[: len(frames) - fits] = frames[fits:]
        self.stop += len(frames)

    def slots(self, start: int, stop: int) -> Array:
        """Where in `frames` the frames from `start` up to `stop` are."""
        return np.minimum(np.maximum(np.arange(start, stop), self.first), self.stop - 1) % len(self.frames)

    def filter_time(self, start: int, stop: int, taps: Array) -> Array:
        """Frames `start` up to `stop`, correlated over time with the taps."""
        out = np.empty((stop - start, *self.frames.shape[1:]), np.float32)
        size, radius = self.frames[0].size, len(taps) // 2
        _filter_time(self.frames.ravel(), self.slots(start - radius, stop + radius) * size, taps, size, out.ravel())
        return out


@kernel
def _weighted_sum(out: Array, at: int, count: int, source: Array, base: int, offsets: Array, taps: Array) -> None:
    """out[at + i] = Σₖ taps[k] · source[base + offsets[k] + i]. Unsigned indices let the loops vectorise."""
    to, last = np.uint64(at), len(taps) - 1
    for k in range(0, len(taps), 5):
        a, b = np.uint64(base + offsets[k]), np.uint64(base + offsets[min(k + 1, last)])
        c, d = np.uint64(base + offsets[min(k + 2, last)]), np.uint64(base + offsets[min(k + 3, last)])
        e = np.uint64(base + offsets[min(k + 4, last)])
        wa = taps[k]
        wb = taps[k + 1] if k + 1 <= last else np.float32(0)
        wc = taps[k + 2] if k + 2 <= last else np.float32(0)
        wd = taps[k + 3] if k + 3 <= last else np.float32(0)
        we = taps[k + 4] if k + 4 <= last else np.float32(0)
        for i in range(np.uint64(count)):
            total = (
                wa * source[a + i] + wb * source[b + i] + wc * source[c + i] + wd * source[d + i] + we * source[e + i]
            )
            out[to + i] = total + out[to + i] if k else total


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
def _filter_time(source: Array, offsets: Array, taps: Array, size: int, out: Array) -> None:
    for at in range(0, size, _RUN // 2):
        for t in range(len(out) // size):
            _weighted_sum(out, t * size + at, min(_RUN // 2, size - at), source, at, offsets[t:], taps)


@kernel
def _filter_space(
    images: Array, taps_y: Array, taps_x: Array, step: int, first: Array, second: Array, out: Array
) -> None:
    """Pad an image into `first`, where both passes are shifts of one flat array."""
    count, height, width = images.shape
    rows, columns = out.shape[1:]
    pad_y, pad_x = len(taps_y) // 2, len(taps_x) // 2
    pitch = width + 2 * pad_x
    down, across = np.empty(len(taps_y), np.int64), np.empty(len(taps_x), np.int64)
    for k in range(len(down)):
        down[k] = k * pitch
    for k in range(len(across)):
        across[k] = k
    run = pitch if step > 1 else _RUN
    for image in range(count):
        for y in range(height + 2 * pad_y):
            row, at = min(max(y - pad_y, 0), height - 1), np.uint64(y * pitch + pad_x)
            for x in range(np.uint64(width)):
                first[at + x] = images[image, row, x]
            for k in range(pad_x):
                first[y * pitch + k] = images[image, row, 0]
                first[(y + 1) * pitch - 1 - k] = images[image, row, width - 1]
        for start in range(0, rows * pitch, run):
            _weighted_sum(second, start, min(run, rows * pitch - start), first, start * step, down, taps_y)
        for start in range(0, rows * pitch, _RUN):
            _weighted_sum(first, start, min(_RUN, rows * pitch - start), second, start, across, taps_x)
        for y in range(rows):
            at = np.uint64(y * pitch)
            if step == 1:
                for x in range(np.uint64(columns)):
                    out[image, y, x] = first[at + x]
            else:
                for x in range(np.uint64(columns)):
                    out[image, y, x] = first[at + x + x]
