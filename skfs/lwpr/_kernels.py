"""LWPR's learning rules, after Vijayakumar, D'Souza and Schaal (2005).

The order of the steps and the constants are those of the authors' library, version
1.2.6, whose results these reproduce. The kernels share one file because numba's cache
does not notice a change in another. `_fields` describes the arrays.
"""

import math

import numpy as np
from numpy import ndarray

from skfs._jit import kernel
from skfs.lwpr._fields import (
    CENTER,
    DIRECTION,
    DIRECTION_SUM,
    FACTOR,
    LOADING,
    LOADING_SUM,
    LOG_RATE,
    MEAN,
    METRIC,
    RATE,
    RATE_TRACE,
    Settings,
)

# Rows of the scratch array.
RESIDUAL, SCORE, MISS, DELTA, PRODUCT = range(5)

LEAST_ACTIVATION = 0.001  # a field learns nothing from a sample below this
TEMPLATE_SHARE = 0.1  # a new field copies a neighbour activated above this * w_gen
SETTLED = 0.1  # the share of its limit that a count needs before errors are kept
SMALL = 1e-10
TINY = 1e-200  # divisors below this have decayed to nothing


@kernel
def _find_near(
    x: ndarray,
    points: ndarray,
    metrics: ndarray,
    n_fields: int,
    reach: float,
    near: ndarray,
    distances: ndarray,
) -> int:
    """List the fields within ``reach`` and their squared distances; return how many."""
    n_near = 0
    for k in range(n_fields):
        total = 0.0
        if metrics.shape[2] == 1:
            for i in range(len(x)):
                total += metrics[k, METRIC, 0, i] * (x[i] - points[k, CENTER, i]) ** 2
        else:
            for i in range(len(x)):
                term = 0.0
                for j in range(i, len(x)):
                    term += metrics[k, FACTOR, i, j] * (x[j] - points[k, CENTER, j])
                total += term * term
                if total > reach:
                    break
        # Written without a branch, which the processor could not predict.
        near[n_near], distances[n_near] = k, total
        n_near += total < reach
    return n_near


@kernel
def _project(
    x: ndarray, points: ndarray, axes: ndarray, k: int, n: int, scratch: ndarray
) -> None:
    """Put the first ``n`` scores of ``x`` in ``scratch[SCORE]``."""
    for i in range(len(x)):
        scratch[RESIDUAL, i] = x[i] - points[k, MEAN, i]
    for r in range(n):
        score = 0.0
        for i in range(len(x)):
            score += axes[k, r, DIRECTION, i] * scratch[RESIDUAL, i]
        for i in range(len(x)):
            scratch[RESIDUAL, i] -= score * axes[k, r, LOADING, i]
        scratch[SCORE, r] = score


@kernel
def _update_regression(
    x: ndarray,
    y: float,
    w: float,
    field: np.void,
    points: ndarray,
    projections: ndarray,
    axes: ndarray,
    k: int,
    scratch: ndarray,
) -> None:
    """Take one step of partial least squares.

    ``scratch[MISS, r]`` gets the error that projections 0 to r made before it.
    """
    past = projections[k, 0]["forgetting"] * projections[k, 0]["weight"]
    share = w / (past + w)
    for i in range(len(x)):
        points[k, MEAN, i] += share * (x[i] - points[k, MEAN, i])
        scratch[RESIDUAL, i] = x[i] - points[k, MEAN, i]
    field["offset"] += share * (y - field["offset"])

    target = y - field["offset"]
    field["degrees"] *= projections[k, field["n_projections"] - 1]["forgetting"]
    for r in range(field["n_projections"]):
        projection = projections[k, r]
        keep = projection["forgetting"]
        score = 0.0
        for i in range(len(x)):
            score += axes[k, r, DIRECTION, i] * scratch[RESIDUAL, i]
        scratch[MISS, r] = target - projection["slope"] * score

        projection["weight"] = keep * projection["weight"] + w
        projection["energy"] = max(keep * projection["energy"] + w * score**2, TINY)
        projection["covariance"] = keep * projection["covariance"] + w * score * target
        per_energy = 1 / projection["energy"]
        projection["slope"] = projection["covariance"] * per_energy
        field["degrees"] += (w * score) ** 2 * per_energy

        length = 0.0
        for i in range(len(x)):
            z = scratch[RESIDUAL, i]
            scratch[RESIDUAL, i] = z - score * axes[k, r, LOADING, i]
            # Directions forget ten times more slowly than the rest.
            toward = (0.9 + 0.1 * keep) * axes[k, r, DIRECTION_SUM, i] + w * target * z
            loading = keep * axes[k, r, LOADING_SUM, i] + w * score * z
            axes[k, r, DIRECTION_SUM, i] = toward
            axes[k, r, LOADING_SUM, i] = loading
            axes[k, r, LOADING, i] = loading * per_energy
            length += toward * toward
        if length > 1e-24:
            per_length = 1 / math.sqrt(length)
            for i in range(len(x)):
                axes[k, r, DIRECTION, i] = axes[k, r, DIRECTION_SUM, i] * per_length
        target = scratch[MISS, r]


