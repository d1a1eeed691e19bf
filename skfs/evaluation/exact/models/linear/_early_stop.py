"""How far from the solution conjugate gradients may stop.

They leave a residual r of at most some length, so the coefficients are off by
A^-1 r. A row x is then off by at most |r| |A^-1 x|, and the mean squared error, whose
slope in the coefficients is -2 g, by 2 |r| |A^-1 g| and the mean square of the former.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from ..._protocol import Changes
from ._updates import Updates


def row_reach(
    X: Any, centre: np.ndarray, base: np.ndarray, changes: Changes, updates: Updates
) -> np.ndarray:
    """Bound |A^-1 (x - centre)| for each change and each row of X, dense or sparse.

    That is by its two terms, the base's and |V' V (x - centre)|.
    """
    n_base, shared = len(base), X[:, base]
    z = shared @ updates.inverse - centre[base] @ updates.inverse
    reach = np.tile(np.sqrt(np.einsum("ij,ij->i", z, z)), (len(changes.adds), 1))
    for c, (first, end) in enumerate(pairwise(changes.offsets)):
        added = changes.columns[first : end if changes.adds[c] else first]
        members = np.append(base, added)
        vectors = updates.vectors[first:end, : len(members)]
        rows = X[:, members] if len(members) > n_base else shared
        along = rows @ vectors.T - centre[members] @ vectors.T
        squares = np.einsum("ij,ij->i", along @ (vectors @ vectors.T), along)
        reach[c] += np.sqrt(np.abs(squares))
    return reach


def slope_reach(slopes: np.ndarray, changes: Changes, updates: Updates) -> np.ndarray:
    """Give |A^-1 g|, (n_changes, n_targets), for g of (n_changes, n_targets, width)."""
    n_base, solved = len(updates.inverse), np.zeros(slopes.shape)
    solved[:, :, :n_base] = np.tensordot(slopes[:, :, :n_base], updates.inverse, 1)
    for c, (first, end) in enumerate(pairwise(changes.offsets)):
        vectors = updates.vectors[first:end]
        solved[c] += (1 if changes.adds[c] else -1) * (slopes[c] @ vectors.T) @ vectors
    return np.linalg.norm(solved, axis=2)
