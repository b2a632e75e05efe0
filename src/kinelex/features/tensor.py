"""The structure tensor, and the Lucas–Kanade flow that follows from it.

A tensor is `(t, 6, y, x)`: the products xx, xy, yy, xt, yt and tt of the gradient. Flow needs only the first five.
"""

import numpy as np

from kinelex._utils.jit import kernel
from kinelex.types import Array


def gradient_products(lx: Array, ly: Array, lt: Array) -> Array:
    """The products of three `(t, y, x)` derivatives."""
    out = np.empty((len(lx), 6, *lx.shape[1:]), np.float32)
    size = lx[0].size
    _products(lx.reshape(-1, size), ly.reshape(-1, size), lt.reshape(-1, size), out.reshape(len(lx), 6, size))
    return out


def lucas_kanade(tensor: Array, damping: float, frames: Array | None = None) -> Array:
    """Flow `(t, 2, y, x)`, x then y, in all frames or these: the solution of `(A + damping·I) v = −b`."""
    frames = np.arange(len(tensor)) if frames is None else frames
    out = np.empty((len(frames), 2, *tensor.shape[2:]), np.float32)
    size = tensor[0, 0].size
    _solve(tensor.reshape(*tensor.shape[:2], size), frames, damping, out.reshape(len(out), 2, size))
    return out


@kernel
def _products(lx: Array, ly: Array, lt: Array, out: Array) -> None:
    for t in range(len(lx)):
        x, y, z = lx[t], ly[t], lt[t]
        for index in range(out.shape[1]):
            a, b, product = (x, x, y, x, y, z)[index], (x, y, y, z, z, z)[index], out[t, index]
            for i in range(len(product)):
                product[i] = a[i] * b[i]


@kernel
def _solve(tensor: Array, frames: Array, damping: float, out: Array) -> None:
    for row, t in enumerate(frames):
        for axis in range(2):  # with one output a loop, it vectorises
            own, other, along, across, flow = 2 * axis, 2 - 2 * axis, 3 + axis, 4 - axis, out[row, axis]
            for i in range(len(flow)):
                a, b = tensor[t, own, i] + np.float32(damping), tensor[t, other, i] + np.float32(damping)
                xy = tensor[t, 1, i]
                determinant = max(a * b - xy * xy, np.float32(1e-6) * a * b + np.float32(1e-37))
                flow[i] = (xy * tensor[t, across, i] - b * tensor[t, along, i]) / determinant
