"""The steps of SciPy's L-BFGS, as scikit-learn sets it up.

That is ten pairs, the line search of Moré and Thuente, and SciPy's constants and
stopping rules. Rare turns that are not retraced, such as a restart, end in ``LOST``.
"""

import numpy as np

from ......_jit import vector_kernel
from ._runs import CONVERGED, CUT_SHORT, LOST, RUNNING, STALLED, Runs

_EPS = 2.0**-52
_PAIRS = 10

Trial = tuple[float, float, float]  # a step's length, and the value and slope there

_FIELDS = np.dtype(
    [
        ("value", "f8"),  # where the line starts
        ("slope", "f8"),
        ("step", "f8"),  # the one on trial
        ("best", "f8", 3),  # a Trial
        ("far", "f8"),  # the other end of the bracket, or NaN if there is none yet
        ("least", "f8"),  # limits of the next step
        ("most", "f8"),
        ("gap", "f8"),  # the bracket's last two widths
        ("old_gap", "f8"),
        ("n_trials", "i8"),
        ("n_iter", "i8"),
        ("tilted", "i8"),  # whether steps may yet be judged by their excess decrease
    ]
)


def retrace_lbfgs(runs: Runs, tol: float, max_iter: int) -> None:
    """Move the runs' points to where the solver stops."""
    n_runs, width = runs.points.shape
    searches = np.zeros(n_runs, (np.record, _FIELDS))
    lines = np.zeros((n_runs, 3, width))
    pairs = np.empty((n_runs, 2, _PAIRS, width))
    curvatures = np.empty((n_runs, 2, _PAIRS))
    for _ in runs.rounds():
        _advance(
            runs.endings,
            runs.sizes,
            runs.points,
            runs.values,
            runs.gradients,
            searches,
            lines,
            pairs,
            curvatures,
            tol,
            max_iter,
            runs.noises,
        )


@vector_kernel
def _interpolate(
    best: Trial, new: Trial, far: float, least: float, most: float
) -> float:
    """Choose the next step from cubic and quadratic fits, or give NaN."""
    (a, fa, da), (b, fb, db) = best, new
    theta = 3 * (fa - fb) / (b - a) + da + db
    unit = max(abs(theta), abs(da), abs(db))  # their squares may overflow
    gamma = unit * np.sqrt(max((theta / unit) ** 2 - (da / unit) * (db / unit), 0.0))
    gamma *= 1 if b > a else -1
    if fb > fa:
        cubic = a + (gamma - da + theta) / (2 * gamma - da + db) * (b - a)
        quadratic = a + da / ((fa - fb) / (b - a) + da) / 2 * (b - a)
        nearer = abs(cubic - a) < abs(quadratic - a)
        return cubic if nearer else (cubic + quadratic) / 2
    ratio = (theta - gamma - db) / (da - db - 2 * gamma)
    cubic, secant = b + ratio * (a - b), b + db / (db - da) * (a - b)
    if da * db < 0:
        return cubic if abs(cubic - b) > abs(secant - b) else secant
    if not abs(db) < abs(da):  # only rounding does this to a convex function
        return np.nan
    if ratio >= 0 or gamma == 0:
        cubic = most if b > a else least
    if np.isnan(far):
        step = cubic if abs(cubic - b) > abs(secant - b) else secant
        return max(least, min(most, step))
    step = cubic if abs(cubic - b) < abs(secant - b) else secant
    limit = b + 0.66 * (far - b)
    return min(limit, step) if b > a else max(limit, step)


@vector_kernel
def _tilt(trial: Trial, slope: float) -> Trial:
    return trial[0], trial[1] - trial[0] * slope, trial[2] - slope


@vector_kernel
def _try_again(search: np.record, value: float, slope: float) -> bool:
    """Choose another step along the line, and tell whether that went well."""
    new, best = (search.step, value, slope), search.best
    enough = search.value + 1e-3 * search.step * search.slope
    if value <= enough and slope >= 0:
        search.tilted = 0
    tilt = 1e-3 * search.slope if search.tilted and enough < value <= best[1] else 0.0
    seen, known = _tilt(new, tilt), _tilt((best[0], best[1], best[2]), tilt)
    step = _interpolate(known, seen, search.far, search.least, search.most)
    if seen[1] > known[1]:
        search.far = search.step
    else:
        if seen[2] * known[2] < 0:
            search.far = best[0]
        best[0], best[1], best[2] = new
    near, far = best[0], search.far
    if np.isnan(far):
        search.least, search.most = step + 1.1 * (step - near), step + 4 * (step - near)
    else:
        if abs(far - near) >= 0.66 * search.old_gap:
            step = (near + far) / 2
        search.old_gap, search.gap = search.gap, abs(far - near)
        search.least, search.most = min(near, far), max(near, far)
        if not search.least < step < search.most or search.gap <= 0.1 * search.most:
            return False
    search.step = step
    search.n_trials += 1
    return search.n_trials < 48 and step < 1e10


