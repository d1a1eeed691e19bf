"""Solving the normal equations of many subsets from those of their base.

The sweep operator moves one column into or out of a solved system in O(k^2). It
leaves minus the inverse in the rows and columns swept so far; an unswept column
holds its regression on the swept ones, and the sum of squares that is left over.

Errors follow first-order perturbation theory. If rounding, ours or the real
estimator's, may move column j by ``noise[j]`` and its mean by ``drift[j]``, then
equation i of ``A w = b`` is off by at most

    push[i] = noise[i] (|y| + norm . |w|) + norm[i] (noise . |w| + noise of y)
              + weight drift[i] (drift . |w| + drift of y)

and w by ``|inverse| push``, which is doubled to cover the higher orders.
"""

from typing import NamedTuple

import numpy as np

from ....._jit import vector_kernel

_EPS = 2.0**-52


class Equations(NamedTuple):
    """``gram @ w = sides[t]`` for each target t, over some of a fold's columns."""

    gram: np.ndarray  # with any penalty on its diagonal
    sides: np.ndarray  # (n_targets, n_columns)
    norm: np.ndarray  # the square roots of that diagonal
    noise: np.ndarray
    drift: np.ndarray


class Solver(NamedTuple):
    """How the real estimator solves its equations. Every field is a float."""

    eps: float
    rounding: float  # the relative error of a sum over the rows
    weight: float  # of all rows
    target_norm: float
    target_noise: float
    target_drift: float
    mixing: float = 0.0  # an SVD gives every column this share of the largest's noise
    # Singular values are surely kept above keep, and surely dropped below drop.
    keep: float = 0.0
    drop: float = 0.0
    relative: float = 0.0  # 1 if those two are shares of the largest singular value
    # From dual_size columns on it may solve for rows: (X X' + alpha) c = y.
    dual_size: float = np.inf
    alpha: float = 0.0
    tol: float = 0.0  # the relative residual at which conjugate gradients stop


class Solutions(NamedTuple):
    """One row a change. Removed columns keep their place, with zeros."""

    members: np.ndarray  # (n_changes, width): the base, then the added columns
    sizes: np.ndarray  # how many of those places are in use
    coef: np.ndarray  # (n_changes, n_targets, width)
    error: np.ndarray  # (n_changes, width): bounds coef's, for every target
    tableau: np.ndarray  # minus the inverse; of the last change alone if not kept
    rank: np.ndarray
    strain: np.ndarray  # the bounds hold where this is below 1
    roughness: np.ndarray  # the largest relative error of a column or of the inverse
    residual: np.ndarray  # the norm of what conjugate gradients may leave unsolved


@vector_kernel
def _sweep(tableau: np.ndarray, size: int, j: int, work: np.ndarray) -> None:
    """Move column j in or, if it is in (its pivot is then negative), out."""
    reciprocal = 1 / tableau[j, j]
    for i in range(size):
        work[i] = tableau[j, i]
    for i in range(size):
        factor = work[i] * reciprocal
        for m in range(size):
            tableau[i, m] -= factor * work[m]
    for i in range(size):
        tableau[i, j] = tableau[j, i] = work[i] * abs(reciprocal)
    tableau[j, j] = -reciprocal


@vector_kernel
def _sweep_waiting(
    tableau: np.ndarray,
    gram: np.ndarray,
    size: int,
    active: np.ndarray,
    swept: np.ndarray,
    least: float,
    work: np.ndarray,
) -> None:
    """Sweep in the active columns, the least explained first, while any is left.

    A column stays out if less than the share ``least`` of it is unexplained.
    """
    for _ in range(size):
        best, share = -1, least
        for j in range(size):
            if active[j] > swept[j] and tableau[j, j] > share * gram[j, j] > 0:
                best, share = j, tableau[j, j] / gram[j, j]
        if best < 0:
            return
        _sweep(tableau, size, best, work)
        swept[best] = 1.0


@vector_kernel
def _multiply(
    matrix: np.ndarray, size: int, vector: np.ndarray, out: np.ndarray
) -> None:
    for i in range(size):
        total = 0.0
        for m in range(size):
            total += matrix[i, m] * vector[m]
        out[i] = total


@vector_kernel
def _project(vector: np.ndarray, size: int, null: np.ndarray, n_null: int) -> float:
    """Remove the parts along the rows of ``null``, and give their length."""
    removed = 0.0
    for q in range(n_null):
        along = 0.0
        for i in range(size):
            along += null[q, i] * vector[i]
        for i in range(size):
            vector[i] -= along * null[q, i]
        removed += along * along
    return np.sqrt(removed)


