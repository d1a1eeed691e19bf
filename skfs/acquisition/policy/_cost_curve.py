"""From a budget, a mean budget or a reward to a threshold."""

from dataclasses import dataclass

import numpy as np

from ...storage import record
from ._limits import Limits
from ._trace import Trace


@record("acquisition.CostCurve")
@dataclass(frozen=True, eq=False)
class CostCurve:
    """What each threshold on the continue score cost and earned on held-out rows.

    Amounts are in units of ``unit``, the mean price.

    Attributes
    ----------
    thresholds : ndarray of shape (n_points,)
        From buying nothing to buying most.
    merits, outlays : ndarray of shape (n_points,)
        The task's mean merit, and the mean cost, on held-out rows.
    caps : ndarray of shape (n_caps,)
        Budgets, the last one infinite.
    costs : ndarray of shape (n_caps, n_points)
        The mean cost to expect on new rows, counting each row's up to the cap.
    cheapest_good, last_helpful : int
        The first point that has nearly the best score, and the one beyond which
        nothing measurable is gained.
    measured : bool
        Whether ``costs`` were measured at the present prices.
    """

    unit: float
    thresholds: np.ndarray
    merits: np.ndarray
    outlays: np.ndarray
    caps: np.ndarray
    costs: np.ndarray
    cheapest_good: int
    last_helpful: int
    measured: bool = True

    def costs_under(self, budget: float) -> np.ndarray:
        """Give each point's mean cost where no row may cost more than ``budget``."""
        return self.costs[np.searchsorted(self.caps, round(budget / self.unit, 9))]

    def mean_budgets(self, budget: float) -> np.ndarray:
        """Give up to 16 mean costs that can be met, to a little past what helps."""
        costs = self.costs_under(budget)
        top = 1.25 * costs[max(self.last_helpful, min(1, len(costs) - 1))]
        wanted = top * np.linspace(0, 1, 16) ** 2
        points = np.minimum(np.searchsorted(costs, wanted), len(costs) - 1)
        return np.unique(np.minimum(costs[points] * self.unit, budget))

    def point(self, limits: Limits) -> int | None:
        """Give the tightest limit's point; None leaves the stop to the others."""
        points: list[int] = []
        if limits.mean_budget < limits.budget:
            costs = self.costs_under(limits.budget)
            mean_budget = round(limits.mean_budget / self.unit, 9)
            points.append(int(np.count_nonzero(costs <= mean_budget + 1e-8)) - 1)
        if limits.reward == np.inf:
            points.append(self.last_helpful)
        elif limits.reward is not None:
            net = limits.reward / self.unit * self.merits - self.outlays
            net = net[: self.last_helpful + 1]
            points.append(int(np.argmax(net >= net.max() - 1e-9)))
        if points or limits.confidence < np.inf:
            return min(points, default=None)
        return self.cheapest_good if limits.budget == np.inf else self.last_helpful


def mean_costs(
    path: Trace,
    weights: np.ndarray,
    thresholds: np.ndarray,
    caps: np.ndarray,
    unit: float,
) -> np.ndarray:
    """Give the mean cost in units for each cap and threshold, which must fall."""
    entry = np.searchsorted(-thresholds, -path.scores.ravel().astype(float), "right")
    spent, costs = np.round(path.spent / unit, 9), []
    for cap in caps:
        paid = np.diff(np.minimum(spent, cap), axis=0) * (weights / weights.sum())
        costs.append(
            np.bincount(entry, paid.ravel(), len(thresholds) + 1)[:-1].cumsum()
        )
    return np.round(costs, 9)
