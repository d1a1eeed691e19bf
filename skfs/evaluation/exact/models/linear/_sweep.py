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

from typing import Any, NamedTuple

import numpy as np

from ....._jit import vector_kernel
from ..._protocol import Changes

_EPS = 2.0**-52
_MOST_OWN_ERROR = 1e-6  # relative; beyond it, sweeping is the more accurate way


class Equations(NamedTuple):
    """``(gram + alpha I) w = sides[t]`` for each target t, over some columns.

    ``gram`` may be cut, as ``Cut`` describes; it is then not square.
    """

    gram: np.ndarray
    sides: np.ndarray  # (n_targets, n_columns)
    norm: np.ndarray  # bounds the square roots of its diagonal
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
    spectral: float = 0.0  # eigenvalues are off by this share of their sum
    # It may take w = X' r / alpha from residuals r, which are off by these shares of
    # the target, and of the right side times the condition number.
    from_residuals: float = 0.0
    from_spectrum: float = 0.0


class Solutions(NamedTuple):
    """One row a change. Removed columns keep their place, with zeros."""

    members: np.ndarray  # (n_changes, width): the base, then the added columns
    sizes: np.ndarray  # how many of those places are in use
    coef: np.ndarray  # (n_changes, n_targets, width)
    error: np.ndarray  # (n_changes, width): bounds coef's, for every target
    tableau: np.ndarray  # minus the inverse; of the last change alone if not kept
    rank: np.ndarray
    instability: np.ndarray  # the bounds hold where this is below 1
    relative_error: np.ndarray  # the largest of a column or of the inverse
    residual: np.ndarray  # the norm of what conjugate gradients may leave unsolved

    @classmethod
    def allocate(
        cls, n_changes: int, n_targets: int, width: int, inverses: bool
    ) -> "Solutions":
        """Make room for changed subsets of up to ``width`` places."""
        return cls(
            np.zeros((n_changes, width), np.intp),
            np.empty(n_changes, np.intp),
            np.zeros((n_changes, n_targets, width)),
            np.zeros((n_changes, width)),
            np.empty((n_changes if inverses else 1, width, width)),
            *np.empty((4, n_changes)),
        )


# The rows of a work array that describe one subset's columns. LARGEST bounds each
# coefficient, DIAGONAL is the inverse's, and the last four are |inverse| times the
# first four.
ACTIVE, NORM, NOISE, DRIFT, LARGEST, DIAGONAL, REACH = range(7)
_N_DESCRIBING = REACH + 4
_SCALED_ROWS = (LARGEST, REACH + ACTIVE, REACH + NORM, REACH + NOISE, REACH + DRIFT)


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
        _project(vector, size, null, n_null)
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
def _describe(
    equations: Equations,
    solver: Solver,
    members: np.ndarray,
    size: int,
    work: np.ndarray,
) -> None:
    for i in range(size):
        column, on = members[i], work[ACTIVE, i] > 0
        norm = np.sqrt(equations.norm[column] ** 2 + solver.alpha)
        noise = equations.noise[column] + solver.rounding * np.sqrt(solver.alpha)
        work[NORM, i] = norm if on else 0.0
        work[NOISE, i] = noise if on else 0.0
        work[DRIFT, i] = equations.drift[column] if on else 0.0


@vector_kernel
def _measure_inverse(tableau: np.ndarray, size: int, work: np.ndarray) -> None:
    for i in range(size):
        of_one = of_norm = of_noise = of_drift = 0.0
        for m in range(size):
            entry = abs(tableau[i, m])
            of_one += entry * work[ACTIVE, m]
            of_norm += entry * work[NORM, m]
            of_noise += entry * work[NOISE, m]
            of_drift += entry * work[DRIFT, m]
        work[DIAGONAL, i] = abs(tableau[i, i])
        work[REACH + ACTIVE, i], work[REACH + NORM, i] = of_one, of_norm
        work[REACH + NOISE, i], work[REACH + DRIFT, i] = of_noise, of_drift