@vector_kernel
def _border(
    tableau: np.ndarray,
    gram: np.ndarray,
    size: int,
    swept: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
) -> None:
    """Give the tableau column ``size`` of ``gram``, as yet unswept."""
    for i in range(size):
        first[i] = -swept[i] * gram[size, i]
    _multiply(tableau, size, first, second)
    for i in range(size):
        second[i] *= swept[i]
    # Written as a quadratic form, the pivot feels errors of the inverse only squared.
    _multiply(gram, size, second, third)
    pivot = gram[size, size]
    for i in range(size):
        tableau[i, size] = tableau[size, i] = second[i]
        pivot += second[i] * (third[i] + 2 * first[i])
    tableau[size, size] = pivot


@vector_kernel
def _find_null_space(
    tableau: np.ndarray,
    gram: np.ndarray,
    size: int,
    active: np.ndarray,
    swept: np.ndarray,
    drift: np.ndarray,
    null: np.ndarray,
    vector: np.ndarray,
    image: np.ndarray,
) -> tuple[float, float, float]:
    """Fill ``null`` with unit vectors q, one for each column that could not be swept.

    Give how far from null they are: the sums of q' A q, of
    |A q| and of the squared drifts along q.
    """
    n_null, variance, leak, drifted = 0, 0.0, 0.0, 0.0
    for j in range(size):
        if active[j] == swept[j]:
            continue
        for i in range(size):
            vector[i] = -tableau[j, i] * swept[i]
        vector[j] = 1.0
        _project(vector, size, null, np.intp(n_null))
        _multiply(gram, size, vector, image)
        length = form = image_length = along = 0.0
        for i in range(size):
            length += vector[i] * vector[i]
            form += vector[i] * (image[i] + 32 * _EPS * gram[i, i] * vector[i])
            image_length += image[i] * image[i] * active[i]
            along += abs(vector[i]) * drift[i]
        for i in range(size):
            null[n_null, i] = vector[i] / np.sqrt(length)
        n_null += 1
        variance += abs(form) / length
        leak += np.sqrt(image_length / length)
        drifted += along * along / length
    return variance, leak, drifted


