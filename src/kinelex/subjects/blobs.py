"""The compiled steps of the tracker: a frame's blobs, and an ellipse for each subject in them."""

import math

import numpy as np

from kinelex._utils.jit import kernel
from kinelex.types import Array

# A body is a row of these: centre, direction of the long axis in radians, variances along and across it, skewness along
# it, area in working pixels, mean contrast, and how far the core lies to the right of the long axis.
X, Y, AXIS, ALONG, ACROSS, SKEW, AREA, SHADE, ASIDE = range(9)
BODY_VALUES = 9
_REACH = 9.0  # squared standard deviations within which a loose piece belongs to a body
_ROUNDS = 2  # more let bodies that overlap drift from where their motion leads
_COVER = 2.0  # a body wholly owns the pixels where its density is over half its peak
_RIGIDITY = 0.7  # how far a body in contact keeps the shape that it had alone


@kernel
def find_blobs(
    contrast: Array, threshold: float, smallest: float, scale: Array, points: Array, starts: Array, queue: Array
) -> int:
    """Count the connected regions over `threshold`, and clear them from `contrast`.

    Blob `b` becomes the rows `starts[b]` up to `starts[b + 1]` of `points`: x and y times `scale`, and contrast.
    """
    rows, columns = contrast.shape
    blobs, end = 0, 0
    for row in range(rows):
        over = 0
        for column in range(columns):
            over += contrast[row, column] > threshold
        for column in range(columns if over else 0):
            if contrast[row, column] <= threshold:
                continue
            at = end
            queue[end], points[end, 2] = row * columns + column, contrast[row, column]
            contrast[row, column] = 0
            end += 1
            while at < end:
                y, x = queue[at] // columns, queue[at] % columns
                points[at, 0], points[at, 1] = (x + 0.5) * scale[0], (y + 0.5) * scale[1]
                at += 1
                for v in range(max(y - 1, 0), min(y + 2, rows)):
                    for u in range(max(x - 1, 0), min(x + 2, columns)):
                        if contrast[v, u] > threshold:
                            queue[end], points[end, 2] = v * columns + u, contrast[v, u]
                            contrast[v, u] = 0
                            end += 1
            if end - starts[blobs] < smallest:
                end = starts[blobs]
            else:
                blobs += 1
                starts[blobs] = end
    return blobs


@kernel
def measure_gaps(points: Array, starts: Array, bodies: Array, gaps: Array) -> None:
    """Fill `gaps[s, b]` with the distance from body `s` to blob `b`: mostly to its nearest point, partly to all."""
    for s in range(gaps.shape[0]):
        for b in range(gaps.shape[1]):
            nearest, total = math.inf, 0.0
            for p in range(starts[b], starts[b + 1]):
                distance = math.sqrt((points[p, 0] - bodies[s, X]) ** 2 + (points[p, 1] - bodies[s, Y]) ** 2)
                nearest = min(nearest, distance)
                total += distance
            gaps[s, b] = 0.8 * nearest + 0.2 * total / (starts[b + 1] - starts[b])


@kernel
def fit_bodies(
    points: Array, starts: Array, homes: Array, shapes: Array, bodies: Array, blur: float, threshold: float
) -> None:
    """Move each body onto its blob `homes[s]`, if that is not −1, as a mixture of Gaussians fitted by EM.

    Bodies that share a blob stay near their `shapes`, the variances that they had alone. `blur` is a pixel's variance.
    The core is the contrast beyond the `threshold`. It gives the axis, which a faint wing or shadow must not turn.
    """
    count = len(bodies)
    whole, core, work = np.empty((count, 8)), np.empty((count, 6)), np.empty((count, 4))
    cosines, sines, densities, company = work[:, 0], work[:, 1], work[:, 2], work[:, 3]
    for s in range(count):
        company[s] = 0
        for other in range(count):
            company[s] += other != s and homes[other] == homes[s] >= 0
    for _ in range(_ROUNDS):
        for s in range(count):
            cosines[s], sines[s] = math.cos(bodies[s, AXIS]), math.sin(bodies[s, AXIS])
        whole.fill(0)
        core.fill(0)
        for b in range(len(starts) - 1):
            is_loose = True
            for s in range(count):
                is_loose &= homes[s] != b
            for p in range(starts[b], starts[b + 1]):
                total = 0.0
                for s in range(count):
                    densities[s] = 0
                    if homes[s] == b or (is_loose and homes[s] >= 0):
                        dx, dy = points[p, 0] - bodies[s, X], points[p, 1] - bodies[s, Y]
                        along, across = dx * cosines[s] + dy * sines[s], dy * cosines[s] - dx * sines[s]
                        distance = along**2 / bodies[s, ALONG] + across**2 / bodies[s, ACROSS]
                        if not is_loose or distance < _REACH:
                            densities[s] = math.exp(-distance / 2) + 1e-30 / (1 + distance)
                            total += densities[s]
                for s in range(count):
                    if densities[s] > 0:
                        # A pixel well inside two bodies counts for both, or they could never pass over each other.
                        share = max(densities[s] / total, min(densities[s] * _COVER, 1.0))
                        dx, dy = points[p, 0] - bodies[s, X], points[p, 1] - bodies[s, Y]
                        along, weight = dx * cosines[s] + dy * sines[s], share * points[p, 2]
                        _add_moments(whole[s], weight, dx, dy)
                        _add_moments(core[s], share * (points[p, 2] - threshold), dx, dy)
                        whole[s, 6] += weight * along**3
                        whole[s, 7] += share
        for s in range(count):
            mass = whole[s, 0]
            if mass < 1e-9:
                continue
            dx, dy, xx, xy, yy = _central_moments(whole[s])
            mean, spread = (xx + yy) / 2 + blur, math.sqrt((xx - yy) ** 2 / 4 + xy**2)
            core_dx, core_dy, xx, xy, yy = _central_moments(core[s])
            turn = math.atan2(2 * xy, xx - yy) / 2 - bodies[s, AXIS]
            rigidity = _RIGIDITY if company[s] else 0.0
            bodies[s, X] += dx
            bodies[s, Y] += dy
            bodies[s, AXIS] += turn - math.pi * math.floor(turn / math.pi + 0.5)  # an axis has no front
            bodies[s, ALONG] = rigidity * shapes[s, 0] + (1 - rigidity) * (mean + spread)
            bodies[s, ACROSS] = rigidity * shapes[s, 1] + (1 - rigidity) * (mean - spread)
            bodies[s, SKEW] = whole[s, 6] / mass / (mean + spread) ** 1.5
            bodies[s, AREA] = whole[s, 7]
            bodies[s, SHADE] = mass / whole[s, 7]
            bodies[s, ASIDE] = (core_dy - dy) * cosines[s] - (core_dx - dx) * sines[s]


@kernel
def _add_moments(sums: Array, weight: float, dx: float, dy: float) -> None:
    sums[0] += weight
    sums[1] += weight * dx
    sums[2] += weight * dy
    sums[3] += weight * dx * dx
    sums[4] += weight * dx * dy
    sums[5] += weight * dy * dy


@kernel
def _central_moments(sums: Array) -> tuple[float, float, float, float, float]:
    """The mean x and y, and the covariances xx, xy and yy."""
    mass = max(sums[0], 1e-30)
    dx, dy = sums[1] / mass, sums[2] / mass
    return dx, dy, sums[3] / mass - dx * dx, sums[4] / mass - dx * dy, sums[5] / mass - dy * dy
