"""What solved coefficients, known within bounds, give on the test rows."""

import numpy as np

from ....._jit import vector_kernel
from ._sweep import Solutions, Solver

_EPS = 2.0**-52


@vector_kernel
def respond(
    solutions: Solutions,
    test: np.ndarray,
    drift: np.ndarray,
    anchors: np.ndarray,
    levels: np.ndarray,
    level_error: float,
    values: np.ndarray,
    errors: np.ndarray,
) -> None:
    """Fill ``values`` with ``levels[t] + (x - anchors[t]) . coef[t]``.

    ``test`` is (n_columns, n_rows), ``values`` (n_changes, n_targets, n_rows) and
    ``errors`` (n_changes, n_rows). A change under strain gets infinite errors.
    """
    members, sizes, coef, error = solutions[:4]
    n_changes, n_targets, n_rows = values.shape
    for c in range(n_changes):
        shift = level_error if solutions.strain[c] < 1 else np.inf
        for t in range(n_targets):
            level, moved = levels[t], level_error
            for j in range(sizes[c]):
                column, w = members[c, j], coef[c, t, j]
                level -= anchors[t, column] * w
                moved += abs(anchors[t, column]) * error[c, j]
                moved += 2 * drift[column] * abs(w) if w else 0.0
            shift = max(shift, moved)
            for i in range(n_rows):
                values[c, t, i] = level
            for j in range(sizes[c]):
                column, w = members[c, j], coef[c, t, j]
                for i in range(n_rows):
                    values[c, t, i] += w * test[column, i]
        for i in range(n_rows):
            errors[c, i] = shift
        for j in range(sizes[c]):
            column, bound = members[c, j], error[c, j]
            for i in range(n_rows):
                errors[c, i] += bound * abs(test[column, i])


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
def mean_squared_errors(
    solutions: Solutions,
    moments: np.ndarray,
    drift: np.ndarray,
    solver: Solver,
    out: np.ndarray,
) -> None:
    """Fill (3, n_changes) with bounds on the mean squared error, in O(k^2) each.

    ``moments`` holds the mean products of the test columns, then of a column of
    ones and of the target. With g the mean of x times the residual, an error d in
    the coefficients adds ``-2 g . d + d' moments d``; the intercept's is ``shift``.
    """
    members, sizes, coef, error, tableau = solutions[:5]
    ones, target = len(moments) - 2, len(moments) - 1
    slope = np.empty(members.shape[1])
    for c in range(len(sizes)):
        size = sizes[c]
        loss = moments[target, target]
        scale, shift, bias = np.sqrt(loss), solver.target_drift, moments[ones, target]
        linear = spread = 0.0
        for j in range(size):
            column, w = members[c, j], coef[c, 0, j]
            g = moments[target, column]
            for m in range(size):
                g -= moments[column, np.uintp(members[c, m])] * coef[c, 0, m]
            slope[j] = g
            loss -= w * (g + moments[target, column])
            norm = np.sqrt(moments[column, column])
            scale += norm * abs(w)
            shift += 2 * drift[column] * abs(w) if w else 0.0
            bias -= w * moments[ones, column]
            linear += abs(g) * error[c, j]
            spread += norm * error[c, j]
        linear += abs(bias) * shift
        spread += shift
        # Each prediction is rounded too, means and all; shift / rounding bounds those.
        blur = solver.eps * (4 + np.sqrt(size)) * (scale + shift / solver.rounding)

        if solutions.residual[c]:  # then d = inverse @ r, for any r that short
            inverse, block = np.empty((size, size)), np.empty((size, size))
            length = 0.0
            for j in range(size):
                total = 0.0
                for m in range(size):
                    inverse[j, m] = tableau[c, j, m]
                    block[j, m] = moments[members[c, j], np.uintp(members[c, m])]
                    total += tableau[c, j, m] * slope[m]
                length += total * total
            linear += solutions.residual[c] * np.sqrt(length)
            curvature = np.dot(np.dot(inverse, block), inverse)
            length = 0.0
            for j in range(size):
                for m in range(size):
                    length += curvature[j, m] * curvature[j, m]
            spread += solutions.residual[c] * np.sqrt(np.sqrt(length))

        own = 256 * _EPS * scale * scale
        margin = own + 2 * linear + 2 * blur * (np.sqrt(abs(loss) + own) + spread)
        if not solutions.strain[c] < 1:
            margin = np.inf
        out[0, c] = loss
        out[1, c] = loss - margin
        out[2, c] = loss + margin + spread * spread + blur * blur
