"""What solved coefficients, known within bounds, give on the test rows."""

from typing import NamedTuple

import numpy as np

from ....._jit import vector_kernel
from ._sweep import Solutions, Solver

_EPS = 2.0**-52


class Moments(NamedTuple):
    """Weighted means over the test rows, of centred columns x and targets y."""

    products: np.ndarray  # of x with x; cut if the Gram matrix is
    norm: np.ndarray  # bounds the square roots of those of x with itself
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
def find_slopes(
    solutions: Solutions, n_base: int, block: np.ndarray, moments: Moments
) -> np.ndarray:
    """Give g, the mean of x times the residual: (n_changes, n_targets, width).

    ``block`` holds the base's products, and zeros up to that width.
    """
    members, sizes, coef = solutions[:3]
    products, (n_changes, n_targets, width) = moments.products, coef.shape
    is_cut = products.shape[0] != products.shape[1]
    slopes = np.dot(coef.reshape(n_changes * n_targets, width), block).reshape(
        coef.shape
    )
    for c in range(n_changes):
        for t in range(n_targets):
            for added in range(n_base, sizes[c]):
                row, w, total = products[members[c, added]], coef[c, t, added], 0.0
                for j in range(sizes[c]):
                    entry = row[np.uintp(j if is_cut else members[c, j])]
                    total += entry * coef[c, t, j]
                    slopes[c, t, j] += entry * w if j < n_base else 0.0
                slopes[c, t, added] = total
            for j in range(sizes[c]):
                cross = moments.crosses[1 + t, np.uintp(members[c, j])]
                slopes[c, t, j] = cross - slopes[c, t, j]
    return slopes


@vector_kernel
def reach_by_moments(
    solutions: Solutions, slopes: np.ndarray, products: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give |inverse @ g|, and bound the root mean square of x . (inverse @ r).

    That is for any r of length 1. The solutions must have their tableaus.
    """
    members, is_cut = solutions.members, products.shape[0] != products.shape[1]
    pulls, reach = np.empty(slopes.shape[:2]), np.empty(len(slopes))
    for c, size in enumerate(solutions.sizes):
        inverse, block = np.empty((size, size)), np.empty((size, size))
        for j in range(size):
            for m in range(size):
                inverse[j, m] = solutions.tableau[c, j, m]
            for m in range(j + 1):
                entry = products[members[c, j], m if is_cut else members[c, m]]
                block[j, m] = block[m, j] = entry
        curvature, total = np.dot(np.dot(inverse, block), inverse), 0.0
        for j in range(size):
            for m in range(size):
                total += curvature[j, m] * curvature[j, m]
        reach[c] = np.sqrt(np.sqrt(total))
        for t in range(slopes.shape[1]):
            length = 0.0
            for j in range(size):
                total = 0.0
                for m in range(size):
                    total += inverse[j, m] * slopes[c, t, m]
                length += total * total
            pulls[c, t] = np.sqrt(length)
    return pulls, reach


@vector_kernel
def mean_squared_errors(
    solutions: Solutions,
    slopes: np.ndarray,
    pulls: np.ndarray,
    reach: np.ndarray,
    moments: Moments,
    drift: np.ndarray,
    solver: Solver,
) -> np.ndarray:
    """Bound the mean squared errors, (3, n_changes, n_targets), in O(k) each.

    An error d in the coefficients adds ``-2 g . d + d' products d``; the intercept's
    is ``shift``. ``pulls`` and ``reach`` are as ``reach_by_moments`` gives them.
    """
    members, sizes, coef, error = solutions[:4]
    _, norms, crosses, targets = moments
    out = np.empty((3, *pulls.shape))
    for c, size in enumerate(sizes):
        residual = solutions.residual[c]
        for t in range(coef.shape[1]):
            bias, loss = targets[0, t], targets[1, t]
            scale, shift = np.sqrt(loss), solver.target_drift
            linear = spread = 0.0
            for j in range(size):
                column, w = np.uintp(members[c, j]), coef[c, t, j]
                cross, g = crosses[1 + t, column], slopes[c, t, j]
                loss -= w * (g + cross)
                scale += norms[column] * abs(w)
                shift += 2 * drift[column] * abs(w) if w else 0.0
                bias -= w * crosses[0, column]
                linear += abs(g) * error[c, j]
                spread += norms[column] * error[c, j]
            linear += abs(bias) * shift + residual * pulls[c, t]
            spread += shift + residual * reach[c]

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
