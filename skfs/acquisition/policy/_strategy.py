"""A policy, with what held-out rows showed of it."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...features import FeatureLayout
from ...storage import record
from ._cost_curve import mean_costs
from ._limits import KINDS, Limits, Plan
from ._policy import Policy
from ._rule import GUIDED
from ._simulator import Simulator
from ._states import DONE
from ._trace import Trace, trace


@record("acquisition.Paths")
class Paths(NamedTuple):
    """What some held-out rows bought and believed, without their cells."""

    trace: Trace
    weights: np.ndarray
    codes: Any = None  # their classes


@record("acquisition.Strategy")
@dataclass(frozen=True, eq=False)
class Strategy:
    """One entrant in the contest: the learned policy, or a simple rival.

    Attributes
    ----------
    name : {"learned", "cascade", "fixed_subset", "budget"}
        The last is made for one hard budget, and has no stop.
    curve : CostCurve
        None if nothing is for sale.
    paths, recall_paths : Paths
        For the purchases to expect, and for the decision under ``min_recall``.
    serves : tuple of str
        The kinds of limit under which it competes; see ``Limits.kind``.
    scores : ndarray of shape (n_points,)
        Its held-out score at each point of the curve.
    budgets, budget_scores : ndarray of shape (n_budgets,)
        Hard budgets in mean prices, rising from 0, and its score from each one on.
    margin : float
        The lead in merit that it must have. The scores are already less their own.
    """

    name: str
    policy: Policy
    curve: Any
    paths: Paths
    recall_paths: Paths | None = None
    serves: tuple[str, ...] = KINDS
    scores: Any = None
    budgets: Any = None
    budget_scores: Any = None
    margin: float = 0.0

    def plan(self, position: int, limits: Limits) -> Plan:
        point = None if self.curve is None else self.curve.point(limits)
        threshold = -np.inf if point is None else float(self.curve.thresholds[point])
        plan = Plan(position, threshold, limits.budget, limits.confidence)
        if self.recall_paths is None:
            return plan
        path, weights, codes = self.recall_paths
        beliefs, _ = path.at(path.steps(threshold, plan.budget, plan.confidence))
        bias = self.policy.task.class_bias(beliefs, codes, weights)
        return plan._replace(class_bias=bias)

    def mean_cost(self, limits: Limits) -> float:
        """Give the mean cost to expect, in the user's units."""
        costs = self.curve.costs_under(limits.budget)
        return float(costs[self._point(limits)] * self.curve.unit)

    def worth(self, limits: Limits) -> float:
        """Give the figure by which it is compared with others under these limits."""
        curve, points = self.curve, np.arange(len(self.scores))
        point: Any = self._point(limits)
        if limits.mean_budget < limits.budget:
            # At one threshold the folds' models may have spent more than the final
            # ones will, or less. What counts is what they earned at the same cost.
            point = np.interp(curve.costs[-1, point], curve.outlays, points)
        budget = round(limits.budget / curve.unit, 9)
        capped = self.budget_scores[np.searchsorted(self.budgets, budget, "right") - 1]
        if limits.kind == "budget":
            return float(capped)
        if limits.kind == "auto" or budget >= curve.costs[-1, -1]:
            capped = np.inf
        if limits.kind != "reward":
            return float(min(np.interp(point, points, self.scores), capped))
        # Under a budget too, it earns no more than where its curve has the same score.
        point = min(point, np.argmax(np.append(self.scores, np.inf) >= capped))
        merit, outlay = (
            np.interp(point, points, x) for x in (curve.merits, curve.outlays)
        )
        outlay, margin = min(outlay, budget) * curve.unit, self.margin * (point > 0)
        return float(merit - margin - outlay / max(limits.reward or 0, 1e-200))

    def with_prices(
        self, layout: FeatureLayout, newly_priced: np.ndarray
    ) -> "Strategy":
        policy = self.policy.with_prices(layout, newly_priced)
        paths = _repriced(self.paths, layout)
        recall_paths = self.recall_paths and _repriced(self.recall_paths, layout)
        new = replace(self, policy=policy, paths=paths, recall_paths=recall_paths)
        if self.curve is None:
            return new
        curve = replace(self.curve, unit=policy.prices.unit)
        before, after = (
            (p.scaled(p.alone).tolist(), p.scaled(p.layout.costs[p.actions]).tolist())
            for p in (self.policy.prices, policy.prices)
        )
        if before == after:
            return replace(
                new, policy=replace(policy, ranks=self.policy.ranks), curve=curve
            )
        # The contest was at the old prices. Only Q knows what can stand in for a
        # feature that has become dear, so it takes over.
        if policy.q is not None and not policy.rule.learned:
            policy = replace(policy, rule=GUIDED)
        serves = self.serves if self.name == "learned" else ()
        return replace(
            new, policy=policy, curve=replace(curve, measured=False), serves=serves
        )

    def recalibrated(self, simulator: Simulator) -> "Strategy":
        """Measure the mean costs and the paths on the simulator's rows."""
        if self.name == "budget":
            return self
        old, weights = self.curve, np.ones(len(simulator.available))
        path = trace(simulator, self.policy, np.arange(len(weights)))
        thresholds = np.union1d(old.thresholds, path.thresholds(len(old.thresholds)))
        # A new threshold takes over the held-out figures of the last old one above it.
        above = np.searchsorted(-old.thresholds, -thresholds[::-1], "right") - 1
        first = np.searchsorted(above, [old.cheapest_good, old.last_helpful])
        curve = replace(
            old,
            thresholds=thresholds[::-1],
            merits=old.merits[above],
            outlays=old.outlays[above],
            costs=mean_costs(path, weights, thresholds[::-1], old.caps, old.unit),
            cheapest_good=int(first[0]),
            last_helpful=int(first[1]),
            measured=True,
        )
        kept = np.arange(
            0, len(weights), max(len(weights) // len(self.paths.weights), 1)
        )
        paths = Paths(path.take(kept), weights[kept])
        return replace(self, curve=curve, paths=paths, scores=self.scores[above])

    def _point(self, limits: Limits) -> int:
        point = self.curve.point(limits)
        return len(self.scores) - 1 if point is None else int(point)


def _repriced(paths: Paths, layout: FeatureLayout) -> Paths:
    path = paths.trace
    bought, spent = path.opening > 0, [path.spent[0]]
    for groups in path.groups:
        rows = np.flatnonzero(groups != DONE)
        bought[rows, groups[rows]] = True
        spent.append(layout.cost_of_masks(bought))
    return paths._replace(trace=replace(path, spent=np.array(spent)))
