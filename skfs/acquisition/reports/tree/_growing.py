"""Growing several trees at once, for pruning to choose from.

A greedy tree buys by impurity, and cannot undo a purchase. So near the root, a few
tests that look good for different reasons are each grown out.
"""

import numpy as np

from ._objective import Objective
from ._rows import Node, Rows, Split
from ._splits import Bins, Cuts, Test

# How many tests are grown out at each depth; one from there on.
BREADTH = (4, 3, 2)
# A branch is grown to this many times its share of the leaves.
SLACK = 1.5
# The policy's purchases that a test may be chosen to foretell.
N_IMITATED = 8


class Grower:
    """Grows trees on ``data``.

    ``price`` is the loss that a unit of cost is worth, and ``leaf_cost`` the loss that
    a further leaf must save.
    """

    def __init__(
        self, data: Rows, objective: Objective, price: float, leaf_cost: float
    ) -> None:
        self.data, self.objective = data, objective
        self.price, self.leaf_cost = price, leaf_cost
        self.floors = objective.floors(data.amounts)
        self.root = data.node(np.zeros_like(data.priced), data.all)
        targets, ones = objective.targets(data.amounts), np.ones(len(data.all))
        self.bins = Bins(data.values, data.labelled, targets[:, 0])
        # Squared errors guide the cuts. This scales them to the objective's loss.
        whole = targets.sum(axis=0)
        spread = (np.square(targets[:, 1:]).sum(axis=1) / targets[:, 0]).sum()
        spread -= whole[1:] @ whole[1:] / whole[0]
        unit = max(self._regret(self.root, data.all), 0) / max(spread, 1e-12)
        scaled = targets[:, 1:] * np.sqrt(unit)
        self.answers = np.column_stack([ones, targets[:, 0], scaled])
        # To foretell who buys a feature may save its price for the others.
        at_stake = data.policy_bought.var(axis=0) * data.prices
        groups = np.argsort(-at_stake, kind="stable")[:N_IMITATED]
        bought = data.policy_bought[:, groups] * np.sqrt(price * data.prices[groups])
        self.purchases = np.column_stack([ones, ones, bought])

    def grow(self, node: Node, rows: np.ndarray, n_leaves: int, depth: int = 0) -> Node:
        """Give the node with its splits, each grown to about ``n_leaves``."""
        if n_leaves < 2 or self._regret(node, rows) <= self.leaf_cost:
            return node
        splits, breadth = [], BREADTH[depth] if depth < len(BREADTH) else 1
        for test in self._tests(node, rows, breadth):
            asked = node.asked | self.data.needs[test.column]
            passes = self.data.passes(test, rows)
            parts = rows[passes], rows[~passes]
            sides = [(self.data.node(asked, own), own) for own in parts]
            regrets = np.maximum([self._regret(*side) for side in sides], 1e-300)
            shares = np.rint(SLACK * n_leaves * regrets / regrets.sum()).astype(int)
            shares = np.clip(shares, 2, n_leaves - 1)
            yes = self.grow(*sides[0], shares[0], depth + 1)
            no = self.grow(*sides[1], shares[1], depth + 1)
            splits.append(Split(test, yes, no))
        return node.with_splits(*splits)

    def _regret(self, node: Node, rows: np.ndarray) -> float:
        """Give the most that further tests could save."""
        return node.sums @ self.objective.rates(node.sums) - self.floors[rows].sum()

    def _tests(self, node: Node, rows: np.ndarray, count: int) -> list[Test]:
        data, cuts = self.data, Cuts(self.bins, rows, self.answers)
        costs = data.further_costs(node.asked)
        allowed = np.isfinite(costs)
        costs = self.price * len(rows) * np.where(allowed, costs, 0)
        merits = [(cuts, cuts.gains - costs)]
        if count > 1:
            # The policy's purchases reveal a feature that only tells what to buy next.
            imitating = Cuts(self.bins, rows, self.purchases)
            shares = data.policy_bought[rows].mean(axis=0)
            lacking = data.needs & ~node.asked & data.priced
            unwanted = 1 - np.where(lacking, shares, 1).min(axis=1)
            merits += [
                (imitating, imitating.gains - costs * unwanted),
                (cuts, cuts.gains),
                (cuts, np.where(costs > 0, -np.inf, cuts.gains)),
                (cuts, cuts.gains / (costs + self.leaf_cost)),
            ]
        tests = []
        for source, merit in merits:
            merit = np.where(allowed, merit, -np.inf)
            if merit.max(initial=-np.inf) > -np.inf:
                tests.append(source.best(int(merit.argmax())))
        return list(dict.fromkeys(tests))[:count]
