"""Pruning again at other prices, until a tree meets a mean cost and a recall."""

from dataclasses import replace
from typing import Any

import numpy as np

from ....features import within_budget
from ._objective import Objective
from ._pruning import Pruner
from ._rows import Node

# Steps of the search for the price of spending that meets a mean cost.
PRICE_STEPS = 10
# Until a tree meets min_recall, a class's misses are made dearer by this factor.
RECALL_FACTOR, RECALL_STEPS = 1.4, 12


def best_within_limits(
    pruner: Pruner, grown: Node, most: float, wanted: np.ndarray | None
) -> tuple[Node, Objective]:
    """Give a tree that spends at most ``most``, and the objective of its leaves.

    Misses are made dearer, if need be, until each class has its ``wanted`` recall.
    """
    objective: Any = pruner.objective
    tree = _within(pruner, grown, most)
    for _ in range(0 if wanted is None else RECALL_STEPS):
        found = np.zeros(len(tree.sums))
        for leaf in tree.leaves():
            said = (leaf.sums @ objective.losses).argmin()
            found[said] += leaf.sums[said]
        if not (short := found < wanted * tree.sums).any():
            break
        losses = objective.losses * np.where(short, RECALL_FACTOR, 1)[:, None]
        objective = replace(objective, losses=losses)
        tree = _within(replace(pruner, objective=objective), grown, most)
    return tree, objective


def _within(pruner: Pruner, grown: Node, most: float) -> Node:
    """Raise the price of spending, if need be, until the rows spend ``most``."""

    def fits(tree: Node) -> bool:
        return within_budget(sum(leaf.spend for leaf in tree.leaves()), most)

    def errors(tree: Node) -> float:
        rates = pruner.objective.rates
        return sum(leaf.sums @ rates(leaf.sums) for leaf in tree.leaves())

    if fits(tree := pruner.best_tree(grown)):
        return tree
    found, low, high = [grown.with_splits()], pruner.price, 1e6 * pruner.price
    for _ in range(PRICE_STEPS):
        price = np.sqrt(low * high)
        if fits(tree := replace(pruner, price=price).best_tree(grown)):
            found, high = [*found, tree], price
        else:
            low = price
    return min(found, key=errors)
