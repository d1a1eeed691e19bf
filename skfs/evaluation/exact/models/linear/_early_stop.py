"""How far from the solution conjugate gradients may stop.

They leave a residual r of at most some length, so the coefficients are off by
A^-1 r. A row x is then off by at most |r| |A^-1 x|, and the mean squared error, whose
slope in the coefficients is -2 g, by 2 |r| |A^-1 g| and the mean square of the former.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import issparse

from ..._protocol import Changes
from ._updates import Updates


def row_reach(
    X: Any, centre: np.ndarray, base: np.ndarray, changes: Changes, updates: Updates
) -> np.ndarray:
    """Bound |A^-1 (x - centre)| for each change and each row of X, dense or sparse.

    That is by its two terms, the base's and |V' V (x - centre)|.
    """
    (columns, offsets, adds), (inverse, _, vectors, _) = changes, updates
    n_base, shared, added = len(base), X[:, base], X[:, columns]
    added = (added.toarray() if issparse(added) else added) - centre[columns]
    z = shared @ inverse - centre[base] @ inverse
    reach = np.tile(np.sqrt(np.einsum("ij,ij->i", z, z)), (len(adds), 1))
    on_base = np.ascontiguousarray(vectors[:, :n_base].T)
    along = shared @ on_base - centre[base] @ on_base
    for c, (first, end) in enumerate(pairwise(offsets)):
        own, part = vectors[first:end], along[:, first:end]
        if adds[c]:
            part = part + added[:, first:end] @ own[:, n_base : n_base + end - first].T
        reach[c] += np.sqrt(np.abs(np.einsum("ij,ij->i", part @ (own @ own.T), part)))
    return reach


def slope_reach(slopes: np.ndarray, changes: Changes, updates: Updates) -> np.ndarray:
    """Give |A^-1 g|, (n_changes, n_targets), for g of (n_changes, n_targets, width)."""
    n_base, solved = len(updates.inverse), np.zeros(slopes.shape)
    solved[:, :, :n_base] = np.tensordot(slopes[:, :, :n_base], updates.inverse, 1)
    for c, (first, end) in enumerate(pairwise(changes.offsets)):
        vectors = updates.vectors[first:end]
        solved[c] += (1 if changes.adds[c] else -1) * (slopes[c] @ vectors.T) @ vectors
    return np.linalg.norm(solved, axis=2)