@vector_kernel
def _find_direction(
    gradient: np.ndarray,
    pairs: np.ndarray,
    curvatures: np.ndarray,
    n_pairs: int,
    direction: np.ndarray,
) -> None:
    """Apply the inverse Hessian that the last pairs imply to minus the gradient."""
    size, kept = len(gradient), min(n_pairs, _PAIRS)
    moves, turns = pairs[0], pairs[1]
    for p in range(size):
        direction[p] = -gradient[p]
    for age in range(kept):
        m, along = (n_pairs - 1 - age) % _PAIRS, 0.0
        for p in range(size):
            along += moves[m, p] * direction[p]
        along = curvatures[1, m] = along / curvatures[0, m]
        for p in range(size):
            direction[p] -= along * turns[m, p]
    if kept:
        m, length = (n_pairs - 1) % _PAIRS, 0.0
        for p in range(size):
            length += turns[m, p] * turns[m, p]
        for p in range(size):
            direction[p] *= curvatures[0, m] / length
    for age in range(kept - 1, -1, -1):
        m, along = (n_pairs - 1 - age) % _PAIRS, 0.0
        for p in range(size):
            along += turns[m, p] * direction[p]
        along = curvatures[1, m] - along / curvatures[0, m]
        for p in range(size):
            direction[p] += along * moves[m, p]


@vector_kernel
def _take_step(
    point: np.ndarray,
    value: float,
    gradient: np.ndarray,
    search: np.record,
    line: np.ndarray,
    pairs: np.ndarray,
    curvatures: np.ndarray,
    tol: float,
    max_iter: int,
    noise: float,
) -> int:
    """Judge the point just evaluated, and set the line and the step of the next."""
    origin, direction, old_gradient = line[0], line[1], line[2]
    slope = steepest = 0.0
    for p in range(len(gradient)):
        slope += gradient[p] * direction[p]
        steepest = max(steepest, abs(gradient[p]))
    if not abs(value) + abs(slope) + steepest < np.inf:
        return LOST

    if search.step:
        enough = search.value + 1e-3 * search.step * search.slope
        if value > enough or abs(slope) > -0.9 * search.slope:
            return RUNNING if _try_again(search, value, slope) else LOST
        m = search.n_iter % _PAIRS
        for p in range(len(gradient)):
            pairs[0, m, p] = search.step * direction[p]
            pairs[1, m, p] = gradient[p] - old_gradient[p]
        curvatures[0, m] = (slope - search.slope) * search.step
        search.n_iter += 1
        magnitude = max(abs(search.value), abs(value), 1.0)
        stalled = search.value - value <= 64 * _EPS * magnitude
        if steepest > tol and (stalled or search.n_iter >= max_iter):
            return STALLED if stalled else CUT_SHORT
    if steepest <= tol:
        return CONVERGED

    _find_direction(gradient, pairs, curvatures, search.n_iter, direction)
    slope = length = 0.0
    for p in range(len(gradient)):
        if noise:
            direction[p] *= 1 + noise * np.sin((search.n_iter + 1.0) * (p + 1) ** 2)
        origin[p], old_gradient[p] = point[p], gradient[p]
        slope += gradient[p] * direction[p]
        length += direction[p] * direction[p]
    search.step = 1.0 if search.n_iter else 1 / np.sqrt(length)
    search.value, search.slope = value, slope
    search.best[0], search.best[1], search.best[2] = 0.0, value, slope
    search.far, search.least, search.most = np.nan, 0.0, 5 * search.step
    search.gap, search.old_gap, search.n_trials, search.tilted = 1e10, 2e10, 0, 1
    return RUNNING if slope < 0 and 0 < search.step < 1e10 else LOST


@vector_kernel
def _advance(
    endings: np.ndarray,
    sizes: np.ndarray,
    points: np.ndarray,
    values: np.ndarray,
    gradients: np.ndarray,
    searches: np.ndarray,
    lines: np.ndarray,
    pairs: np.ndarray,
    curvatures: np.ndarray,
    tol: float,
    max_iter: int,
    noises: np.ndarray,
) -> None:
    for c in range(len(endings)):
        if endings[c] == RUNNING:
            endings[c] = _take_step(
                points[c],
                values[c],
                gradients[c, : sizes[c]],
                searches[c],
                lines[c],
                pairs[c],
                curvatures[c],
                tol,
                max_iter,
                noises[c],
            )
        if endings[c] == RUNNING:
            for p in range(sizes[c]):
                points[c, p] = lines[c, 0, p] + searches[c].step * lines[c, 1, p]
