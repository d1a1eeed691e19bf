"""Finding the optimum by proximal Newton steps, with or without an L1 penalty."""

import numpy as np

from ......_jit import vector_kernel
from ._runs import CONVERGED, LOST, RUNNING, Runs

_MOST_ROUNDS = 40
_MOST_SWEEPS = 1000
_DEPENDENT = 1e-10  # of a column's own curvature: all that earlier ones leave of it

_LINE = np.dtype((np.record, [("value", "f8"), ("gain", "f8"), ("step", "f8")]))


def find_optima(runs: Runs, goals: np.ndarray) -> None:
    """Move the points until their least subgradients are within ``goals``.

    Lengths are Euclidean. A run also converges once rounding would hide what is left
    to gain.
    """
    lines = np.zeros(len(goals), _LINE)
    vectors = np.zeros((len(goals), 2, runs.points.shape[1]))
    penalties = np.full(runs.points.shape[1], runs.objective.l1)
    penalties[0] = 0
    for n_rounds, _ in enumerate(runs.rounds(hessians=True), start=1):
        _advance(
            runs.endings,
            runs.sizes,
            runs.points,
            runs.values,
            runs.gradients,
            runs.hessians,
            lines,
            vectors,
            penalties,
            goals,
        )
        if n_rounds == _MOST_ROUNDS:
            runs.endings[runs.endings == RUNNING] = LOST


@vector_kernel
def _whiten(hessian: np.ndarray, size: int, W: np.ndarray, free: np.ndarray) -> None:
    """Fill the lower triangle W so that ``W H W'`` is the identity where ``free``.

    The row of a column that depends on earlier ones holds that dependence, greatly
    magnified. That of a column with no curvature at all is left at zero.
    """
    for j in range(size):
        for m in range(size):
            W[j, m] = 0.0
        pivot = hessian[j, j]
        free[j] = False
        if pivot == 0:
            continue
        W[j, j] = 1.0
        for earlier in range(j):
            if free[earlier]:
                shared = 0.0
                for m in range(earlier + 1):
                    shared += W[earlier, m] * hessian[j, m]
                for m in range(earlier + 1):
                    W[j, m] -= shared * W[earlier, m]
                pivot -= shared * shared
        free[j] = pivot > _DEPENDENT * abs(hessian[j, j])
        scale = 1 / np.sqrt(pivot if free[j] else _DEPENDENT * hessian[j, j])
        for m in range(j + 1):
            W[j, m] *= scale


@vector_kernel
def whiten(hessians: np.ndarray, sizes: np.ndarray, free: np.ndarray) -> np.ndarray:
    """Give each Hessian's inverse Cholesky factor; mark its independent columns."""
    factors = np.zeros(hessians.shape)
    for c in range(len(sizes)):
        _whiten(hessians[c], sizes[c], factors[c], free[c])
    return factors


@vector_kernel
def _newton_move(gradient: np.ndarray, hessian: np.ndarray, move: np.ndarray) -> None:
    size = len(gradient)
    W, free = np.empty((size, size)), np.empty(size, np.bool_)
    _whiten(hessian, size, W, free)
    for j in range(size):
        along = 0.0
        for m in range(j + 1):
            along += W[j, m] * gradient[m]
        for m in range(j + 1):
            move[m] -= along * W[j, m] * free[j]


@vector_kernel
def _proximal_move(
    gradient: np.ndarray,
    hessian: np.ndarray,
    point: np.ndarray,
    penalties: np.ndarray,
    move: np.ndarray,
) -> None:
    """Minimise the quadratic model plus the L1 penalty, a coordinate at a time."""
    first = 0.0
    for sweep in range(_MOST_SWEEPS):
        progress = 0.0
        for j in range(len(gradient)):
            curvature, slope, old = hessian[j, j], gradient[j], point[j] + move[j]
            for m in range(len(gradient)):
                slope += hessian[j, m] * move[m]
            pull = curvature * old - slope
            excess = abs(pull) - penalties[j]
            new = np.copysign(excess, pull) / curvature if excess > 0 else 0.0
            move[j] = new - point[j]
            progress += curvature * (new - old) ** 2
        first = first if sweep else progress
        if not progress > 1e-9 * first:
            return


@vector_kernel
def _advance(
    endings: np.ndarray,
    sizes: np.ndarray,
    points: np.ndarray,
    values: np.ndarray,
    gradients: np.ndarray,
    hessians: np.ndarray,
    lines: np.ndarray,
    vectors: np.ndarray,
    penalties: np.ndarray,
    goals: np.ndarray,
) -> None:
    for c in range(len(endings)):
        if endings[c] != RUNNING:
            continue
        size, line, point = sizes[c], lines[c], points[c]
        gradient, origin, move = gradients[c, :size], vectors[c, 0], vectors[c, 1]
        value, steepness = values[c], 0.0
        for j in range(size):
            value += penalties[j] * abs(point[j])
            slope = max(abs(gradient[j]) - penalties[j], 0.0)
            if point[j]:
                slope = abs(gradient[j] + np.copysign(penalties[j], point[j]))
            steepness += slope * slope
        rounding = 4e-15 * max(abs(value), 1.0)

        enough = line.value - 1e-4 * line.step * line.gain + 16 * rounding
        if line.step and not (value <= enough and value < np.inf):
            line.step /= 2
        elif np.sqrt(steepness) <= goals[c] and abs(value) < np.inf:
            endings[c] = CONVERGED
            continue
        else:
            for j in range(size):
                origin[j], move[j] = point[j], 0.0
            if penalties[-1]:
                _proximal_move(gradient, hessians[c], origin, penalties, move)
            else:
                _newton_move(gradient, hessians[c], move)
            gain = 0.0
            for j in range(size):
                gain -= gradient[j] * move[j]
                gain += penalties[j] * (abs(origin[j]) - abs(origin[j] + move[j]))
            if not rounding < gain < np.inf:
                endings[c] = CONVERGED if abs(gain) <= rounding else LOST
                continue
            line.value, line.gain, line.step = value, gain, 1.0
        for j in range(size):
            point[j] = origin[j] + line.step * move[j]
