"""From the limits to a rule and a threshold."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...acquisition.policy import Limits
from .._pickling import record


@record("format 1 plan")
class Plan(NamedTuple):
    """All that a run needs to know about the limits."""

    rule: str
    urge: str
    threshold: float
    budget: float
    confidence: float
    class_bias: None = None


@record("format 1 tariff")
@dataclass
class Tariff:
    """What each threshold on the urge cost and earned on held-out rows.

    Amounts are in units of ``unit``, the mean price.

    Attributes
    ----------
    rules : dict
        The rule to follow when a budget near each key is what binds.
    thresholds : ndarray of shape (n_points,)
        From buying nothing to buying most.
    merits, outlays : ndarray of shape (n_points,)
        The held-out accuracy (or negative squared error) and mean cost.
    caps : ndarray of shape (n_caps,)
        Budgets, the last one infinite.
    costs : ndarray of shape (n_caps, n_points)
        The mean cost to expect on new rows, counting each row's up to the cap.
    cheapest_good, last_helpful : int
        The first point within a standard error of the best score, and the one
        beyond which nothing measurable is gained.
    """

    unit: float
    rule: str
    urge: str
    rules: dict[float, str]
    thresholds: np.ndarray
    merits: np.ndarray
    outlays: np.ndarray
    caps: np.ndarray
    costs: np.ndarray
    cheapest_good: int
    last_helpful: int

    measured = True

    def plan(self, limits: Limits) -> Plan:
        budget = round(limits.budget / self.unit, 9)
        point = self._point(limits, budget)
        threshold = -np.inf if point is None else self.thresholds[point]
        uncapped = self.costs[-1, -1 if point is None else point]
        rule = self.rule
        if self.rules and self._budget_binds(limits, budget, uncapped):
            rule = self.rules[min(self.rules, key=lambda near: abs(near - budget))]
        return Plan(rule, self.urge, threshold, limits.budget, limits.confidence)

    def mean_budgets(self, budget: float) -> np.ndarray:
        """Give mean costs that can be met, from 0 to a little past what helps."""
        costs = self.costs[np.searchsorted(self.caps, round(budget / self.unit, 9))]
        top = 1.25 * costs[max(self.last_helpful, min(1, len(costs) - 1))]
        wanted = top * np.linspace(0, 1, 16) ** 2
        points = np.minimum(np.searchsorted(costs, wanted), len(costs) - 1)
        return np.unique(np.minimum(costs[points] * self.unit, budget))

    def _budget_binds(self, limits: Limits, budget: float, uncapped: float) -> bool:
        if budget > 1.5 * max(self.rules):
            return False
        # The mean costs were measured with the main rule, so a mean budget keeps it.
        if limits.mean_budget < limits.budget:
            return False
        return limits.reward in (None, np.inf) or budget <= 1.5 * uncapped

    def _point(self, limits: Limits, budget: float) -> int | None:
        """Give the tightest limit's point; None leaves the stop to the others."""
        points: list[int] = []
        if limits.mean_budget < limits.budget:
            costs = self.costs[np.searchsorted(self.caps, budget)]
            mean_budget = round(limits.mean_budget / self.unit, 9)
            points.append(int(np.count_nonzero(costs <= mean_budget + 1e-8)) - 1)
        if limits.reward == np.inf:
            points.append(self.last_helpful)
        elif limits.reward is not None:
            net = round(limits.reward / self.unit, 9) * self.merits - self.outlays
            points.append(int(net[: self.last_helpful + 1].argmax()))
        if points or limits.confidence < np.inf:
            return min(points, default=None)
        return self.cheapest_good if limits.budget == np.inf else self.last_helpful
