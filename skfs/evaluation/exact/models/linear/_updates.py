"""How the inverse of a base's equations changes when columns come or go.

Adding columns G adds V' V to the inverse, and removing them subtracts it, where V has
a row for each of them. With A the base's equations and C its products with G,

    adding:    V = L^-1 [-C A^-1, I]   and   L L' = A_GG - C A^-1 C',
    removing:  V = L^-1 (A^-1)_G       and   L L' = (A^-1)_GG.

The coefficients w then move by V' s, with s = L^-1 (b_G - C w) or s = -L^-1 w_G.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ..._protocol import Changes
from ._sweep import Equations

NO_INVERSE = np.empty((0, 0))
_MOST_CONDITION = 1e9  # beyond this, sweeping with pivots sorts out dependent columns


class Updates(NamedTuple):
    """A base's inverse and coefficients, and V and s for a batch of changes."""

    inverse: np.ndarray
    coef: np.ndarray  # (n_targets, n_base)
    vectors: np.ndarray  # (n_moved, width): the base's places, then a change's own
    steps: np.ndarray  # (n_moved, n_targets)


def invert(equations: Equations, base: np.ndarray, alpha: float) -> np.ndarray:
    """Give the base's inverse, or NO_INVERSE if its columns are close to dependent."""
    if not (len(base) and np.isfinite(equations.drift[base]).all()):
        return NO_INVERSE
    gram = equations.gram[base].take(base, axis=1)
    gram.flat[:: len(base) + 1] += alpha
    factor, failed = lapack.dpotrf(gram.T, lower=True)
    half = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    if failed or not half.diagonal() @ gram.diagonal() < _MOST_CONDITION:
        return NO_INVERSE
    inverse = np.add(half, half.T, order="C")
    np.fill_diagonal(inverse, half.diagonal())
    return inverse


def find_updates(
    equations: Equations,
    alpha: float,
    base: np.ndarray,
    inverse: np.ndarray,
    changes: Changes,
    width: int,
) -> Updates:
    """Give them, with NaN for a change whose columns are dependent."""
    (columns, offsets, adds), (gram, sides) = changes, equations[:2]
    n_base, is_cut = len(base), gram.shape[0] != gram.shape[1]
    coef = sides[:, base] @ inverse
    fitted = (coef @ gram[base])[:, base] + alpha * coef
    coef += (sides[:, base] - fitted) @ inverse  # one round of refinement
    vectors = np.zeros((len(columns), width))
    steps = np.empty((len(columns), len(coef)))

    signed_sizes = np.where(adds, 1, -1) * np.diff(offsets)
    for size in set(signed_sizes.tolist()) - {0}:
        rows = offsets[:-1][signed_sizes == size, None] + np.arange(abs(size))
        moved = columns[rows]
        if size > 0:
            cross = gram[moved.ravel()].take(base, axis=1)
            terms = -(cross @ inverse).reshape(*moved.shape, n_base)
            cross = cross.reshape(terms.shape)
            partners = n_base + np.arange(size) if is_cut else moved[:, None]
            blocks = gram[moved[..., None], partners] + alpha * np.eye(size)
            blocks += terms @ cross.transpose(0, 2, 1)
            pulls = sides.T[moved] - cross @ coef.T
        else:
            places = np.searchsorted(base, moved)
            terms, pulls = inverse[places], -coef.T[places]
            blocks = inverse[places[..., None], places[:, None]]
        factors = _inverse_factors(blocks)
        vectors[rows, :n_base], steps[rows] = factors @ terms, factors @ pulls
        if size > 0:
            vectors[rows, n_base : n_base + size] = factors
    return Updates(inverse, coef, vectors, steps)


def _inverse_factors(blocks: np.ndarray) -> np.ndarray:
    """Give L^-1 for each block L L', or NaN if it has no such factor."""
    if blocks.shape[1] == 1:
        return 1 / np.sqrt(blocks)
    for block in blocks:
        factor, failed = lapack.dpotrf(block, lower=True)
        block[:] = np.nan if failed else lapack.dtrtri(factor, lower=True)[0]
    return blocks
