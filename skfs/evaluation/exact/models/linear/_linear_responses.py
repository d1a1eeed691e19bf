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


def respond(
    solutions: Solutions,
    base: np.ndarray,
    test: np.ndarray,
    drift: np.ndarray,
    anchors: np.ndarray,
    levels: np.ndarray,
    level_error: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Give ``levels[t] + (x - anchors[t]) . coef[t]``, and its errors.

    ``test`` is (n_columns, n_rows), the values (n_changes, n_targets, n_rows) and
    the errors (n_changes, n_rows). An unstable change gets infinite errors.
    """
    members, _, coef, error = solutions[:4]
    anchors = anchors[:, members].transpose(1, 0, 2)
    moved = np.where(coef != 0, 2 * drift[members][:, None] * np.abs(coef), 0)
    moved += np.abs(anchors) * error[:, None]
    shifts = np.where(solutions.instability < 1, moved.sum(axis=2).max(axis=1), np.inf)

    # A matrix product serves the base's columns and, as a row of ones, the constant.
    shared = np.vstack([test[base], np.ones(test.shape[1])])
    constants = levels - (anchors * coef).sum(axis=2)
    factors = np.concatenate([coef[:, :, : len(base)], constants[..., None]], axis=2)
    values = np.dot(factors.reshape(-1, len(shared)), shared).reshape(
        *coef.shape[:2], -1
    )
    factors = np.column_stack([error[:, : len(base)], shifts + level_error])
    errors = np.dot(factors, np.abs(shared))
    for j in range(len(base), members.shape[1]):
        own = test[members[:, j]]
        values += coef[:, :, j, None] * own[:, None]
        np.abs(own, out=own)
        own *= error[:, j, None]
        errors += own
    return values, errors


def measure_reach(
    solutions: Solutions, test: np.ndarray, norm: np.ndarray
) -> np.ndarray:
    """For z = inverse @ x, give x . z, |z| and norm . |z|: (3, n_changes, n_rows).

    The solutions must have their tableaus.
    """
    out = np.empty((3, len(solutions.sizes), test.shape[1]))
    for c, size in enumerate(solutions.sizes):
        members = solutions.members[c, :size]
        x = test[members]
        z = -solutions.tableau[c, :size, :size] @ x
        out[0, c], out[1, c] = np.einsum("ji,ji->i", x, z), np.einsum("ji,ji->i", z, z)
        out[2, c] = norm[members] @ np.abs(z)
    np.sqrt(out[1], out=out[1])
    return out


def find_slopes(solutions: Solutions, base: np.ndarray, moments: Moments) -> np.ndarray:
    """Give g, the mean of x times the residual: (n_changes, n_targets, width)."""
    coef = solutions.coef
    block = np.zeros((coef.shape[2], coef.shape[2]))
    block[: len(base), : len(base)] = moments.products[base].take(base, axis=1)
    slopes = (coef.reshape(-1, len(block)) @ block).reshape(coef.shape)
    _finish_slopes(solutions.members, solutions.sizes, coef, len(base), moments, slopes)
    return slopes


@vector_kernel
def _finish_slopes(
    members: np.ndarray,
    sizes: np.ndarray,
    coef: np.ndarray,
    n_base: int,
    moments: Moments,
    slopes: np.ndarray,
) -> None:
    """Go on from the products of the base's columns with each other."""
    products, (n_changes, n_targets, _) = moments.products, coef.shape
    is_cut = products.shape[0] != products.shape[1]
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


def reach_by_moments(
    solutions: Solutions, slopes: np.ndarray, products: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give |inverse @ g|, and bound the root mean square of x . (inverse @ r).

    That is for any r of length 1. The solutions must have their tableaus.
    """
    members, places = solutions.members, np.arange(solutions.members.shape[1])
    used = places < solutions.sizes[:, None]
    inverses = np.where(used[:, None] & used[:, :, None], solutions.tableau, 0)
    is_cut = products.shape[0] != products.shape[1]
    # A cut matrix has the lower triangle alone, and may be narrower than the padding.
    columns = np.minimum(places, products.shape[1] - 1) if is_cut else members[:, None]
    blocks = products[members[:, :, None], columns]
    blocks = np.tril(blocks) + np.tril(blocks, -1).transpose(0, 2, 1)
    curvatures = np.linalg.norm(inverses @ blocks @ inverses, axis=(1, 2))
    return np.linalg.norm(slopes @ inverses, axis=2), np.sqrt(curvatures)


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
            round_off = (
                solver.eps * (4 + np.sqrt(size)) * (scale + shift / solver.rounding)
            )
            own = 256 * _EPS * scale * scale
            margin = (
                own + 2 * linear + 2 * round_off * (np.sqrt(abs(loss) + own) + spread)
            )
            if not solutions.instability[c] < 1:
                margin = np.inf
            out[0, c, t] = loss
            out[1, c, t] = loss - margin
            out[2, c, t] = loss + margin + spread * spread + round_off * round_off
    return out
