"""Choosing among the grown trees, and placing the chosen one's thresholds."""

from dataclasses import dataclass

import numpy as np

from ._objective import Objective
from ._rows import Node, Rows, Split
from ._splits import Test

# Rounding one threshold may cost this part of what a leaf must save.
ROUNDING_LOSS = 0.3


@dataclass(frozen=True)
class Pruner:
    """Minimises errors, plus ``price`` times the spend, plus ``leaf_cost`` a leaf."""

    data: Rows
    objective: Objective
    price: float
    leaf_cost: float
    max_leaves: int

    def best_tree(self, grown: Node) -> Node:
        tree = self._best_by_size(grown)[-1][2]
        for tolerance in 0, 0, ROUNDING_LOSS * self.leaf_cost:
            tree = self._tuned(tree, grown.asked, self.data.all, tolerance)
        return self._best_by_size(tree)[-1][2]

    def _best_by_size(self, node: Node) -> list[tuple[int, float, Node]]:
        """Give the leaves, total and root of each tree that beats all smaller ones."""
        errors = node.sums @ self.objective.rates(node.sums)
        found = [
            (1, errors + self.price * node.spend + self.leaf_cost, node.with_splits())
        ]
        joined = [
            (size + more, total + other, test, left, right)
            for test, yes, no in node.splits
            for rights in [self._best_by_size(no)]
            for size, total, left in self._best_by_size(yes)
            for more, other, right in rights
            if size + more <= self.max_leaves
        ]
        for size, total, test, left, right in sorted(joined, key=lambda tree: tree[:2]):
            if total < found[-1][1]:
                found.append((size, total, node.with_splits(Split(test, left, right))))
        return found

    def _tuned(
        self, node: Node, asked: np.ndarray, rows: np.ndarray, tolerance: float
    ) -> Node:
        """Move each threshold to where it serves the branches under it best."""
        tuned = self.data.node(asked, rows)
        if not node.splits:
            return tuned
        ((test, yes, no),) = node.splits
        total = self._totals(node, rows).sum()
        for kept, dropped in (yes, no), (no, yes):  # one branch may serve all the rows
            saved = self.leaf_cost * len(list(dropped.leaves()))
            if self._totals(kept, rows).sum() < total + saved:
                return self._tuned(kept, asked, rows, tolerance)
        if test.operator in ("<=", ">"):
            known = rows[~np.isnan(self.data.values[rows, test.column])]
            below, above = (yes, no) if test.operator == "<=" else (no, yes)
            excess = self._totals(below, known) - self._totals(above, known)
            values = self.data.values[known, test.column]
            test = _placed(test, values, excess, tolerance)
        passes = self.data.passes(test, rows)
        if passes.all() or not passes.any():
            return tuned
        asked = asked | self.data.needs[test.column]
        yes = self._tuned(yes, asked, rows[passes], tolerance)
        no = self._tuned(no, asked, rows[~passes], tolerance)
        return tuned.with_splits(Split(test, yes, no))

    def _totals(self, node: Node, rows: np.ndarray) -> np.ndarray:
        """Give each row's spend plus errors if it is sent to this node."""
        if not node.splits:
            errors = self.data.amounts[rows] @ self.objective.rates(node.sums)
            return errors + self.price * self.data.spends(node.asked, rows)
        ((test, yes, no),) = node.splits
        passes, totals = self.data.passes(test, rows), np.empty(len(rows))
        totals[passes] = self._totals(yes, rows[passes])
        totals[~passes] = self._totals(no, rows[~passes])
        return totals


def _placed(
    test: Test, values: np.ndarray, excess: np.ndarray, tolerance: float
) -> Test:
    """Give the roundest threshold within ``tolerance`` of the best.

    ``excess`` is what each row loses by falling below the threshold.
    """
    levels, at = np.unique(values, return_inverse=True)
    if len(levels) < 2:
        return test
    totals = np.bincount(at, excess).cumsum()[:-1]
    best = int(totals.argmin())
    worse = np.flatnonzero(totals > totals[best] + tolerance)
    low = worse[worse < best].max(initial=-1) + 1
    high = worse[worse > best].min(initial=len(totals))
    return test._replace(value=roundest(levels[low], levels[high]))


def roundest(low: float, high: float) -> float:
    """Give the number in [low, high) with the fewest digits, nearest to the middle."""
    if low <= 0 < high:
        return 0.0
    middle, top = low / 2 + high / 2, int(np.log10(max(abs(low), abs(high))))
    for digits in range(-top - 1, -top + 16):
        for near in middle, low:  # the middle may round onto the end that is left out
            if low <= (number := round(float(near), digits)) < high:
                return number
    return float(low)
