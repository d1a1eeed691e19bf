"""Retracing the steps by which scikit-learn fits a logistic regression.

Its solver stops well short of the optimum, so the way to know its answer is to take
the same steps: L-BFGS from zero with ten pairs, the line search of Moré and Thuente,
and SciPy's constants and stopping rules. Rare turns that are not retraced, such as
a restart, end in ``LOST``.

Training rows come in blocks that stay in the cache: ``blocks`` is (n_blocks,
n_columns, BLOCK), and ``labels`` and ``shares`` are (n_blocks, BLOCK). Rows that pad
the last block have no share.
"""

from typing import NamedTuple

import numpy as np

from ....._jit import vector_kernel

BLOCK = 256
LOST, CONVERGED, CUT_SHORT = 0, 1, 2
_EPS = 2.0**-52
_PAIRS = 10
_LOG_2 = 0.6931471805599453


class Objective(NamedTuple):
    """The mean log loss, plus ``penalty / 2`` times the squared coefficients."""

    blocks: np.ndarray  # column 0 is the intercept's: ones, or else zeros
    labels: np.ndarray
    shares: np.ndarray
    scales: np.ndarray  # each column's root mean square
    penalty: float
    tol: float
    max_iter: int


@vector_kernel
def _exp(x: float) -> float:
    """Give exp(x) for x <= 0. Unlike the library's, it compiles to vector code."""
    x = max(x, -700.0)
    twos = np.rint(x * (1 / _LOG_2))
    r = x - twos * _LOG_2
    s = r * r
    even = 1 / 720 + s * (1 / 40320 + s * (1 / 3628800 + s * (1 / 479001600)))
    odd = 1 / 120 + s * (1 / 5040 + s * (1 / 362880 + s * (1 / 39916800)))
    series = 1 + r + s * (1 / 2 + s * (1 / 24 + s * even) + r * (1 / 6 + s * odd))
    return series * np.int64((np.int64(twos) + 1023) << 52).view(np.float64)


@vector_kernel
def _log(x: float) -> float:
    """Give log(x) for x >= 1, in vector code too."""
    twos = (np.float64(x * 2**0.5).view(np.int64) >> 52) - 1023
    power = np.int64((twos + 1023) << 52).view(np.float64)
    r = (x - power) / (x + power)
    s = r * r
    tail = 1 / 11 + s * (1 / 13 + s * (1 / 15 + s * (1 / 17 + s * (1 / 19))))
    series = 1 + s * (1 / 3 + s * (1 / 5 + s * (1 / 7 + s * (1 / 9 + s * tail))))
    return 2 * r * series + twos * _LOG_2


@vector_kernel
def _evaluate(
    objective: Objective,
    used: np.ndarray,
    point: np.ndarray,
    gradient: np.ndarray,
    z: np.ndarray,
) -> float:
    """Give the objective at ``point``, and fill in its gradient.

    Both are flat (n_targets, len(used)). ``used`` lists columns of the blocks, four
    at a time: it starts with the intercept's, and is padded with a column of zeros.
    """
    blocks, labels, shares = objective.blocks, objective.labels, objective.shares
    size = len(used)
    n_targets = len(point) // size
    top, total = n_targets, n_targets + 1  # spare rows of z
    loss = 0.0
    for p in range(len(point)):
        gradient[p] = objective.penalty * point[p] if p % size else 0.0
        loss += gradient[p] * point[p] / 2
    for b in range(len(blocks)):
        for t in range(n_targets):
            for i in range(BLOCK):
                z[t, i] = 0.0
            for j in range(0, size, 4):
                c0, c1, c2, c3 = used[j], used[j + 1], used[j + 2], used[j + 3]
                p = t * size + j
                w0, w1, w2, w3 = point[p], point[p + 1], point[p + 2], point[p + 3]
                for i in range(BLOCK):
                    z[t, i] += (
                        w0 * blocks[b, c0, i]
                        + w1 * blocks[b, c1, i]
                        + w2 * blocks[b, c2, i]
                        + w3 * blocks[b, c3, i]
                    )

        # From here on, z turns into each row's derivative.
        if n_targets == 1:
            for i in range(BLOCK):
                z[top, i] = _exp(-abs(z[0, i]))
            for i in range(BLOCK):
                sign, small = 1 - 2 * labels[b, i], z[top, i]
                against = sign * z[0, i]
                loss += shares[b, i] * (_log(1 + small) + max(against, 0.0))
                missed = (1.0 if against > 0 else small) / (1 + small)
                z[0, i] = shares[b, i] * sign * missed
        else:
            for i in range(BLOCK):
                z[top, i], z[total, i] = z[0, i], 0.0
            for t in range(1, n_targets):
                for i in range(BLOCK):
                    z[top, i] = max(z[top, i], z[t, i])
            for t in range(n_targets):
                for i in range(BLOCK):
                    below = z[t, i] - z[top, i]
                    loss -= shares[b, i] * below * (labels[b, i] == t)
                    z[t, i] = _exp(below)
                    z[total, i] += z[t, i]
            for i in range(BLOCK):
                loss += shares[b, i] * _log(z[total, i])
                z[total, i] = 1 / z[total, i]
            for t in range(n_targets):
                for i in range(BLOCK):
                    proba = z[t, i] * z[total, i]
                    z[t, i] = shares[b, i] * (proba - (labels[b, i] == t))

        for t in range(n_targets):
            for j in range(0, size, 4):
                c0, c1, c2, c3 = used[j], used[j + 1], used[j + 2], used[j + 3]
                g0 = g1 = g2 = g3 = 0.0
                for i in range(BLOCK):
                    g0 += z[t, i] * blocks[b, c0, i]
                    g1 += z[t, i] * blocks[b, c1, i]
                    g2 += z[t, i] * blocks[b, c2, i]
                    g3 += z[t, i] * blocks[b, c3, i]
                p = t * size + j
                gradient[p] += g0
                gradient[p + 1] += g1
                gradient[p + 2] += g2
                gradient[p + 3] += g3
    return loss


