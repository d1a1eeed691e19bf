"""Inner loops of Gaussian naive Bayes.

``moments`` has shape (n_classes + 1, n_columns, 4). For each class, and last for all
rows, it holds a column's mean and variance, and how far scikit-learn's may differ.
"""

import numpy as np

from ....._jit import kernel

MEAN, VARIANCE, MEAN_ERROR, VARIANCE_ERROR = range(4)
EPS = 2.0**-52


@kernel
def add_moments(
    X: np.ndarray,
    y: np.ndarray,
    share: np.ndarray,
    overall_share: float,
    order: int,
    out: np.ndarray,
) -> None:
    """Add rows to the means, ``out[0]``, or once those are known to the variances.

    ``share`` is of a row's class. The last "class" is all rows, and ignores weights,
    as the smoothing does.
    """
    for i in range(len(X)):
        for k, mass in ((y[i], share[i]), (out.shape[1] - 1, overall_share)):
            for j in range(X.shape[1]):
                term = (X[i, j] - out[0, k, j]) ** 2 if order else X[i, j]
                out[order, k, j] += mass * term


@kernel
def _density(
    variance: float, variance_error: float, mean_error: float, least: float
) -> tuple[float, float, float]:
    """Give log(2 pi v), and a and b such that a + b z^2 bounds the error in the term.

    The term is log(2 pi v) + z^2. A shift of r standard deviations in the mean
    moves z^2 by 2 |z| r + r^2 at most, and 2 |z| <= 1 + z^2.
    """
    if not variance > max(4 * variance_error, least):
        return np.nan, np.nan, np.nan
    drift = variance_error / (variance - variance_error)
    shift = mean_error / np.sqrt(variance)
    slope = drift + (1 + drift) * shift
    return np.log(2 * np.pi * variance), slope + 2 * shift**2, slope


@kernel
def _changed_subset(
    base: np.ndarray, moved: np.ndarray, adds: bool, subset: np.ndarray
) -> int:
    """Write the columns of a changed subset, and count them."""
    size = 0
    for j in base:
        kept = True
        if not adds:
            for other in moved:
                kept &= other != j
        subset[size] = j
        size += kept
    if adds:
        for j in moved:
            subset[size] = j
            size += 1
    return size


@kernel
def log_joint(
    columns_of_test: np.ndarray,
    moments: np.ndarray,
    least: np.ndarray,
    log_prior: np.ndarray,
    prior_error: float,
    var_smoothing: float,
    eps: float,
    base: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
    adds: np.ndarray,
    joint: np.ndarray,
    chosen: np.ndarray,
) -> np.ndarray:
    """Fill ``joint`` with values and errors, (2, n_changes, n_classes, n_rows).

    If ``chosen`` has room, fill it with choices as in ``_counting``, which saves
    keeping more than one change's values. Give the mask of changes that have no bound.
    """
    n_classes, n_rows, n_changes = len(log_prior), columns_of_test.shape[1], len(adds)
    labels_only = chosen.size > 0
    unsure = np.zeros(n_changes, np.bool_)
    subset = np.empty(len(base) + len(columns) + 1, np.intp)
    # Row 0 of these is for the base, and row 1 for the change in hand.
    squares = np.zeros((2, n_classes, n_rows))
    sums = np.zeros((2, n_classes, 4))
    best, floor, runner_up = np.empty(n_rows), np.empty(n_rows), np.empty(n_rows)
    base_smoothing = base_ceiling = 0.0

    for c in range(-1, n_changes):
        slot, sign = min(c + 1, 1), 1.0
        moved = columns[offsets[max(c, 0)] : offsets[c + 1]]
        size = _changed_subset(base, moved, c < 0 or adds[c], subset)
        smoothing = ceiling = 0.0
        for j in subset[:size]:
            variance = moments[n_classes, j, VARIANCE]
            smoothing = max(smoothing, var_smoothing * variance)
            variance += moments[n_classes, j, VARIANCE_ERROR]
            ceiling = max(ceiling, var_smoothing * variance)
        if c < 0:
            base_smoothing, base_ceiling = smoothing, ceiling
        reuse = c >= 0 and smoothing == base_smoothing and ceiling == base_ceiling
        if not reuse:
            moved = subset[:size]
        elif not adds[c]:
            sign = -1.0
        rounding = (len(base) + len(moved) + 8) * eps

        for k in range(n_classes):
            logs = magnitude = constant = slope = 0.0
            if reuse:
                logs, magnitude = sums[0, k, 0], sums[0, k, 1]
                constant, slope = sums[0, k, 2], sums[0, k, 3]
            for i in range(n_rows):
                squares[slot, k, i] = squares[0, k, i] if reuse else 0.0
            for j in moved:
                mean, variance = moments[k, j, MEAN], moments[k, j, VARIANCE]
                variance += smoothing
                log, a, b = _density(
                    variance,
                    moments[k, j, VARIANCE_ERROR] + ceiling - smoothing,
                    moments[k, j, MEAN_ERROR],
                    least[j],
                )
                logs += sign * log
                magnitude += abs(log)
                constant += a
                slope = max(slope, b)
                scale = sign / variance
                for i in range(n_rows):
                    squares[slot, k, i] += scale * (columns_of_test[j, i] - mean) ** 2
            sums[slot, k, 0], sums[slot, k, 1] = logs, magnitude
            sums[slot, k, 2], sums[slot, k, 3] = constant, slope
            if c < 0:
                continue
            unsure[c] |= not np.isfinite(logs)
            level = log_prior[k] - logs / 2
            constant = prior_error + constant / 2 + rounding * (magnitude + size)
            slope = slope / 2 + rounding
            at = 0 if labels_only else c
            for i in range(n_rows):
                joint[0, at, k, i] = level - squares[1, k, i] / 2
            for i in range(n_rows):
                joint[1, at, k, i] = constant + slope * abs(squares[1, k, i])
            if sign < 0:  # what was subtracted leaves its rounding behind
                for i in range(n_rows):
                    joint[1, at, k, i] += (len(base) + 8) * EPS * squares[0, k, i]

        if c < 0 or not labels_only:
            continue
        for i in range(n_rows):
            best[i] = floor[i] = runner_up[i] = -np.inf
        for k in range(n_classes):
            for i in range(n_rows):
                value = joint[0, 0, k, i]
                best[i] = max(best[i], value)
                floor[i] = max(floor[i], value - joint[1, 0, k, i])
        for k in range(n_classes):
            for i in range(n_rows):
                possible = joint[0, 0, k, i] + joint[1, 0, k, i] >= floor[i]
                chosen[2, c, k, i] = possible
        for k in range(n_classes):
            for i in range(n_rows):
                leads = joint[0, 0, k, i] == best[i]
                chosen[0, c, k, i] = leads
                best[i] = np.inf if leads else best[i]  # the first wins a tie
            for i in range(n_rows):
                high = joint[0, 0, k, i] + joint[1, 0, k, i]
                runner_up[i] = max(
                    runner_up[i], -np.inf if chosen[0, c, k, i] else high
                )
        for k in range(n_classes):
            for i in range(n_rows):
                chosen[1, c, k, i] = chosen[0, c, k, i] & (runner_up[i] < floor[i])
    return unsure


