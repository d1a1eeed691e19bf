"""Bounds on each row's loss in regression, from bounds on its prediction.

``bounds`` stacks the estimate, the low end and the high end, and so do the losses.
A loss is NaN where the scorer could refuse the target or the prediction.
"""

import numpy as np

from ...._jit import kernel

_LEAST_TARGET = float(np.finfo(np.float64).eps)  # what a percentage error divides by
_DEVIANCE_ROUNDINGS = 64  # generous, for a few logarithms and powers in a row


def bound_losses(
    kind: str, power: float, y: np.ndarray, bounds: np.ndarray, eps: float
) -> np.ndarray:
    """Bound a "squared", "squared_log", "absolute", "relative" or "deviance" loss."""
    if kind == "deviance" and power:
        return _bound_deviances(y, bounds, power, eps)
    slack = eps * np.abs(y)  # the scorer may round the targets
    if kind == "squared_log":
        slack = slack / (1 + y) + 4 * eps * np.abs(np.log1p(y))
        y, bounds = np.log1p(y), np.log1p(bounds)
    above, below = bounds[2] - (y - slack), (y + slack) - bounds[1]
    losses = np.empty(bounds.shape)
    np.abs(bounds[0] - y, out=losses[0])
    np.maximum(-np.minimum(above, below), 0, out=losses[1])
    np.maximum(above, below, out=losses[2])
    if kind == "relative":
        losses /= np.maximum(np.abs(y), _LEAST_TARGET)
    elif kind != "absolute":
        np.square(losses, out=losses)
    return losses


def _bound_deviances(
    y: np.ndarray, bounds: np.ndarray, power: float, eps: float
) -> np.ndarray:
    """Bound the unit deviance, 2 * integral of (y - t) / t^power from mu to y.

    Around the estimate it moves no faster than its slope, 2 |mu - y| / mu^power.
    """
    log_y = np.log(np.where(y > 0, y, 1.0))
    if power == 1:
        own, size = y * (log_y - 1), y
    elif power == 2:
        own, size = -log_y - 1, np.ones_like(y)
    else:
        size = np.maximum(y, 0) ** (2 - power)
        own = size / ((1 - power) * (2 - power))
        size *= 1 + 1 / abs(1 - power) + 1 / abs(2 - power)
    if power > 0:
        own[y <= 0 if power >= 2 else y < 0] = np.nan
    rounding = _DEVIANCE_ROUNDINGS * eps * (1 + np.abs(log_y))
    bounds = np.array(bounds, order="C")
    # NumPy's logarithms and powers are vectorized; numba's are not.
    curved = np.log(bounds[0]) if power in (1, 2) else bounds[0] ** (1 - power)
    _fill_deviances(bounds, curved, np.stack([y, own, size, rounding]), float(power))
    return bounds


@kernel
def _fill_deviances(
    bounds: np.ndarray, curved: np.ndarray, rows: np.ndarray, power: float
) -> None:
    first, second = 1 / (2 - power), 1 / (1 - power)
    for c in range(bounds.shape[1]):
        for i in range(bounds.shape[2]):
            y, mu, curve = rows[0, i], bounds[0, c, i], curved[c, i]
            reciprocal = 1 / mu
            if power == 1:
                half, slope = mu - y * curve, reciprocal
            elif power == 2:
                half, slope = curve + y * reciprocal, reciprocal * reciprocal
            else:
                half, slope = curve * (mu * first - y * second), curve * reciprocal
            loss = 2 * (half + rows[1, i])
            above, below = bounds[2, c, i] - mu, mu - bounds[1, c, i]
            step = (above + below + abs(above - below)) / 2  # the larger, or NaN
            room = 1 - (1 + abs(power)) * step * reciprocal  # for mu^-power to grow
            error = 2 * (abs(mu - y) + step) * slope * step / room
            # The terms cancel, so rounding goes by their size and not the result's.
            error += rows[3, i] * (rows[2, i] + abs(loss))
            error = error if (mu > 0) & (room > 0) else np.nan
            bounds[0, c, i] = loss
            bounds[1, c, i] = loss - error
            bounds[2, c, i] = loss + error
