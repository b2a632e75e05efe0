"""Each compiled kernel beside a plain statement of it."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from kinelex.features import histograms, hoghof
from kinelex.features.filters import Ring, filter_space, gaussian, gradient
from kinelex.features.flow import optical_flow
from kinelex.features.harris import harris_maxima
from kinelex.features.points import BYTE_UNIT
from kinelex.features.selection import moving_places
from kinelex.features.tensor import gradient_products, lucas_kanade

seeds, sides, lengths = st.integers(0, 10**6), st.integers(2, 45), st.sampled_from(range(1, 23, 2))


def noise(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


@given(seeds, sides, sides, lengths, lengths, st.sampled_from([1, 2]))
def test_spatial_filter(seed, height, width, down, across, step):
    images, taps_y, taps_x = noise(seed, 2, height, width), noise(seed + 1, down), noise(seed + 2, across)
    expected = ndimage.correlate1d(ndimage.correlate1d(images, taps_y, 1, mode="nearest"), taps_x, 2, mode="nearest")
    np.testing.assert_allclose(filter_space(images, taps_y, taps_x, step), expected[:, ::step, ::step], atol=2e-4)


@given(seeds, lengths)
def test_temporal_filter_across_the_rings_seam(seed, length):
    frames, taps, ring = noise(seed, 12, 3, 400), noise(seed + 1, length), Ring(10, 13, (3, 400))
    for part, out in ring.room(12):
        out[:] = frames[part]
    expected = ndimage.correlate1d(frames, taps, 0, mode="nearest")
    np.testing.assert_allclose(ring.filter_time(10, taps, np.empty_like(frames)), expected, atol=1e-4)


@given(seeds, st.integers(10, 19), st.integers(1, 8))
def test_temporal_filter_between_the_frames_that_are_held(seed, start, count):
    samples, taps, ring = noise(seed, 20, 3), gaussian(4.0), Ring(0, 20, (3,))
    for part, out in ring.room(20):
        out[:] = samples[part]
    spread, held = np.zeros((40, 3)), np.arange(40)[:, None] % 2 == 0
    spread[::2] = samples
    expected = ndimage.correlate1d(spread, taps, 0) / ndimage.correlate1d(held * 1.0, taps, 0)
    ring.filter_between(start, taps, out := np.empty((count, 3), np.float32), 2)
    np.testing.assert_allclose(out, expected[start : start + count], atol=1e-5)


@given(seeds, sides, sides)
def test_gradient(seed, height, width):
    images = noise(seed, 2, height, width)
    for found, axis in zip(gradient(images), (2, 1), strict=True):
        np.testing.assert_allclose(found, ndimage.correlate1d(images, [-0.5, 0, 0.5], axis, mode="nearest"), atol=1e-6)


def test_products_and_their_flow():
    x, y, t = noise(0, 3, 2, 9, 11)
    products = gradient_products(x, y, t)
    np.testing.assert_allclose(products, np.stack([x * x, x * y, y * y, x * t, y * t, t * t], axis=1))
    matrix = np.moveaxis(products[:, [[0, 1], [1, 2]]], (1, 2), (3, 4)) + 0.5 * np.eye(2)
    expected = np.linalg.solve(matrix, -np.moveaxis(products[:, 3:5], 1, 3)[..., None])[..., 0]
    np.testing.assert_allclose(np.moveaxis(lucas_kanade(products, 0.5), 1, 3), expected, atol=1e-4)


@pytest.mark.parametrize("motion", [(0.3, 0), (-1, 0.5), (0, -2.5)])
def test_flow_recovers_a_shift(motion):
    texture = 2 * ndimage.gaussian_filter(noise(0, 61, 80), 3, mode="wrap")
    frames = np.stack([ndimage.shift(texture, (t * motion[1], t * motion[0]), mode="grid-wrap") for t in range(3)])
    flow = optical_flow(frames, 0.3)[:, :, 8:-8, 8:-8]
    np.testing.assert_allclose(np.median(flow, axis=(0, 2, 3)), motion, atol=0.15)


@pytest.mark.parametrize(("cell", "frames", "width"), [(3, 4, 21), (6, 2, 500)])
def test_cells_split_each_vector_between_its_two_nearest_directions(cell, frames, width):
    x, y = noise(0, 2, 2 * frames, 12, width)
    angle = np.arctan2(y, x)[..., None] - np.arange(8) * np.pi / 4
    apart = np.abs((angle + np.pi) % (2 * np.pi) - np.pi)
    parts = np.hypot(x, y)[..., None] * np.sin(np.maximum(np.pi / 4 - apart, 0)) / np.sin(np.pi / 4)
    rows, columns = 12 // cell, width // cell
    parts = np.concatenate([parts, np.stack([np.maximum(0.7 - np.hypot(x, y), 0), np.hypot(x, y)], axis=3)], axis=3)
    cells = np.zeros((2, rows, columns, 11), np.float32)
    histograms.add_cells(x, y, cell, cells, 1, still=0.7)
    expected = (
        parts[:, : rows * cell, : columns * cell].reshape(2, frames, rows, cell, columns, cell, 10).mean(axis=(1, 3, 5))
    )
    np.testing.assert_allclose(cells[..., 1:], expected, atol=1e-5)


def test_dense_descriptors():
    cells = np.abs(noise(0, 5, 11, 12, 18))
    found = histograms.describe(cells, np.array([[1, 2, 3, 2], [0, 3, 1, 4]]), np.array([0, 8, 17]))
    for descriptors, bins in zip(found, (slice(8), slice(8, 17)), strict=True):
        for descriptor, part, span in zip(
            descriptors, (cells[1:4, 2:6, 3:7], cells[:3, 3:11, 1:9]), (2, 4), strict=True
        ):
            block = part[..., bins].reshape(3, 2, span, 2, span, -1).sum(axis=(2, 4)).ravel()
            np.testing.assert_allclose(descriptor, BYTE_UNIT * np.sqrt(block / block.sum()), atol=0.51)


@given(seeds, st.integers(4, 13), st.integers(4, 13), st.integers(1, 30))
def test_the_fastest_moving_places_are_chosen(seed, rows, columns, most):
    speeds, expected = noise(seed, 2, rows, columns) ** 2, []
    changed = noise(seed + 1, 2, rows, columns) > 1.5
    for step, span in product(range(2), (2, 4)):
        corners = product(*(range(0, side - 2 * span + 1, span // 2) for side in (rows, columns)))
        squares = {(y, x): speeds[step, y : y + 2 * span, x : x + 2 * span] for y, x in corners}
        squares = {(y, x): s for (y, x), s in squares.items() if changed[step, y:, x:][: 2 * span, : 2 * span].any()}
        moving = {corner: s.mean() for corner, s in squares.items() if s.mean() > 1.4 or s.max() > 3.5}
        expected += [(step, *at, span, moving[at]) for at in sorted(sorted(moving, key=moving.get)[-most:])]
    places, speed, offset = moving_places(speeds, changed, 1.4, most)
    np.testing.assert_allclose(np.column_stack([places, speed]), np.reshape(expected, (-1, 5)), rtol=1e-5)
    for step in set(places[:, 0]):
        middles = (places[:, 1:3] + places[:, 3:])[places[:, 0] == step]
        np.testing.assert_allclose(offset[places[:, 0] == step], middles - middles.mean(axis=0), atol=1e-5)


def test_harris_maxima_are_those_of_the_full_grid():
    video = ndimage.gaussian_filter(noise(0, 24, 120, 120), (1.4, 2, 2))
    t, y, x = np.gradient(video * 100)
    tensor = ndimage.gaussian_filter(gradient_products(x, y, t), (2, 0, 2.83, 2.83))
    matrix = np.moveaxis(tensor[:, [[0, 1, 3], [1, 2, 4], [3, 4, 5]]], (1, 2), (3, 4))
    response = np.linalg.det(matrix) - 0.0005 * np.trace(matrix, axis1=3, axis2=4) ** 3

    def inner(points):
        return {tuple(p) for p in points.tolist() if 1 <= p[0] <= 22 and min(p[1:]) >= 8 and max(p[1:]) < 112}

    expected = inner(np.argwhere((response == ndimage.maximum_filter(response, 3)) & (response > 1e-9)))
    coarse = np.ascontiguousarray(tensor[:, :, ::2, ::2])
    found = inner(harris_maxima(coarse, np.arange(24), 0.0005, 1e-9) + np.array([1, 0, 0]))
    assert len(expected) > 30
    assert len(found & expected) >= 0.85 * max(len(found), len(expected))


def test_hog_and_hof():
    lx, ly = noise(0, 2, 4, 30, 30)
    flow = noise(1, 4, 2, 30, 30)
    u, v = flow[:, 0], flow[:, 1]
    moving = np.where(np.hypot(u, v) > 0.8, 1 + np.arctan2(v, u) % (2 * np.pi) // (np.pi / 2), 0)
    bins = hoghof.flow_bins(flow, 0.8)
    assert (bins == moving).all()
    slots = np.arange(4)[None]
    hog, hof = hoghof.describe(lx, ly, slots, bins, slots, np.array([[0, 29, 25]]), 18.0)
    orientation = np.round(np.arctan2(ly, lx) / (np.pi / 4)).astype(int) % 4
    for found, votes in ((hog, np.eye(4)[orientation] * np.hypot(lx, ly)[..., None]), (hof, np.eye(5)[bins])):
        sums = votes[:, 6:24, 4:22].reshape(2, 2, 3, 6, 3, 6, -1).sum(axis=(1, 3, 5)).transpose(2, 1, 0, 3)
        np.testing.assert_allclose(found[0], (sums / sums.sum(axis=3, keepdims=True)).ravel(), atol=1e-5)


def test_temporal_taps_end_at_three_sigma():
    assert (len(gaussian(2.0)), len(gaussian(4.0))) == (9, 13)