@kernel
def _without(
    x: float,
    count: float,
    mean: float,
    variance: float,
    mean_error: float,
    variance_error: float,
) -> tuple[float, float, float, float]:
    """Take one of ``count`` values out of their moments."""
    gap, rest = x - mean, max(count - 1, 1.0)
    variance = max(count / rest * (variance - gap**2 / rest), 0.0)
    variance_error = 6 * variance_error + 4 * abs(gap) * mean_error / rest
    return mean - gap / rest, variance, 3 * mean_error, variance_error


@kernel
def left_out_log_joint(
    X: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    moments: np.ndarray,
    least: np.ndarray,
    var_smoothing: float,
    eps: float,
    base: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
    adds: np.ndarray,
) -> np.ndarray:
    """Give log-likelihoods and their errors, (2, n_changes, n_classes, n_rows).

    X and y are the rows to leave out. The smoothing depends on which one is, so they
    go one at a time.
    """
    n_classes, n_trained = len(counts), counts.sum()
    joint = np.empty((2, len(adds), n_classes, len(X)))
    subset = np.empty(len(base) + len(columns) + 1, np.intp)
    spread = np.empty((X.shape[1], 2))
    base_sums = np.zeros((n_classes, 3))
    base_smoothing = base_ceiling = 0.0
    for i in range(len(X)):
        for involved in (base, columns):
            for j in involved:
                m = moments[n_classes, j]
                _, variance, _, error = _without(
                    X[i, j], n_trained, m[0], m[1], m[2], m[3]
                )
                spread[j, 0] = var_smoothing * variance
                spread[j, 1] = var_smoothing * (variance + error)

        for c in range(-1, len(adds)):
            moved = columns[offsets[max(c, 0)] : offsets[c + 1]]
            size = _changed_subset(base, moved, c < 0 or adds[c], subset)
            smoothing = ceiling = 0.0
            for j in subset[:size]:
                smoothing = max(smoothing, spread[j, 0])
                ceiling = max(ceiling, spread[j, 1])
            if c < 0:
                base_smoothing, base_ceiling = smoothing, ceiling
            reuse = c >= 0 and smoothing == base_smoothing and ceiling == base_ceiling
            sign = -1.0 if reuse and not adds[c] else 1.0
            if not reuse:
                moved = subset[:size]

            for k in range(n_classes):
                total = magnitude = error = 0.0
                if reuse:
                    total, magnitude = base_sums[k, 0], base_sums[k, 1]
                    error = base_sums[k, 2]
                for j in moved:
                    mean, variance = moments[k, j, MEAN], moments[k, j, VARIANCE]
                    mean_error = moments[k, j, MEAN_ERROR]
                    variance_error = moments[k, j, VARIANCE_ERROR]
                    if k == y[i]:
                        mean, variance, mean_error, variance_error = _without(
                            X[i, j],
                            counts[k],
                            mean,
                            variance,
                            mean_error,
                            variance_error,
                        )
                    variance += smoothing
                    variance_error += ceiling - smoothing
                    log, a, b = _density(variance, variance_error, mean_error, least[j])
                    square = (X[i, j] - mean) ** 2 / variance
                    total += sign * (log + square)
                    magnitude += abs(log) + square + 1
                    error += a + b * square
                if c < 0:
                    base_sums[k, 0], base_sums[k, 1] = total, magnitude
                    base_sums[k, 2] = error
                else:
                    rounding = (len(base) + len(moved) + 8) * eps
                    joint[0, c, k, i] = -total / 2
                    joint[1, c, k, i] = error / 2 + rounding * magnitude
    return joint