@kernel
def _weigh_errors(
    w: float,
    error: float,
    field: np.void,
    projections: ndarray,
    k: int,
    n_used: int,
    scratch: ndarray,
) -> tuple[float, float, float]:
    """Differentiate the leave-one-out error by this sample's weight.

    Return the first two derivatives, and a damping factor that is small while the
    fit is unsettled. No samples are kept: two memory terms stand for them.
    """
    total = projections[k, 0]["weight"]
    missed = projections[k, n_used - 1]["error"]
    miss = scratch[MISS, n_used - 1]
    damping = min(1.0, field["fit_error"] / (missed + SMALL)) ** 4

    fading = 1 - projections[k, 0]["forgetting"]
    leverage = past_errors = past_leverages = 0.0
    for r in range(field["n_projections"]):
        projection = projections[k, r]
        if projection["count"] * fading > SETTLED:
            gain = scratch[SCORE, r] / projection["energy"]
            leverage += gain * scratch[SCORE, r]
            past_errors += gain * projection["error_memory"]
            past_leverages += gain * (gain * projection["leverage_memory"])
    first = miss**2 - missed / total - 2 * error * past_errors - 2 * past_leverages
    second = (
        2 * error**2 * leverage
        - 2 * miss**2 / total
        + missed / total**2
        + 4 * error * (1 / total + leverage) * past_errors
    )

    inflation = damping / (1 - w * leverage) if abs(1 - w * leverage) > SMALL else 0.0
    for r in range(field["n_projections"]):
        projection = projections[k, r]
        if projection["count"] * fading > SETTLED:
            term = w * miss * scratch[SCORE, r]
            projection["error_memory"] *= projection["forgetting"]
            projection["error_memory"] += inflation * term
            projection["leverage_memory"] *= projection["forgetting"]
            projection["leverage_memory"] += inflation * term**2
    return first / total, second / total, damping


