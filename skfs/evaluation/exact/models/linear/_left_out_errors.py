"""Ridge's leave-one-out error for a batch of changes and several alphas.

Without row i, its residual is r_i / (1 - h_i), where h_i = 1 / n + x_i' A^-1 x_i and
A = X' X + alpha I. Each column that comes or goes adds or subtracts one term v v' to
A^-1. With z_i = v . x_i, that moves h_i by z_i^2 and r_i by z_i times v's step.
"""

import numpy as np

from ....._jit import vector_kernel
from ..._protocol import Changes
from ._updates import Updates

_TILE = 256  # rows at a time, so that work arrays stay in the processor's cache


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
    (columns, offsets, adds), (_, _, vectors, steps) = changes, updates
    moved, left = np.empty((len(residuals), _TILE)), np.empty(_TILE)
    for start in range(0, X.shape[1], _TILE):
        n_rows = min(_TILE, X.shape[1] - start)
        tile = np.zeros((vectors.shape[1], n_rows))
        for j in range(len(base)):
            row = X[base[j], start:]
            for i in range(n_rows):
                tile[j, i] = row[i]
        z = np.dot(vectors, tile) if vectors.size else np.zeros((len(vectors), n_rows))
        for c in range(len(adds)):
            sign, first = (1.0 if adds[c] else -1.0), offsets[c]
            row = room[start:]
            for i in range(n_rows):
                left[i] = row[i]
            for at in range(first, offsets[c + 1]):
                for j in range((at - first + 1) * adds[c]):
                    entry = vectors[at, len(base) + j]
                    row = X[columns[first + j], start:]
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
                    entry = steps[at, t]
                    for i in range(n_rows):
                        moved[t, i] -= entry * z[at, i]
                total = magnified = 0.0
                for i in range(n_rows):
                    square = (moved[t, i] * left[i]) ** 2
                    total += square
                    magnified += square * left[i] * left[i]
                out[0, c] += total * scales[t] ** 2
                out[1, c] += magnified * scales[t] ** 2
