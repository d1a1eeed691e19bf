"""Beliefs: class probabilities, or one standardised prediction."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from .._pickling import record


@record("format 1 classification")
@dataclass
class Classification:
    classes: np.ndarray
    prior: np.ndarray
    stakes: np.ndarray  # the class weights

    error_costs = abstain_cost = min_recall = None
    loss_unit = 1

    @property
    def class_weights(self) -> np.ndarray:
        return self.stakes

    emphasis = class_weights

    @property
    def has_stakes(self) -> bool:
        return bool((self.stakes != 1).any())

    def losses(self, y: np.ndarray, prediction: np.ndarray, abstained: Any) -> Any:
        stakes = np.where(self.truth(y).any(axis=1), self.truth(y) @ self.stakes, 1)
        return stakes * (prediction != y)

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


@record("format 1 regression")
@dataclass
class Regression:
    center: float
    scale: float
    prior: np.ndarray

    has_stakes = False

    @property
    def loss_unit(self) -> float:
        return self.scale**2

    def losses(self, y: np.ndarray, prediction: np.ndarray, abstained: Any) -> Any:
        return (prediction - y) ** 2

    def truth(self, y: np.ndarray) -> np.ndarray:
        return (np.asarray(y, dtype=float).reshape(-1, 1) - self.center) / self.scale

    def output(self, model: Any, table: Any, floor: float) -> np.ndarray:
        return self.truth(model.predict(table))

    def belief(
        self, output: np.ndarray, sizes: np.ndarray, calibration: np.ndarray | None
    ) -> np.ndarray:
        return output

    def risk(self, belief: np.ndarray) -> np.ndarray:
        return np.full(len(belief), 0.3)

    def stake(self, belief: np.ndarray) -> np.ndarray:
        return np.ones(len(belief))

    def summary(self, belief: np.ndarray) -> np.ndarray:
        return np.clip(belief, -5, 5)

    def prediction(self, belief: np.ndarray) -> np.ndarray:
        return belief[:, 0] * self.scale + self.center

    def unscaled(self, deviations: np.ndarray) -> np.ndarray:
        return deviations[:, 0] * self.scale

    def proba(self, belief: np.ndarray) -> np.ndarray | None:
        return None


Task = Classification | Regression


def _size_terms(sizes: np.ndarray) -> np.ndarray:
    centred = np.log(np.clip(sizes, 1, 40) / 4)
    return np.column_stack([np.ones(len(sizes)), centred, centred**2 / 2])
