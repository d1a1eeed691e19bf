"""What a leaf answers, and what its errors cost.

Each row has a few *amounts*, and a leaf is known by their sums. A row's loss at a leaf
is linear in its amounts: ``amounts @ rates(sums)``.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from .._stakes import class_codes
from ._schema import plain


@dataclass(frozen=True)
class Decisions:
    """Classes. A row's amounts are its probabilities.

    Attributes
    ----------
    losses : ndarray of shape (n_classes, n_answers)
        By true class and answer. An answer past the classes hands the row over.
    emphasis : ndarray of shape (n_classes,)
        How much a mistake on each class matters.
    ranks : bool
        Whether the probabilities are judged, by Brier's score, and not the decisions.
    """

    classes: np.ndarray
    class_weights: np.ndarray
    losses: np.ndarray
    emphasis: np.ndarray
    ranks: bool

    def amounts(self, y: np.ndarray) -> np.ndarray:
        return np.eye(len(self.classes))[class_codes(y, self.classes)]

    def believed(self, result: Any) -> np.ndarray:
        """Give the amounts that a policy expects, without the tilt of class weights."""
        proba = (result.proba + 1e-12) / np.maximum(self.class_weights, 1e-6)
        return proba / proba.sum(axis=1, keepdims=True)

    def rates(self, sums: np.ndarray) -> np.ndarray:
        if not self.ranks:
            return self.losses[:, (sums @ self.losses).argmin()]
        tilted = sums * self.emphasis / (sums @ self.emphasis)
        return self.emphasis * (1 + tilted @ tilted - 2 * tilted) / 2

    def luck(self, errors: float, n_rows: int) -> float:
        """Give what a leaf can gain by chance, where the policy loses ``errors``.

        It may single out one costly row, or follow the noise in the count of many.
        """
        worst = self.emphasis.max() if self.ranks else self.losses.max()
        return float(max(worst, 0.125 * np.sqrt(worst * errors)))

    def floors(self, amounts: np.ndarray) -> np.ndarray:
        """Give each row's loss in a leaf of its own."""
        if not self.ranks:
            return (amounts @ self.losses).min(axis=1)
        tilted = amounts * self.emphasis
        return (tilted.sum(axis=1) - (tilted**2).sum(axis=1) / tilted.sum(axis=1)) / 2

    def targets(self, amounts: np.ndarray) -> np.ndarray:
        """Give a weight and weighted targets, whose squared error guides the cuts."""
        tilted = amounts * self.emphasis
        return np.column_stack([tilted.sum(axis=1), tilted])

    def answer(self, sums: np.ndarray) -> dict[str, Any]:
        expected, size = sums @ self.losses, len(self.classes)
        proba = sums * self.class_weights
        return {
            "prediction": plain(self.classes[expected[:size].argmin()]),
            "abstained": bool(expected.argmin() == size),
            "proba": (proba / proba.sum()).tolist(),
        }


@dataclass(frozen=True)
class Means:
    """Regression. A row's amounts are 1, its standardised targets and their squares."""

    center: Any
    scale: Any

    def amounts(self, y: np.ndarray, std: Any = 0.0) -> np.ndarray:
        targets = (y - self.center) / self.scale
        squares = targets**2 + (std / self.scale) ** 2
        return np.column_stack([np.ones(len(y)), targets, squares])

    def believed(self, result: Any) -> np.ndarray:
        std = 0.0 if result.std is None else np.nan_to_num(result.std)
        return self.amounts(result.prediction, std)

    def rates(self, sums: np.ndarray) -> np.ndarray:
        mean = np.split(sums[1:], 2)[0] / sums[0]
        return np.concatenate([[mean @ mean], -2 * mean, np.ones(len(mean))]) / len(
            mean
        )

    def luck(self, errors: float, n_rows: int) -> float:
        """The best of many cuts explains about this much of pure noise."""
        return 4 * errors / n_rows

    def floors(self, amounts: np.ndarray) -> np.ndarray:
        targets, squares = np.split(amounts[:, 1:], 2, axis=1)
        return (squares - targets**2).mean(axis=1)

    def targets(self, amounts: np.ndarray) -> np.ndarray:
        return amounts[:, : 1 + np.size(self.center)]

    def answer(self, sums: np.ndarray) -> dict[str, Any]:
        mean, square = (sums[1:] / sums[0]).reshape(2, *np.shape(self.center))
        return {
            "prediction": (mean * self.scale + self.center).tolist(),
            "std": (np.sqrt(np.maximum(square - mean**2, 0)) * self.scale).tolist(),
        }


Objective = Decisions | Means


def objective_of(policy: Any) -> tuple[Objective, float | None]:
    """Give the tree's loss, and what a unit of it is worth, if errors have a price."""
    task, limits = policy._agent.task, policy._limits()
    worth = None if limits.reward == np.inf else limits.reward
    if not is_classifier(policy):
        return Means(task.center, task.scale), worth and worth * task.loss_unit
    size, weights = len(task.classes), task.class_weights
    if task.error_costs is not None:
        losses = task.error_costs
        if task.abstain_cost is not None:
            losses = np.column_stack([losses, np.full(size, task.abstain_cost)])
        return Decisions(task.classes, weights, losses, task.emphasis, False), worth
    misses = weights * np.array(policy._agent.plan(limits).class_bias or 1.0)
    losses = misses[:, None] * (1 - np.eye(size))
    decides = worth is not None or task.min_recall is not None
    ranks = not decides and policy.scoring not in (None, "accuracy")
    emphasis = np.maximum(misses * (task.emphasis if ranks else 1), 1e-6)
    return Decisions(task.classes, weights, losses, emphasis, ranks), worth