@vector_kernel
def _add_errors(
    solver: Solver,
    work: np.ndarray,
    size: int,
    top: float,
    side_length: float,
    error: np.ndarray,
) -> tuple[float, float]:
    """Add to each coefficient's error. Give the instability, and the total push.

    ``top`` is the largest norm, and ``side_length`` that of the longest right side.
    """
    mixed, everywhere = solver.mixing * top, 0.0
    n_active = trace = inverse_trace = raw_trace = length = 0.0
    norms = noises = drifts = by_norm = by_noise = by_drift = 0.0
    for i in range(size):
        norm, drift, largest = work[NORM, i], work[DRIFT, i], work[LARGEST, i]
        noise = work[NOISE, i] + mixed * work[ACTIVE, i]
        n_active += work[ACTIVE, i]
        trace += norm * norm
        inverse_trace += work[DIAGONAL, i]
        raw_trace += work[NOISE, i] * work[NOISE, i]
        length += largest * largest
        norms, noises, drifts = norms + norm, noises + noise, drifts + drift
        by_norm += norm * largest
        by_noise += noise * largest
        by_drift += drift * largest
    by_norm += solver.target_norm
    by_noise += solver.target_noise
    by_drift = solver.weight * (by_drift + solver.target_drift)
    # The noise of a sparse column is in step with its norm before centring.
    raw_trace = raw_trace / solver.rounding**2 + solver.weight
    by_one = mixed * by_norm + solver.spectral * raw_trace * np.sqrt(length)

    instability = 2 * inverse_trace * solver.keep**2 * (trace if solver.relative else 1)
    if n_active >= solver.dual_size:
        dual = solver.rounding * solver.target_norm / solver.alpha
        left = dual * trace + solver.tol * solver.target_norm
        everywhere += left / (2 * np.sqrt(solver.alpha)) + dual * np.sqrt(trace)
        instability += 2 * solver.rounding * trace / solver.alpha
    if solver.tol:  # conjugate gradients must not stall, overflow or underflow
        limit = 1e280 if solver.eps < 1e-10 else 1e34
        instability += solver.eps * trace * inverse_trace
        instability += (1 + trace) * side_length**2 / limit
        instability += (1 + inverse_trace) / (solver.tol * side_length) ** 2 / limit
    if solver.from_residuals:
        moved = solver.from_residuals * solver.target_norm * np.sqrt(raw_trace)
        moved += solver.from_spectrum * raw_trace * inverse_trace * side_length
        everywhere += moved / solver.alpha
    feedback = drift_feedback = 0.0
    for i in range(size):
        pushed = work[REACH + NOISE, i] * by_norm + work[REACH + NORM, i] * by_noise
        pushed += work[REACH + DRIFT, i] * by_drift + work[REACH + ACTIVE, i] * by_one
        added = 2 * pushed + solver.rounding * work[LARGEST, i] + everywhere
        error[i] = (error[i] + added) * work[ACTIVE, i]
        noise = work[NOISE, i] + mixed * work[ACTIVE, i]
        feedback += 2 * noise * work[REACH + NORM, i]
        drift_feedback += work[DRIFT, i] * np.sqrt(work[DIAGONAL, i])
    feedback += solver.weight * drift_feedback**2
    feedback += solver.spectral * raw_trace * inverse_trace
    return (
        instability + 2 * feedback,
        noises * by_norm + norms * by_noise + drifts * by_drift,
    )


