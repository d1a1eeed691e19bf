"""The steps of liblinear's trust-region Newton method (Lin, Weng and Keerthi, 2008).

Each step solves the Newton equations roughly, by conjugate gradients, within a ball
whose radius follows how well the last step's gain was foreseen.
"""

import numpy as np

from ......_jit import vector_kernel
from ._runs import CONVERGED, CUT_SHORT, LOST, RUNNING, STALLED, Runs

_MOST_COSINE = 1e-4  # on real tables, retracing began to fail at a hundred times this
_REGION = np.dtype(
    [
        ("value", "f8"),  # at the centre
        ("radius", "f8"),
        ("goal", "f8"),  # the gradient's length at which the solver stops
        ("length", "f8"),  # of the step on trial,
        ("slope", "f8"),  # its product with the gradient,
        ("foreseen", "f8"),  # and its gain in the quadratic model
        ("n_iter", "i8"),
    ]
)


def retrace_trust_region(runs: Runs, tol: float, max_iter: int) -> None:
    """Move the runs' points from zero to where the solver stops."""
    n_runs, width = runs.points.shape
    regions = np.zeros(n_runs, (np.record, _REGION))
    centres = np.empty((n_runs, 2 + width, width))
    # liblinear sums row by row, so its rounding grows with their number.
    noises = runs.noises * np.sqrt(runs.objective.y.size) / 4
    for _ in runs.rounds(hessians=True):
        _advance(
            runs.endings,
            runs.n_inner_steps,
            runs.sizes,
            runs.points,
            runs.values,
            runs.gradients,
            runs.hessians,
            regions,
            centres,
            tol,
            max_iter,
            runs.objective.l2,
            noises,
        )


@vector_kernel
def _dot(one: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for p in range(len(one)):
        total += one[p] * other[p]
    return total


@vector_kernel
def _propose(
    region: np.record, centre: np.ndarray, point: np.ndarray, noise: float
) -> int:
    """Put the next trial in ``point``, and count the steps to it; 0 on failure."""
    size = len(point)
    gradient, hessian = centre[1, :size], centre[2:]
    work, earlier = np.zeros((4, size)), np.empty((size, size))
    step, residual, direction, turn = work[0], work[1], work[2], work[3]
    for p in range(size):
        residual[p] = direction[p] = -gradient[p]
    left = _dot(residual, residual)
    enough, n_steps = left / 100, 0
    while left > enough:
        if n_steps == (size if noise else 10 * size):
            return 0
        if noise:
            # Once residuals cease to be orthogonal, noise steers the steps, and more
            # of it no longer shows as a wider gap. So a shaken run gives up.
            for p in range(size):
                earlier[n_steps, p] = residual[p] / np.sqrt(left)
            for m in range(n_steps):
                if abs(_dot(earlier[m], earlier[n_steps])) > _MOST_COSINE:
                    return 0
        n_steps += 1
        for p in range(size):
            turn[p] = magnitude = 0.0
            for q in range(size):
                turn[p] += hessian[p, q] * direction[q]
                magnitude += abs(hessian[p, q] * direction[q])
            if noise:  # conjugate gradients magnify above all the rounding of this
                seed = (region.n_iter + 1.0) * size + p
                turn[p] += noise * magnitude * np.sin(seed * seed * n_steps)
        along = left / _dot(direction, turn)
        ahead, reach = _dot(step, direction), _dot(direction, direction)
        room = region.radius**2 - _dot(step, step)
        outside = along * (2 * ahead + along * reach) > room
        if outside:
            along = room / (ahead + np.sqrt(ahead * ahead + reach * room))
        for p in range(size):
            step[p] += along * direction[p]
            residual[p] -= along * turn[p]
        if outside:
            break
        before, left = left, _dot(residual, residual)
        for p in range(size):
            direction[p] = residual[p] + left / before * direction[p]
    region.length, region.slope = np.sqrt(_dot(step, step)), _dot(step, gradient)
    region.foreseen = (_dot(step, residual) - region.slope) / 2
    for p in range(size):
        point[p] = centre[0, p] + step[p]
    return n_steps if region.length > 0 else 0


@vector_kernel
def _resize(region: np.record, gain: float) -> None:
    radius = region.radius if region.n_iter else min(region.radius, region.length)
    bend = -gain - region.slope
    # Where a parabola along the step is lowest.
    ideal = region.length * (max(0.25, -region.slope / bend / 2) if bend > 0 else 4)
    if gain < 1e-4 * region.foreseen:
        region.radius = min(ideal, radius / 2)
    elif gain < 0.25 * region.foreseen:
        region.radius = max(radius / 4, min(ideal, radius / 2))
    else:
        least = radius / 4 if gain < 0.75 * region.foreseen else radius
        region.radius = max(least, min(ideal, 4 * radius))


@vector_kernel
def _advance(
    endings: np.ndarray,
    n_inner_steps: np.ndarray,
    sizes: np.ndarray,
    points: np.ndarray,
    values: np.ndarray,
    gradients: np.ndarray,
    hessians: np.ndarray,
    regions: np.ndarray,
    centres: np.ndarray,
    tol: float,
    max_iter: int,
    l2: float,
    noises: np.ndarray,
) -> None:
    """Judge each trial. A centre holds its point, its gradient and its Hessian."""
    for c in range(len(endings)):
        if endings[c] != RUNNING:
            continue
        size, region, centre = sizes[c], regions[c], centres[c]
        steepness = np.sqrt(_dot(gradients[c, :size], gradients[c]))
        accepted, stalled = True, False
        if region.length:
            gain = region.value - values[c]
            _resize(region, gain)
            accepted = gain > 1e-4 * region.foreseen
            region.n_iter += accepted
            stalled = max(abs(gain), abs(region.foreseen)) <= 1e-12 * region.value
        else:
            # liblinear's objective is ours over l2, and so is its first radius.
            region.radius, region.goal = steepness / l2, tol * steepness
        for j in range(size):
            if accepted:
                centre[0, j], centre[1, j] = points[c, j], gradients[c, j]
                for m in range(size):
                    centre[2 + j, m] = hessians[c, j, m]
            points[c, j] = centre[0, j]
        if accepted:
            region.value = values[c]

        if not abs(values[c]) + steepness < np.inf:
            endings[c] = LOST
        elif accepted and steepness <= region.goal:
            endings[c] = CONVERGED
        elif stalled or region.n_iter >= max_iter:
            endings[c] = STALLED if stalled else CUT_SHORT
        else:
            n_steps = _propose(region, centre, points[c, :size], noises[c])
            n_inner_steps[c] += n_steps
            endings[c] = RUNNING if n_steps else LOST
