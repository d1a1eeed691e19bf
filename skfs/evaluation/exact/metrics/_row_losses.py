"""Bounds on each row's loss in regression, from bounds on its prediction.

``bounds`` stacks the estimate, the low end and the high end, and so do the losses.
A loss is NaN where the scorer could refuse the target or the prediction.
"""

import numpy as np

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
    mu, log_y = bounds[0], np.log(np.where(y > 0, y, 1.0))
    reciprocal = 1 / mu
    size: np.ndarray | int
    if power == 1:
        half, slope, size = mu - y * np.log(mu) + y * (log_y - 1), reciprocal, y
    elif power == 2:
        half, slope, size = np.log(mu) + y * reciprocal - (log_y + 1), reciprocal**2, 1
    else:
        curve, size = mu ** (1 - power), np.maximum(y, 0) ** (2 - power)
        half = curve * (mu / (2 - power) - y / (1 - power))
        half += size / ((1 - power) * (2 - power))
        slope = curve * reciprocal
        size *= 1 + 1 / abs(1 - power) + 1 / abs(2 - power)
    loss, step = 2 * half, np.maximum(bounds[2] - mu, mu - bounds[1])
    room = 1 - (1 + abs(power)) * step * reciprocal  # for mu^-power to grow
    error = 2 * (np.abs(mu - y) + step) * slope * step / room
    # The terms cancel, so rounding goes by their size and not the result's.
    error += _DEVIANCE_ROUNDINGS * eps * (1 + np.abs(log_y)) * (size + np.abs(loss))
    refused = y <= 0 if power >= 2 else (y < 0) & (power > 0)
    error[~((mu > 0) & (room > 0)) | refused] = np.nan
    return np.stack([loss, loss - error, loss + error])
