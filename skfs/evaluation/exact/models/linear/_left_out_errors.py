"""Ridge's leave-one-out error for a batch of changes and several alphas.

Without row i, its residual is r_i / (1 - h_i), where h_i = 1 / n + x_i' A^-1 x_i and
A = X' X + alpha I. Each column that comes or goes adds or subtracts one term v v' to
A^-1. With z_i = v . x_i, that moves h_i by z_i^2 and r_i by z_i (v . X' y).
"""

from typing import NamedTuple

import numpy as np

from ....._jit import vector_kernel
from ..._protocol import Changes
from ._sweep import Equations

_TILE = 256  # rows at a time, so that work arrays stay in the processor's cache


class Updates(NamedTuple):
    """The vectors v for one alpha, a row for each column that moves."""

    on_base: np.ndarray  # (n_moved, n_base)
    on_added: np.ndarray  # (n_moved, largest change): on its change's own columns
    steps: np.ndarray  # (n_moved, n_targets): v . X' y


@vector_kernel
def find_updates(
    equations: Equations,
    alpha: float,
    base: np.ndarray,
    inverse: np.ndarray,
    changes: Changes,
    sizes: np.ndarray,
    out: Updates,
) -> np.ndarray:
    """Fill ``out``, which holds zeros, by Gram-Schmidt within each change.

    For each row s of ``sizes``, give each change's sum of s[j] A^-1[j, j] over its
    columns, counting a removal as its base.
    """
    gram, sides, last = equations.gram, equations.sides, equations.gram.shape[1] - 1
    (columns, offsets, adds), (on_base, on_added, steps) = changes, out
    n_base, sums = len(base), np.zeros((len(sizes), len(adds)))
    members = np.empty(n_base + on_added.shape[1], np.intp)
    v, image = np.empty(len(members)), np.empty(len(members))
    for j in range(n_base):
        members[j] = base[j]
    for c in range(len(adds)):
        for s in range(len(sizes)):
            for j in range(n_base):
                sums[s, c] += sizes[s, base[j]] * inverse[j, j]
        for at in range(offsets[c], offsets[c + 1]):
            column, n_added = columns[at], (at - offsets[c] + 1) * adds[c]
            size = n_base + n_added
            # v starts from the column's own place, less its regression on the base.
            if adds[c]:
                members[size - 1] = column
                for j in range(size):
                    image[j], v[j] = gram[column, min(members[j], last)], j == size - 1
                image[size - 1] += alpha
            else:
                for j in range(size):
                    image[j], v[j] = -1.0 * (base[j] == column), 0.0
            for j in range(n_base):
                total = 0.0
                for m in range(n_base):
                    total += inverse[j, m] * image[m]
                v[j] = -total
            sign = 1.0 if adds[c] else -1.0
            for before in range(offsets[c], at):
                along = 0.0
                for j in range(n_base):
                    along += sign * on_base[before, j] * image[j]
                for j in range(n_added):
                    along += on_added[before, j] * image[n_base + j]
                for j in range(n_base):
                    v[j] -= along * on_base[before, j]
                for j in range(n_added):
                    v[n_base + j] -= along * on_added[before, j]
            pivot = 0.0
            for j in range(size):
                pivot += sign * v[j] * image[j]
            scale = 1 / np.sqrt(pivot)
            for j in range(size):
                entry = v[j] * scale
                if j < n_base:
                    on_base[at, j] = entry
                else:
                    on_added[at, j - n_base] = entry
                for t in range(len(sides)):
                    steps[at, t] += entry * sides[t, members[j]]
                for s in range(len(sizes)):
                    sums[s, c] += sizes[s, members[j]] * entry * entry * adds[c]
    return sums


@vector_kernel
def add_errors(
    X: np.ndarray,
    residuals: np.ndarray,
    room: np.ndarray,
    base: np.ndarray,
    changes: Changes,
    updates: Updates,
    scales: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to (3, n_changes) the sums of e^2, (e / (1 - h))^2 and (1 - h)^-2.

    e is the left-out residual times its target's scale. ``X`` is (n_columns,
    n_rows); ``residuals`` (n_targets, n_rows) and ``room``, 1 - h, are the base's.
    """
    (columns, offsets, adds), (on_base, on_added, steps) = changes, updates
    moved, left = np.empty((len(residuals), _TILE)), np.empty(_TILE)
    for start in range(0, X.shape[1], _TILE):
        n_rows = min(_TILE, X.shape[1] - start)
        tile = np.empty((len(base), n_rows))
        for j in range(len(base)):
            row = X[base[j], start:]
            for i in range(n_rows):
                tile[j, i] = row[i]
        z = np.dot(on_base, tile) if on_base.size else np.zeros((len(on_base), n_rows))
        for c in range(len(adds)):
            sign, first = (1.0 if adds[c] else -1.0), offsets[c]
            row = room[start:]
            for i in range(n_rows):
                left[i] = row[i]
            for at in range(first, offsets[c + 1]):
                for j in range((at - first + 1) * adds[c]):
                    entry, row = on_added[at, j], X[columns[first + j], start:]
                    for i in range(n_rows):
                        z[at, i] += entry * row[i]
                for i in range(n_rows):
                    left[i] -= sign * z[at, i] * z[at, i]
            total = 0.0
            for i in range(n_rows):
                left[i] = 1 / left[i]
                total += left[i] * left[i]
            out[2, c] += total
            for t in range(len(residuals)):
                row = residuals[t, start:]
                for i in range(n_rows):
                    moved[t, i] = row[i]
                for at in range(first, offsets[c + 1]):
                    entry = sign * steps[at, t]
                    for i in range(n_rows):
                        moved[t, i] -= entry * z[at, i]
                total = magnified = 0.0
                for i in range(n_rows):
                    square = (moved[t, i] * left[i]) ** 2
                    total += square
                    magnified += square * left[i] * left[i]
                out[0, c] += total * scales[t] ** 2
                out[1, c] += magnified * scales[t] ** 2