@vector_kernel
def solve_by_updates(
    equations: Equations,
    solver: Solver,
    base: np.ndarray,
    changes: Changes,
    updates: Any,
    out: Solutions,
) -> None:
    """Fill ``out`` from ``Updates``, in O(k) for each column that moves.

    Coefficients and inverse are each the base's plus a change's term, and are bounded
    by the sum of the two terms' sizes. No tableau is given.
    """
    (columns, offsets, adds), (inverse, base_coef, vectors, steps) = changes, updates
    members, coef, error = out.members, out.coef, out.error
    n_base, width = len(base), members.shape[1]
    whole, work = np.zeros((_N_DESCRIBING, width)), np.zeros((_N_DESCRIBING, width))
    for i in range(n_base):
        whole[ACTIVE, i] = 1.0
    _describe(equations, solver, base, n_base, whole)
    _measure_inverse(inverse, n_base, whole)
    base_top = condition = 0.0
    for i in range(n_base):
        base_top = max(base_top, whole[NORM, i])
        condition += whole[NORM, i] * whole[REACH + NORM, i]
        for t in range(len(base_coef)):
            whole[LARGEST, i] = max(whole[LARGEST, i], abs(base_coef[t, i]))

    for c in range(len(adds)):
        first, end = offsets[c], offsets[c + 1]
        size, top = n_base + (end - first) * adds[c], base_top
        for row in range(_N_DESCRIBING):
            for i in range(size):
                work[row, i] = whole[row, i]
        for i in range(n_base):
            members[c, i] = base[i]
        for i in range(n_base, size):
            members[c, i], work[ACTIVE, i] = columns[first + i - n_base], 1.0
        if size > n_base:
            _describe(equations, solver, members[c], size, work)
            for i in range(n_base, size):
                top = max(top, work[NORM, i])
        for t in range(len(base_coef)):
            for i in range(n_base):
                coef[c, t, i] = base_coef[t, i]

        growth = travel = 0.0
        for at in range(first, end):
            longest = of_one = of_norm = of_noise = of_drift = 0.0
            for t in range(len(base_coef)):
                step = steps[at, t]
                longest = max(longest, abs(step))
                for i in range(size):
                    coef[c, t, i] += step * vectors[at, i]
            for i in range(size):
                entry = abs(vectors[at, i])
                of_one += entry
                of_norm += entry * work[NORM, i]
                of_noise += entry * work[NOISE, i]
                of_drift += entry * work[DRIFT, i]
                growth += (entry * work[NORM, i]) ** 2
            factors = (longest, of_one, of_norm, of_noise, of_drift)
            for row, factor in zip(_SCALED_ROWS, factors):  # noqa: B905
                for i in range(size):
                    work[row, i] += factor * abs(vectors[at, i])
            for i in range(size * adds[c]):
                work[DIAGONAL, i] += vectors[at, i] ** 2
            travel += longest * longest
        # Forming L magnifies the errors of the base's inverse.
        own = 8 * _EPS * (1 + condition) * (1 + growth * (adds[c] or end - first > 1))
        moved = own * np.sqrt(travel)
        for i in range(size):
            error[c, i] = moved * np.sqrt(work[DIAGONAL, i])
        for at in range(first, first if adds[c] else end):
            i = 0
            while base[i] != columns[at]:
                i += 1
            work[ACTIVE, i] = 0.0
            for t in range(len(base_coef)):
                coef[c, t, i] = 0.0

        side_length = 0.0
        for t in range(len(base_coef) if solver.tol or solver.from_spectrum else 0):
            length = 0.0
            for i in range(size):
                length += work[ACTIVE, i] * equations.sides[t, members[c, i]] ** 2
            side_length = max(side_length, np.sqrt(length))
        instability = _add_errors(solver, work, size, top, side_length, error[c])[0]
        out.sizes[c], out.rank[c] = size, size if adds[c] else size - (end - first)
        out.instability[c] = instability if own < _MOST_OWN_ERROR else np.inf
        out.relative_error[c], out.residual[c] = np.inf, 1.01 * solver.tol * side_length