@kernel
def _update_metric(
    x: ndarray,
    w: float,
    share: float,
    derivatives: tuple[float, float, float],
    points: ndarray,
    metrics: ndarray,
    k: int,
    settings: Settings,
    scratch: ndarray,
) -> None:
    """Take a gradient step on M, the Cholesky factor of the metric D."""
    d = len(x)
    diagonal = metrics.shape[2] == 1
    first, second, damping = derivatives
    slope = -0.5 * (w if settings.gaussian else math.sqrt(w))
    bend = 0.25 * w if settings.gaussian else 0.125
    penalty = share * 4 * settings.penalty / d
    largest = 0.0
    for row in range(metrics.shape[2]):
        for j in range(row, d):
            largest = max(largest, abs(metrics[k, FACTOR, row, j]))

    for i in range(d):
        scratch[DELTA, i] = x[i] - points[k, CENTER, i]
    for row in range(metrics.shape[2]):
        along = row_norm = 0.0
        if not diagonal:
            for j in range(row, d):
                along += metrics[k, FACTOR, row, j] * scratch[DELTA, j]
                row_norm += metrics[k, FACTOR, row, j] ** 2
        # (M D)[row], before any entry of this row moves.
        for j in range(row, d):
            product = metrics[k, FACTOR, row, j] * metrics[k, METRIC, 0, j]
            if not diagonal:
                product = 0.0
                for m in range(row, d):
                    product += metrics[k, FACTOR, row, m] * metrics[k, METRIC, j, m]
            scratch[PRODUCT, j] = product

        for j in range(row, d):
            entry = metrics[k, FACTOR, row, j]
            if diagonal:
                along, row_norm = entry * scratch[DELTA, j], entry**2
            change = 2 * along * scratch[DELTA, j]
            gradient = damping * (
                first * slope * change + penalty * scratch[PRODUCT, j]
            )
            if settings.meta:  # incremental delta-bar-delta
                size = metrics[k, METRIC, 0 if diagonal else j, j] + row_norm + entry**2
                curvature = damping * (
                    first * (bend * change**2 + 2 * slope * scratch[DELTA, j] ** 2)
                    + second * (slope * change) ** 2
                    + penalty * size
                )
                trace = metrics[k, RATE_TRACE, row, j]
                move = min(max(settings.meta_rate * gradient * trace, -0.1), 0.1)
                log_rate = min(max(metrics[k, LOG_RATE, row, j] - move, -10.0), 10.0)
                rate = math.exp(log_rate)
                trace = trace * max(0.0, 1 - rate * curvature) - rate * gradient
                metrics[k, LOG_RATE, row, j] = log_rate
                metrics[k, RATE, row, j] = rate
                metrics[k, RATE_TRACE, row, j] = trace
            step = metrics[k, RATE, row, j] * gradient
            if step > 0.1 * largest:
                metrics[k, RATE, row, j] *= 0.5
            else:
                metrics[k, FACTOR, row, j] -= step

    for i in range(d):
        if diagonal:
            metrics[k, METRIC, 0, i] = metrics[k, FACTOR, 0, i] ** 2
            continue
        for j in range(i, d):
            entry = 0.0
            for m in range(i + 1):
                entry += metrics[k, FACTOR, m, i] * metrics[k, FACTOR, m, j]
            metrics[k, METRIC, i, j] = metrics[k, METRIC, j, i] = entry


@kernel
def _add_projection(
    field: np.void, projections: ndarray, axes: ndarray, k: int, settings: Settings
) -> None:
    r = field["n_projections"]
    field["n_projections"] += 1
    field["degrees"] = 0.0
    projection = projections[k, r]
    projection["energy"] = settings.init_S2
    projection["forgetting"] = settings.init_lambda
    projection["weight"] = SMALL
    projection["count"] = SMALL if r < 2 else 0.0
    projection["covariance"] = projection["slope"] = projection["error"] = 0.0
    projection["error_memory"] = projection["leverage_memory"] = 0.0
    for i in range(axes.shape[3]):
        axes[k, r, DIRECTION, i] = axes[k, r, LOADING, i] = i == r
        axes[k, r, DIRECTION_SUM, i] = axes[k, r, LOADING_SUM, i] = 0.0


@kernel
def _needs_projection(projections: ndarray, k: int, n: int, threshold: float) -> bool:
    """Tell whether the last of ``n`` projections is mature and cut the error enough."""
    last, before = projections[k, n - 1], projections[k, n - 2]
    return (
        last["count"] * (1 - last["forgetting"]) > 0.5
        and last["count"] > 0.99 * projections[k, 0]["count"]
        and last["error"] / last["weight"] + SMALL
        < threshold * (before["error"] / before["weight"] + SMALL)
    )


@kernel
def _place_field(
    x: ndarray, metric: ndarray, points: ndarray, metrics: ndarray, k: int
) -> None:
    """Centre field ``k`` on ``x``, with the M, D and learning rates of ``metric``."""
    for j in range(len(x)):
        points[k, CENTER, j] = x[j]
        points[k, MEAN, j] = 0.0
        for i in range(metrics.shape[2]):
            for part in (FACTOR, METRIC, RATE):
                metrics[k, part, i, j] = metric[part, i, j]
            metrics[k, LOG_RATE, i, j] = math.log(metric[RATE, i, j] + SMALL)
            metrics[k, RATE_TRACE, i, j] = 0.0


@kernel
def _trace(metrics: ndarray, k: int) -> float:
    total = 0.0
    for i in range(metrics.shape[3]):
        total += metrics[k, METRIC, min(i, metrics.shape[2] - 1), i]
    return total


