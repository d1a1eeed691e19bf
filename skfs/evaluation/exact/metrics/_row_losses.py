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

    It falls as mu nears y from either side, so its extremes are at the ends or at y.
    """
    mu = np.where(bounds > 0, bounds, np.nan)
    log_y = np.log(np.where(y > 0, y, 1.0))
    if power == 1:
        size = y
        losses = y * (log_y - 1) - y * np.log(mu) + mu
    elif power == 2:
        size = np.ones_like(y)
        losses = np.log(mu) + y / mu - (log_y + 1)
    else:
        own = np.maximum(y, 0) ** (2 - power)
        size = own * (1 + 1 / abs(1 - power) + 1 / abs(2 - power))
        losses = mu ** (1 - power) * (mu / (2 - power) - y / (1 - power))
        losses += own / ((1 - power) * (2 - power))
    losses *= 2
    low = np.minimum(losses[1], losses[2])
    low[(bounds[1] <= y) & (y <= bounds[2])] = 0
    high = np.maximum(losses[1], losses[2])
    # The terms cancel, so rounding goes by their size and not by the result's.
    rounding = _DEVIANCE_ROUNDINGS * eps * (1 + np.abs(log_y)) * (size + np.abs(high))
    if power > 0:
        rounding = rounding + np.where(y > 0 if power >= 2 else y >= 0, 0, np.nan)
    losses[1], losses[2] = low - rounding, high + rounding
    return losses
