"""What row weights mean to a likelihood: repeats, precisions or exposures."""

from typing import Any, NamedTuple

import numpy as np

_WHOLE = 1e-6  # the relative rounding, as of float32, that a whole number may carry


class Rows(NamedTuple):
    """A target, and how its rows enter the likelihood.

    Attributes
    ----------
    y : ndarray
    repeats : ndarray
        How many observations each row stands for.
    precision : ndarray
        What each row's variance is divided by. For a Poisson rate, its exposure.
    exposure : ndarray
        What y has been divided by. Densities are those of the totals.
    """

    y: np.ndarray
    repeats: np.ndarray
    precision: np.ndarray
    exposure: np.ndarray

    @property
    def n(self) -> float:
        """The number of observations."""
        return float(self.repeats.sum())

    @property
    def weight(self) -> np.ndarray:
        """The weights of a fit, up to a factor."""
        return self.repeats * self.precision


def read_weights(
    power: float | None, y: np.ndarray, weight: Any = None, exposure: Any = None
) -> Rows:
    """Tell what the weights of a fit are, for a variance ``power`` (None for classes).

    Whole numbers count rows, unless y is the rate of a Poisson or Tweedie model. No
    other weights add to n, and their scale does not matter.
    """
    ones = np.ones(len(y))
    weight = ones if weight is None else np.asarray(weight, dtype=np.float64)
    if exposure is not None and power is not None:
        own = exposure ** (2 - power)
        given = weight / own
        if _is_whole(given):
            return Rows(y, given.round(), own, exposure)
        rows = read_weights(power if power != 1 else None, y, given)
        return Rows(y, rows.repeats, rows.precision * own, exposure)
    is_rate = power is not None and 1 <= power < 2 and not _is_whole(y)
    if (weight == 1).all() or (_is_whole(weight) and not is_rate):
        return Rows(y, weight, ones, ones)
    present = weight > 0
    if power is None or (power == 1 and not (is_rate or _is_whole(y * weight))):
        return Rows(y, weight / weight[present].mean(), ones, ones)
    unit = _one_event(y * weight) if power == 1 else 1.0
    return Rows(y, ones * present, np.where(present, weight / unit, 1), ones)


def _one_event(totals: np.ndarray) -> float:
    """Give what one event adds to ``rate * weight``, as either may be rescaled."""
    least = totals[totals > 0].min(initial=np.inf)
    return float(least) if least < np.inf and _is_whole(totals / least) else 1.0


def _is_whole(values: np.ndarray) -> bool:
    return np.allclose(values, np.round(values), rtol=_WHOLE, atol=0)
