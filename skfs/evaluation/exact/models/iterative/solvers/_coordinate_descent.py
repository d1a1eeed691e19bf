"""The sweeps by which scikit-learn fits an elastic net, retraced on mean products.

A sweep sets each coefficient in turn to its best value, given the others. After one
that moves none by more than ``tol`` times the largest, the solver stops if the
duality gap is within ``tol`` times y's mean square. Where rounding or the release
decides whether it stops, the errors cover each possible ending.
"""

from typing import NamedTuple

import numpy as np

from ......_jit import vector_kernel

_MOST_PRODUCTS = 2**30  # for one subset: a few tenths of a second


class Descent(NamedTuple):
    """The solver's settings, with the penalties as they weigh on a mean loss."""

    l1: float
    l2: float
    positive: bool
    tol: float
    max_iter: int
    rounding: float  # the relative error of a product of two columns


@vector_kernel
def _sweep(
    descent: Descent, gram: np.ndarray, state: np.ndarray
) -> tuple[float, float, float]:
    """Give the largest move, the largest coefficient, and the size of the rounding.

    ``state`` holds the coefficients, each column's product with the residuals, the
    rounding of that product, and whether each coefficient has come near leaving zero.
    """
    largest_move = largest = round_off = 0.0
    for j in range(len(gram)):
        curvature = gram[j, j] + descent.l2
        pull = state[1, j] + gram[j, j] * state[0, j]
        excess = (pull if descent.positive else abs(pull)) - descent.l1
        if excess + state[2, j] > 0:
            state[3, j] = 1.0
        if state[3, j]:
            round_off = max(round_off, state[2, j] ** 2 / curvature)
        new = np.copysign(excess, pull) / curvature if excess > 0 else 0.0
        move, state[0, j] = new - state[0, j], new
        if move:
            for m in range(len(gram)):
                state[1, m] -= move * gram[j, m]
        largest_move, largest = max(largest_move, abs(move)), max(largest, abs(new))
    return largest_move, largest, np.sqrt(round_off)


@vector_kernel
def _duality_gap(
    descent: Descent, xy: np.ndarray, yy: float, state: np.ndarray, scale: float
) -> tuple[float, float, float]:
    """Give the gap, its error, and the least that the residuals may be scaled by."""
    l1, l2 = descent.l1, descent.l2
    with_y, explained, norm, low, high = yy, 0.0, 0.0, l1, l1
    for j in range(len(xy)):
        w, pull = state[0, j], state[1, j] - l2 * state[0, j]
        with_y -= w * xy[j]
        explained += w * pull
        norm += abs(w)
        pull = pull if descent.positive else abs(pull)
        low, high = max(low, pull - state[2, j]), max(high, pull + state[2, j])
    squares, shrink, doubt = with_y - explained, l1 / low, l1 / low - l1 / high
    gap = (1 + shrink * shrink) * squares / 2 - shrink * with_y + l1 * norm
    error = doubt * (abs(shrink * squares - with_y) + doubt * squares)
    return gap, error + 2 * descent.rounding * scale * np.sqrt(yy), 1 / low