@vector_kernel
def solve_changes(
    equations: Equations,
    solver: Solver,
    base: np.ndarray,
    inverse: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
    adds: np.ndarray,
    null: np.ndarray | None,
    out: Solutions,
) -> None:
    """Fill ``out``. ``inverse`` is the base's, or empty if it is to be found here.

    Given room for a ``null`` space, dependent columns get the solution of least norm.
    With None they get no answer, and that part is not compiled.
    """
    all_gram, sides = equations.gram, equations.sides
    is_cut = all_gram.shape[0] != all_gram.shape[1]
    members, sizes, coef, error, tableaus = out[:5]
    n_base, width = len(base), members.shape[1]
    gram, start = np.empty((width, width)), np.empty((width, width))
    work, spare = np.empty((_N_DESCRIBING, width)), np.empty((6, width))
    active, norm, noise, drift = work[ACTIVE], work[NORM], work[NOISE], work[DRIFT]
    largest, swept, base_swept = work[LARGEST], spare[0], spare[1]
    side, w, first, second = spare[2], spare[3], spare[4], spare[5]
    least = 1e-9 if solver.drop else 1e-13

    for i in range(n_base):
        active[i], base_swept[i] = 1.0, len(inverse) > 0
        for m in range(n_base):
            gram[i, m] = all_gram[base[i], base[m]] + solver.alpha * (i == m)
            start[i, m] = -inverse[i, m] if len(inverse) else gram[i, m]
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
                    entry = all_gram[column, i if is_cut else members[c, i]]
                    gram[size, i] = gram[i, size] = entry
                gram[size, size] += solver.alpha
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
        _describe(equations, solver, members[c], size, work)
        for i in range(size):
            n_active += active[i]
            rank += swept[i]
            top = max(top, norm[i])
            trace += norm[i] * norm[i]
            inverse_trace -= swept[i] * tableau[i, i]
            condition -= swept[i] * tableau[i, i] * gram[i, i]
            largest[i] = error[c, i] = 0.0
        sizes[c], out.rank[c] = size, rank
        if rank == 0 or (rank < n_active and not solver.drop):
            out.instability[c], out.relative_error[c], out.residual[c] = (
                np.inf,
                np.inf,
                0.0,
            )
            continue
        n_null, variance, leak, instability = int(n_active - rank), 0.0, 0.0, 0.0
        if null is not None and n_null:
            variance, leak, drifted = _find_null_space(
                tableau, gram, size, active, swept, drift, null, first, second
            )
            dropped = np.sqrt(variance) + np.sqrt(solver.weight * drifted)
            dropped += 8 * solver.eps * np.sqrt(trace)
            instability += dropped / (solver.drop * (top if solver.relative else 1))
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
            if null is not None:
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
            if null is not None:
                _project(w, size, null, n_null)
            for i in range(size):
                coef[c, t, i] = w[i]
                largest[i] = max(largest[i], abs(w[i]))

        relative_error = coef_length = matrix_noise = own_error = 0.0
        for i in range(size):
            mixed = (noise[i] + solver.mixing * top) * active[i]
            moved = mixed + np.sqrt(solver.weight) * drift[i]
            matrix_noise += 2 * mixed * top + moved * moved
            coef_length += largest[i] * largest[i]
            own_error += error[c, i]
            if swept[i]:
                relative_error = max(relative_error, moved / norm[i])
        _measure_inverse(tableau, size, work)
        pressed, push = _add_errors(solver, work, size, top, side_length, error[c])
        instability += pressed
        if null is not None and n_null:
            # A pseudo-inverse has no bound column by column.
            turned = (leak + matrix_noise) * inverse_trace
            instability += 4 * turned
            everywhere = 2 * inverse_trace * push + own_error
            everywhere += (
                4 * turned * (np.sqrt(coef_length) + inverse_trace * unreached)
            )
            for i in range(size):
                error[c, i] += everywhere * active[i]
        own = 8 * _EPS * (base_condition + condition)
        out.instability[c] = instability + 2 * own
        out.relative_error[c] = (
            relative_error + own + 4 * np.sqrt(variance * inverse_trace)
        )
        out.residual[c] = 1.01 * solver.tol * side_length
