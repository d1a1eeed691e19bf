"""What is known about rows part-way through their purchases, and what more costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..features import FeatureLayout, within_budget

GIVEN = -1
MAX_ALLOWANCES = 6


@dataclass
class States:
    """A batch of rows, each with some groups in hand.

    Attributes
    ----------
    rows : ndarray of shape (n,)
        Where each row's cells are.
    when : ndarray of shape (n, n_groups)
        1 for the first group bought, and so on; ``GIVEN`` if it came free at the
        start; 0 if it is not held.
    asked : ndarray of shape (n, n_groups)
        Held, or requested in vain.
    spent : ndarray of shape (n,)
    belief : ndarray of shape (n, n_outputs)
    """

    rows: np.ndarray
    when: np.ndarray
    asked: np.ndarray
    spent: np.ndarray
    belief: np.ndarray

    @classmethod
    def empty(cls, rows: np.ndarray, n_groups: int, prior: np.ndarray) -> "States":
        when = np.zeros((len(rows), n_groups), dtype=np.int16)
        belief = np.tile(prior, (len(rows), 1))
        return cls(rows, when, when != 0, np.zeros(len(rows)), belief)

    @classmethod
    def join(cls, batches: Sequence["States"]) -> "States":
        fields = zip(*(vars(batch).values() for batch in batches), strict=True)
        return cls(*map(np.concatenate, fields))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Any) -> "States":
        return States(*(field[which] for field in vars(self).values()))

    @property
    def held(self) -> np.ndarray:
        return self.when != 0

    def buy(self, which: np.ndarray, groups: Any, layout: FeatureLayout) -> None:
        """Record purchases. Beliefs are the caller's to bring up to date."""
        steps = np.maximum(self.when[which].max(axis=1), 0) + 1
        self.when[which, groups] = steps
        self.asked[which, groups] = True
        self.spent[which] = layout.cost_of_masks(self.when[which] > 0)


class Options(NamedTuple):
    """What rows may buy next. Amounts are in units of the mean price."""

    allowed: np.ndarray  # (n, n_actions)
    costs: np.ndarray  # (n, n_actions), or (1, n_actions) if all rows pay alike
    left: np.ndarray  # (n,)

    def take(self, which: np.ndarray) -> "Options":
        costs = self.costs if len(self.costs) == 1 else self.costs[which]
        return Options(self.allowed[which], costs, self.left[which])


class Prices:
    """The cost of each action, on a scale that does not depend on the currency.

    Attributes
    ----------
    actions : ndarray of int
        The groups that the policy chooses among.
    allowances : ndarray
        The further sums that Q-values plan to spend after an action, from 0 up.
    """

    def __init__(self, layout: FeatureLayout, actions: np.ndarray, plans: bool):
        self.layout, self.actions = layout, actions
        first = self._costs(np.zeros((1, layout.n_groups), dtype=bool))[0]
        self.unit = float(first.mean()) if len(first) else 1.0
        self.first = self.scaled(first)
        self.allowances = self._allowances() if plans and len(first) else np.zeros(1)

    def scaled(self, amounts: Any) -> np.ndarray:
        # Rounding makes a change of currency exact.
        return np.round(np.divide(amounts, self.unit), 9)

    def options(self, states: States, budget: Any) -> Options:
        costs = self._costs(states.when > 0)
        allowed = ~states.asked[:, self.actions]
        if np.isfinite(budget).any():
            totals = states.spent[:, None] + costs
            allowed &= within_budget(totals, np.reshape(budget, (-1, 1)))
        return Options(allowed, self.scaled(costs), self.scaled(budget - states.spent))

    def _costs(self, bought: np.ndarray) -> np.ndarray:
        costs = self.layout.costs[None, self.actions]
        for shared in self.layout.shared_costs:
            members = list(shared.groups)
            unpaid = ~bought[:, members].any(axis=1, keepdims=True)
            costs = costs + shared.amount * (unpaid & np.isin(self.actions, members))
        return costs

    def _allowances(self) -> np.ndarray:
        """Pick sums that purchases can add up to exactly, so that little is lost."""
        prices = np.union1d(self.first, self.scaled(self.layout.costs[self.actions]))
        prices = prices[prices > 0]
        sums = np.unique(np.round(np.outer(prices, [1, 2, 3, 4]), 7))
        sums = sums[: np.searchsorted(sums, self.first.sum() - prices[0] - 1e-6) + 1]
        if len(sums) > MAX_ALLOWANCES:
            top = min(sums[-1], max(4, 2 * prices[-1]))
            wanted = np.geomspace(max(sums[0], top / 100), top, MAX_ALLOWANCES)
            nearest = np.abs(sums[:, None] - wanted).round(6).argmin(axis=0)
            sums = sums[np.unique(nearest)]
        return np.append(0.0, sums)
