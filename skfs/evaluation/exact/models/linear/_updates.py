"""How the inverse of a base's equations changes when columns come or go.

Adding columns G adds V' V to the inverse, and removing them subtracts it, where V has
a row for each of them. With A the base's equations and C its products with G,

    adding:    V = L^-1 [-C A^-1, I]   and   L L' = A_GG - C A^-1 C',
    removing:  V = L^-1 (A^-1)_G       and   L L' = (A^-1)_GG.

The coefficients w then move by V' s, with s = L^-1 (b_G - C w) or s = -L^-1 w_G.
"""

from typing import NamedTuple

import numpy as np

from ....._jit import vector_kernel
from ..._protocol import Changes
from ._sweep import Equations


class Updates(NamedTuple):
    """A base's inverse and coefficients, and V and s for a batch of changes."""

    inverse: np.ndarray
    coef: np.ndarray  # (n_targets, n_base)
    vectors: np.ndarray  # (n_moved, width): the base's places, then a change's own
    steps: np.ndarray  # (n_moved, n_targets)


def find_updates(
    equations: Equations,
    alpha: float,
    base: np.ndarray,
    inverse: np.ndarray,
    changes: Changes,
    width: int,
) -> Updates:
    """Give them, with NaN for a change whose columns are dependent."""
    coef = _solve_base(equations, alpha, base, inverse)
    n_moved = len(changes.columns)
    updates = Updates(
        inverse, coef, np.zeros((n_moved, width)), np.empty((n_moved, len(coef)))
    )
    _fill_updates(equations, alpha, base, changes, updates)
    return updates


@vector_kernel
def _solve_base(
    equations: Equations, alpha: float, base: np.ndarray, inverse: np.ndarray
) -> np.ndarray:
    coef, left = np.zeros((len(equations.sides), len(base))), np.empty(len(base))
    for t in range(len(coef)):
        for refining in range(2):
            for i in range(len(base)):
                row, total = equations.gram[base[i]], alpha * coef[t, i]
                for m in range(len(base) * refining):
                    total += row[np.uintp(base[m])] * coef[t, m]
                left[i] = equations.sides[t, base[i]] - total
            for i in range(len(base)):
                total = 0.0
                for m in range(len(base)):
                    total += inverse[i, m] * left[m]
                coef[t, i] += total
    return coef


@vector_kernel
def _whiten(block: np.ndarray) -> np.ndarray:
    """Give L^-1, where L L' is ``block``, which is overwritten."""
    size = len(block)
    result = np.zeros((size, size))
    for j in range(size):
        result[j, j] = 1.0
        scale, pivot_row = 1 / np.sqrt(block[j, j]), block[j]
        for m in range(j + 1):
            result[j, m] *= scale
        for i in range(j + 1, size):
            factor, row, rest = pivot_row[i] * scale, block[i, i:], pivot_row[i:]
            for m in range(j + 1):
                result[i, m] -= factor * result[j, m]
            for m in range(size - i):
                row[m] -= factor * scale * rest[m]
    return result


@vector_kernel
def _fill_updates(
    equations: Equations, alpha: float, base: np.ndarray, changes: Changes, out: Updates
) -> None:
    (columns, offsets, adds), (inverse, coef, vectors, steps) = changes, out
    gram, n_base = equations.gram, len(base)
    is_cut = gram.shape[0] != gram.shape[1]
    cross = regressions = np.zeros((len(columns) * adds.any(), n_base))
    for at in range(len(cross)):
        for j in range(n_base):
            cross[at, j] = gram[columns[at], base[j]]
    if cross.size:
        regressions = np.dot(cross, inverse)
    places = np.searchsorted(base, columns)

    for c in range(len(adds)):
        first, end = offsets[c], offsets[c + 1]
        block = np.zeros((end - first, end - first))
        if adds[c] and end > first and n_base:
            block = np.dot(regressions[first:end], cross[first:end].T)
        for i, at in enumerate(range(first, end)):
            row, sign = (
                (regressions[at], -1.0) if adds[c] else (inverse[places[at]], 1.0)
            )
            for j in range(n_base):
                vectors[at, j] = sign * row[j]
            if adds[c]:
                vectors[at, n_base + i] = 1.0
                for m in range(end - first):
                    place = n_base + m if is_cut else columns[first + m]
                    block[i, m] = gram[columns[at], place] - block[i, m]
                block[i, i] += alpha
            else:
                for m in range(end - first):
                    block[i, m] = row[places[first + m]]
            for t in range(len(coef)):
                if adds[c]:
                    total = equations.sides[t, columns[at]]
                    for j in range(n_base):
                        total -= cross[at, j] * coef[t, j]
                else:
                    total = -coef[t, places[at]]
                steps[at, t] = total
        whiten = _whiten(block)
        for table in (vectors, steps):
            if end - first > 1:
                mixed = np.dot(whiten, table[first:end])
                for i in range(end - first):
                    for j in range(table.shape[1]):
                        table[first + i, j] = mixed[i, j]
            elif end > first:
                scale = whiten[0, 0]
                for j in range(table.shape[1]):
                    table[first, j] *= scale


@vector_kernel
def without_column(inverse: np.ndarray, j: int) -> np.ndarray:
    """Give the inverse of the equations less their column j."""
    smaller = np.empty((len(inverse) - 1, len(inverse) - 1))
    u, reciprocal = inverse[j], 1 / inverse[j, j]
    for i in range(len(smaller)):
        row, out = inverse[i + (i >= j)], smaller[i]
        factor = u[i + (i >= j)] * reciprocal
        for m in range(j):
            out[m] = row[m] - factor * u[m]
        row, out, rest = row[j + 1 :], out[j:], u[j + 1 :]
        for m in range(len(out)):
            out[m] = row[m] - factor * rest[m]
    return smaller
