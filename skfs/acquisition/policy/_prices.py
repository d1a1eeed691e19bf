"""What each row may buy next, and what that would cost it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...features import FeatureLayout, within_budget
from ...storage import record
from ..data import Requirements
from ._states import States

# Sums in mean prices that differ by less than this are equal.
SLACK = 1e-6


class Options(NamedTuple):
    """What rows may buy next. Amounts are in mean prices."""

    allowed: np.ndarray  # (n, n_actions)
    costs: np.ndarray  # (n, n_actions), or (1, n_actions) if all rows pay alike
    left: np.ndarray  # (n,)

    def take(self, which: np.ndarray) -> "Options":
        costs = self.costs if len(self.costs) == 1 else self.costs[which]
        return Options(self.allowed[which], costs, self.left[which])

    @property
    def divisors(self) -> np.ndarray:
        """The costs, for dividing gains by."""
        return np.maximum(self.costs, 1e-4).astype(np.float32)


@record("acquisition.Prices")
@dataclass(frozen=True, eq=False)
class Prices:
    """The cost of each action, on a scale that does not depend on the currency.

    An action buys a group together with the prerequisites that it still lacks, so a
    useless first step is judged by what it leads to.

    Attributes
    ----------
    actions : ndarray of int
        The groups that the policy chooses among.
    unit : float
        The mean price.
    allowances : ndarray
        The further sums that Q-values plan to spend after an action, from 0 up.
    """

    layout: FeatureLayout
    requirements: Requirements
    actions: np.ndarray
    unit: float
    allowances: np.ndarray

    @classmethod
    def of(
        cls,
        layout: FeatureLayout,
        requirements: Requirements,
        actions: np.ndarray,
        n_allowances: int = 0,
    ) -> "Prices":
        prices = cls(layout, requirements, actions, 1.0, np.zeros(1))
        if not len(actions):
            return prices
        prices = replace(prices, unit=float(prices.alone.mean()) or 1.0)
        return replace(prices, allowances=prices._allowances(n_allowances))

    @cached_property
    def alone(self) -> np.ndarray:
        """Each action's price as a first purchase, in the user's units."""
        masks = np.zeros((len(self.actions), self.layout.n_groups), dtype=bool)
        for mask, group in zip(masks, self.actions, strict=True):
            mask[self.requirements.with_prerequisites([group])] = True
        masks[:, list(self.layout.fixed)] = False
        return self.layout.cost_of_masks(masks)

    def scaled(self, amounts: Any) -> np.ndarray:
        # Rounding makes a change of currency exact.
        return np.rint(np.divide(amounts, self.unit) * 1e9) / 1e9

    def costs(self, states: States) -> tuple[np.ndarray, np.ndarray]:
        """Give what each action would cost, and whether it is still to be had."""
        layout, actions = self.layout, self.actions
        open_, costs = ~states.asked[:, actions], layout.costs[None, actions]
        for shared in layout.shared_costs:
            members = list(shared.groups)
            unpaid = ~(states.when[:, members] > 0).any(axis=1, keepdims=True)
            costs = costs + shared.amount * (unpaid & np.isin(actions, members))
        if self.requirements.direct:
            costs = np.array(np.broadcast_to(costs, open_.shape))
            held, bought = states.held, states.when > 0
            for at in np.flatnonzero(np.isin(actions, list(self.requirements.direct))):
                unmet = self.requirements.unmet(held, actions[at])
                if unmet.any():
                    open_[:, at] &= ~(unmet & states.asked).any(axis=1)
                    rows = unmet.any(axis=1)
                    after = bought[rows] | unmet[rows]
                    after[:, actions[at]] = True
                    costs[rows, at] = layout.cost_of_masks(after) - states.spent[rows]
        return costs, open_

    def options(self, states: States, *, limited: bool = True) -> Options:
        """Give the actions that are open and, if ``limited``, within the budget."""
        costs, allowed = self.costs(states)
        if limited and np.isfinite(states.budget).any():
            totals = states.spent[:, None] + costs
            allowed &= within_budget(totals, states.budget[:, None])
        left = self.scaled(states.budget - states.spent)
        return Options(allowed, self.scaled(costs), left)

    def _allowances(self, count: int) -> np.ndarray:
        """Pick sums that purchases can add up to exactly, so that little is lost."""
        first = self.scaled(self.alone)
        prices = np.union1d(first, self.scaled(self.layout.costs[self.actions]))
        prices = prices[prices > 0]
        if not count or not len(prices):
            return np.zeros(1)
        sums = np.unique(np.round(np.outer(prices, [1, 2, 3, 4]), 7))
        sums = sums[: np.searchsorted(sums, first.sum() - prices[0] - SLACK) + 1]
        if len(sums) > count:
            top = min(sums[-1], max(4, 2 * prices[-1]))
            wanted = np.geomspace(max(sums[0], top / 100), top, count)
            nearest = np.abs(sums[:, None] - wanted).round(6).argmin(axis=0)
            sums = sums[np.unique(nearest)]
        return np.append(0.0, sums)