@vector_kernel
def _descend(
    descent: Descent,
    gram: np.ndarray,
    xy: np.ndarray,
    yy: float,
    sizes: np.ndarray,
    coef: np.ndarray,
    errors: np.ndarray,
) -> bool:
    """Fill in one subset's coefficients and their errors; tell whether that worked."""
    n_columns, tol = len(gram), descent.tol
    state, work = np.zeros((4, n_columns)), np.zeros((4, n_columns))
    lowest, highest, roots, dropped = work[0], work[1], work[2], work[3]
    for j in range(n_columns):
        state[1, j], roots[j] = xy[j], np.sqrt(gram[j, j] + descent.l2)
        lowest[j], highest[j] = np.inf, -np.inf
    move = largest = round_off = 0.0
    for n_sweeps in range(descent.max_iter + 1):
        scale = sizes[n_columns]
        for j in range(n_columns):
            scale += abs(state[0, j]) * sizes[j]
        for j in range(n_columns):
            state[2, j] = descent.rounding * (sizes[j] * np.sqrt(yy) + roots[j] * scale)
        if n_sweeps:
            move, largest, round_off = _sweep(descent, gram, state)
        doubt = 0.0  # of a move
        for j in range(n_columns):
            if dropped[j] and state[0, j]:
                return False
            doubt = max(doubt, 2 * round_off / roots[j] if state[3, j] else 0.0)
        if not move + doubt < np.inf or n_sweeps * n_columns**2 > _MOST_PRODUCTS:
            return False
        last = n_sweeps == descent.max_iter or (n_sweeps > 0 and move <= doubt / 1000)
        if move - doubt > tol * largest and not last:
            continue

        gap, error, shrink = _duality_gap(descent, xy, yy, state, scale)
        if last or gap - error <= tol * yy:
            for j in range(n_columns):
                lowest[j] = min(lowest[j], state[0, j])
                highest[j] = max(highest[j], state[0, j])
        # Only some releases look at the gap before the first sweep.
        checked = n_sweeps > 0 and move + doubt <= tol * largest
        if last or (checked and gap + error < tol * yy):
            for j in range(n_columns):
                coef[j] = (lowest[j] + highest[j]) / 2
                errors[j] = (highest[j] - lowest[j]) / 2
                errors[j] += (
                    (2 + n_sweeps) * round_off / roots[j] if state[3, j] else 0.0
                )
            return True
        # Some also drop the columns that the gap shows to be unused at the optimum.
        # That changes nothing unless such a column is used on the way there.
        radius = np.sqrt(2 * max(gap - error, 0.0)) / descent.l1
        for j in range(n_columns):
            pull = abs(state[1, j] - descent.l2 * state[0, j]) + state[2, j]
            if 1 - pull * shrink > radius * roots[j]:
                dropped[j] = 1.0
                if state[0, j]:
                    return False
    return False


@vector_kernel
def descend(
    descent: Descent,
    products: np.ndarray,
    sizes: np.ndarray,
    members: np.ndarray,
    counts: np.ndarray,
) -> np.ndarray:
    """Give each subset's coefficients and their errors, which may be infinite.

    ``products`` holds the mean products of the columns and, last, of y. ``sizes``
    holds the magnitudes that their rounding goes by.
    """
    out = np.zeros((2, len(counts), members.shape[1]))
    coef, errors = out[0], out[1]
    target = len(products) - 1
    for c in range(len(counts)):
        count = counts[c]
        gram, xy, own = np.empty((count, count)), np.empty(count), np.empty(count + 1)
        for j in range(count):
            column = members[c, j]
            xy[j], own[j] = products[target, column], sizes[column]
            for m in range(count):
                gram[j, m] = products[column, members[c, m]]
        own[count] = sizes[target]
        yy = products[target, target]
        if not _descend(descent, gram, xy, yy, own, coef[c], errors[c]):
            errors[c, 0] = np.inf
    return out


def squared_errors(
    products: np.ndarray,
    members: np.ndarray,
    coef: np.ndarray,
    errors: np.ndarray,
    shifts: np.ndarray,
) -> np.ndarray:
    """Bound the mean squared errors, (3, n_subsets), from the test rows' products.

    Their roots move by no more than the predictions' root mean square does.
    """
    blocks = products[members[..., None], members[:, None]]
    norms = products.diagonal() ** 0.5
    fitted = np.einsum("cjm,cm->cj", blocks, coef) - 2 * products[-1, members]
    loss = np.maximum(products[-1, -1] + (coef * fitted).sum(axis=1), 0)
    # The terms cancel, so rounding goes by their size.
    own = 1e-13 * (norms[-1] + (np.abs(coef) * norms[members]).sum(axis=1)) ** 2
    moved = shifts + (errors * norms[members]).sum(axis=1)
    low = np.maximum(np.sqrt(np.maximum(loss - own, 0)) - moved, 0)
    return np.stack([loss, low**2, (np.sqrt(loss + own) + moved) ** 2])
