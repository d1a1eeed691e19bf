"""What solved coefficients, known within bounds, give on the test rows."""

from typing import NamedTuple

import numpy as np

from ....._jit import vector_kernel
from ._sweep import Solutions, Solver, gather

_EPS = 2.0**-52


class Moments(NamedTuple):
    """Weighted means over the test rows, of centred columns x and targets y."""

    products: np.ndarray  # of x with x; cut if the Gram matrix is
    norm: np.ndarray  # the square roots of those of x with itself
    crosses: np.ndarray  # (1 + n_targets, n_columns): of x, then of x with each y
    targets: np.ndarray  # (2, n_targets): of y, and of y with itself


@vector_kernel
def respond(
    solutions: Solutions,
    n_shared: int,
    test: np.ndarray,
    drift: np.ndarray,
    anchors: np.ndarray,
    levels: np.ndarray,
    level_error: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Give ``levels[t] + (x - anchors[t]) . coef[t]``, and its errors.

    ``test`` is (n_columns, n_rows), the values (n_changes, n_targets, n_rows) and
    the errors (n_changes, n_rows). A change under strain gets infinite errors. All
    changes have the same first ``n_shared`` members, which one matrix product serves.
    """
    members, sizes, coef, error = solutions[:4]
    (n_changes, n_targets, width), n_rows = coef.shape, test.shape[1]
    if n_shared:
        shared, absolute = np.zeros((width, n_rows)), np.zeros((width, n_rows))
        for j in range(n_shared):
            for i in range(n_rows):
                shared[j, i] = test[members[0, j], i]
                absolute[j, i] = abs(shared[j, i])
        values = np.dot(coef.reshape(n_changes * n_targets, width), shared)
        errors = np.dot(error, absolute)
    else:
        values = np.zeros((n_changes * n_targets, n_rows))
        errors = np.zeros((n_changes, n_rows))
    for c in range(n_changes):
        shift = level_error if solutions.strain[c] < 1 else np.inf
        for t in range(n_targets):
            level, moved, at = levels[t], level_error, c * n_targets + t
            for j in range(sizes[c]):
                column, w = members[c, j], coef[c, t, j]
                level -= anchors[t, column] * w
                moved += abs(anchors[t, column]) * error[c, j]
                moved += 2 * drift[column] * abs(w) if w else 0.0
            shift = max(shift, moved)
            for i in range(n_rows):
                values[at, i] += level
            for j in range(n_shared, sizes[c]):
                column, w = members[c, j], coef[c, t, j]
                for i in range(n_rows):
                    values[at, i] += w * test[column, i]
        for i in range(n_rows):
            errors[c, i] += shift
        for j in range(n_shared, sizes[c]):
            column, bound = members[c, j], error[c, j]
            for i in range(n_rows):
                errors[c, i] += bound * abs(test[column, i])
    return values.reshape(n_changes, n_targets, n_rows), errors


@vector_kernel
def measure_reach(
    solutions: Solutions, test: np.ndarray, norm: np.ndarray, out: np.ndarray
) -> None:
    """For z = inverse @ x, fill (3, n_changes, n_rows) with x . z, z . z, norm . |z|.

    ``out`` must hold zeros, and the solutions their tableaus.
    """
    members, sizes, tableau = solutions.members, solutions.sizes, solutions.tableau
    n_rows = test.shape[1]
    z = np.empty(n_rows)
    for c in range(len(sizes)):
        for j in range(sizes[c]):
            for i in range(n_rows):
                z[i] = 0.0
            for m in range(sizes[c]):
                column, entry = members[c, m], tableau[c, j, m]
                for i in range(n_rows):
                    z[i] -= entry * test[column, i]
            column = members[c, j]
            for i in range(n_rows):
                out[0, c, i] += z[i] * test[column, i]
                out[1, c, i] += z[i] * z[i]
                out[2, c, i] += norm[column] * abs(z[i])


@vector_kernel
def _curvature(
    tableau: np.ndarray, products: np.ndarray, members: np.ndarray, size: int
) -> float:
    """Bound the root mean square that ``inverse @ r`` gives, for r of length 1."""
    inverse, block = np.empty((size, size)), np.empty((size, size))
    last = products.shape[1] - 1
    for j in range(size):
        for m in range(size):
            inverse[j, m] = tableau[j, m]
        for m in range(j + 1):
            block[j, m] = block[m, j] = products[members[j], min(members[m], last)]
    curvature, total = np.dot(np.dot(inverse, block), inverse), 0.0
    for j in range(size):
        for m in range(size):
            total += curvature[j, m] * curvature[j, m]
    return np.sqrt(np.sqrt(total))


@vector_kernel
def mean_squared_errors(
    solutions: Solutions,
    base: np.ndarray,
    moments: Moments,
    drift: np.ndarray,
    solver: Solver,
) -> np.ndarray:
    """Bound the mean squared errors, (3, n_changes, n_targets), whatever the rows.

    With g the mean of x times the residual, an error d in the coefficients adds
    ``-2 g . d + d' products d``; the intercept's is ``shift``.
    """
    members, sizes, coef, error, tableau = solutions[:5]
    products, norms, crosses, targets = moments
    n_changes, n_targets, width = coef.shape
    n_base, last = len(base), products.shape[1] - 1
    block = np.zeros((width, width))
    gather(products, base, 0.0, block)
    fitted = np.dot(coef.reshape(n_changes * n_targets, width), block)
    out = np.empty((3, n_changes, n_targets))
    for c in range(n_changes):
        size, residual = sizes[c], solutions.residual[c]
        reach = _curvature(tableau[c], products, members[c], size) if residual else 0.0
        for t in range(n_targets):
            at = c * n_targets + t
            for added in range(n_base, size):
                for j in range(added + 1):
                    entry = products[members[c, added], min(members[c, j], last)]
                    fitted[at, added] += entry * coef[c, t, j]
                    fitted[at, j] += entry * coef[c, t, added] if j < added else 0.0
            bias, loss = targets[0, t], targets[1, t]
            scale, shift = np.sqrt(loss), solver.target_drift
            linear = spread = 0.0
            for j in range(size):
                column, w = np.uintp(members[c, j]), coef[c, t, j]
                cross = crosses[1 + t, column]
                g = fitted[at, j] = cross - fitted[at, j]
                loss -= w * (g + cross)
                scale += norms[column] * abs(w)
                shift += 2 * drift[column] * abs(w) if w else 0.0
                bias -= w * crosses[0, column]
                linear += abs(g) * error[c, j]
                spread += norms[column] * error[c, j]
            linear += abs(bias) * shift
            spread += shift + residual * reach
            if residual:  # then d = inverse @ r, for any r that short
                length = 0.0
                for j in range(size):
                    total = 0.0
                    for m in range(size):
                        total += tableau[c, j, m] * fitted[at, m]
                    length += total * total
                linear += residual * np.sqrt(length)

            # Predictions are rounded too, means and all; shift / rounding bounds those.
            blur = solver.eps * (4 + np.sqrt(size)) * (scale + shift / solver.rounding)
            own = 256 * _EPS * scale * scale
            margin = own + 2 * linear + 2 * blur * (np.sqrt(abs(loss) + own) + spread)
            if not solutions.strain[c] < 1:
                margin = np.inf
            out[0, c, t] = loss
            out[1, c, t] = loss - margin
            out[2, c, t] = loss + margin + spread * spread + blur * blur
    return out
