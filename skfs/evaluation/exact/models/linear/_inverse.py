"""The inverse of a large base's equations, from LAPACK or from the base before."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ._sweep import Equations, gather
from ._updates import without_column

NO_INVERSE = np.empty((0, 0))

_MOST_CONDITION = 1e9  # beyond this, sweeping with pivots sorts out dependent columns
# Rounding stays in step with the entries that LAPACK gave, and adds up with each
# removal. Within these limits it is far below what the error bounds allow for.
_MOST_REMOVALS = 32
_MOST_SHRINKAGE = 2


class Inverse(NamedTuple):
    """A base's inverse, which is NO_INVERSE if its columns are close to dependent."""

    base: np.ndarray
    alpha: float
    matrix: np.ndarray
    first_diagonal: np.ndarray  # as LAPACK gave it
    n_removals: int = 0


def invert(
    equations: Equations, base: np.ndarray, alpha: float, known: Inverse | None
) -> Inverse:
    """Invert in O(k^3), or in O(k^2) if ``known`` has just one more column."""
    if known is not None and known.alpha == alpha:
        if np.array_equal(known.base, base):
            return known
        if (smaller := _shrink(known, base)) is not None:
            return smaller
    if not len(base):
        return Inverse(base, alpha, NO_INVERSE, np.empty(0))
    gram = np.empty((len(base), len(base)))
    gather(equations.gram, base, alpha, gram)
    squares, matrix = gram.diagonal().copy(), NO_INVERSE
    factor, failed = lapack.dpotrf(gram.T, lower=True, overwrite_a=True)
    if not failed and np.isfinite(equations.drift[base]).all():
        half = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
        if half.diagonal() @ squares < _MOST_CONDITION:
            matrix = np.add(half, half.T, order="C")
            np.fill_diagonal(matrix, half.diagonal())
    return Inverse(base, alpha, matrix, matrix.diagonal().copy())


def _shrink(known: Inverse, base: np.ndarray) -> Inverse | None:
    if len(known.matrix) != len(base) + 1 or known.n_removals == _MOST_REMOVALS:
        return None
    j = int(np.count_nonzero(known.base[:-1] == base))
    kept = np.arange(len(known.base)) != j
    if not np.array_equal(known.base[kept], base):
        return None
    matrix, first = without_column(known.matrix, j), known.first_diagonal[kept]
    if not (first < _MOST_SHRINKAGE * matrix.diagonal()).all():
        return None
    return Inverse(base, known.alpha, matrix, first, known.n_removals + 1)