@vector_kernel
def solve_changes(
    equations: Equations,
    solver: Solver,
    base: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
    adds: np.ndarray,
    out: Solutions,
) -> None:
    """Fill ``out``. Dependent columns get the solution of least norm."""
    all_gram, sides, all_norm, all_noise, all_drift = equations
    members, sizes, coef, error, tableaus = out[:5]
    n_base, width = len(base), members.shape[1]
    gram, start = np.empty((width, width)), np.empty((width, width))
    null = np.empty((width if solver.drop else 0, width))
    work = np.empty((12, width))
    active, swept, base_swept, push = work[0], work[1], work[2], work[3]
    norm, noise, drift, largest = work[4], work[5], work[6], work[7]
    side, w, first, second = work[8], work[9], work[10], work[11]
    least = 1e-9 if solver.drop else 1e-13

    for i in range(n_base):
        active[i], base_swept[i] = 1.0, 0.0
        for m in range(n_base):
            start[i, m] = gram[i, m] = all_gram[base[i], base[m]]
    _sweep_waiting(start, gram, n_base, active, base_swept, least, first)
    base_condition = 0.0
    for i in range(n_base):
        base_condition -= base_swept[i] * start[i, i] * gram[i, i]

    for c in range(len(adds)):
        tableau = tableaus[c % len(tableaus)]
        size = n_base
        for i in range(n_base):
            members[c, i], active[i], swept[i] = base[i], 1.0, base_swept[i]
            for m in range(n_base):
                tableau[i, m] = start[i, m]
        for place in range(offsets[c], offsets[c + 1]):
            column = columns[place]
            if adds[c]:
                members[c, size], active[size], swept[size] = column, 1.0, 0.0
                for i in range(size + 1):
                    gram[size, i] = gram[i, size] = all_gram[column, members[c, i]]
                _border(tableau, gram, size, swept, first, second, w)
                size += 1
            else:
                for j in range(n_base):
                    if base[j] == column:
                        if swept[j]:
                            _sweep(tableau, size, j, first)
                        active[j] = swept[j] = 0.0
            _sweep_waiting(tableau, gram, size, active, swept, least, first)

        n_active = rank = top = trace = inverse_trace = condition = 0.0
        for i in range(size):
            norm[i] = all_norm[members[c, i]] * active[i]
            drift[i] = all_drift[members[c, i]] if active[i] else 0.0
            n_active += active[i]
            rank += swept[i]
            top = max(top, norm[i])
            trace += norm[i] * norm[i]
            inverse_trace -= swept[i] * tableau[i, i]
            condition -= swept[i] * tableau[i, i] * gram[i, i]
            largest[i] = error[c, i] = 0.0
        sizes[c], out.rank[c] = size, rank
        strain = 2 * inverse_trace * solver.keep**2 * (trace if solver.relative else 1)
        if rank == 0 or (rank < n_active and not solver.drop):
            out.strain[c], out.roughness[c], out.residual[c] = np.inf, np.inf, 0.0
            continue
        n_null, variance, leak = int(n_active - rank), 0.0, 0.0
        if n_null:
            variance, leak, drifted = _find_null_space(
                tableau, gram, size, active, swept, drift, null, first, second
            )
            dropped = np.sqrt(variance) + np.sqrt(solver.weight * drifted)
            dropped += 8 * solver.eps * np.sqrt(trace)
            strain += dropped / (solver.drop * (top if solver.relative else 1))
        for j in range(size):
            if not swept[j]:
                for i in range(size):
                    tableau[i, j] = tableau[j, i] = 0.0

        unreached = side_length = 0.0
        for t in range(len(sides)):
            length = 0.0
            for i in range(size):
                side[i] = -sides[t, members[c, i]] * active[i]
                length += side[i] * side[i]
            side_length = max(side_length, np.sqrt(length))
            unreached = max(unreached, _project(side, size, null, n_null))
            _multiply(tableau, size, side, w)
            # One round of refinement, whose step also measures our own error.
            _multiply(gram, size, w, first)
            for i in range(size):
                first[i] += side[i]
            _multiply(tableau, size, first, second)
            for i in range(size):
                w[i] += second[i]
                error[c, i] = max(error[c, i], abs(second[i]))
                largest[i] = max(largest[i], abs(w[i]))
            _project(w, size, null, n_null)
            for i in range(size):
                coef[c, t, i] = w[i]
                largest[i] = max(largest[i], abs(w[i]))

        by_norm, by_noise = solver.target_norm, solver.target_noise
        by_drift = solver.target_drift
        roughness = coef_length = matrix_noise = 0.0
        for i in range(size):
            noise[i] = (all_noise[members[c, i]] + solver.mixing * top) * active[i]
            by_norm += norm[i] * largest[i]
            by_noise += noise[i] * largest[i]
            by_drift += drift[i] * largest[i]
            coef_length += largest[i] * largest[i]
            moved = noise[i] + np.sqrt(solver.weight) * drift[i]
            matrix_noise += 2 * noise[i] * top + moved * moved
            if swept[i]:
                roughness = max(roughness, moved / norm[i])
        push_total = 0.0
        for i in range(size):
            push[i] = noise[i] * by_norm + norm[i] * by_noise
            push[i] += solver.weight * drift[i] * by_drift
            push_total += push[i]

        everywhere = 0.0
        if n_null:  # a pseudo-inverse has no bound column by column
            turned = (leak + matrix_noise) * inverse_trace
            strain += 4 * turned
            everywhere = 2 * inverse_trace * push_total
            everywhere += (
                4 * turned * (np.sqrt(coef_length) + inverse_trace * unreached)
            )
            for i in range(size):
                everywhere += error[c, i]
        if n_active >= solver.dual_size:
            dual = solver.rounding * solver.target_norm / solver.alpha
            left = dual * trace + solver.tol * solver.target_norm
            everywhere += left / (2 * np.sqrt(solver.alpha)) + dual * np.sqrt(trace)
            strain += 2 * solver.rounding * trace / solver.alpha
        if solver.tol:  # conjugate gradients must not stall, overflow or underflow
            limit = 1e280 if solver.eps < 1e-10 else 1e34
            strain += solver.eps * trace * inverse_trace
            strain += (1 + trace) * side_length**2 / limit
            strain += (1 + inverse_trace) / (solver.tol * side_length) ** 2 / limit
        feedback = drift_feedback = 0.0
        for i in range(size):
            pushed = stretched = 0.0
            for m in range(size):
                pushed += abs(tableau[i, m]) * push[m]
                stretched += abs(tableau[i, m]) * norm[m]
            feedback += 2 * noise[i] * stretched
            drift_feedback += drift[i] * np.sqrt(abs(tableau[i, i]))
            error[c, i] += 2 * pushed + solver.rounding * largest[i]
            error[c, i] += everywhere * active[i]
        own = 8 * _EPS * (base_condition + condition)
        feedback += solver.weight * drift_feedback**2 + own
        out.strain[c] = strain + 2 * feedback
        out.roughness[c] = roughness + own + 4 * np.sqrt(variance * inverse_trace)
        out.residual[c] = 1.01 * solver.tol * side_length
