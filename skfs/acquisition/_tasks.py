"""What differs between classification and regression.

A *belief* is a row of class probabilities, or one standardised prediction. Both
are judged by squared distance to the truth, so everything else is shared.
"""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax


class Classification:
    """Beliefs over classes, tilted by ``stakes``, the class weights."""

    def __init__(self, classes: np.ndarray, prior: np.ndarray, stakes: np.ndarray):
        self.classes = classes
        self.prior = prior
        self.stakes = stakes

    def truth(self, y: np.ndarray) -> np.ndarray:
        """Give the belief that a perfect model would have."""
        return (y[:, None] == self.classes).astype(np.float32)

    def output(self, model: Any, table: Any, floor: float) -> np.ndarray:
        """Give a model's answer on a log scale, as well as it can give one."""
        if hasattr(model, "predict_proba"):
            return self.log_proba(model.predict_proba(table), model.classes_, floor)
        pairwise = getattr(model, "decision_function_shape", None) == "ovo"
        if not hasattr(model, "decision_function") or pairwise:
            return 2.0 * self.truth(np.asarray(model.predict(table)))
        scores = np.asarray(model.decision_function(table))
        if scores.ndim == 1:
            scores = np.column_stack([-scores, scores])
        return self.log_proba(softmax(scores, axis=1), model.classes_, 1e-300)

    def log_proba(self, proba: Any, classes: Any, floor: float) -> np.ndarray:
        """Take logs, giving a place to classes that the model never met."""
        full = np.zeros((len(proba), len(self.classes)))
        full[:, (np.asarray(classes)[:, None] == self.classes).argmax(axis=1)] = proba
        return np.log(np.nan_to_num(full) + floor)

    def belief(
        self, output: np.ndarray, sizes: np.ndarray, calibration: np.ndarray | None
    ) -> np.ndarray:
        if calibration is not None:
            output = output * np.exp(_size_terms(sizes) @ calibration)[:, None]
        return softmax(output, axis=1)

    def calibrate(
        self, output: np.ndarray, sizes: np.ndarray, truth: np.ndarray
    ) -> np.ndarray:
        """Fit a temperature that varies with the number of features held."""
        terms = _size_terms(sizes)
        ridge = np.array([0.002, 0.004, 0.008])

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            scaled = output * np.exp(terms @ weights)[:, None]
            logs = log_softmax(scaled, axis=1)
            slope = ((np.exp(logs) - truth) * scaled).sum(axis=1) @ terms
            return (
                ridge @ weights**2 - (logs * truth).sum() / len(truth),
                2 * ridge * weights + slope / len(truth),
            )

        bounds = [(-4, 2), (-1, 1), (-1, 1)]
        return minimize(loss, np.zeros(3), jac=True, bounds=bounds).x

    def merit(self, belief: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """Give what ``reward`` is paid for: 1 for a right answer."""
        return truth[np.arange(len(truth)), belief.argmax(axis=1)].astype(float)

    def risk(self, belief: np.ndarray) -> np.ndarray:
        """Give about the most that any purchase can be expected to gain."""
        return 1.01 - np.einsum("ij,ij->i", belief, belief)

    def stake(self, belief: np.ndarray) -> np.ndarray:
        """Give the class weight to be expected of rows with these beliefs."""
        return 1 / (belief @ (1 / np.maximum(self.stakes, 1e-6)))

    def summary(self, belief: np.ndarray) -> np.ndarray:
        """Give the belief as inputs for the policy."""
        doubt = np.log(1.001 - belief.max(axis=1, keepdims=True))
        return np.hstack([2 * (belief - self.prior), 1 + doubt / 2])

    def prediction(self, belief: np.ndarray) -> np.ndarray:
        return self.classes[belief.argmax(axis=1)]

    def proba(self, belief: np.ndarray) -> np.ndarray | None:
        return belief


class Regression:
    """Beliefs as predictions, in standard deviations from the mean."""

    def __init__(self, center: float, scale: float) -> None:
        self.center = center
        self.scale = scale
        self.prior = np.zeros(1)

    def truth(self, y: np.ndarray) -> np.ndarray:
        return (np.asarray(y, dtype=float).reshape(-1, 1) - self.center) / self.scale

    def output(self, model: Any, table: Any, floor: float) -> np.ndarray:
        return self.truth(model.predict(table))

    def belief(
        self, output: np.ndarray, sizes: np.ndarray, calibration: np.ndarray | None
    ) -> np.ndarray:
        return output

    def merit(self, belief: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """Give what ``reward`` is paid for: less squared error, in y's units."""
        return -squared_distance(belief, truth) * self.scale**2

    def risk(self, belief: np.ndarray) -> np.ndarray:
        return np.full(len(belief), 0.3)

    def stake(self, belief: np.ndarray) -> np.ndarray:
        return np.ones(len(belief))

    def summary(self, belief: np.ndarray) -> np.ndarray:
        return np.clip(belief, -5, 5)

    def prediction(self, belief: np.ndarray) -> np.ndarray:
        return belief[:, 0] * self.scale + self.center

    def proba(self, belief: np.ndarray) -> np.ndarray | None:
        return None


Task = Classification | Regression


def squared_distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Give the Brier loss of probabilities, or the squared error of predictions."""
    difference = first - second
    return np.einsum("ij,ij->i", difference, difference)


def _size_terms(sizes: np.ndarray) -> np.ndarray:
    centred = np.log(np.clip(sizes, 1, 40) / 4)
    return np.column_stack([np.ones(len(sizes)), centred, centred**2 / 2])