Trial = tuple[float, float, float]  # a step's length, and the value and slope there


@vector_kernel
def _interpolate(
    best: Trial, new: Trial, far: float, least: float, most: float
) -> float:
    """Choose the next step from cubic and quadratic fits, or give NaN.

    ``far`` is the other end of the bracket, or NaN if there is none yet.
    """
    (a, fa, da), (b, fb, db) = best, new
    theta = 3 * (fa - fb) / (b - a) + da + db
    gamma = np.sqrt(max(theta * theta - da * db, 0.0)) * (1 if b > a else -1)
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
def _dither(count: int) -> float:
    """Give a number in (-1, 1) that looks random, but depends on ``count`` alone."""
    mixed = np.uint64(count + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(11)) * _EPS - 1


@vector_kernel
def _find_direction(
    gradient: np.ndarray,
    moves: np.ndarray,
    turns: np.ndarray,
    curvatures: np.ndarray,
    n_pairs: int,
    direction: np.ndarray,
) -> None:
    """Apply the inverse Hessian that the last pairs imply to minus the gradient."""
    size, kept = len(gradient), min(n_pairs, _PAIRS)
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
def retrace(
    objective: Objective, used: np.ndarray, noise: float, point: np.ndarray
) -> tuple[int, int]:
    """Move ``point`` from zero to where the solver stops.

    Give how it ended, and the number of evaluations. Each value, gradient and
    direction is shaken by the relative amount ``noise``.
    """
    size, width = len(point), len(used)
    z = np.empty((size // width + 2, BLOCK))
    moves, turns = np.empty((_PAIRS, size)), np.empty((_PAIRS, size))
    curvatures, work = np.empty((2, _PAIRS)), np.zeros((4, size))
    origin, gradient, old_gradient, direction = work[0], work[1], work[2], work[3]
    start = best = (0.0, 0.0, 0.0)
    step, far, least, most, gap, old_gap = 0.0, np.nan, 0.0, 0.0, 0.0, 0.0
    n_iter = n_trials = n_evaluations = 0
    tilted = True

    while True:
        for p in range(size):
            point[p] = origin[p] + step * direction[p]
        value = _evaluate(objective, used, point, gradient, z)
        n_evaluations += 1
        seed = (2 * size + 1) * n_evaluations
        slope = steepest = extent = 0.0
        for p in range(size):
            extent += abs(point[p]) * objective.scales[used[p % width]]
        shake = noise * (1 + extent / 8)
        value += shake * _dither(seed)
        for p in range(size):
            scale = objective.scales[used[p % width]]
            gradient[p] += shake / 4 * scale * _dither(seed + 1 + p)
            slope += gradient[p] * direction[p]
            steepest = max(steepest, abs(gradient[p]))
        if not abs(value) + abs(slope) + steepest < np.inf:
            return LOST, n_evaluations

        if n_evaluations > 1:
            new, enough = (step, value, slope), start[1] + 1e-3 * step * start[2]
            if value > enough or abs(slope) > -0.9 * start[2]:
                tilted &= not (value <= enough and slope >= 0)
                tilt = 1e-3 * start[2] if tilted and enough < value <= best[1] else 0.0
                seen, known = _tilt(new, tilt), _tilt(best, tilt)
                step = _interpolate(known, seen, far, least, most)
                if seen[1] > known[1]:
                    far = new[0]
                else:
                    far, best = best[0] if seen[2] * known[2] < 0 else far, new
                if np.isnan(far):
                    least = step + 1.1 * (step - best[0])
                    most = step + 4 * (step - best[0])
                else:
                    if abs(far - best[0]) >= 0.66 * old_gap:
                        step = (best[0] + far) / 2
                    old_gap, gap = gap, abs(far - best[0])
                    least, most = min(best[0], far), max(best[0], far)
                    if not least < step < most or gap <= 0.1 * most:
                        return LOST, n_evaluations
                n_trials += 1
                if n_trials >= 48 or not step < 1e10:
                    return LOST, n_evaluations
                continue

            m = n_iter % _PAIRS
            for p in range(size):
                moves[m, p] = step * direction[p]
                turns[m, p] = gradient[p] - old_gradient[p]
            curvatures[0, m] = (slope - start[2]) * step
            n_iter += 1
            stalled = start[1] - value <= 64 * _EPS * max(start[1], 1.0)
            if steepest > objective.tol and (stalled or n_iter >= objective.max_iter):
                return CUT_SHORT, n_evaluations
        if steepest <= objective.tol:
            return CONVERGED, n_evaluations

        _find_direction(gradient, moves, turns, curvatures, np.intp(n_iter), direction)
        slope = length = 0.0
        for p in range(size):
            direction[p] *= 1 + noise * _dither(seed + 1 + size + p)
            origin[p], old_gradient[p] = point[p], gradient[p]
            slope += gradient[p] * direction[p]
            length += direction[p] * direction[p]
        step = 1.0 if n_iter else 1 / np.sqrt(length)
        if not (slope < 0 and step < 1e10):
            return LOST, n_evaluations
        start = best = (0.0, value, slope)
        far, least, most, gap, old_gap = np.nan, 0.0, 5 * step, 1e10, 2e10
        n_trials, tilted = 0, True