@kernel
def _copy_field(array: ndarray, source: int, target: int) -> None:
    size = array.size // len(array)
    for i in range(size):
        array.flat[target * size + i] = array.flat[source * size + i]


@kernel
def learn(
    X: ndarray,
    y: ndarray,
    rows: ndarray,
    n_fields: int,
    scalars: ndarray,
    points: ndarray,
    metrics: ndarray,
    projections: ndarray,
    axes: ndarray,
    first_metric: ndarray,
    reach: float,
    settings: Settings,
) -> tuple[int, int]:
    """Learn from ``rows`` in order, until done or until the arrays are full.

    Fields beyond the squared distance ``reach`` are passed over. Return the number
    of rows learned and the new number of fields.
    """
    d = X.shape[1]
    scratch = np.empty((5, d))
    near, distances = np.empty(len(scalars), np.int64), np.empty(len(scalars))
    x = np.empty(d)
    full = False
    for done in range(len(rows)):
        if full or n_fields == len(scalars):
            return done, n_fields
        for i in range(d):
            x[i] = X[rows[done], i]
        target = y[rows[done]]

        best = second = -1
        best_w = second_w = 0.0
        for i in range(
            _find_near(x, points, metrics, n_fields, reach, near, distances)
        ):
            k, q = near[i], distances[i]
            w = math.exp(-0.5 * q) if settings.gaussian else (1 - 0.25 * q) ** 2
            if w > best_w:
                best, best_w, second, second_w = k, w, best, best_w
            elif w > second_w:
                second, second_w = k, w
            if w <= LEAST_ACTIVATION:
                continue

            field, first = scalars[k], projections[k, 0]
            n = field["n_projections"]
            _update_regression(
                x, target, w, field, points, projections, axes, k, scratch
            )
            if first["count"] > 2 * d:
                field["trusted"] = 1
            if first["count"] * (1 - first["forgetting"]) > SETTLED:
                # A new projection is left out until it has seen enough.
                n_used = (
                    n if n == 1 or projections[k, n - 1]["count"] > 2 * d else n - 1
                )
                _project(x, points, axes, k, n, scratch)
                error = target - field["offset"]
                for r in range(n_used):
                    error -= projections[k, r]["slope"] * scratch[SCORE, r]
                field["fit_error"] *= projections[k, n - 1]["forgetting"]
                field["fit_error"] += w * error**2
                for r in range(n):
                    projections[k, r]["error"] *= projections[k, r]["forgetting"]
                    projections[k, r]["error"] += w * scratch[MISS, r] ** 2
                if settings.update_D:
                    derivatives = _weigh_errors(
                        w, error, field, projections, k, n_used, scratch
                    )
                    share = w / first["weight"]
                    _update_metric(
                        x, w, share, derivatives, points, metrics, k, settings, scratch
                    )
            if n < d and _needs_projection(projections, k, n, settings.add_threshold):
                _add_projection(field, projections, axes, k, settings)
                full |= n + 1 == projections.shape[1]
            for r in range(field["n_projections"]):
                projection = projections[k, r]
                projection["count"] = projection["forgetting"] * projection["count"] + 1
                projection["forgetting"] = (
                    settings.tau_lambda * projection["forgetting"]
                    + (1 - settings.tau_lambda) * settings.final_lambda
                )

        if best_w <= settings.w_gen:
            close = best_w > TEMPLATE_SHARE * settings.w_gen
            inherits = close and scalars[best]["trusted"] == 1
            k, field = n_fields, scalars[n_fields]
            n_fields += 1
            field["offset"] = scalars[best]["offset"] if inherits else target
            field["fit_error"] = 0.0
            field["n_projections"] = field["trusted"] = 0
            for _ in range(scalars[best]["n_projections"] if inherits else min(2, d)):
                _add_projection(field, projections, axes, k, settings)
            metric = metrics[best] if inherits else first_metric
            _place_field(x, metric, points, metrics, k)
        elif second_w > settings.w_prune:
            wider = best if _trace(metrics, best) < _trace(metrics, second) else second
            n_fields -= 1
            scalars[wider] = scalars[n_fields]
            _copy_field(points, n_fields, wider)
            _copy_field(metrics, n_fields, wider)
            _copy_field(projections, n_fields, wider)
            _copy_field(axes, n_fields, wider)
    return len(rows), n_fields
