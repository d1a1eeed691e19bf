"""The losses that a stand-in can learn by.

Each holds a target with a column for each output, and judges raw predictions of that
shape. Rows that are not to count get a weight of 0.
"""

import numpy as np
from scipy.special import expit

_OUTLIER_SHARE = 0.002  # at each end; one wild target must not decide every split
_START_STEPS = 25  # of Newton's method, for the best constant beside an offset


class Loss:
    """Squared error on standardised targets, and the base of the other losses.

    Attributes
    ----------
    values : ndarray of shape (n_rows, n_outputs)
    """

    def __init__(self, values: np.ndarray, offset: np.ndarray | float = 0.0) -> None:
        values = values - offset
        ends = np.quantile(values, [_OUTLIER_SHARE, 1 - _OUTLIER_SHARE], axis=0)
        values = np.where(ends[0] < ends[1], values.clip(*ends), values)
        deviation = values.std(axis=0)
        scale = np.where(deviation > 0, deviation, 1)
        self.values = (values - values.mean(axis=0)) / scale
        self._offset: np.ndarray | float = 0.0

    def start(self, weights: np.ndarray) -> np.ndarray:
        """Give the best raw predictions that use no feature."""
        raw = np.zeros(self.values.shape) + self._offset
        for _ in range(_START_STEPS):
            descent, curvature = self.derivatives(raw, weights)
            step = descent.sum(axis=0) / (curvature.sum(axis=0) + 1e-12)
            raw += step.clip(-1, 1) / (1 + isinstance(self, Softmax))  # it overshoots
            if np.abs(step).max() < 1e-8:
                break
        return raw

    def derivatives(
        self, raw: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give each row's weighted negative gradient, and its weighted curvature."""
        weights = weights[:, None]
        return weights * (self.values - raw), weights

    def total(self, raw: np.ndarray, weights: np.ndarray) -> float:
        """Give the weighted sum of the rows' losses."""
        return float(weights @ ((raw - self.values) ** 2).sum(axis=1))


class Logistic(Loss):
    """Log loss of two classes, from the indicator of one."""

    def __init__(self, values: np.ndarray, offset: np.ndarray | float = 0.0) -> None:
        self.values, self._offset = values, offset

    def _probabilities(self, raw: np.ndarray) -> np.ndarray:
        return expit(raw)

    def derivatives(
        self, raw: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        mean, weights = self._probabilities(raw), weights[:, None]
        return weights * (self.values - mean), weights * mean * (1 - mean)

    def total(self, raw: np.ndarray, weights: np.ndarray) -> float:
        return float(weights @ (np.logaddexp(0, raw) - raw * self.values)[:, 0])


class Softmax(Logistic):
    """Log loss of several classes, from an indicator of each."""

    def _probabilities(self, raw: np.ndarray) -> np.ndarray:
        odds = np.exp(raw)
        return odds / (odds @ np.ones((raw.shape[1], 1)))

    def total(self, raw: np.ndarray, weights: np.ndarray) -> float:
        losses = np.log(np.exp(raw).sum(axis=1)) - (raw * self.values).sum(axis=1)
        return float(weights @ losses)


class Pinball(Loss):
    """The loss of a quantile. At 0.5 it is the absolute error."""

    def __init__(self, values: np.ndarray, quantile: float) -> None:
        values = values - np.median(values, axis=0)
        # The median of the deviations that are not 0, which ties leave usable.
        scale = [
            np.median(np.abs(one[one != 0])) if one.any() else 1 for one in values.T
        ]
        self.values, self._quantile = values / scale, quantile

    def start(self, weights: np.ndarray) -> np.ndarray:
        best = np.quantile(self.values[weights > 0], self._quantile, axis=0)
        return np.tile(best, (len(weights), 1))

    def derivatives(
        self, raw: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        errors, level = self.values - raw, self._quantile
        # The curvature is the errors' density at the quantile. Dividing both
        # derivatives by it keeps Newton's step, and gives the scale of squared error.
        reach = min(level, 1 - level) / 2
        ordered = np.sort(errors[weights > 0], axis=0)
        low = ordered[int((level - reach) * len(ordered))]
        high = ordered[int((level + reach) * len(ordered))]
        sparsity = np.maximum((high - low) / (2 * reach), np.abs(ordered).mean() / 100)
        weights = weights[:, None]
        return weights * (level - 0.5 + np.sign(errors) / 2) * sparsity, weights

    def total(self, raw: np.ndarray, weights: np.ndarray) -> float:
        errors = self.values - raw
        return float(weights @ (errors * (self._quantile - (errors < 0))).sum(axis=1))


class Tweedie(Loss):
    """Half the deviance under a log link: Poisson's at power 1, and gamma's at 2."""

    def __init__(
        self, values: np.ndarray, offset: np.ndarray | float, power: float
    ) -> None:
        self.values, self._power = values / values.mean(axis=0), power
        self._offset = offset - np.log(np.mean(np.exp(offset)))

    def derivatives(
        self, raw: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        curvature = weights[:, None] * np.exp((2 - self._power) * raw)
        return curvature * (self.values * np.exp(-raw) - 1), curvature

    def total(self, raw: np.ndarray, weights: np.ndarray) -> float:
        def integral(exponent: float) -> np.ndarray:
            """Of exp(exponent * t), from the log of the target to the prediction."""
            own = np.log(self.values.clip(1e-12))
            if exponent == 0:
                return raw - own
            return (np.exp(exponent * raw) - np.exp(exponent * own)) / exponent

        losses = integral(2 - self._power) - self.values * integral(1 - self._power)
        return float(weights @ losses.sum(axis=1))


class Cox(Loss):
    """Breslow's partial likelihood, as Poisson's on the events."""

    def __init__(
        self, events: np.ndarray, times: np.ndarray, offset: np.ndarray | float
    ) -> None:
        self.values, self._offset = events[:, None].astype(float), offset
        self._times = np.unique(times, return_inverse=True)[1]

    def start(self, weights: np.ndarray) -> np.ndarray:
        return np.zeros(self.values.shape) + self._offset

    def _at_risk(self, raw: np.ndarray, weights: np.ndarray) -> np.ndarray:
        leaving = np.bincount(self._times, weights * np.exp(raw[:, 0]))
        return np.cumsum(leaving[::-1])[::-1].clip(1e-12)

    def derivatives(
        self, raw: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        events = np.bincount(self._times, weights * self.values[:, 0])
        hazard = np.cumsum(events / self._at_risk(raw, weights))[self._times]
        expected = (weights * hazard)[:, None] * np.exp(raw)
        return weights[:, None] * self.values - expected, expected

    def total(self, raw: np.ndarray, weights: np.ndarray) -> float:
        # Each event against the mean risk of those still there, plus a constant of 1.
        counts = self._at_risk(np.zeros_like(raw), weights)
        mean_risk = (self._at_risk(raw, weights) / counts)[self._times]
        return float(
            (weights * self.values[:, 0]) @ (1 + np.log(mean_risk) - raw[:, 0])
        )
