"""Sparse codes: minimise ½‖x − zD‖² + alpha·‖z‖₁ for each sample x.

One matrix product gives all correlations. Each sample then follows the exact homotopy (Osborne et al., 2000; Efron et
al., 2004) on the shared Gram matrix, from the penalty at which z is zero down to `alpha`. Passes over all atoms are
vectorised `float32`; the small system of the active atoms is `float64`.
"""

from typing import Any

import numpy as np

from kinelex.arrays import require
from kinelex.jit import kernel
from kinelex.types import Array

_BATCH = 256
_DEPENDENT = 1e-6  # an atom with less than this share of its length² outside the active atoms' span is a duplicate


def sparse_encode(X: Any, dictionary: Any, alpha: float = 0.05) -> Any:
    """The lasso code of each row of `X`.

    Args:
        X: `(n, d)` samples.
        dictionary: `(k, d)`, one atom a row, of any length. Duplicate and zero atoms are allowed.
        alpha: The penalty, above 0.

    Returns:
        A SciPy CSR matrix `(n, k)` of `float32`.

    >>> sparse_encode([[3.0, 0.2]], [[1.0, 0.0], [0.0, 1.0]], alpha=0.5).toarray().tolist()
    [[2.5, 0.0]]
    """
    from scipy import sparse

    samples, atoms = np.asarray(X, np.float32), np.asarray(dictionary, np.float32)
    require(
        samples.ndim == atoms.ndim == 2 and samples.shape[1] == atoms.shape[1] and atoms.size,
        f"X must be (n, d) and the dictionary (k, d); got {samples.shape} and {atoms.shape}",
    )
    require(np.isfinite(samples).all() and np.isfinite(atoms).all(), "X and the dictionary must be finite")
    require(0 < alpha < np.inf, f"alpha must be above 0, not {alpha}")

    count, most = len(atoms), min(atoms.shape)
    padded = np.zeros((-(-count // 32) * 32, atoms.shape[1]), np.float32)  # whole vectors, with no remainder loop
    padded[:count] = atoms
    gram = padded @ np.ascontiguousarray(padded.T)
    vectors = np.empty((2, len(padded)), np.float32)
    small, factor = np.empty((4, most + 1)), np.empty((most + 1, most + 1))
    active = np.empty(most + 1, np.int64)
    columns, values, lengths = (
        [np.empty(0, np.int32)],
        [np.empty(0, np.float32)],
        np.zeros(len(samples) + 1, np.int64),
    )
    batch_columns, batch_values = np.empty(_BATCH * most, np.int32), np.empty(_BATCH * most, np.float32)
    for at in range(0, len(samples), _BATCH):
        correlations = samples[at : at + _BATCH] @ padded.T
        filled = _encode(
            correlations,
            gram,
            float(alpha),
            vectors,
            small,
            factor,
            active,
            batch_columns,
            batch_values,
            lengths[at + 1 :],
        )
        columns.append(batch_columns[:filled].copy())
        values.append(batch_values[:filled].copy())
    codes = sparse.csr_matrix(
        (np.concatenate(values), np.concatenate(columns), lengths.cumsum()), (len(samples), count)
    )
    codes.sort_indices()
    return codes


@kernel
def _encode(
    correlations: Array,
    gram: Array,
    alpha: float,
    vectors: Array,
    small: Array,
    factor: Array,
    active: Array,
    columns: Array,
    values: Array,
    lengths: Array,
) -> int:
    filled = 0
    for sample in range(len(correlations)):
        size = _follow_path(correlations[sample], gram, alpha, vectors[0], vectors[1], small, factor, active)
        for i in range(size):
            if small[0, i] != 0:
                columns[filled], values[filled] = active[i], small[0, i]
                filled += 1
                lengths[sample] += 1
    return filled


@kernel
def _follow_path(
    c: Array, gram: Array, alpha: float, slope: Array, urgency: Array, small: Array, factor: Array, active: Array
) -> int:
    """Leave the active atoms in `active` and their coefficients in `small[0]`, and return how many there are.

    `c` holds each atom's correlation with the residual. That of an atom which may not enter is parked at NaN.
    """
    z, sign, direction, work = small[0], small[1], small[2], small[3]
    for j in range(len(c)):
        urgency[j] = abs(c[j])
    entering = _argmax(urgency)
    penalty, size = float(np.float64(urgency[entering])), 0
    if penalty <= alpha:
        return 0
    for _ in range(50 * len(active)):
        if entering >= 0:
            active[size], z[size], sign[size] = entering, 0.0, 1.0 if c[entering] > 0 else -1.0
            c[entering] = np.nan
            if size + 1 < len(active) and _extend_factor(factor, gram, active, size):
                size += 1
        # As the penalty falls by γ, z moves by γ·direction and c by −γ·slope.
        _solve(factor, sign, size, work, direction)
        _combine(gram, active, direction, size, slope)
        level, floor = np.float32(penalty), np.float32(1e-9 * penalty)
        for j in range(len(c)):  # 1/γ at which |c − γ·slope| meets penalty − γ
            up, down = max(level - c[j], floor), max(level + c[j], floor)
            rise, fall = np.float32(1 - 1e-6) - slope[j], np.float32(1 - 1e-6) + slope[j]
            sooner = rise * down > fall * up
            value = (rise if sooner else fall) / (up if sooner else down)
            urgency[j] = value if c[j] == c[j] and value > 0 else np.float32(0)
        entering, leaving = _argmax(urgency), -1
        step = penalty - alpha
        if urgency[entering] * step > 1:
            step = 1 / np.float64(urgency[entering])
        else:
            entering = -1
        for i in range(size):
            if direction[i] * sign[i] < 0 and -z[i] / direction[i] < step:
                step, entering, leaving = max(-z[i] / direction[i], 0.0), -1, i
        for i in range(size):
            z[i] += step * direction[i]
        if entering < 0 and leaving < 0:
            break
        penalty -= step
        step32 = np.float32(step)
        for j in range(len(c)):
            c[j] -= step32 * slope[j]
        if leaving >= 0:
            c[active[leaving]] = sign[leaving] * penalty
            size -= 1
            for i in range(leaving, size):
                active[i], z[i], sign[i] = active[i + 1], z[i + 1], sign[i + 1]
            _shrink_factor(factor, leaving, size)
    return size


@kernel
def _argmax(values: Array) -> int:
    """For values of 0 or more, whose bits sort as integers. Two integer reductions vectorise; one search does not."""
    bits = values.view(np.int32)
    best = np.int32(0)
    for j in range(len(bits)):
        best = max(best, bits[j])
    first = np.int32(len(bits))
    for j in range(len(bits)):
        first = min(first, np.int32(j) if bits[j] == best else np.int32(2**30))
    return int(first)


@kernel
def _combine(gram: Array, active: Array, weights: Array, size: int, out: Array) -> None:
    """out = Σᵢ weights[i] · gram[active[i]]"""
    for i in range(0, max(size, 1), 4):
        last = max(size - 1, 0)
        a, b, c, d = active[i], active[min(i + 1, last)], active[min(i + 2, last)], active[min(i + 3, last)]
        wa, wb = np.float32(weights[i] if i < size else 0), np.float32(weights[i + 1] if i + 1 < size else 0)
        wc, wd = (np.float32(weights[i + 2] if i + 2 < size else 0), np.float32(weights[i + 3] if i + 3 < size else 0))
        for j in range(len(out)):
            total = wa * gram[a, j] + wb * gram[b, j] + wc * gram[c, j] + wd * gram[d, j]
            out[j] = total + out[j] if i else total


@kernel
def _extend_factor(factor: Array, gram: Array, active: Array, size: int) -> bool:
    """Add the row of `active[size]` to the Cholesky factor, unless that atom depends on the others."""
    atom = active[size]
    rest = np.float64(gram[atom, atom])
    for i in range(size):
        total = np.float64(gram[atom, active[i]])
        for k in range(i):
            total -= factor[i, k] * factor[size, k]
        factor[size, i] = total / factor[i, i]
        rest -= factor[size, i] ** 2
    factor[size, size] = np.sqrt(max(rest, 0.0))
    return bool(rest > _DEPENDENT * gram[atom, atom])


@kernel
def _shrink_factor(factor: Array, gone: int, size: int) -> None:
    """Remove a row, and restore the triangle by Givens rotations. `size` rows remain."""
    for i in range(gone, size):
        for k in range(i + 2):
            factor[i, k] = factor[i + 1, k]
    for k in range(gone, size):
        length = np.sqrt(factor[k, k] ** 2 + factor[k, k + 1] ** 2)
        cos, sin = factor[k, k] / length, factor[k, k + 1] / length
        for i in range(k, size):
            left, right = factor[i, k], factor[i, k + 1]
            factor[i, k], factor[i, k + 1] = cos * left + sin * right, cos * right - sin * left


@kernel
def _solve(factor: Array, right: Array, size: int, work: Array, out: Array) -> None:
    """out = (L Lᵀ)⁻¹ right"""
    for i in range(size):
        total = right[i]
        for k in range(i):
            total -= factor[i, k] * work[k]
        work[i] = total / factor[i, i]
    for i in range(size - 1, -1, -1):
        out[i] = work[i] / factor[i, i]
        for k in range(i):
            work[k] -= factor[i, k] * out[i]
